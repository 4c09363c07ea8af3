"""Open a photographed mouth wider, to make the screams and yawns that the labelled photos have few of."""

import cv2
import numpy as np

from facetrail.runtime.arrays import Floats, Pixels

_UPPER, _LOWER = [60, 61, 62, 63, 64], [60, 67, 66, 65, 64]
_SHADE = np.array([0.6, 0.8, 0.78])  # the share of red, green and blue that the inside of a mouth swallows


def lip_gap(points: Floats) -> Floats:
    """(...) between the inner lips of (..., 68, 2) faces."""
    return np.asarray(np.linalg.norm(points[..., 66, :] - points[..., 62, :], axis=-1))


def gaping(image: Pixels, points: Floats, drop: float) -> tuple[Pixels, Floats]:
    """An upright face with its jaw so many pixels lower. The cheeks stretch, and a shadow opens between the teeth."""
    rows, columns = np.indices(image.shape[:2], np.float32)
    half_width = max(abs(points[64, 0] - points[60, 0]) / 2, 1)

    def aside(x: Floats) -> Floats:
        return np.asarray(abs(x - points[[60, 64], 0].mean()) / half_width)

    def band(x: Floats) -> tuple[Floats, Floats, Floats]:
        """For each column: where the stretching begins and ends, and how far all below it moves."""
        upper, lower = (np.interp(x, np.sort(points[lip, 0]), points[lip, 1]) for lip in (_UPPER, _LOWER))
        middle = upper + 0.65 * (lower - upper)  # the upper teeth show more than the lower
        reach = 0.5 + 0.2 * abs(lower - upper) + half_width * np.minimum(np.maximum(aside(x) - 0.5, 0) ** 2, 1.2)
        return middle - reach, middle + reach, drop / (1 + (aside(x) / 2.6) ** 4)

    top, bottom, fall = band(columns[0])
    through = np.clip((rows - top) / (bottom + fall - top), 0, 1)
    opened = cv2.remap(image, columns, (rows - fall * through).astype(np.float32), cv2.INTER_LINEAR)
    shadow = np.minimum(8 * through * (1 - through), 1) * np.clip(3 * (0.85 - aside(columns[0])), 0, 1)
    opened[..., :3] = opened[..., :3] * (1 - min(drop / 8, 1) * shadow[..., None] * _SHADE)
    top, bottom, fall = band(points[:, 0])
    moved = points.copy()
    moved[:, 1] += fall * np.clip((points[:, 1] - top) / (bottom - top), 0, 1)
    return opened, moved
