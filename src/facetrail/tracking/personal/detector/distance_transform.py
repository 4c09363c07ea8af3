"""The generalised distance transform of Felzenszwalb and Huttenlocher: one axis after the other.

On small maps, trying each stretch that could win on all cells at once is quicker than their envelope of parabolas.
"""

import numpy as np

from facetrail.runtime.arrays import Floats, Integers
from facetrail.runtime.compiled import compiled


@compiled
def best_placement(scores: Floats, spring: Floats, anchor: Integers) -> tuple[Floats, Floats]:
    """For each cell of a parent: the most that its child's (rows, columns) `scores` plus the spring can give.

    The spring is a dx^2 + b dx + c dy^2 + d dy, with a and c negative; dx and dy are the child's distance from
    parent + anchor. Also gives the (columns, rows) result for dy alone, which `child_cell` needs.
    """
    upright = _along_columns(scores, spring[2], spring[3], anchor[1])
    return _along_columns(upright, spring[0], spring[1], anchor[0]), upright


@compiled
def child_cell(scores: Floats, upright: Floats, spring: Floats, rest: Integers, y: int) -> tuple[int, int]:
    """The x and y of the child that gives the most to a parent in row `y`. `rest` is parent + anchor."""
    column = _best_along(upright[:, y], spring[0], spring[1], rest[0])
    return column, _best_along(scores[:, column], spring[2], spring[3], rest[1])


@compiled
def _best_along(scores: Floats, square: float, linear: float, rest: int) -> int:
    chosen, most = 0, -np.inf
    for cell in range(len(scores)):
        total = scores[cell] + (square * (cell - rest) + linear) * (cell - rest)
        if total > most:
            chosen, most = cell, total
    return chosen


@compiled
def _along_columns(scores: Floats, square: float, linear: float, anchor: int) -> Floats:
    """The result is transposed, ready for the other axis."""
    height, width = scores.shape
    flat, best = scores.ravel(), np.full(scores.size, -np.inf, np.float32)
    lowest = highest = flat[0]
    for score in flat:
        lowest, highest = min(lowest, score), max(highest, score)
    # Every parent has a cell within the anchor's length of its rest, and no stretch that costs much more can beat it.
    hopeless = square * anchor**2 - abs(linear * anchor) - (highest - lowest)
    for shift in range(1 - height, height):
        cost = np.float32((square * (shift - anchor) + linear) * (shift - anchor))
        if cost >= hopeless - 1e-3:
            parents, children = best[max(-shift, 0) * width :], flat[max(shift, 0) * width :]
            for at in range((height - abs(shift)) * width):
                total = children[at] + cost
                parents[at] = total if total > parents[at] else parents[at]
    turned = np.empty((width, height), np.float32)
    for column in range(width):
        for row in range(height):
            turned[column, row] = best[np.uint64(row * width + column)]
    return turned
