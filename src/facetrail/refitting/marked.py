"""What a file of corrections marks, and which of that differs from the result that it may have been exported from."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facetrail.formats.annotations import Annotations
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
    """(68,) the points to pin."""
    hidden: Mask
    """(68,) those to mark as hidden."""


def corrected_faces(path: Path) -> Iterator[MarkedFace]:
    """The corrections in another result."""
    for track in ResultFile(path).read().state.tracks.values():
        for frame, (_, points, pinned, hidden) in sorted(track.corrections.items()):
            given = pinned | ~pinned.any()
            yield MarkedFace(frame, np.where(given[:, None], points, np.nan), given, hidden)


def changed_faces(faces: Annotations, versions: Sequence[Result]) -> Iterator[MarkedFace]:
    """The faces that differ from every version of the result, which are listed from the newest.

    An export may be older than the last refit, and what was left alone in it must not undo that refit.
    A face with a moved point is taken as it was left, with its other visible points too.
    """
    faces = faces.take(faces.has_points)
    given = np.isfinite(faces.points[..., 0])
    is_whole = ((faces.points == np.rint(faces.points)).all(2) | ~given).all(1)
    rounding = np.where(is_whole, _WHOLE_ROUNDING, _ROUNDING)
    kept, was_hidden, unrounded = np.zeros_like(given), np.zeros_like(given), np.array(faces.points)
    was_unseen = was_hidden.copy()  # also beyond the frame, which files of 0.2.0 mark as hidden
    for person in (person for version in versions for person in version.people if len(person.frames)):
        rows = np.arange(*np.searchsorted(faces.frames, [person.frames[0], person.frames[-1] + 1]))
        own = np.searchsorted(person.frames, faces.frames[rows])
        here = person.frames[own] == faces.frames[rows]
        rows, own = rows[here], own[here]
        same = abs(person.points[own] - faces.points[rows]).max(2) <= rounding[rows, None]
        better = same.sum(1) > kept[rows].sum(1)
        kept[rows[better]] = same[better]
        unrounded[rows[better]] = person.points[own[better]]
        match = person.faces.take(own[better])
        was_hidden[rows[better]], was_unseen[rows[better]] = match.hidden, match.point_confidence == 0
    moved, points = given & ~kept, np.where(kept[..., None], unrounded, faces.points)
    hidden = was_hidden & kept if faces.hidden is None else faces.hidden
    placed = moved | (given & ~hidden & (was_hidden | moved.any(1, keepdims=True)))
    for row in np.flatnonzero((placed | (hidden & ~was_unseen)).any(1)):
        yield MarkedFace(int(faces.frames[row]), points[row], placed[row], hidden[row])
