"""A pinhole camera, in OpenFace's conventions: at the origin, with X to the right, Y down and Z away from it."""

from typing import NamedTuple

import numpy as np

from facetrail.runtime.arrays import Floats, Integers


class Cameras(NamedTuple):
    """One for each of n frames."""

    focal: Floats
    """(n, 1, 2) in pixels of the grid."""
    centre: Floats
    """(n, 1, 2)"""

    @classmethod
    def of(cls, sizes: Integers, pixel_aspects: Floats, fov: float | None) -> Cameras:
        """`fov` is the degrees across the picture's width. Without it, OpenFace's default lens stands in."""
        widths = sizes[:, 0] * pixel_aspects
        focal = widths / 2 / np.tan(np.radians(fov) / 2) if fov else 250 * (widths / 640 + sizes[:, 1] / 480)
        return cls(np.stack([focal / pixel_aspects, focal], 1)[:, None], sizes[:, None] / 2)

    def rays(self, points: Floats) -> Floats:
        """(n, k, 3) where the rays through (n, k, 2) pixels reach a depth of 1."""
        flat = (points - self.centre) / self.focal
        return np.concatenate([flat, np.ones_like(flat[..., :1])], -1)


def along_rays(rays: Floats) -> Floats:
    """(n, 3, 3) the least rotations that take the Z axis onto (n, 3) rays: from each line of sight to the camera."""
    x, y, z = (rays / np.linalg.norm(rays, axis=1, keepdims=True)).T
    rows = [[1 - x * x / (1 + z), -x * y / (1 + z), x], [-x * y / (1 + z), 1 - y * y / (1 + z), y], [-x, -y, z]]
    return np.moveaxis(np.array(rows), -1, 0)
