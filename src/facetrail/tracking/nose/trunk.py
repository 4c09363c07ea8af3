"""The tracker's frozen trunk. It runs once on the region around the target, and each box is pooled from the result."""

import math
from dataclasses import dataclass

import numpy as np

from facetrail.geometry.plane import Window, box_centre
from facetrail.networks.layers import Layers, Tensor, Weights, build_network
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.runtime.compiled import compiled
from facetrail.tracking.nose.light import LIGHT_CHANNELS, evenly_lit

TARGET_SIZE = 20
"""The side, in the region's crop, of a square with the target's area."""
REGION_SIZE = 120
GRID = 4
"""A box is pooled at this many places along each side, from edge to edge."""
CHANNELS = 24
FEATURES = GRID * GRID * CHANNELS
_STRIDE = 4


def describe_trunk(layers: Layers, crops: Tensor) -> list[Tensor]:
    """From (crops, side, side, 2) to a map with a cell every 4 pixels, centred on the crop."""
    x = layers.conv("conv1", crops, 16, kernel=4, stride=2)
    x = layers.conv("conv2", x, 32, kernel=3, stride=2)
    x = layers.conv("conv3", x, 32, kernel=3)
    return [layers.conv("conv4", x, CHANNELS, kernel=3)]


def box_size(box: Floats) -> float:
    """The side of the square with the box's area."""
    return math.sqrt(box[2] * box[3])


def region_around(box: Floats) -> Window:
    return Window(complex(*box_centre(box)), complex(box_size(box) * REGION_SIZE / TARGET_SIZE))


def to_cells(boxes: Floats, centre: complex, pixel: float, cells: int) -> Floats:
    """Boxes on the map of a crop that is centred on `centre`, and whose pixels are `pixel` long."""
    scaled = (boxes - np.array([centre.real, centre.imag, 0, 0])) / (_STRIDE * pixel)
    return np.asarray(scaled + np.array([0.5, 0.5, 0, 0]) * (cells - 1), np.float32)


@dataclass(frozen=True, slots=True)
class FeatureMap:
    region: Window
    cells: Floats
    """(rows, columns, CHANNELS)"""

    def pool(self, boxes: Floats) -> Floats:
        """(n, FEATURES) for (n, 4) boxes in the frame. Beyond the map, its edge repeats."""
        pixel = abs(self.region.side) / REGION_SIZE
        return _pool(self.cells, to_cells(boxes, self.region.centre, pixel, len(self.cells)))


class Trunk:
    def __init__(self, weights: Weights) -> None:
        self._network = build_network(describe_trunk, weights, (1, REGION_SIZE, REGION_SIZE, LIGHT_CHANNELS))

    def __call__(self, crop: Pixels, region: Window) -> FeatureMap:
        """The map of the grey crop of a region."""
        return FeatureMap(region, self._network(evenly_lit(crop)[None])[0][0])


@compiled
def _pool(cells: Floats, boxes: Floats) -> Floats:
    pooled = np.empty((len(boxes), GRID, GRID, CHANNELS), np.float32)
    last = len(cells) - 1
    for k in range(len(boxes)):
        for row in range(GRID):
            y = min(max(boxes[k, 1] + boxes[k, 3] * row / (GRID - 1), 0), last)
            top = min(int(y), last - 1)
            v = np.float32(y - top)
            for column in range(GRID):
                x = min(max(boxes[k, 0] + boxes[k, 2] * column / (GRID - 1), 0), last)
                left = min(int(x), last - 1)
                u = np.float32(x - left)
                a, b, c, d = cells[top, left], cells[top, left + 1], cells[top + 1, left], cells[top + 1, left + 1]
                out = pooled[k, row, column]
                for i in range(len(out)):
                    upper, lower = a[i] + u * (b[i] - a[i]), c[i] + u * (d[i] - c[i])
                    out[i] = upper + v * (lower - upper)
    return pooled.reshape(len(boxes), FEATURES)
