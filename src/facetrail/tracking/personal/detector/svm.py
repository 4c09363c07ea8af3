"""A linear SVM with upper bounds on some weights (equation 7), and its passive-aggressive update."""

import numpy as np

from facetrail.runtime.arrays import Floats, Integers
from facetrail.runtime.compiled import compiled

_MOST_PASSES = 60


def train_svm(examples: Floats, costs: Floats, ceilings: Floats, duals: Floats, tolerance: float = 0.02) -> Floats:
    """Minimise |w|^2 / 2 + sum_j costs[j] max(0, 1 - w . examples[j]), subject to w <= ceilings.

    Negative examples come with their sign flipped. The solver is dual coordinate descent; it starts from `duals`,
    one for each example, and leaves the solution in them, so that adding examples does not mean starting again.
    """
    random, lengths = np.random.default_rng(0), np.vecdot(examples, examples)
    unbounded = duals @ examples
    for _ in range(_MOST_PASSES):
        if (
            _descend(examples, lengths, costs, ceilings, duals, unbounded, random.permutation(len(examples)))
            < tolerance
        ):
            break
    return np.asarray(np.minimum(unbounded, ceilings))


def passive_aggressive(weights: Floats, example: Floats, cost: float, ceilings: Floats) -> Floats:
    """The least change of the weights that gives the example a margin of 1, capped by `cost` (PA-I)."""
    loss = max(1 - float(weights @ example), 0)
    return np.asarray(np.minimum(weights + min(cost, loss / float(example @ example)) * example, ceilings))


@compiled
def _descend(
    examples: Floats,
    lengths: Floats,
    costs: Floats,
    ceilings: Floats,
    duals: Floats,
    unbounded: Floats,
    order: Integers,
) -> float:
    """One pass over the examples. Gives the largest change of a margin that it made."""
    largest = 0.0
    for j in order:
        margin = np.float32(0)
        for i in range(len(unbounded)):
            margin += min(unbounded[i], ceilings[i]) * examples[j, i]
        change = np.float32(min(max(duals[j] + (1 - margin) / lengths[j], 0), costs[j]) - duals[j])
        if change:
            duals[j] += change
            for i in range(len(unbounded)):
                unbounded[i] += change * examples[j, i]
            largest = max(largest, abs(change) * lengths[j])
    return largest
