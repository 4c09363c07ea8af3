"""Turn a photographed face in depth, to make the views that the labelled photos lack."""

import cv2
import numpy as np

from facetrail.runtime.arrays import Floats, Pixels
from facetrail.runtime.compiled import compiled

_CHEEK = 0.55  # of the way from the jaw to the middle of the face: the part that can become its outline


def turned(image: Pixels, depth: Floats, points: Floats, degrees: float) -> tuple[Pixels, Floats]:
    """A square crop and its points with more yaw. `depth` covers the crop, at any resolution."""
    image, moved, across = _swung(image, depth, points, degrees)
    # On the side that turns away, the jaw's points stay on the outline, as annotators place them.
    outermost, middle = np.min if degrees > 0 else np.max, points[[27, 8], 0].mean()
    for k in range(7) if degrees > 0 else range(10, 17):
        x, y = points[k]
        low, high = np.clip(sorted((x, x + _CHEEK * (middle - x))), 0, len(image) - 1).astype(int)
        moved[k, 0] = outermost([moved[k, 0], *across[int(np.clip(y, 0, len(image) - 1)), low + 1 : high]])
    return image, moved


def nodded(image: Pixels, depth: Floats, points: Floats, degrees: float) -> tuple[Pixels, Floats]:
    """The same with more pitch."""
    image, moved, _ = _swung(cv2.transpose(image), cv2.transpose(depth), points[:, ::-1], -degrees)
    return cv2.transpose(image), np.ascontiguousarray(moved[:, ::-1])


def _swung(image: Pixels, depth: Floats, points: Floats, degrees: float) -> tuple[Pixels, Floats, Floats]:
    """About the vertical axis, so that each row moves by itself. Also gives the new x of every pixel."""
    side, sine, cosine = len(image), np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
    depth = cv2.resize(depth, (side, side), interpolation=cv2.INTER_CUBIC)
    flat = np.arange(side, dtype=np.float32) - side / 2
    across = (side / 2 + cosine * flat + sine * (depth - 0.08 * side)).astype(np.float32)
    sources = _nearest_sources(across, (cosine * depth - sine * flat).astype(np.float32))
    rows = np.broadcast_to(np.arange(side, dtype=np.float32)[:, None], sources.shape).copy()
    moved = np.array(points, np.float32)
    moved[:, 0] = cv2.remap(across, moved[None], None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]
    return cv2.remap(image, sources, rows, cv2.INTER_LINEAR), moved, across


@compiled
def _nearest_sources(across: Floats, distance: Floats) -> Floats:
    """For each new pixel, the old x of the nearest surface that lands on it."""
    side = len(across)
    sources, nearest = np.full((side, side), -9, np.float32), np.full((side, side), np.inf, np.float32)
    for y in range(side):
        for x in range(side - 1):
            left, right = across[y, x], across[y, x + 1]
            for new in range(max(int(np.ceil(left)), 0), min(int(np.ceil(right)), side)):
                if distance[y, x] < nearest[y, new]:
                    sources[y, new], nearest[y, new] = x + (new - left) / (right - left), distance[y, x]
    return sources
