"""MDNet's box regression: a ridge regression from a box's features to the target's offset from it."""

from dataclasses import dataclass

import numpy as np

from facetrail.runtime.arrays import Floats

REGRESSION_RIDGE = 0.004  # as a share of the features' total variance
_LARGEST_OFFSET = 0.3


@dataclass(frozen=True, slots=True)
class BoxRegressor:
    weights: Floats
    bias: Floats

    @classmethod
    def learn(cls, features: Floats, offsets: Floats) -> BoxRegressor:
        """From (n, FEATURES) of boxes near the target, and the target's (n, 4) offsets from them."""
        middle, usual = features.mean(0), offsets.mean(0)
        centred = features - middle
        gram = centred.T @ centred
        gram[np.diag_indices_from(gram)] += REGRESSION_RIDGE * gram.trace() + 1e-3
        weights = np.linalg.solve(gram, centred.T @ (offsets - usual))
        return cls(weights, usual - middle @ weights)

    def __call__(self, features: Floats) -> Floats:
        """The target's (..., 4) offsets from the boxes that have these features."""
        return np.asarray((features @ self.weights + self.bias).clip(-_LARGEST_OFFSET, _LARGEST_OFFSET))
