"""How expected errors and visibility become the confidence of points and faces."""

import numpy as np

from facetrail.networks.calibration import shipped_calibration
from facetrail.runtime.arrays import Floats, Integers, Mask

PINNED_ERROR = 0.1
"""Crop pixels, of a point that a user placed."""
_FEWEST_VISIBLE = 0.2  # the share of points below which too little is seen for the errors to be trusted
_GOOD_ENOUGH = 4.8  # crop pixels: 8% of the distance between the outer eye corners


def in_picture(points: Floats, sizes: Integers) -> Mask:
    """(n, 68) which of the points lie on their grids of (n, 2) sizes."""
    return np.asarray(((points > -0.5) & (points < sizes[:, None] - 0.5)).all(-1))


def point_confidence(errors: Floats, visibility: Floats) -> Floats:
    """From 0 to 1, for expected errors in crop pixels. A visibility that was never measured takes nothing away."""
    return np.asarray((1 - np.exp(-((_GOOD_ENOUGH / errors) ** 1.5) * 0.86)) * np.nan_to_num(visibility, nan=1))


def face_confidence(errors: Floats, visibility: Floats) -> Floats:
    """(n,) the probability that (n, 68) points fit well; 0 for a face without any, or with all of them hidden."""
    visibility = np.nan_to_num(visibility, nan=1)
    in_sight = np.minimum(visibility.mean(1) / _FEWEST_VISIBLE, 1)
    return np.asarray(np.nan_to_num(shipped_calibration().chance_of_good_fit(errors, visibility) * in_sight))


def corrected_confidence(before: Floats, of_points: Floats, unseen: Mask) -> Floats:
    """(n,) for corrected faces: no lower than `before`, except by the share of the (n, 68) points that are `unseen`."""
    return np.asarray(np.maximum(before * (1 - unseen.mean(1)), of_points.mean(1)))
