"""What every reader gives: faces that some tool or person marked."""

import math
from array import array
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from facetrail.arrays import Floats, Integers, Mask
from facetrail.errors import FormatError
from facetrail.shape.markup import POINT_COUNT

MOST_FACES = 5_000_000
MOST_FACES_A_FRAME = 1000
LAST_FRAME = 100_000_000
LARGEST_COORDINATE = 1e6

NO_POINTS = np.full((POINT_COUNT, 2), np.nan, np.float32)
NO_BOX = (math.nan,) * 4


@dataclass(frozen=True, eq=False)
class Annotations:
    """A row for each face, in order of frame and then id, in facetrail's own conventions."""

    frames: Integers
    """(n,) from 0."""
    ids: Integers
    """(n,) no frame has an id twice."""
    points: Floats
    """(n, 68, 2) x then y, from 0. A point that was not given is NaN; with only a box, they all are."""
    boxes: Floats
    """(n, 4) x, y, w, h as the file gives them, and NaN if it gives none."""
    scored: Mask
    """(n,) False for a face that is there, but should be left out of scores."""
    frame_count: int
    """One more than the last frame that the file mentions, with a face or without."""
    has_identities: bool = True
    """False if the ids only tell apart the faces of one frame."""
    photos: tuple[str, ...] = ()
    """If the faces are in separate photos and not in a video, their names; `frames` then counts these."""

    @property
    def has_points(self) -> Mask:
        """(n,) True where at least one point is given."""
        return np.asarray(np.isfinite(self.points[..., 0]).any(1))

    def take(self, rows: Integers | Mask | slice) -> "Annotations":
        """The same file with only these rows."""
        names = ("frames", "ids", "points", "boxes", "scored")
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    def without_identities(self) -> "Annotations":
        """The same faces, numbered from 0 in each frame."""
        ids = np.arange(len(self.frames)) - np.searchsorted(self.frames, self.frames)
        return replace(self, ids=ids, has_identities=False)


def checked_annotations(
    path: Path,
    frames: ArrayLike,
    ids: ArrayLike,
    points: Floats | None = None,
    boxes: Floats | None = None,
    scored: Mask | None = None,
    frame_count: int = 0,
) -> Annotations:
    """Put a reader's rows in order, drop those that mark nothing, and refuse values that no video can have."""
    frames, ids = np.asarray(frames, np.int64), np.asarray(ids, np.int64)
    check_face_count(path, len(frames))
    points = np.broadcast_to(NO_POINTS, (len(frames), *NO_POINTS.shape)) if points is None else points
    boxes = np.full((len(frames), 4), np.nan) if boxes is None else boxes
    for values in (points, boxes):
        if np.fmax.reduce(abs(values), None, initial=0) > LARGEST_COORDINATE:
            raise FormatError(f"{path}: a coordinate is beyond {LARGEST_COORDINATE:,.0f} pixels")
    frame_count = max(frame_count, int(frames.max(initial=-1)) + 1)
    if frames.min(initial=0) < 0 or frame_count > LAST_FRAME:
        raise FormatError(f"{path}: a frame number is before the first frame or beyond {LAST_FRAME:,}")
    has_point = np.asarray(np.isfinite(points).all(2))
    has_box = np.asarray(np.isfinite(boxes).all(1) & (boxes[:, 2:] > 0).all(1))
    order = np.lexsort((ids, frames))
    order = order[(has_point.any(1) | has_box)[order]]
    marked = Annotations(
        frames[order],
        ids[order],
        points[order].astype(np.float32, copy=False),
        boxes[order].astype(np.float32, copy=False),
        np.ones(len(order), bool) if scored is None else scored[order],
        frame_count,
    )
    marked.points[~has_point[order]] = marked.boxes[~has_box[order]] = np.nan
    if (marked.frames[MOST_FACES_A_FRAME:] == marked.frames[:-MOST_FACES_A_FRAME]).any():
        raise FormatError(f"{path}: a frame has more than {MOST_FACES_A_FRAME:,} faces")
    for row in np.flatnonzero((np.diff(marked.frames) == 0) & (np.diff(marked.ids) == 0))[:1]:
        raise FormatError(f"{path}: face {marked.ids[row]} is twice in frame {marked.frames[row] + 1} (counted from 1)")
    return marked


def check_face_count(path: Path, count: int) -> None:
    if count > MOST_FACES:
        raise FormatError(f"{path}: it has more than {MOST_FACES:,} faces")


class Collector:
    """Gathers faces one at a time, in no more memory than their arrays need."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._keys, self._values = array("q"), bytearray()

    def __len__(self) -> int:
        return len(self._keys) // 3

    def add(
        self, frame: int, face_id: int, points: ArrayLike = NO_POINTS, box: ArrayLike = NO_BOX, scored: bool = True
    ) -> None:
        self._keys.extend((frame, face_id, scored))
        self._values += np.asarray(points, np.float32).tobytes() + np.asarray(box, np.float32).tobytes()
        check_face_count(self._path, len(self))

    def annotations(self, frame_count: int = 0, renumbered: Sequence[int] | None = None) -> Annotations:
        """If frames were added by their place in a list of images, `renumbered` has the frame of each image."""
        frames, ids, scored = np.array(self._keys, np.int64).reshape(-1, 3).T
        if renumbered is not None:
            frames, frame_count = np.array(renumbered, np.int64)[frames], max(renumbered, default=-1) + 1
        values = np.frombuffer(self._values, np.float32).reshape(-1, NO_POINTS.size + 4)
        points = values[:, :-4].reshape(-1, *NO_POINTS.shape)
        return checked_annotations(self._path, frames, ids, points, values[:, -4:], scored > 0, frame_count)
