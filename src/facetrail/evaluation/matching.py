"""Which reported face belongs to which true one."""

from collections.abc import Callable

import numpy as np

from facetrail.evaluation.measures import in_blocks
from facetrail.runtime.arrays import Floats, Integers

MISSED = -1
_PAIRS = 1 << 16

Cost = Callable[[Integers, Integers], Floats]
"""Given rows of the truth and as many rows of the prediction, how unlike each pair is."""


def match_faces(true_frames: Integers, reported_frames: Integers, cost: Cost, limit: float) -> Integers:
    """For each true face, the row of its reported face or `MISSED`. Both lists of frames must be in order.

    In each frame the pairing is one to one, with the least total cost. No pair costs `limit` or more, or NaN.
    """
    partners = np.full(len(true_frames), MISSED)
    firsts = np.searchsorted(reported_frames, true_frames)
    counts = np.searchsorted(reported_frames, true_frames, "right") - firsts
    rows = np.flatnonzero(counts)
    pairs_before = np.cumsum(counts[rows]) - counts[rows]
    blocks = pairs_before[np.searchsorted(true_frames[rows], true_frames[rows])] // _PAIRS  # of whole frames
    for block in np.split(rows, np.flatnonzero(np.diff(blocks)) + 1):
        partners[block] = _match_block(block, firsts[block], counts[block], cost, limit)
    return partners


def _match_block(rows: Integers, firsts: Integers, counts: Integers, cost: Cost, limit: float) -> Integers:
    """Each true row may have one of `counts` reported rows from `firsts` on."""
    starts = np.cumsum(counts) - counts
    these, those = np.repeat(rows, counts), np.repeat(firsts - starts, counts) + np.arange(counts.sum())
    costs = np.fmin(in_blocks(cost, these, those), limit)
    cheapest = np.lexsort((costs, these))[starts]
    partners = np.where(costs[cheapest] < limit, those[cheapest], MISSED)
    # That is the best pairing, except in frames where two faces want the same partner.
    wanted = np.sort(partners[partners != MISSED])
    for first in np.unique(firsts[np.isin(partners, wanted[1:][np.diff(wanted) == 0])]):
        start, stop = np.searchsorted(firsts, [first, first + 1])
        table = costs[starts[start] :][: (stop - start) * counts[start]].reshape(stop - start, -1)
        true, reported = _least_cost_pairs(table)
        partners[start:stop] = MISSED
        partners[start + true] = np.where(table[true, reported] < limit, first + reported, MISSED)
    return partners


def _least_cost_pairs(table: Floats) -> tuple[Integers, Integers]:
    from scipy.optimize import linear_sum_assignment  # slow to import, and seldom needed

    true, reported = linear_sum_assignment(table)
    return true, reported
