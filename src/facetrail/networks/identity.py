"""The same-person measure: a face's gradient features around its points, projected to what tells people apart."""

from functools import cached_property

import numpy as np

from facetrail.geometry.crop import mirrored
from facetrail.geometry.features import orientation_cells, sample_parts
from facetrail.networks.weights import load_weights
from facetrail.runtime.arrays import Floats, Pixels

_FINE_POINTS = [17, 19, 21, 22, 24, 26, 27, 29, 31, 33, 35, 36, 39, 42, 45, 48, 51, 54, 57]
_COARSE_POINTS = [2, 5, 8, 11, 14, 19, 24, 27, 30, 36, 45, 48, 54]


def describe(crop: Pixels, points: Floats) -> Floats:
    """Features of an aligned crop. A face and its mirror image give the same ones."""
    return np.asarray(np.sqrt((_parts(crop, points) + _parts(*mirrored(crop, points))) / 2))


class GradientMeasure:
    """The `SamePersonMeasure` that ships. Threads may share one."""

    same_person = 0.46
    same_person_elsewhere = 0.27  # under one pair of strangers in a hundred reaches it

    @cached_property
    def _weights(self) -> dict[str, Floats]:
        return load_weights("identity")

    def signature(self, crop: Pixels, points: Floats) -> Floats:
        return combine((describe(crop, points) - self._weights["mean"])[None] @ self._weights["projection"])


def combine(signatures: Floats) -> Floats:
    """The one signature of (n, dimensions) signatures of one person."""
    total = signatures.sum(0)
    return np.asarray(total / np.linalg.norm(total))


def _parts(crop: Pixels, points: Floats) -> Floats:
    fine = sample_parts(orientation_cells(crop, 2), 2, points[_FINE_POINTS], 5, 2)
    coarse = sample_parts(orientation_cells(crop, 4), 4, points[_COARSE_POINTS], 4, 2)
    return np.concatenate([fine.ravel(), coarse.ravel()])
