"""One tree of the mixture: part filters joined by springs. Equations 1 to 4 of Chrysos et al."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from facetrail.geometry.features import CHANNELS, orientation_cells
from facetrail.geometry.markup import GROUPS
from facetrail.runtime.arrays import Floats, Integers, Pixels
from facetrail.tracking.personal.detector.distance_transform import best_placement

WINDOW_PIXELS = 64
"""The size at which the detector sees a face's window."""
CELL = 4
PART_CELLS = 5

_PARTS = {  # each part's parent, and the points at whose middle it sits
    "nose": ("nose", [29, 30, 33]),
    "bridge": ("nose", [27]),
    "right eye": ("bridge", GROUPS["right_eye"]),
    "left eye": ("bridge", GROUPS["left_eye"]),
    "mouth": ("nose", [48, 51, 54, 57]),
    "chin": ("mouth", [8]),
    "right cheek": ("nose", [2, 3]),
    "left cheek": ("nose", [13, 14]),
}
PARENTS = np.array([list(_PARTS).index(parent) for parent, _ in _PARTS.values()])
PART_COUNT = len(PARENTS)
_FILTER_LENGTH = PART_CELLS**2 * CHANNELS
_FILTERS = slice(0, PART_COUNT * _FILTER_LENGTH)
_SPRINGS = slice(_FILTERS.stop, _FILTERS.stop + 4 * (PART_COUNT - 1))
_BIAS_FEATURE = 3.0  # the larger, the less the bias is regularised
_TYPICAL_FEATURE = 0.2

CEILINGS = np.full(_SPRINGS.stop + 1, np.inf, np.float32)
"""Upper bounds on the weights: the quadratic terms must stay negative, or a spring would push."""
CEILINGS[_SPRINGS][::2] = -0.02


def part_windows(image: Pixels) -> Floats:
    """(rows, columns, features): what a part sees at each place. Place (0, 0) is centred on cell (0, 0)."""
    reach = PART_CELLS // 2
    cells = np.pad(
        orientation_cells(image, CELL) - np.float32(_TYPICAL_FEATURE), ((reach, reach), (reach, reach), (0, 0))
    )
    windows = sliding_window_view(cells, (PART_CELLS, PART_CELLS, CHANNELS))
    return windows.reshape(*windows.shape[:2], _FILTER_LENGTH)


def part_cells(points: Floats) -> Floats:
    """(parts, 2): where the parts of a face are, in cells, for points in pixels."""
    middles = np.array([points[list(around)].mean(0) for _, around in _PARTS.values()])
    return np.asarray((middles + 0.5) / CELL - 0.5)


class Placement(NamedTuple):
    score: float
    cells: Integers
    """(parts, 2) x and y."""


@dataclass
class Tree:
    shape: Floats
    """(68, 2) the mean of its examples, in the pixels of a face's window."""
    weights: Floats
    """w of equation 3: the filters, then a, b, c, d for each spring, then the bias."""

    def __post_init__(self) -> None:
        self.rest = part_cells(self.shape)
        self._anchors = np.round(self.rest - self.rest[PARENTS]).astype(np.intp)

    def features(self, windows: Floats, cells: Integers) -> Floats:
        """y of equation 2, so that weights @ y is the score of the parts at these cells."""
        stretch = (cells - cells[PARENTS] - self._anchors)[1:]
        springs = np.stack([stretch**2, stretch], -1).ravel()
        return np.concatenate([windows[cells[:, 1], cells[:, 0]].ravel(), springs, [_BIAS_FEATURE]], dtype=np.float32)

    def best(self, windows: Floats, count: int = 1) -> list[Placement]:
        """The highest-scoring placements, exactly (equation 4), with their noses at least a part apart."""
        filters, springs = self.weights[_FILTERS].reshape(PART_COUNT, -1), self.weights[_SPRINGS].reshape(-1, 4)
        scores = (filters @ windows.reshape(-1, _FILTER_LENGTH).T).reshape(PART_COUNT, *windows.shape[:2])
        choices = {}
        for part in range(PART_COUNT - 1, 0, -1):  # children come after their parents
            message, *choices[part] = best_placement(scores[part], springs[part - 1], self._anchors[part])
            scores[PARENTS[part]] += message
        found = []
        for _ in range(count):
            y, x = divmod(int(scores[0].argmax()), scores.shape[2])
            if scores[0, y, x] == -np.inf:
                break
            cells = [(x, y)]
            for part in range(1, PART_COUNT):
                (rows, columns), (parent_x, parent_y) = choices[part], cells[PARENTS[part]]
                row = rows[parent_y, parent_x]
                cells.append((columns[parent_x, row], row))
            found.append(Placement(float(scores[0, y, x] + _BIAS_FEATURE * self.weights[-1]), np.array(cells)))
            scores[
                0, max(y - PART_CELLS, 0) : y + PART_CELLS + 1, max(x - PART_CELLS, 0) : x + PART_CELLS + 1
            ] = -np.inf
        return found

    def points(self, cells: Integers) -> Floats:
        """The mean shape, moved to where the parts are; in pixels."""
        return np.asarray(self.shape + CELL * (cells - self.rest).mean(0), np.float32)
