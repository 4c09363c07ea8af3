"""`facetrail nose`: follow one person's nose through a video, from its best frame."""

import os
from contextlib import closing
from pathlib import Path
from typing import Literal

import numpy as np

from facetrail.errors import InputError
from facetrail.geometry.plane import box_centre
from facetrail.nose.cast import cast_of
from facetrail.nose.clues import REGIONS, Region, clues_for_box, clues_for_person
from facetrail.nose.survey import Survey
from facetrail.nose.trail import NoseTrail
from facetrail.runtime.threads import one_thread_each
from facetrail.settings import Progress, Settings, UserBox, no_progress
from facetrail.tracking.models import load_models
from facetrail.tracking.nose.follow import NoseFollower
from facetrail.tracking.nose.surroundings import fill_from_surroundings
from facetrail.tracking.nose.tracker import SMALLEST_TARGET
from facetrail.video.ahead import read_ahead
from facetrail.video.cache import FrameCache
from facetrail.video.frame import grid_to_view, map_boxes, view_to_grid
from facetrail.video.source import Video, open_video

__all__ = ["NoseTrail", "follow_nose"]

STARTS = ("best", "first")


def follow_nose(
    path: str | os.PathLike[str],
    *,
    region: Region = "nose",
    start: Literal["best", "first"] = "best",
    box: UserBox | tuple[int, float, float, float, float] | None = None,
    fps: float | None = None,
    models: str | os.PathLike[str] | None = None,
    progress: Progress = no_progress,
) -> NoseTrail:
    """Follow the most prominent person, by size and time on screen, or whatever is in `box`.

    `region="face"` and `start="first"` are the baselines of Silva et al. `box` is a frame, counted from 0, and
    x, y, w, h; it takes the place of both. `fps` is the frame rate of a folder of frames.
    """
    for name, value, known in (("region", region, REGIONS), ("start", start, STARTS)):
        if value not in known:
            raise InputError(f"{name} must be {' or '.join(known)}, not {value!r}")
    settings = Settings(fps=fps, models=None if models is None else Path(models))
    video, given = open_video(path, fps), None if box is None else UserBox(*box)
    survey = _survey(video, settings, given, progress)
    timestamps, aspects = np.array(survey.timestamps), np.array(survey.pixel_aspects)

    people = cast_of(survey.chains)
    if given:
        in_view = map_boxes(grid_to_view, np.array(given[1:]), aspects[given.frame])
        clues = clues_for_box(people, given.frame, in_view)
    else:
        clues = clues_for_person(people, region, best_first=start == "best")
    with one_thread_each(), closing(FrameCache(video.reader(timestamps, 0), survey.passed)) as frames:
        follower = NoseFollower(frames.along, len(timestamps), clues, survey.cuts)
        follower.follow(progress)
        if clues.is_nose:
            fill_from_surroundings(follower)
    boxes = map_boxes(view_to_grid, follower.boxes, aspects)
    return NoseTrail(video, timestamps, boxes, follower.scores, next(iter(clues.starts), None))


def _survey(video: Video, settings: Settings, box: UserBox | None, progress: Progress) -> Survey:
    if box and not (np.isfinite(box[1:]).all() and min(box.width, box.height) >= SMALLEST_TARGET):
        raise InputError(f"{video.path}: the box must be at least {SMALLEST_TARGET} pixels wide and high")
    survey = Survey(load_models(settings), video.expected_frames, [box.frame] if box else [])
    with one_thread_each(), closing(read_ahead(video.frames())) as frames:
        for frame in frames:
            if box and box.frame == frame.index:
                middle = grid_to_view(box_centre(np.array([box[1:]])), frame.pixel_aspect)
                if not frame.holds(middle).all() or max(box.width, box.height) > 2 * max(frame.grid):
                    width, height = frame.grid
                    raise InputError(f"{video.path}: the box lies mostly outside the picture of {width}x{height}")
            survey.add(frame)
            progress("Looking for faces", frame.index + 1, video.expected_frames)
    if box and box.frame not in range(len(survey.timestamps)):
        raise InputError(f"{video.path}: the box's frame is not one of the video's {len(survey.timestamps)} frames")
    return survey
