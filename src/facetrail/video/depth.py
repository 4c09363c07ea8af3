"""Pictures of more than 8 bits. Cameras and scripts often fill only a part of the range that the file's type has."""

import cv2
import numpy as np
from numpy.typing import NDArray

from facetrail.runtime.arrays import Pixels

Samples = NDArray[np.generic]

_USUAL_BITS = (8, 10, 12, 14, 16, 24, 32)
_STRAY_PERCENT = 0.1  # of the pixels: hot ones, and a counter that the camera stamps into a corner
_BRIGHTEST_OF_UNIT_RANGE = 4  # floating-point pictures from 0 to 1 may have highlights above 1


def white_level(samples: Samples) -> float:
    """The top of the smallest usual range that holds the picture."""
    peak = float(np.percentile(abs(_sparse(samples)), 100 - _STRAY_PERCENT))
    if samples.dtype.kind == "f" and peak <= _BRIGHTEST_OF_UNIT_RANGE:
        return 1.0
    return next((2.0**bits - 1 for bits in _USUAL_BITS if peak < 2**bits), peak)


def eight_bits(samples: Samples, least_white: float = 0) -> Pixels:
    """Grey or RGB samples as (height, width, 3) RGB. `least_white` keeps a video's dark frames dark."""
    white = max(white_level(samples), least_white)
    about_zero = np.percentile(_sparse(samples), _STRAY_PERCENT) < -white / 8  # as from -1 to 1
    black = -white if about_zero else 0
    scaled = (np.nan_to_num(samples.astype(np.float32)).clip(black, white) - black) * (255 / (white - black))
    pixels = np.rint(scaled).astype(np.uint8)
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else pixels)


def _sparse(samples: Samples) -> NDArray[np.float64]:
    step = max(min(samples.shape[:2]) // 128, 1)
    return np.asarray(np.nan_to_num(samples[::step, ::step].astype(float), posinf=0, neginf=0))
