"""Linear models of 2D shape: generalised Procrustes analysis, then PCA."""

from dataclasses import dataclass

import numpy as np

from facetrail.geometry.crop import CROP_SIZE, face_window
from facetrail.geometry.plane import as_complex, as_points, fit_similarity
from facetrail.geometry.subspace import principal_components
from facetrail.runtime.arrays import Complexes, Floats

SIMILARITY_COMPONENTS = 4
_FREE = 1e4  # a variance that leaves position, size and roll to the image alone


@dataclass(frozen=True)
class ShapeModel:
    """s(p) = mean + p @ basis, in the pixels of an aligned crop."""

    mean: Floats
    """(68, 2)"""
    basis: Floats
    """(4 + components, 136) orthonormal rows. The first four span the similarity transforms of the mean."""
    variances: Floats
    """(4 + components,)"""

    @classmethod
    def learn(cls, shapes: Floats, components: int) -> ShapeModel:
        """From (n, 68, 2) shapes at any place, size and roll."""
        mean = shapes[0]
        for _ in range(3):
            mean = face_window(mean).to_crop(mean, CROP_SIZE)
            aligned = align_to(shapes, mean)
            mean = aligned.mean(0)
        return cls._spanning(mean, (aligned - mean).reshape(len(shapes), -1), components)

    def personalised(self, shapes: Floats, generic_share: float, components: int) -> ShapeModel:
        """A model of one person's (n, 68, 2) shapes, which also allows a share of this model's variance."""
        aligned = align_to(shapes, self.mean)
        mean = aligned.mean(0)
        own = (aligned - mean).reshape(len(shapes), -1) / np.sqrt(len(shapes))
        generic = (self.basis * np.sqrt(generic_share * self.variances)[:, None])[SIMILARITY_COMPONENTS:]
        changes = np.concatenate([own, generic])
        return self._spanning(mean, changes * np.sqrt(len(changes)), components)

    @classmethod
    def _spanning(cls, mean: Floats, changes: Floats, components: int) -> ShapeModel:
        centred = as_complex(mean - mean.mean(0))
        ones = np.ones_like(centred)
        similarity = as_points(np.stack([ones, 1j * ones, centred, 1j * centred])).reshape(SIMILARITY_COMPONENTS, -1)
        similarity /= np.linalg.norm(similarity, axis=1, keepdims=True)
        basis, variances = principal_components(changes - changes @ similarity.T @ similarity, components)
        free = np.full(SIMILARITY_COMPONENTS, _FREE, np.float32)
        return cls(mean, np.concatenate([similarity, basis]), np.concatenate([free, variances]))

    def parameters(self, shapes: Floats) -> Floats:
        """(..., 4 + components) for (..., 68, 2) shapes in a crop."""
        return np.asarray((shapes - self.mean).reshape(*shapes.shape[:-2], -1) @ self.basis.T)

    def instance(self, parameters: Floats) -> Floats:
        return np.asarray(self.mean + (parameters @ self.basis).reshape(*parameters.shape[:-1], -1, 2))


def align_to(shapes: Floats, reference: Floats) -> Floats:
    """(..., 68, 2) shapes, each moved, scaled and turned onto the reference."""
    source: Complexes = as_complex(shapes)
    turn, shift = fit_similarity(as_complex(reference), source)
    return as_points((source - shift) / turn)
