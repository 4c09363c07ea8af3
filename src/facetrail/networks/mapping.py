"""A first guess of the 68 points from the mesh: the nearest vertices plus a ridge regression."""

from dataclasses import dataclass

import numpy as np

from facetrail.geometry.plane import as_complex, as_points
from facetrail.runtime.arrays import Complexes, Floats, Integers

_RIDGE = 1e-4  # for each training face
_RANK = 96


@dataclass(frozen=True)
class MeshMapping:
    nearest: Integers
    """(68,) the vertex closest to each point."""
    mean: Floats
    basis: Floats
    """(1404, rank) the main directions in which meshes vary."""
    weights: Floats
    bias: Floats

    @classmethod
    def learn(cls, meshes: Floats, points: Floats) -> MeshMapping:
        """Fit to (n, 468, 3) meshes and their true (n, 68, 2) points."""
        features, shape, centre, scale = _normalise(meshes)
        truth = (as_complex(points) - centre) / scale
        sample = slice(None, None, len(meshes) // 300 + 1)
        nearest = abs(truth[sample, :, None] - shape[sample, None]).mean(0).argmin(1)
        offsets = as_points(truth - shape[:, nearest]).reshape(len(meshes), -1)
        mean = features.mean(0)
        centred = (features - mean).astype(np.float64)
        variances, directions = np.linalg.eigh(centred.T @ centred / len(meshes))
        basis, variances = directions[:, -_RANK:], variances[-_RANK:]
        weights = (centred @ basis).T @ offsets / len(meshes) / (variances + _RIDGE)[:, None]
        return cls(nearest, mean, basis.astype(np.float32), weights.astype(np.float32), offsets.mean(0))

    def __call__(self, meshes: Floats) -> Floats:
        """Map (..., 468, 3) vertices to (..., 68, 2) points."""
        features, shape, centre, scale = _normalise(meshes)
        offsets = (features - self.mean) @ self.basis @ self.weights + self.bias
        return as_points(
            (shape[..., self.nearest] + as_complex(offsets.reshape(*offsets.shape[:-1], -1, 2))) * scale + centre
        )


def _normalise(meshes: Floats) -> tuple[Floats, Complexes, Complexes, Complexes]:
    shape = as_complex(meshes[..., :2])
    centre, eyes = shape.mean(-1, keepdims=True), shape[..., 263, None] - shape[..., 33, None]
    radius = np.sqrt((abs(shape - centre) ** 2).mean(-1, keepdims=True))
    scale = radius * np.exp(1j * np.angle(eyes))
    shape = (shape - centre) / scale
    depth = (meshes[..., 2] - meshes[..., 2].mean(-1, keepdims=True)) / radius
    return np.concatenate([shape.real, shape.imag, depth], -1), shape, centre, scale
