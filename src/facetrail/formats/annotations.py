"""What every reader gives: faces that some tool or person marked."""

import math
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from facetrail.errors import FormatError
from facetrail.formats.limits import LARGEST_COORDINATE, LAST_FRAME, MOST_FACES_A_FRAME, check_count
from facetrail.geometry.markup import POINT_COUNT
from facetrail.runtime.arrays import Floats, Integers, Mask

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
    hidden: Mask | None = None
    """(n, 68) the points that are marked as hidden, if the format tells."""

    @cached_property
    def has_points(self) -> Mask:
        """(n,) True where at least one point is given."""
        return np.asarray(np.isfinite(self.points[..., 0]).any(1))

    def take(self, rows: Integers | Mask | slice) -> Annotations:
        """The same file with only these rows."""
        if isinstance(rows, np.ndarray) and rows.dtype == bool and rows.all():
            return self
        names = ("frames", "ids", "points", "boxes", "scored") + ("hidden",) * (self.hidden is not None)
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    def without_identities(self) -> Annotations:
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
    hidden: Mask | None = None,
) -> Annotations:
    """Put a reader's rows in order, drop those that mark nothing, and refuse values that no video can have.

    The arrays become the result's own, and may be changed.
    """
    frames, ids = np.asarray(frames, np.int64), np.asarray(ids, np.int64)
    check_count(path, len(frames), "faces")
    frame_count = max(frame_count, int(frames.max(initial=-1)) + 1)
    if frames.min(initial=0) < 0 or frame_count > LAST_FRAME:
        raise FormatError(f"{path}: a frame number is before the first frame or beyond {LAST_FRAME:,}")
    boxes = _in_pixels(path, np.full((len(frames), 4), np.nan) if boxes is None else boxes)
    marks = np.asarray(np.isfinite(boxes).all(1) & (boxes[:, 2:] > 0).all(1))
    boxes[~marks] = np.nan
    if points is not None:
        points = _in_pixels(path, points)
        missing = np.isnan(points[..., 0]) | np.isnan(points[..., 1])
        points[missing] = np.nan
        marks |= ~missing.all(1)
    order = np.lexsort((ids, frames))
    order = order[marks[order]]
    _check_frames(path, frames[order], ids[order])
    rows = slice(None) if np.array_equal(order, np.arange(len(frames))) else order
    points = np.broadcast_to(NO_POINTS, (len(order), *NO_POINTS.shape)) if points is None else points[rows]
    scored = np.ones(len(order), bool) if scored is None else scored[rows]
    hidden = None if hidden is None else hidden[rows]
    return Annotations(frames[rows], ids[rows], points, boxes[rows], scored, frame_count, hidden=hidden)


def _in_pixels(path: Path, values: Floats) -> Floats:
    extremes = (extreme.reduce(values, None, initial=0) for extreme in (np.fmin, np.fmax))
    if max(abs(float(value)) for value in extremes) > LARGEST_COORDINATE:
        raise FormatError(f"{path}: a coordinate is beyond {LARGEST_COORDINATE:,.0f} pixels")
    return np.ascontiguousarray(values, np.float32)


def _check_frames(path: Path, frames: Integers, ids: Integers) -> None:
    if (frames[MOST_FACES_A_FRAME:] == frames[:-MOST_FACES_A_FRAME]).any():
        raise FormatError(f"{path}: a frame has more than {MOST_FACES_A_FRAME:,} faces")
    for row in np.flatnonzero((np.diff(frames) == 0) & (np.diff(ids) == 0))[:1]:
        raise FormatError(f"{path}: face {ids[row]} is twice in frame {frames[row] + 1} (counted from 1)")


class Collector:
    """Gathers faces one at a time, in no more memory than their arrays need."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._keys, self._boxes, self._points = array("q"), array("f"), bytearray()
        self._hidden = bytearray()

    def __len__(self) -> int:
        return len(self._keys) // 3

    def add(
        self,
        frame: int,
        face_id: int,
        points: ArrayLike | None = None,
        box: Iterable[float] = NO_BOX,
        scored: bool = True,
        hidden: Mask | None = None,
    ) -> None:
        """Give `hidden` for every face of a file, or for none."""
        if hidden is not None:
            self._hidden += hidden.tobytes()
        if points is not None:
            self._pad_points()
            self._points += np.asarray(points, np.float32).tobytes()
        self._keys.extend((frame, face_id, scored))
        self._boxes.extend(box)
        check_count(self._path, len(self), "faces")

    def annotations(self, frame_count: int = 0, renumbered: Sequence[int] | None = None) -> Annotations:
        """If frames were added by their place in a list of images, `renumbered` has the frame of each image."""
        frames, ids, scored = np.array(self._keys, np.int64).reshape(-1, 3).T
        if renumbered is not None:
            frames, frame_count = np.array(renumbered, np.int64)[frames], max(renumbered, default=-1) + 1
        points, boxes = None, np.array(self._boxes, np.float32).reshape(-1, 4)
        if self._points:
            self._pad_points()
            points = np.frombuffer(self._points, np.float32).reshape(-1, *NO_POINTS.shape)
        hidden = np.frombuffer(self._hidden, bool).reshape(-1, POINT_COUNT) if self._hidden else None
        return checked_annotations(self._path, frames, ids, points, boxes, scored > 0, frame_count, hidden)

    def _pad_points(self) -> None:
        """Faces with only a box get their NaN points late, so that a file of boxes needs no room for any."""
        if lacking := len(self) - len(self._points) // NO_POINTS.nbytes:
            self._points += NO_POINTS.tobytes() * lacking
