"""The input that the nose's networks share: a grey crop, freed of its exposure."""

import cv2
import numpy as np

from facetrail.runtime.arrays import Floats, Pixels

LIGHT_CHANNELS = 2
_NEIGHBOURHOOD = (13, 13)
_FLAT = 0.1  # places with less contrast than this share of the crop's are not amplified further


def evenly_lit(crop: Pixels) -> Floats:
    """(height, width, 2): the crop standardised as a whole, and against each pixel's neighbourhood."""
    mean, deviation = (value.item() for value in cv2.meanStdDev(crop))
    whole = (crop.astype(np.float32) - mean) * (1 / (deviation + 2))
    detail = whole - cv2.blur(whole, _NEIGHBOURHOOD)
    return cv2.merge([whole, detail / (1.5 * cv2.blur(np.abs(detail), _NEIGHBOURHOOD) + _FLAT)])
