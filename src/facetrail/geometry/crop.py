"""The aligned crop: the upright grey square in which every step after detection sees a face."""

import cv2
import numpy as np

from facetrail.geometry.markup import MIRRORED, POINT_COUNT
from facetrail.geometry.plane import Window, as_complex, as_points
from facetrail.runtime.arrays import Complexes, Floats, Pixels
from facetrail.runtime.compiled import compiled_briefly

CROP_SIZE = 128
FACE_WIDTH_IN_SIDES = 0.69
_SIDE_PER_RADIUS = 3.9
_MIDDLE_BELOW_CENTROID = 0.02
_TOWARDS_EARS = 0.6

# The weights whose sum over the points runs across the face. Pairs of mirrored points give that direction, but
# they meet in a profile; so the line down the face, turned by a right angle, is added.
_RIGHT = np.r_[0:6, 17:22, 31, 36:42, 48]
_HEADING = np.zeros(POINT_COUNT, np.complex128)
_HEADING[_RIGHT], _HEADING[MIRRORED[_RIGHT]] = -1, 1
_HEADING[[7, 8, 9, 56, 57, 58]], _HEADING[[27, 28]] = -3j, 9j


def face_axes(points: Floats) -> tuple[Complexes, Complexes]:
    """The `centre` and `side`, each (...), of the windows of (..., 68, 2) faces."""
    centres, sides = _axes(np.array(as_complex(points), ndmin=2).reshape(-1, POINT_COUNT))
    return centres.reshape(points.shape[:-2]), sides.reshape(points.shape[:-2])


def face_window(points: Floats) -> Window:
    """The window whose crop shows these (68, 2) points upright, centred and at the standard size."""
    centres, sides = _axes(np.array(as_complex(points), ndmin=2))
    return Window(centres.item(), sides.item())


@compiled_briefly
def _axes(shapes: Complexes) -> tuple[Complexes, Complexes]:
    centres, sides = np.empty(len(shapes), np.complex64), np.empty(len(shapes), np.complex64)
    for face, shape in enumerate(shapes):
        centroid, heading, spread = 0j, 0j, 0.0
        for k in range(POINT_COUNT):
            centroid += shape[k] / POINT_COUNT
            heading += _HEADING[k] * shape[k]
        for k in range(POINT_COUNT):
            offset = shape[k] - centroid
            spread += offset.real**2 + offset.imag**2
        sides[face] = _SIDE_PER_RADIUS * np.sqrt(spread / POINT_COUNT) / abs(heading) * heading
        # In a turned face most points crowd towards the nose, so the window moves back towards the ears.
        ears = ((shape[1] + shape[15]) / 2 - centroid) / sides[face]
        centres[face] = centroid + complex(_TOWARDS_EARS * ears.real, _MIDDLE_BELOW_CENTROID) * sides[face]
    return centres, sides


def recrop(crop: Pixels, window: Window, wanted: Window) -> Pixels:
    """The crop of the `wanted` window, drawn from the crop of a nearby one."""
    to_crop = wanted.within(window, CROP_SIZE).crop_map(CROP_SIZE)[:2]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(crop, to_crop, (CROP_SIZE, CROP_SIZE), flags=flags, borderMode=cv2.BORDER_REPLICATE)


@compiled_briefly
def halved(crop: Pixels) -> Pixels:
    half = np.empty((crop.shape[0] // 2, crop.shape[1] // 2), np.uint8)
    for y in range(len(half)):
        upper, lower, out = crop[2 * y], crop[2 * y + 1], half[y]
        for x in range(len(out)):
            left, right = np.uint64(2 * x), np.uint64(2 * x + 1)
            out[x] = (np.uint16(upper[left] + upper[right] + lower[left] + lower[right]) + np.uint16(2)) >> np.uint16(2)
    return half


def mirrored(crop: Pixels, points: Floats) -> tuple[Pixels, Floats]:
    return np.ascontiguousarray(crop[:, ::-1]), mirrored_points(points)


def mirrored_points(points: Floats, size: int = CROP_SIZE) -> Floats:
    """The (68, 2) points of a crop's mirror image."""
    return as_points(size - 1 - as_complex(points)[MIRRORED].conj())


def box_of_window(window: Window) -> Floats:
    """The upright x, y, w, h square that a face with this window about fills."""
    width = FACE_WIDTH_IN_SIDES * abs(window.side)
    return np.array([window.centre.real - width / 2, window.centre.imag - width / 2, width, width], np.float32)


def window_of_box(box: Floats) -> Window:
    x, y, width, height = box.tolist()
    return Window(complex(x + width / 2, y + height / 2), complex((width * height) ** 0.5 / FACE_WIDTH_IN_SIDES))
