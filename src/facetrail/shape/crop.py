"""The aligned crop: the upright grey square in which every step after detection sees a face."""

import cv2
import numpy as np

from facetrail.arrays import Complexes, Floats, Pixels
from facetrail.shape.geometry import Window, as_complex, as_points
from facetrail.shape.markup import MIRRORED

CROP_SIZE = 128
FACE_WIDTH_IN_SIDES = 0.69
_SIDE_PER_RADIUS = 3.9
_MIDDLE_BELOW_CENTROID = 0.02

# Pairs of mirrored points, the person's right first: together they give the roll under any yaw.
_RIGHT = np.r_[0:6, 17:22, 31, 36:42, 48]
_LEFT = MIRRORED[_RIGHT]


def face_axes(points: Floats) -> tuple[Complexes, Complexes]:
    """The `centre` and `side`, each (...), of the windows of (..., 68, 2) faces."""
    shape = as_complex(points)
    centroid = shape.mean(-1)
    across = (shape[..., _LEFT] - shape[..., _RIGHT]).sum(-1)
    down = shape[..., 7:10].sum(-1) + shape[..., 56:59].sum(-1) - 3 * shape[..., 27] - 3 * shape[..., 28]
    heading = across - 3j * down  # `across` alone vanishes in a profile
    radius = np.sqrt((abs(shape - centroid[..., None]) ** 2).mean(-1))
    side = _SIDE_PER_RADIUS * radius * heading / abs(heading)
    return centroid + 1j * _MIDDLE_BELOW_CENTROID * side, side


def face_window(points: Floats) -> Window:
    """The window whose crop shows these (68, 2) points upright, centred and at the standard size."""
    centre, side = face_axes(points)
    return Window(complex(centre), complex(side))


def recrop(crop: Pixels, window: Window, wanted: Window) -> Pixels:
    """The crop of the `wanted` window, drawn from the crop of a nearby one."""
    to_crop = wanted.within(window, CROP_SIZE).crop_map(CROP_SIZE)[:2]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(crop, to_crop, (CROP_SIZE, CROP_SIZE), flags=flags, borderMode=cv2.BORDER_REPLICATE)


def halved(crop: Pixels) -> Pixels:
    return cv2.resize(crop, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def mirrored(crop: Pixels, points: Floats) -> tuple[Pixels, Floats]:
    return np.ascontiguousarray(crop[:, ::-1]), mirrored_points(points)


def mirrored_points(points: Floats) -> Floats:
    """The (68, 2) points of a crop's mirror image."""
    return as_points(CROP_SIZE - 1 - as_complex(points)[MIRRORED].conj())


def box_of_window(window: Window) -> Floats:
    """The upright x, y, w, h square that a face with this window about fills."""
    width = FACE_WIDTH_IN_SIDES * abs(window.side)
    return np.array([window.centre.real - width / 2, window.centre.imag - width / 2, width, width], np.float32)


def window_of_box(box: Floats) -> Window:
    x, y, width, height = box.tolist()
    return Window(complex(x + width / 2, y + height / 2), complex((width * height) ** 0.5 / FACE_WIDTH_IN_SIDES))
