"""The faces that lie over the tracked ones: the last refit's, and those that a user corrected."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facetrail.confidence import PINNED_ERROR, corrected_confidence, in_picture
from facetrail.geometry.plane import bounding_box
from facetrail.result import Step
from facetrail.runtime.arrays import Floats, Integers, Mask
from facetrail.table import Faces, Values

NOTHING = -1
"""Stands for no row, and for no correction."""
_UNSEEN_CONFIDENCE = 0.5  # of a point that neither the user nor a fit has placed


class Correction(NamedTuple):
    key: int
    points: Floats
    """(68, 2)"""
    pinned: Mask
    """(68,) the points that the user placed or accepted. They never move."""
    hidden: Mask
    """(68,) the points that cannot be seen. Their confidence is 0, and they teach nothing."""


def corrected_columns(
    under: Faces, corrections: Sequence[Correction], refitted: Mask, sizes: Integers
) -> dict[str, Values]:
    """The core columns of the faces `under` these corrections, once corrected. A refit places unpinned points."""
    _, given, pinned, hidden = map(np.array, zip(*corrections, strict=True))
    points = np.where((refitted[:, None] & ~pinned)[..., None], under.points, given)
    unseen = hidden | ~in_picture(points, sizes)
    confidence = np.select([unseen, pinned], [0, 1], np.nan_to_num(under.point_confidence, nan=_UNSEEN_CONFIDENCE))
    return {
        "steps": np.full(len(points), Step.CORRECTED),
        "points": points,
        "errors": np.where(pinned & ~hidden, PINNED_ERROR, under.errors),
        "visibility": np.select([unseen, pinned], [0, 1], under.visibility),
        "point_confidence": confidence,
        "confidence": corrected_confidence(under.confidence, confidence, unseen),
        "boxes": bounding_box(points),
    }


@dataclass(frozen=True, eq=False)
class Refit:
    """The faces that the last refit made. They lie over the tracked ones, which are never changed."""

    faces: Faces
    replaces: Integers
    """(n,) the row of the tracked face that each stands in for, or `NOTHING`."""
    seeds: Integers
    """(n,) for the others, the key of the correction that each is, or that it was followed from."""
    edits: int
    """The `EditState.signature` of the edits that it learned from."""


NO_REFIT = Refit(Faces(0), np.arange(0), np.arange(0), 0)
