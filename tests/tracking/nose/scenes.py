"""Where the face and the nose are in the clips that the tests make."""

import numpy as np

from facetrail.video.frame import Frame
from tests.support.clips import features, hopper


def window_of(where):
    return where.scaled(1.4)


def nose_middle(where, portrait=None):
    left_eye, right_eye, mouth = features(portrait or hopper(), [where])[0]
    return 0.35 * (left_eye + right_eye) + 0.3 * mouth


def box_of(where):
    """The face's x, y, w, h box."""
    side = abs(where.side)
    return np.array([where.centre.real - side / 2, where.centre.imag - side / 2, side, side], np.float32)


def nose_box_of(where):
    size = abs(where.side) * np.array([0.25, 0.38])
    return np.r_[nose_middle(where) - size / 2, size].astype(np.float32)


def frames_of(images):
    return [Frame.from_rgb(image, index) for index, image in enumerate(images)]
