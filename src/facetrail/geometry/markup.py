"""The iBUG mark-up: which of the 68 points is where. Left and right are the person's own."""

from typing import NamedTuple

import numpy as np

from facetrail.runtime.arrays import Floats

POINT_COUNT = 68

GROUPS = {
    "jaw": range(0, 17),
    "right_brow": range(17, 22),
    "left_brow": range(22, 27),
    "nose": range(27, 36),
    "right_eye": range(36, 42),
    "left_eye": range(42, 48),
    "mouth": range(48, 68),
}

_LINES = [range(0, 17), range(17, 22), range(22, 27), range(27, 31), range(31, 36)]
_LOOPS = [range(36, 42), range(42, 48), range(48, 60), range(60, 68)]
OUTLINES = [list(line) for line in _LINES] + [[*loop, loop[0]] for loop in _LOOPS]
"""The polylines that draw a face."""

MIRRORED = np.r_[
    16:-1:-1, 26:16:-1, 27:31, 35:30:-1, 45:41:-1, 47, 46, 39:35:-1, 41, 40, 54:47:-1, 59:54:-1, 64:59:-1, 67:64:-1
]
"""For each point, the point that takes its place in a mirror image."""

UPPER_LIDS, LOWER_LIDS = [37, 38, 43, 44], [41, 40, 47, 46]
UPPER_INNER_LIP, LOWER_INNER_LIP = [61, 62, 63], [67, 66, 65]


class Opening(NamedTuple):
    """An eye or the mouth: the edge that stays as it opens, the edge that moves, and all the points of each side."""

    staying: list[int]
    moving: list[int]
    staying_side: list[int]
    moving_side: list[int]


OPENINGS = [
    *(Opening(LOWER_LIDS[eye], UPPER_LIDS[eye], LOWER_LIDS[eye], UPPER_LIDS[eye]) for eye in (slice(2), slice(2, 4))),
    Opening(UPPER_INNER_LIP, LOWER_INNER_LIP, [*range(49, 54), *UPPER_INNER_LIP], [*range(55, 60), *LOWER_INNER_LIP]),
]


def eye_span(points: Floats) -> Floats:
    """Distance between the outer eye corners of (..., 68, 2) points."""
    return gap(points, [36], [45])


def eye_opening(points: Floats) -> Floats:
    """Mean gap between the eyelids, as a share of the eye span."""
    return gap(points, UPPER_LIDS, LOWER_LIDS) / eye_span(points)


def mouth_opening(points: Floats) -> Floats:
    """Mean gap between the inner lips, as a share of the eye span."""
    return gap(points, UPPER_INNER_LIP, LOWER_INNER_LIP) / eye_span(points)


def gap(points: Floats, these: list[int], those: list[int]) -> Floats:
    """Mean distance from each of `these` points to its partner among `those`."""
    return np.asarray(np.linalg.norm(points[..., these, :] - points[..., those, :], axis=-1).mean(-1))
