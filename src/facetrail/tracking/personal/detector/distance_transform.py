"""The generalised distance transform of Felzenszwalb and Huttenlocher, in time linear in the number of cells."""

import numpy as np

from facetrail.runtime.arrays import Floats, Integers
from facetrail.runtime.compiled import compiled


def best_placement(scores: Floats, spring: Floats, anchor: Integers) -> tuple[Floats, Integers, Integers]:
    """For each cell of a parent: the most that its child's (rows, columns) `scores` plus the spring can give.

    The spring is a dx^2 + b dx + c dy^2 + d dy, with a and c negative; dx and dy are the child's distance from
    parent + anchor. Also gives `rows` and `columns`: the child of (y, x) is at r = rows[y, x], c = columns[x, r].
    """
    a, b, c, d = spring.tolist()
    across, columns = _along_rows(scores, a, b, int(anchor[0]))
    best, rows = _along_rows(across, c, d, int(anchor[1]))
    return best, rows, columns


@compiled
def _along_rows(scores: Floats, square: float, linear: float, anchor: int) -> tuple[Floats, Integers]:
    """The upper envelope of one parabola a cell, for each row. The results are transposed, ready for the other axis."""
    height, width = scores.shape
    best, chosen = np.empty((width, height), np.float32), np.empty((width, height), np.int32)
    cells, starts, lifted = np.empty(width, np.int32), np.empty(width + 1), np.empty(width)
    for row in range(height):
        top = -1
        for cell in range(width):
            lifted[cell] = scores[row, cell] + (square * cell + linear) * cell
            start = -1e30
            while top >= 0:
                start = (lifted[cell] - lifted[cells[top]]) / (2 * square * (cell - cells[top]))
                if start > starts[top]:
                    break
                top, start = top - 1, -1e30
            top += 1
            cells[top], starts[top] = cell, start
        starts[top + 1], top = 1e30, 0
        for parent in range(width):
            while starts[top + 1] < parent + anchor:
                top += 1
            stretch = cells[top] - parent - anchor
            best[parent, row] = scores[row, cells[top]] + (square * stretch + linear) * stretch
            chosen[parent, row] = cells[top]
    return best, chosen
