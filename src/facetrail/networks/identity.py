"""The same-person measure: a face's gradient features around its points, projected to what tells people apart."""

from functools import cache

import numpy as np

from facetrail.geometry.crop import mirrored
from facetrail.geometry.features import orientation_cells, sample_parts
from facetrail.networks.weights import load_weights
from facetrail.runtime.arrays import Floats, Pixels

SAME_PERSON = 0.46
"""The likeness above which two faces are taken for one person on their look alone."""
SAME_PERSON_ELSEWHERE = 0.27
"""The same between a video and a photo from another day. Under one pair of strangers in a hundred reaches it."""

_FINE_POINTS = [17, 19, 21, 22, 24, 26, 27, 29, 31, 33, 35, 36, 39, 42, 45, 48, 51, 54, 57]
_COARSE_POINTS = [2, 5, 8, 11, 14, 19, 24, 27, 30, 36, 45, 48, 54]


def describe(crop: Pixels, points: Floats) -> Floats:
    """Features of an aligned crop. A face and its mirror image give the same ones."""
    return np.asarray(np.sqrt((_parts(crop, points) + _parts(*mirrored(crop, points))) / 2))


def signature(crop: Pixels, points: Floats) -> Floats:
    """A unit vector for an aligned crop. Dot products between such vectors measure likeness."""
    measure = _measure()
    return combine((describe(crop, points) - measure["mean"])[None] @ measure["projection"])


def combine(signatures: Floats) -> Floats:
    """The one signature of (n, dimensions) signatures of one person."""
    total = signatures.sum(0)
    return np.asarray(total / np.linalg.norm(total))


def _parts(crop: Pixels, points: Floats) -> Floats:
    fine = sample_parts(orientation_cells(crop, 2), 2, points[_FINE_POINTS], 5, 2)
    coarse = sample_parts(orientation_cells(crop, 4), 4, points[_COARSE_POINTS], 4, 2)
    return np.concatenate([fine.ravel(), coarse.ravel()])


@cache
def _measure() -> dict[str, Floats]:
    return load_weights("identity")
