"""What the networks' own numbers are worth, as measured on faces that they were not trained on.

The rest of facetrail works in log-odds and pixels, so a new network needs only a new calibration.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from facetrail.networks.weights import load_weights
from facetrail.runtime.arrays import Floats

CONVINCING = 1.25
"""The log-odds that a face needs to be reported. About one held-out photo in sixty then has a false one."""
_HIDDEN_WEIGHT = 0.25  # a hidden point is a guess in any case, and says less of the fit


@dataclass(frozen=True)
class Calibration:
    """Three logistic regressions: the weights of their features, and then a constant."""

    face: Floats
    detected: Floats
    good_fit: Floats

    def evidence(self, signs: Sequence[float]) -> float:
        """The log-odds of a face, from what `GenericFitter.signs` gives."""
        return float(self.face[:-1] @ signs + self.face[-1])

    def evidence_of_detection(self, evidence: float, score: float) -> float:
        """The same where a search found the face, with this score. That is a second view of it, at another size."""
        return float(self.detected[:-1] @ (evidence, score) + self.detected[-1])

    def chance_of_good_fit(self, errors: Floats, visibility: Floats) -> Floats:
        """(...) for (..., 68) points: that their mean error is under 6% of the face's size."""
        odds = np.exp(self.good_fit[0] * log_error(errors, visibility) + self.good_fit[1])
        return np.asarray(odds / (1 + odds))


def log_error(errors: Floats, visibility: Floats) -> Floats:
    weights = _HIDDEN_WEIGHT + (1 - _HIDDEN_WEIGHT) * visibility
    return np.asarray(np.log((errors * weights).sum(-1) / weights.sum(-1)))


@cache
def shipped_calibration() -> Calibration:
    return Calibration(**load_weights("calibration"))
