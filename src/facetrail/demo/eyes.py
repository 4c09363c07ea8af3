"""Blinks and glances, drawn into a photo of an upright face. An eye is its six points, from its left end clockwise."""

import cv2
import numpy as np

from facetrail.runtime.arrays import Floats, Pixels


def move_eye(image: Pixels, eye: Floats, closing: float, glance: float = 0) -> None:
    """Slide what is between the lids by `glance` eye widths, and stretch the upper lid down over a share of it."""
    upper, lower = eye[[0, 1, 2, 3]], eye[[0, 5, 4, 3]]
    width = upper[3, 0] - upper[0, 0]
    left, top = int(upper[0, 0]), int(eye[:, 1].min() - 0.5 * width)
    right, bottom = int(upper[3, 0]) + 2, int(eye[:, 1].max()) + 3
    if width < 4 or min(left, top) < 0 or right > image.shape[1] or bottom > image.shape[0]:
        return
    x, y = np.meshgrid(np.arange(left, right, dtype=np.float32), np.arange(top, bottom, dtype=np.float32))
    lid, floor = np.interp(x[0], *upper.T), np.interp(x[0], *lower.T)
    travel = closing * np.maximum(floor - lid, 0)
    lashes = 0.07 * width  # they move with the lid and do not stretch
    stretched = np.clip((y - top) / np.maximum(lid + travel - lashes - top, 1), 0, 1) ** 1.5
    rows = y - travel * stretched * np.clip(lid + travel + 1 - y, 0, 1)
    inside = np.minimum(np.minimum(rows - lid, floor - rows) + 1, np.minimum(x - left, right - x) - 0.12 * width)
    slid = np.clip(x - glance * width, left + 0.22 * width, right - 0.25 * width)  # the white fills in behind the iris
    columns = np.where((inside > 0) & (glance != 0), slid, x)
    image[top:bottom, left:right] = cv2.remap(
        image, columns.astype(np.float32), rows.astype(np.float32), cv2.INTER_LINEAR
    )
