"""One tree of the mixture: part filters joined by springs. Equations 1 to 4 of Chrysos et al."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facetrail.geometry.features import CHANNELS, orientation_cells
from facetrail.geometry.markup import GROUPS
from facetrail.runtime.arrays import Floats, Integers, Pixels
from facetrail.runtime.compiled import compiled
from facetrail.tracking.personal.detector.distance_transform import best_placement, child_cell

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


def feature_map(image: Pixels) -> Floats:
    """The image's cells, with a margin so that a part can be centred on any of them."""
    cells, reach = orientation_cells(image, CELL), PART_CELLS // 2
    padded = np.zeros((len(cells) + 2 * reach, cells.shape[1] + 2 * reach, CHANNELS), np.float32)
    np.subtract(cells, np.float32(_TYPICAL_FEATURE), out=padded[reach:-reach, reach:-reach])
    return padded


@compiled
def _responses(seen: Floats, filters: Floats) -> Floats:
    """(parts, rows, columns) of (parts, 5, 5, channels) filters on a `feature_map`.

    Each channel is laid out as one long row, margins and all, which keeps the inner loop long.
    """
    height, width = seen.shape[:2]
    rows, columns = height - PART_CELLS + 1, width - PART_CELLS + 1
    planes, flat = np.zeros((CHANNELS, height * width + PART_CELLS), np.float32), seen.reshape(-1, CHANNELS)
    for at in range(len(flat)):
        for channel in range(CHANNELS):
            planes[channel, at] = flat[at, channel]
    responses, total = np.empty((len(filters), rows, columns), np.float32), np.empty(rows * width, np.float32)
    for part in range(len(filters)):
        total[:] = 0
        for channel in range(CHANNELS):
            for y in range(PART_CELLS):
                taps, line = filters[part, y, :, channel], planes[channel, y * width :]
                a, b, c, d, e = taps[0], taps[1], taps[2], taps[3], taps[4]
                for at in range(len(total)):
                    near = a * line[at] + b * line[at + 1] + c * line[at + 2]
                    total[at] += near + d * line[at + 3] + e * line[at + 4]
        for row in range(rows):
            for column in range(columns):
                responses[part, row, column] = total[np.uint64(row * width + column)]
    return responses


@compiled
def _placements(scores: Floats, springs: Floats, anchors: Integers, count: int) -> tuple[Floats, Integers]:
    """The scores and the (parts, 2) cells of up to `count` placements. It uses up the parts' `scores`."""
    _, rows, columns = scores.shape
    upright = np.empty((PART_COUNT, columns * rows), np.float32)
    for part in range(PART_COUNT - 1, 0, -1):  # children come after their parents
        message, halfway = best_placement(scores[part], springs[part - 1], anchors[part])
        parent, sent, kept = scores[PARENTS[part]].ravel(), message.ravel(), halfway.ravel()
        for at in range(len(parent)):
            parent[at] += sent[at]
            upright[part, at] = kept[at]
    totals, cells, root = np.empty(count, np.float32), np.empty((count, PART_COUNT, 2), np.intp), scores[0].ravel()
    rest = np.empty(2, np.intp)
    for found in range(count):
        best = 0
        for at in range(len(root)):
            best = at if root[at] > root[best] else best
        if root[best] == -np.inf:
            return totals[:found], cells[:found]
        (y, x), own = divmod(best, columns), cells[found]
        totals[found], own[0, 0], own[0, 1] = root[best], x, y
        for part in range(1, PART_COUNT):
            above = own[PARENTS[part]]
            rest[0], rest[1] = above[0] + anchors[part, 0], above[1] + anchors[part, 1]
            halfway = upright[part].reshape(columns, rows)
            own[part, 0], own[part, 1] = child_cell(scores[part], halfway, springs[part - 1], rest, above[1])
        scores[0, max(y - PART_CELLS, 0) : y + PART_CELLS + 1, max(x - PART_CELLS, 0) : x + PART_CELLS + 1] = -np.inf
    return totals, cells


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

    def features(self, seen: Floats, cells: Integers) -> Floats:
        """y of equation 2, so that weights @ y is the score of the parts at these cells."""
        stretch = (cells - cells[PARENTS] - self._anchors)[1:]
        springs = np.stack([stretch**2, stretch], -1).ravel()
        patches = [seen[y : y + PART_CELLS, x : x + PART_CELLS].ravel() for x, y in cells.tolist()]
        return np.concatenate([*patches, springs, [_BIAS_FEATURE]], dtype=np.float32)

    def best(self, seen: Floats, count: int = 1) -> list[Placement]:
        """The highest-scoring placements, exactly (equation 4), with their noses at least a part apart."""
        scores = _responses(seen, self.weights[_FILTERS].reshape(PART_COUNT, PART_CELLS, PART_CELLS, CHANNELS))
        totals, cells = _placements(scores, self.weights[_SPRINGS].reshape(-1, 4), self._anchors, count)
        return list(map(Placement, (totals + _BIAS_FEATURE * self.weights[-1]).tolist(), cells, strict=True))

    def points(self, cells: Integers) -> Floats:
        """The mean shape, moved to where the parts are; in pixels."""
        return np.asarray(self.shape + CELL * (cells - self.rest).mean(0), np.float32)
