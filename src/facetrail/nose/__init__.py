"""`facetrail nose`: follow one person's nose through a video, from its best frame."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from facetrail.errors import InputError
from facetrail.nose.starts import REGIONS, Region, StartFinder
from facetrail.nose.trail import NoseTrail
from facetrail.settings import Progress, Settings, UserBox, no_progress
from facetrail.tracking.first_pass.boxes import check_boxes
from facetrail.tracking.first_pass.run import first_pass
from facetrail.tracking.models import load_models
from facetrail.tracking.nose.follow import NoseFollower
from facetrail.tracking.nose.surroundings import fill_from_surroundings
from facetrail.tracking.nose.tracker import SMALLEST_TARGET
from facetrail.video.frame import grid_to_view, map_boxes, view_to_grid
from facetrail.video.source import open_video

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
    x, y, w, h; it takes the place of both. `fps` is the frame rate of a folder of frames or a bare stream.
    """
    for name, value, known in (("region", region, REGIONS), ("start", start, STARTS)):
        if value not in known:
            raise InputError(f"{name} must be {' or '.join(known)}, not {value!r}")
    if box is not None and (region, start) != ("nose", "best"):
        raise InputError("a box says what to follow and where to start, so region and start do not apply")
    settings = Settings(fps=fps, models=None if models is None else Path(models))
    source, boxed = open_video(path, fps), replace(settings, boxes=() if box is None else (UserBox(*box),))
    check_boxes(source, boxed, progress, SMALLEST_TARGET, largest=2)
    generic = load_models(settings)
    with first_pass(source, settings, generic, progress) as found:
        found.workers.close()  # the rest goes frame by frame, and their memory is better free
        video, starts = found.video, StartFinder(found, generic, progress)
        if boxed.boxes:
            frame, place = boxed.boxes[0].frame, np.array(boxed.boxes[0][1:])
            clues = starts.for_box(frame, map_boxes(grid_to_view, place, video.pixel_aspects[frame]))
        else:
            clues = starts.for_prominent_person(region, best_first=start == "best")
        follower = NoseFollower(found.frames.along, len(video.frames), clues, video.cuts)
        follower.follow(progress)
        if clues.is_nose:
            fill_from_surroundings(follower)
    boxes = map_boxes(view_to_grid, follower.boxes, video.pixel_aspects)
    return NoseTrail(source, video.timestamps, boxes, follower.scores, next(iter(clues.starts), None), video.remarks)
