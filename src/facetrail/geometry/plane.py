"""Points, boxes and rotated square windows. The first pixel's centre is at 0."""

from typing import NamedTuple

import numpy as np

from facetrail.runtime.arrays import Complexes, Floats

# Limits on `Window.separation`, from the strictest to the loosest.
SAME_FACE = 0.25
"""Two measurements of one face lie no farther apart than this."""
ON_TARGET = 0.4
"""The middle of one window is still on what the other shows."""
OVERLAPPING = 0.7
"""Two faces cover each other in part."""


def as_complex(points: Floats) -> Complexes:
    """View (..., 2) points as (...) complex numbers."""
    return np.ascontiguousarray(points, np.float32).view(np.complex64)[..., 0]


def as_points(numbers: Complexes) -> Floats:
    """View (...) complex numbers as (..., 2) points."""
    return np.ascontiguousarray(numbers, np.complex64)[..., None].view(np.float32)


def fit_similarity(source: Complexes, target: Complexes) -> tuple[Complexes, Complexes]:
    """Least-squares `turn` and `shift`, each (..., 1), of target = turn * source + shift."""
    source_mean, target_mean = source.mean(-1, keepdims=True), target.mean(-1, keepdims=True)
    centred = source - source_mean
    turn = (centred.conj() * target).sum(-1, keepdims=True) / (abs(centred) ** 2).sum(-1, keepdims=True)
    return turn, target_mean - turn * source_mean


def bounding_box(points: Floats) -> Floats:
    """The x, y, w, h boxes (..., 4) around (..., n, 2) points."""
    low = points.min(-2)
    return np.concatenate([low, points.max(-2) - low], -1)


def box_centre(boxes: Floats) -> Floats:
    return np.asarray(boxes[..., :2] + boxes[..., 2:] / 2)


def box_intersection(these: Floats, those: Floats) -> Floats:
    """Area common to x, y, w, h boxes; the arrays broadcast."""
    far = np.minimum(these[..., :2] + these[..., 2:], those[..., :2] + those[..., 2:])
    return np.asarray(np.maximum(far - np.maximum(these[..., :2], those[..., :2]), 0).prod(-1))


def box_overlap(these: Floats, those: Floats) -> Floats:
    """Intersection over union of x, y, w, h boxes; the arrays broadcast."""
    common = box_intersection(these, those)
    return np.asarray(common / (these[..., 2:].prod(-1) + those[..., 2:].prod(-1) - common))


class Window(NamedTuple):
    """A rotated square of a frame. `side` runs along its top edge, from left to right."""

    centre: complex
    side: complex

    def to_frame(self, points: Floats, size: int) -> Floats:
        """Map (..., 2) points from the pixels of a size x size crop of this window to the frame."""
        return as_points((as_complex(points) - (size - 1) * (0.5 + 0.5j)) * (self.side / size) + self.centre)

    def to_crop(self, points: Floats, size: int) -> Floats:
        """The inverse of `to_frame`."""
        return as_points((as_complex(points) - self.centre) * (size / self.side) + (size - 1) * (0.5 + 0.5j))

    def scaled(self, factor: complex) -> Window:
        """The window grown, and turned if `factor` is not real, about its centre."""
        return Window(self.centre, self.side * factor)

    def separation(self, other: Window) -> float:
        """The distance between the centres of two windows, in sides of the larger."""
        return abs(self.centre - other.centre) / max(abs(self.side), abs(other.side))

    def coincides(self, other: Window, within: float = SAME_FACE, size_ratio: float = 2.2) -> bool:
        """Whether two windows are so alike in place and size that they show one thing."""
        return self.separation(other) < within and 1 / size_ratio < abs(self.side / other.side) < size_ratio

    def crop_map(self, size: int) -> Floats:
        """The (3, 3) matrix that takes pixels of a size x size crop to the frame."""
        step = self.side / size
        corner = self.centre - step * (size - 1) * (0.5 + 0.5j)
        return np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag], [0, 0, 1]])

    def within(self, outer: Window, size: int) -> Window:
        """This window in the pixels of a size x size crop of `outer`."""
        step = outer.side / size
        return Window((self.centre - outer.centre) / step + (size - 1) * (0.5 + 0.5j), self.side / step)

    def distance(self, other: Window) -> float:
        """How badly a fit is aligned with another: about the most that a point of the face moves, in sides."""
        return (abs(self.centre - other.centre) + abs(self.side - other.side) / 3) / abs(self.side)

    def carried(self, source: Window, target: Window) -> Window:
        """This window under the similarity that takes `source` to `target`."""
        turn = target.side / source.side
        return Window(target.centre + turn * (self.centre - source.centre), turn * self.side)
