"""Linear algebra on small arrays for compiled functions, as plain loops that Numba can inline.

Code that uses Numba's own `dot`, `sum`, `min` and the like imports SciPy when it is loaded, which delays every start.
"""

import numpy as np

from facetrail.runtime.arrays import Floats
from facetrail.runtime.compiled import compiled


@compiled
def dot(one: Floats, other: Floats) -> np.float32:
    total = np.float32(0)
    for i in range(len(one)):
        total += one[i] * other[i]
    return total


@compiled
def mean_of(values: Floats) -> float:
    total = 0.0
    for value in values.flat:
        total += value
    return total / values.size


@compiled
def add_rows(amounts: Floats, rows: Floats, onto: Floats) -> Floats:
    """onto + amounts @ rows, as a new array."""
    total = onto.copy()
    for k in range(len(rows)):
        amount, row = amounts[k], rows[k]
        for i in range(len(total)):
            total[i] += amount * row[i]
    return total


@compiled
def solve(system: Floats, count: int) -> Floats:
    """Solve positive definite float64 equations in `count` unknowns, whose right side is column `count`, in place."""
    for j in range(count):
        for k in range(count):
            if k != j:
                factor = system[k, j] / system[j, j]
                for i in range(j, count + 1):
                    system[k, i] -= factor * system[j, i]
    answer = np.empty(count)
    for j in range(count):
        answer[j] = system[j, count] / system[j, j]
    return answer
