"""MDNet's random boxes around a target.

A box is drawn as its *offset* from the target: the shift of its centre in target widths and heights, and the logs
of its relative width and height. Overlap depends on the offset alone, so each kind is drawn once and then reused.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from facetrail.geometry.plane import box_centre, box_overlap
from facetrail.runtime.arrays import Floats

_UNIT_BOX = np.array([0, 0, 1, 1], np.float32)
_STOCK = 8000


def offset_boxes(boxes: Floats, offsets: Floats) -> Floats:
    """The x, y, w, h boxes that lie at these offsets from `boxes`; the arrays broadcast."""
    sizes = boxes[..., 2:] * np.exp(offsets[..., 2:])
    return np.concatenate([box_centre(boxes) + offsets[..., :2] * boxes[..., 2:] - sizes / 2, sizes], -1)


def box_offsets(boxes: Floats, targets: Floats) -> Floats:
    """The inverse of `offset_boxes`: the offsets at which `targets` lie from `boxes`."""
    shifts = (box_centre(targets) - box_centre(boxes)) / boxes[..., 2:]
    return np.concatenate([shifts, np.log(targets[..., 2:] / boxes[..., 2:])], -1)


@dataclass(frozen=True)
class Sampler:
    shift: float
    scale: float
    """Deviations of the shift, and of the log of the size."""
    overlap: tuple[float, float]
    """The least and the most intersection over union with the target."""

    def __call__(self, target: Floats, count: int, random: Generator) -> Floats:
        return offset_boxes(target, self._offsets[random.integers(len(self._offsets), size=count)])

    @cached_property
    def _offsets(self) -> Floats:
        normal = np.random.default_rng(0).normal(size=(_STOCK, 5)).astype(np.float32)
        normal = normal[abs(normal).max(1) < 2.2]
        size, aspect = self.scale * normal[:, 2], 0.04 * normal[:, 3]
        offsets = np.c_[self.shift * normal[:, :2], size + aspect, size - aspect]
        overlap = box_overlap(offset_boxes(_UNIT_BOX, offsets), _UNIT_BOX)
        return np.asarray(offsets[(self.overlap[0] <= overlap) & (overlap <= self.overlap[1])])


positives = Sampler(0.06, 0.08, (0.7, 1))
first_negatives = Sampler(0.65, 0.22, (0, 0.5))
later_negatives = Sampler(0.75, 0.15, (0, 0.3))
anywhere = Sampler(0.9, 0.15, (0, 1))
near_misses = Sampler(0.13, 0.13, (0.5, 1))
"""For box regression."""


def candidates(previous: Floats, count: int, reach: float, random: Generator) -> Floats:
    """Gaussian boxes, shifted by up to `reach` of the previous box's size and scaled by up to 5%."""
    g = random.normal(0, 0.5, (count, 3)).clip(-1, 1).astype(np.float32)
    shifts = g[:, :2] * (reach * previous[2:].mean() / previous[2:])
    return offset_boxes(previous, np.concatenate([shifts, g[:, [2, 2]] * np.float32(np.log(1.05))], 1))
