"""Where there is enough to go by: a part of the face counts only if it is uncovered, faces us and is large enough.

docs/behaviour.md has the measurements behind these limits.
"""

from typing import NamedTuple

import numpy as np

from facetrail.geometry.markup import MIRRORED
from facetrail.geometry.plane import box_centre
from facetrail.geometry.rotations import head_rotation
from facetrail.measures.timeline import Timeline
from facetrail.runtime.arrays import Floats, Mask
from facetrail.table import LEAST_VISIBILITY, Faces


class Needs(NamedTuple):
    part: int
    """In `read_seen`."""
    points: list[int]
    """Of the right side, which must mostly be visible."""
    least_size: float
    """Pixels, of the longer side of the face's box."""
    most_turn: float
    """Degrees to either side."""
    most_nod: float


_RIGHT_EYE = list(range(36, 42))
LIDS = Needs(0, _RIGHT_EYE, 32, 60, 45)
GAZE = Needs(0, _RIGHT_EYE, 40, 60, 45)
UPPER_UNITS = Needs(1, [*range(18, 22), *_RIGHT_EYE], 40, 45, 35)
LIPS = Needs(2, [61, 62, 66, 67], 32, 60, 45)
LOWER_UNITS = Needs(2, [48, 49, 50, 51, 57, 58, 59], 32, 60, 45)

LEAST_OPENING = 0.03
"""Eye spans. A narrower gap shows too little of the iris."""
_MOST_SPEED = 3.0  # sizes of the face a second
_FAR_SIDE = (25, 40)  # degrees of turn over which the side that turns away stops counting


def head_turn(faces: Faces) -> tuple[Floats, Floats]:
    """Degrees by which the camera sees each head from the side, and from above. A tilted picture changes neither."""
    across, down, back = head_rotation(faces.yaw, faces.pitch, faces.roll)[:, 2].T
    return np.degrees(np.arctan2(-across, back)), np.degrees(np.arcsin(down.clip(-1, 1)))


def side_weights(faces: Faces, needs: Needs, seen: Floats | None = None) -> Floats:
    """(n, 2) how much the right and the left side count, from 0 to 1. `seen` stands in for the networks' verdict."""
    turn, nod = head_turn(faces)
    seen = faces.read_seen[:, needs.part] if seen is None else seen
    visibility = np.nan_to_num(faces.visibility[:, [needs.points, MIRRORED[needs.points]]], nan=1).mean(2)
    fits = (faces.boxes[:, 2:].max(1) >= needs.least_size) & (abs(turn) <= needs.most_turn)
    fits &= abs(nod) <= needs.most_nod
    facing = np.interp(turn[:, None] * [1, -1], _FAR_SIDE, (1, 0))
    return np.where(fits[:, None] & (seen >= LEAST_VISIBILITY) & (visibility >= LEAST_VISIBILITY), seen * facing, 0)


def is_calm(faces: Faces, timeline: Timeline) -> Mask:
    """(n, 1) False where the face moves so fast that blur may pass for closed lids."""
    before, after = timeline.neighbours(-1), timeline.neighbours(1)
    middles, passed = box_centre(faces.boxes), timeline.times[after] - timeline.times[before]
    moved = np.linalg.norm(middles[after] - middles[before], axis=1)
    return np.asarray(moved <= _MOST_SPEED * passed * faces.boxes[:, 2:].max(1))[:, None]


def open_eyes(faces: Faces) -> Floats:
    """(n, 2) how much each eye's iris counts."""
    return np.where(faces.read_openings >= LEAST_OPENING, side_weights(faces, GAZE), 0)


def of_both_sides(values: Floats, weights: Floats) -> Floats:
    """The weighted mean over axis 1, and NaN where neither side counts."""
    weights = weights.reshape(*weights.shape, *[1] * (values.ndim - 2))
    total = weights.sum(1)
    return np.asarray(np.where(weights > 0, values * weights, 0).sum(1) / np.where(total > 0, total, np.nan))
