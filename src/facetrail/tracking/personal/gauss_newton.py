"""The Gauss-Newton iterations of the person's landmark model, at one scale."""

from typing import NamedTuple

import numpy as np

from facetrail.geometry.features import CHANNELS, sample_parts
from facetrail.geometry.markup import POINT_COUNT
from facetrail.runtime.arrays import Floats
from facetrail.runtime.compiled import compiled
from facetrail.runtime.linear import add_rows, dot, solve
from facetrail.tracking.personal.appearance import SAMPLES_A_SIDE, SPACING

_ITERATIONS = 3
_CORRELATED = 25.0  # features that count as one piece of evidence: patches overlap, and so do their cells
_SETTLED = 0.1  # the fit ends when a step moves the points by less than this share of a cell


class Level(NamedTuple):
    """What the model knows at one scale."""

    cell: int
    mean: Floats
    """(68 * features,) of the appearance."""
    basis: Floats
    """(components, 68 * features), orthonormal rows."""
    slopes: Floats
    """(68 * 2, features) of the mean appearance."""
    hessians: Floats
    """(68, parameters ** 2): each part's share of J'PJ, where P projects the appearance out."""


class Prior(NamedTuple):
    """The shape model s(p) = mean + p @ basis, and the cost p @ precision @ p / 2 - p @ anchor on its parameters."""

    mean: Floats
    """(136,)"""
    basis: Floats
    precision: Floats
    anchor: Floats


@compiled
def descend(level: Level, prior: Prior, cells: Floats, parameters: Floats, weights: Floats, limits: Floats) -> Floats:
    """Improve the `parameters` and the parts' (68,) `weights`, up to `limits`, in place. Gives their correlations."""
    expected = parts = level.mean
    for _ in range(_ITERATIONS):
        points = add_rows(parameters, prior.basis, prior.mean).reshape(POINT_COUNT, 2)
        parts = sample_parts(cells, level.cell, points, SAMPLES_A_SIDE, SPACING).ravel()
        expected = _nearest_appearance(level, parts, expected, weights)
        precision, pull = _weigh_parts(level, parts, expected, weights, limits)
        count, length = len(parameters), 0.0
        hessian, system = add_rows(precision, level.hessians, prior.precision.ravel()), np.empty((count, count + 1))
        for j in range(count):
            for k in range(count):
                system[j, k] = hessian[j * count + k]
            system[j, count] = prior.anchor[j] - dot(prior.precision[j], parameters) - dot(prior.basis[j], pull)
        for j, step in enumerate(solve(system, count)):
            parameters[j] += step
            length += step * step
        if length < POINT_COUNT * (_SETTLED * level.cell) ** 2:
            break
    return _correlations(parts, expected)


@compiled
def _nearest_appearance(level: Level, parts: Floats, expected: Floats, weights: Floats) -> Floats:
    """Covered parts are filled in from the last estimate, so that they do not bend the appearance."""
    size, change = len(parts) // POINT_COUNT, np.empty(len(parts), np.float32)
    for k in range(POINT_COUNT):
        for i in range(size):
            at = np.uint64(k * size + i)
            change[at] = expected[at] + weights[k] * (parts[at] - expected[at]) - level.mean[at]
    amounts = np.empty(len(level.basis), np.float32)
    for component in range(len(amounts)):
        amounts[component] = dot(level.basis[component], change)
    return add_rows(amounts, level.basis, level.mean)


@compiled
def _weigh_parts(
    level: Level, parts: Floats, expected: Floats, weights: Floats, limits: Floats
) -> tuple[Floats, Floats]:
    """Weigh down the parts that match far worse than the median one. Gives their (68,) precisions and (136,) pulls."""
    size = len(parts) // POINT_COUNT
    residual, energy = np.empty(size, np.float32), np.empty(POINT_COUNT, np.float32)
    precision, pull = np.empty(POINT_COUNT, np.float32), np.empty(2 * POINT_COUNT, np.float32)
    for k in range(POINT_COUNT):
        for i in range(size):
            residual[i] = parts[np.uint64(k * size + i)] - expected[np.uint64(k * size + i)]
        energy[k] = dot(residual, residual)
        pull[2 * k], pull[2 * k + 1] = dot(level.slopes[2 * k], residual), dot(level.slopes[2 * k + 1], residual)
    usual = _upper_median(energy) + 0.05
    for k in range(POINT_COUNT):
        weights[k] = limits[k] * min(1.5 * usual / (energy[k] + 1e-6), 1) ** 2
        precision[k] = weights[k] * size / _CORRELATED / usual
        pull[2 * k] *= precision[k]
        pull[2 * k + 1] *= precision[k]
    return precision, pull


@compiled
def _upper_median(values: Floats) -> float:
    """By counting: for so few values it is as quick as Numba's selection, which takes seconds to compile."""
    median = 0.0
    for value in values:
        below = 0
        for other in values:
            below += other < value
        if below <= len(values) // 2:
            median = max(median, value)
    return median


@compiled
def _correlations(parts: Floats, expected: Floats) -> Floats:
    """For each part, of the orientations alone: any texture has some gradient in every cell."""
    size, correlation = len(parts) // POINT_COUNT, np.empty(POINT_COUNT, np.float32)
    for k in range(POINT_COUNT):
        one, other = parts[k * size : (k + 1) * size], expected[k * size : (k + 1) * size]
        across, first, second = dot(one, other), dot(one, one), dot(other, other)
        for cell in range(0, size, CHANNELS):
            a = b = np.float32(0)
            for channel in range(CHANNELS):
                a, b = a + one[np.uint64(cell + channel)], b + other[np.uint64(cell + channel)]
            across, first, second = across - a * b / CHANNELS, first - a * a / CHANNELS, second - b * b / CHANNELS
        correlation[k] = across / np.sqrt(first * second + 0.01)
    return correlation
