"""Which reported face belongs to which true one."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import linear_sum_assignment

from facetrail.arrays import Floats, Integers

MISSED = -1
_BLOCK = 4096

Cost = Callable[[Integers, Integers], Floats]
"""Given rows of the truth and as many rows of the prediction, how unlike each pair is."""


def match_faces(true_frames: Integers, reported_frames: Integers, cost: Cost, limit: float) -> Integers:
    """For each true face, the row of its reported face or `MISSED`. Both lists of frames must be in order.

    In each frame the pairing is one to one, with the least total cost. No pair costs `limit` or more, or NaN.
    """
    partners = np.full(len(true_frames), MISSED)
    frames, starts, counts = np.unique(true_frames, return_index=True, return_counts=True)
    firsts, ends = np.searchsorted(reported_frames, frames), np.searchsorted(reported_frames, frames, "right")
    alone = (counts == 1) & (ends - firsts == 1)
    for block in np.array_split(np.flatnonzero(alone), len(frames) // _BLOCK + 1):
        partners[starts[block]] = np.where(cost(starts[block], firsts[block]) < limit, firsts[block], MISSED)
    for index in np.flatnonzero(~alone & (ends > firsts)):
        true_rows, reported_rows = starts[index] + np.arange(counts[index]), np.arange(firsts[index], ends[index])
        costs = np.fmin([cost(np.full(len(reported_rows), row), reported_rows) for row in true_rows], limit)
        these, those = linear_sum_assignment(costs)
        close = costs[these, those] < limit
        partners[true_rows[these[close]]] = reported_rows[those[close]]
    return partners


def partners_of(values: Floats, partners: Integers) -> Floats:
    """The reported values in the order of the true faces, and NaN for those that were missed."""
    paired = np.full((len(partners), *values.shape[1:]), np.nan, values.dtype)
    paired[partners != MISSED] = values[partners[partners != MISSED]]
    return paired
