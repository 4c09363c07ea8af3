"""What a file of corrections marks, and which of that differs from the result that it may have been exported from."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facetrail.formats.annotations import Annotations
from facetrail.formats.rows import hidden_points
from facetrail.geometry.markup import POINT_COUNT
from facetrail.result import Result
from facetrail.runtime.arrays import Floats, Mask
from facetrail.store import ResultFile

# How far saving may move a coordinate, in pixels: CVAT keeps two decimals, and dlib none.
_ROUNDING, _WHOLE_ROUNDING = 0.01, 0.501


class MarkedFace(NamedTuple):
    frame: int
    points: Floats
    """(68, 2) with NaN for those not given."""
    placed: Mask
    """(68,) the points that somebody has moved, or has marked as visible again."""
    hidden: Mask
    """(68,) those that somebody has marked as hidden."""


def corrected_faces(path: Path) -> Iterator[MarkedFace]:
    """The corrections in another result."""
    for track in ResultFile(path).read().state.tracks.values():
        for frame, (_, points, pinned, hidden) in sorted(track.corrections.items()):
            given = pinned | ~pinned.any()
            yield MarkedFace(frame, np.where(given[:, None], points, np.nan), given, hidden)


def changed_faces(faces: Annotations, versions: Sequence[Result]) -> Iterator[MarkedFace]:
    """The faces that differ from every version of the result, which are listed from the newest.

    An export may be older than the last refit, and what was left alone in it must not undo that refit.
    """
    faces = faces.take(faces.has_points)
    given = np.isfinite(faces.points[..., 0])
    is_whole = ((faces.points == np.rint(faces.points)).all(2) | ~given).all(1)
    rounding = np.where(is_whole, _WHOLE_ROUNDING, _ROUNDING)
    kept, was_hidden = np.zeros_like(given), np.zeros_like(given)
    for person in (person for version in versions for person in version.people if len(person.frames)):
        rows = np.arange(*np.searchsorted(faces.frames, [person.frames[0], person.frames[-1] + 1]))
        own = np.searchsorted(person.frames, faces.frames[rows])
        here = person.frames[own] == faces.frames[rows]
        rows, own = rows[here], own[here]
        same = abs(person.points[own] - faces.points[rows]).max(2) <= rounding[rows, None]
        better = same.sum(1) > kept[rows].sum(1)
        kept[rows[better]] = same[better]
        was_hidden[rows[better]] = hidden_points(person.point_confidence[own[better]])
    placed, hidden = given & ~kept, np.zeros((len(given), POINT_COUNT), bool)
    if faces.hidden is not None:
        placed |= given & was_hidden & ~faces.hidden
        hidden = faces.hidden & (placed | ~was_hidden)
    for row in np.flatnonzero((placed | hidden).any(1)):
        yield MarkedFace(int(faces.frames[row]), faces.points[row], placed[row], hidden[row])
