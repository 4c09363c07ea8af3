"""From a person's track to their table of faces. A long track is worked on in pieces."""

from typing import NamedTuple

import numpy as np

from facetrail.confidence import face_confidence, in_picture, point_confidence
from facetrail.geometry.crop import box_of_window
from facetrail.geometry.plane import bounding_box
from facetrail.result import VideoInfo
from facetrail.table import CORE, Faces
from facetrail.tracking.face_store import FaceStore
from facetrail.tracking.observations import NO_SLOT, Track
from facetrail.tracking.smoothing import solve_over_time
from facetrail.video.frame import map_boxes, view_to_grid

_PIECE, _OVERLAP = 640, 100  # faces; the solve over time forgets a measurement well within the overlap
_LEAST_CONFIDENCE = 0.02  # below it the points are no more than a guess, and only their box is given


class Piece(NamedTuple):
    track: Track
    """Some of a person's faces, in order."""
    own: slice
    """Those that are not there only to lead up to them, or away."""


def pieces_of(track: Track) -> list[Piece]:
    frames, pieces = sorted(track), []
    for start in range(0, len(frames), _PIECE):
        first = max(start - _OVERLAP, 0)
        faces = {frame: track[frame] for frame in frames[first : start + _PIECE + _OVERLAP]}
        pieces.append(Piece(faces, slice(start - first, start - first + _PIECE)))
    return pieces


def assemble(piece: Piece, store: FaceStore, video: VideoInfo, raw: bool) -> Faces:
    frames, observations = np.array(list(piece.track), np.int32), list(piece.track.values())
    slots = np.array([observation.slot for observation in observations])
    sizes, aspects = (facts[frames - video.first_frame] for facts in (video.sizes, video.pixel_aspects))
    points, errors, visibility = (CORE[name].blank(len(frames)) for name in ("points", "errors", "visibility"))

    if len(rows := np.flatnonzero(slots != NO_SLOT)):
        follows = (np.diff(frames[rows], prepend=-2) == 1) & ~np.isin(frames[rows], video.cuts)
        solved = solve_over_time(store, slots[rows], follows & (not raw))
        points[rows], errors[rows] = view_to_grid(solved["points"], aspects[rows]), solved["errors"]
        visibility[rows] = solved["visibility"] * in_picture(points[rows], sizes[rows])

    boxes = bounding_box(points)
    for row in np.flatnonzero(slots == NO_SLOT):
        boxes[row] = map_boxes(view_to_grid, box_of_window(observations[row].window), aspects[row])
    steps = np.array([observation.step for observation in observations], np.uint8)
    faces = Faces(len(frames)).changed(frames=frames, points=points, boxes=boxes, steps=steps)
    return _with_confidence(faces.changed(errors=errors, visibility=visibility).take(piece.own))


def without_guesses(faces: Faces) -> Faces:
    """Not part of `assemble`, since a refit must never lose a face that the user gave."""
    unfit = faces.confidence < _LEAST_CONFIDENCE
    faces.points[unfit] = faces.errors[unfit] = faces.visibility[unfit] = np.nan
    return _with_confidence(faces)


def _with_confidence(faces: Faces) -> Faces:
    seen = faces.errors, faces.visibility
    return faces.changed(point_confidence=point_confidence(*seen), confidence=face_confidence(*seen))
