"""Part-based linear appearance models, a(lambda) = mean + lambda @ basis, at two scales."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facetrail.geometry.features import orientation_cells, sample_parts
from facetrail.geometry.subspace import principal_components
from facetrail.runtime.arrays import Floats, Mask, Pixels

SAMPLES_A_SIDE, SPACING = 4, 2


class Scale(NamedTuple):
    cell: int
    """Crop pixels a feature cell. A patch spans eight cells."""

    def cells(self, crop: Pixels) -> Floats:
        return orientation_cells(crop, self.cell)

    def parts(self, cells: Floats, points: Floats) -> Floats:
        """a(s|I) of the paper: (68, features), a patch around each point."""
        return sample_parts(cells, self.cell, points, SAMPLES_A_SIDE, SPACING).reshape(len(points), -1)

    def slopes(self, cells: Floats, points: Floats) -> Floats:
        """(68, 2, features): how each patch changes as its point moves one pixel in x and in y."""
        steps = np.eye(2, dtype=np.float32) * (self.cell / 2)
        changes = [self.parts(cells, points + step) - self.parts(cells, points - step) for step in steps]
        return np.asarray(np.stack(changes, 1) / self.cell)


SCALES = (Scale(cell=4), Scale(cell=2))


@dataclass(frozen=True)
class Appearance:
    mean: Floats
    """(68, features)"""
    basis: Floats
    """(components, 68 * features), orthonormal rows."""

    @classmethod
    def learn(cls, parts: Sequence[Floats], components: int, visible: Mask | bool = True) -> Appearance:
        samples = np.array(parts)
        visible = np.broadcast_to(visible, samples.shape[:2])
        mean = mean_of_visible(samples, visible)
        changes = (samples - mean) * visible[..., None]
        return cls(mean, principal_components(changes.reshape(len(samples), -1), components)[0])

    def joined(self, generic_basis: Floats) -> Appearance:
        """With the generic directions added, so that [U B]'[U B] = I as equation 9 requires."""
        rest = generic_basis - generic_basis @ self.basis.T @ self.basis
        return Appearance(self.mean, np.concatenate([self.basis, principal_components(rest, len(rest))[0]]))


def mean_of_visible(parts: Floats, visible: Mask) -> Floats:
    """The mean of (faces, 68, ...) values over the faces in which each point is visible; 0 where it never is."""
    shares = visible / np.maximum(visible.sum(0), 1)
    return np.asarray(np.einsum("fk,fk...->k...", shares.astype(np.float32), parts))
