"""From a person's track to their part of the result."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np

from facetrail.confidence import face_confidence, in_picture, point_confidence
from facetrail.geometry.crop import box_of_window
from facetrail.geometry.plane import bounding_box
from facetrail.result import Person, VideoInfo
from facetrail.runtime.threads import Task, side_by_side
from facetrail.table import CORE
from facetrail.tracking.observations import NO_SLOT, FaceStore, Track
from facetrail.tracking.smoothing import solve_over_time
from facetrail.video.cache import FrameCache
from facetrail.video.frame import map_boxes, view_to_grid

_PORTRAIT_SIZE, _PORTRAIT_MARGIN = 192, 1.45
_AS_SURE = 1.15  # frames within this factor of the least expected error count as equally sure
_SURE_ENOUGH = 1.3  # times the least expected error
_LEAST_CONFIDENCE = 0.02  # below it the points are no more than a guess, and only their box is given


def assemble_people(
    tracks: dict[int, Track], store: FaceStore, video: VideoInfo, frames: FrameCache, raw: bool
) -> tuple[Person, ...]:
    """The people with these ids, and their portraits."""
    with closing(Task(lambda: _portraits_of(list(tracks.values()), video, frames))) as portraits:
        people = side_by_side(lambda number: assemble_person(number, tracks[number], store, video, raw), list(tracks))
        pairs = zip(map(_without_guesses, people), portraits.answer(), strict=True)
        return tuple(replace(person, portrait=jpeg) for person, jpeg in pairs)


def _without_guesses(person: Person) -> Person:
    """Not part of `assemble_person`, since a refit must never lose a face that the user gave."""
    unfit = person.confidence < _LEAST_CONFIDENCE
    person.points[unfit] = person.errors[unfit] = person.visibility[unfit] = np.nan
    seen = person.errors, person.visibility
    faces = person.faces.changed(point_confidence=point_confidence(*seen), confidence=face_confidence(*seen))
    return replace(person, faces=faces)


def assemble_person(person_id: int, track: Track, store: FaceStore, video: VideoInfo, raw: bool) -> Person:
    frames = np.array(sorted(track), np.int32)
    observations = [track[frame] for frame in frames.tolist()]
    slots = np.array([observation.slot for observation in observations])
    sizes, aspects = (facts[frames - video.first_frame] for facts in (video.sizes, video.pixel_aspects))
    points, errors, visibility = (CORE[name].blank(len(frames)) for name in ("points", "errors", "visibility"))

    fitted = np.flatnonzero(slots != NO_SLOT)
    follows = (np.diff(frames[fitted], prepend=-2) == 1) & ~np.isin(frames[fitted], video.cuts)
    for span, solved in solve_over_time(store, slots[fitted], follows & (not raw)):
        rows = fitted[span]
        points[rows], errors[rows] = view_to_grid(solved["points"], aspects[rows]), solved["errors"]
        visibility[rows] = solved["visibility"] * in_picture(points[rows], sizes[rows])

    boxes = bounding_box(points)
    for row in np.flatnonzero(slots == NO_SLOT):
        boxes[row] = map_boxes(view_to_grid, box_of_window(observations[row].window), aspects[row])
    return Person(
        id=person_id,
        frames=frames,
        points=points,
        errors=errors,
        visibility=visibility,
        point_confidence=point_confidence(errors, visibility),
        confidence=face_confidence(errors, visibility),
        boxes=boxes,
        steps=np.array([observation.step for observation in observations], np.uint8),
    )


def best_frame(track: Track, frames: Sequence[int]) -> int:
    """Of the frames with the surest points, the one of the best quality. An occluder's edges can raise quality."""
    limit = _AS_SURE * min(track[frame].expected_error for frame in frames)
    sure = (frame for frame in frames if track[frame].expected_error <= limit)
    return min(sure, key=lambda frame: (-track[frame].appraisal.quality, track[frame].expected_error, frame))


def _portrait_frame(track: Track, video: VideoInfo) -> int:
    """The best frame; if possible, of those that are about as sure and have the whole head in the picture."""
    limit = _SURE_ENOUGH * min(seen.expected_error for seen in track.values())
    sure = np.array([frame for frame, seen in track.items() if seen.expected_error <= limit])
    centres, sides = np.array([track[frame].window for frame in sure.tolist()]).T
    rows = sure - video.first_frame
    width, height = video.sizes[rows, 0] * video.pixel_aspects[rows], video.sizes[rows, 1]
    room = np.min([centres.real, centres.imag, width - centres.real, height - centres.imag], 0)
    return best_frame(track, sure[room > _PORTRAIT_MARGIN * abs(sides) / 2].tolist() or sure.tolist())


def _portraits_of(tracks: list[Track], video: VideoInfo, frames: FrameCache) -> list[bytes]:
    """A JPEG of each person in their best frame."""
    best = [_portrait_frame(track, video) for track in tracks]
    portraits = {}
    for number in np.argsort(best).tolist():
        window = tracks[number][best[number]].window.scaled(_PORTRAIT_MARGIN)
        image = frames.get(best[number]).rgb(window, _PORTRAIT_SIZE, black_outside=True)
        portraits[number] = cv2.imencode(".jpg", image[..., ::-1])[1].tobytes()
    return [portraits[number] for number in range(len(tracks))]
