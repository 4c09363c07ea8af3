"""The one dense feature: gradient orientations in 8 channels, pooled and normalised as in SIFT.

It serves the person's detector, the person's landmark model and the same-person measure.
"""

import numpy as np

from facetrail.runtime.arrays import Floats, Pixels
from facetrail.runtime.compiled import compiled
from facetrail.runtime.linear import mean_of

CHANNELS = 8
_FLAT = 0.35  # cells with less gradient than this share of the image's mean are not amplified further


@compiled
def orientation_cells(image: Pixels, cell: int) -> Floats:
    """(height // cell, width // cell, 8): the gradient along each of 8 directions, pooled around each cell.

    Cell (row, column) is centred on pixel ((column + 0.5) * cell - 0.5, (row + 0.5) * cell - 0.5), and draws on
    its neighbours by half. Its length is at most 1, whatever the light.
    """
    rows, columns = image.shape[0] // cell, image.shape[1] // cell
    width = columns * cell
    # One plane a direction, with a border of repeated cells, so that every loop runs along a row.
    pooled = np.empty((CHANNELS, rows + 2, columns + 2), np.float32)
    dx, dy = np.empty(width, np.float32), np.empty(width, np.float32)
    band = np.empty((CHANNELS, width), np.float32)
    for row in range(rows):
        band[:] = 0
        for y in range(row * cell, (row + 1) * cell):
            _differentiate(image, y, dx, dy)
            _add_directions(dx, dy, band)
        for c in range(CHANNELS):
            source, out = band[c], pooled[c, row + 1]
            for column in range(columns):
                out[column + 1] = source[np.uint64(column * cell)]
            for offset in range(1, cell):
                for column in range(columns):
                    out[column + 1] += source[np.uint64(column * cell + offset)]
            out[0], out[columns + 1] = out[1], out[columns]
    for c in range(CHANNELS):
        for column in range(columns + 2):
            pooled[c, 0, column], pooled[c, rows + 1, column] = pooled[c, 1, column], pooled[c, rows, column]
    return _blend_and_normalise(pooled, cell)


@compiled
def _differentiate(image: Pixels, y: int, dx: Floats, dy: Floats) -> None:
    above, here, below = image[max(y - 1, 0)], image[y], image[min(y + 1, len(image) - 1)]
    for x in range(len(dy)):
        dy[x] = np.float32(below[x]) - np.float32(above[x])
    for x in range(len(dx) - 2):
        dx[x + 1] = np.float32(here[x + 2]) - np.float32(here[x])
    dx[0], dx[-1] = dx[1], dx[-2]


@compiled
def _add_directions(dx: Floats, dy: Floats, band: Floats) -> None:
    """Split each gradient between the nearest axis and the nearest diagonal, which needs no arctangent."""
    zero, root_two = np.float32(0), np.float32(2**0.5)
    for c in range(4):
        along, across = (dx, dy) if c % 2 == 0 else (dy, dx)
        sign = np.float32(1 if c < 2 else -1)
        sign_x = np.float32(1 if c == 0 or c == 3 else -1)
        axis, diagonal = band[2 * c], band[2 * c + 1]
        for x in range(len(dx)):
            axis[x] += max(sign * along[x] - abs(across[x]), zero)
        for x in range(len(dx)):
            diagonal[x] += root_two * max(min(sign_x * dx[x], sign * dy[x]), zero)


@compiled
def _blend_and_normalise(pooled: Floats, cell: int) -> Floats:
    rows, columns = pooled.shape[1] - 2, pooled.shape[2] - 2
    # The blend below sums 16 cells' worth; the constant keeps noise in a blank image from growing.
    floor = np.float32(16 * (_FLAT * CHANNELS * mean_of(pooled) + 0.3 * cell * cell))
    cells = np.empty((rows, columns, CHANNELS), np.float32)
    tall, blended = np.empty(columns + 2, np.float32), np.empty((CHANNELS, columns), np.float32)
    gain = np.empty(columns, np.float32)
    for row in range(rows):
        gain[:] = floor * floor
        for c in range(CHANNELS):
            above, here, below, out = pooled[c, row], pooled[c, row + 1], pooled[c, row + 2], blended[c]
            for x in range(columns + 2):
                tall[x] = above[x] + here[x] + here[x] + below[x]
            for x in range(columns):
                out[x] = tall[x] + tall[x + 1] + tall[x + 1] + tall[x + 2]
                gain[x] += out[x] * out[x]
        for x in range(columns):
            gain[x] = np.float32(1) / np.sqrt(gain[x])
        for x in range(columns):
            for c in range(CHANNELS):
                cells[row, x, c] = blended[c, x] * gain[x]
    return cells


@compiled
def sample_parts(cells: Floats, cell: int, points: Floats, side: int, spacing: int) -> Floats:
    """(points, side, side, 8): a square of cells, `spacing` cells apart, centred on each (x, y) pixel position.

    Values are interpolated between cells; beyond the image, the edge cells repeat.
    """
    rows, columns = cells.shape[:2]
    flat = cells.ravel()
    parts = np.empty(len(points) * side * side * CHANNELS, np.float32)
    reach, out = (side - 1) * spacing / 2, 0
    for k in range(len(points)):
        x, y = (points[k, 0] + 0.5) / cell - 0.5 - reach, (points[k, 1] + 0.5) / cell - 0.5 - reach
        left, top = int(np.floor(x)), int(np.floor(y))
        u, v = np.float32(x - left), np.float32(y - top)
        for i in range(side):
            upper = min(max(top + i * spacing, 0), rows - 1) * columns
            lower = min(max(top + i * spacing + 1, 0), rows - 1) * columns
            for j in range(side):
                near = min(max(left + j * spacing, 0), columns - 1)
                far = min(max(left + j * spacing + 1, 0), columns - 1)
                a, b = np.uint64((upper + near) * CHANNELS), np.uint64((upper + far) * CHANNELS)
                d, e = np.uint64((lower + near) * CHANNELS), np.uint64((lower + far) * CHANNELS)
                for channel in range(CHANNELS):
                    c = np.uint64(channel)
                    above = flat[a + c] + u * (flat[b + c] - flat[a + c])
                    below = flat[d + c] + u * (flat[e + c] - flat[d + c])
                    parts[np.uint64(out) + c] = above + v * (below - above)
                out += CHANNELS
    return parts.reshape(len(points), side, side, CHANNELS)
