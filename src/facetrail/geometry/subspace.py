"""Principal components."""

import numpy as np

from facetrail.runtime.arrays import Floats


def principal_components(centred: Floats, count: int) -> tuple[Floats, Floats]:
    """Orthonormal rows (at most `count`, dimensions) and their variances, for (samples, dimensions) data.

    Directions without variance are left out. The work is done in the smaller of the two dimensions.
    """
    wide = centred.shape[0] < centred.shape[1]
    energies, vectors = np.linalg.eigh((centred @ centred.T if wide else centred.T @ centred).astype(np.float64))
    kept = np.flatnonzero(energies > max(1e-5 * energies[-1], 1e-8))[::-1][:count]
    basis = vectors[:, kept].T
    if wide:
        basis = (basis / np.sqrt(energies[kept, None])).astype(np.float32) @ centred
    return np.ascontiguousarray(basis, np.float32), (energies[kept] / len(centred)).astype(np.float32)
