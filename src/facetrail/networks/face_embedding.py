"""Our recognition network: from a colour crop of a head, at any yaw, to a vector that tells people apart."""

import cv2
import numpy as np

from facetrail.geometry.plane import Window
from facetrail.networks.layers import Layers, Tensor, Weights, build_network
from facetrail.networks.mobilenet import describe_mobilenet
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.video.frame import Frame

INPUT_SIZE = 96
PART_SIZE = 128
_RAISED = 0.1  # sides of the face's window, to take in the hair


def describe_embedding(layers: Layers, image: Tensor) -> list[Tensor]:
    """Takes (faces, 96, 96, 3). Two depths give a (faces, 128) part each; they are trained apart, and so err apart."""
    _, middle, coarse = describe_mobilenet(layers, image)
    middle = layers.padded_conv("middle.mix", middle, 96, kernel=1)
    coarse = layers.padded_conv("coarse.mix", coarse, 256, kernel=1)
    return [
        layers.dense("middle.part", layers.reshape(middle, [-1, 6 * 6 * 96]), PART_SIZE),
        layers.dense("coarse.part", layers.reshape(coarse, [-1, 3 * 3 * 256]), PART_SIZE),
    ]


def head_window(face: Window) -> Window:
    """What the network sees of a face with this window."""
    return Window(face.centre - 1j * _RAISED * face.side, face.side)


def head_crop(frame: Frame, face: Window) -> Pixels:
    return frame.rgb(head_window(face), INPUT_SIZE, black_outside=True)


def network_input(crop: Pixels) -> Floats:
    """The crop with the brightness and contrast of its middle evened out."""
    mean, spread = (float(part.mean()) for part in cv2.meanStdDev(crop[24:84, 24:72]))
    gain = 0.8 / (spread + 3)
    return cv2.addWeighted(crop, gain, crop, 0, -gain * mean, dtype=cv2.CV_32F)


class EmbeddingNetwork:
    def __init__(self, weights: Weights = "embedding") -> None:
        self._network = build_network(describe_embedding, weights, (1, INPUT_SIZE, INPUT_SIZE, 3))

    def __call__(self, crop: Pixels, mirrors: tuple[bool, ...] = (False, True)) -> Floats:
        """(256,) both parts for a `head_crop`: by default, the mean of those for it and for its mirror image."""
        image = network_input(crop)
        answers = [self._network((cv2.flip(image, 1) if mirror else image)[None]) for mirror in mirrors]
        return np.asarray(np.mean(answers, 0).ravel())
