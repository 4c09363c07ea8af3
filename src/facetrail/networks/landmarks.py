"""Our landmark network: from a colour crop to 68 rough points at any yaw, which of them can be seen, and whether
there is a face at all."""

from dataclasses import dataclass

import cv2
import numpy as np

from facetrail.geometry.crop import CROP_SIZE, face_window, mirrored_points
from facetrail.geometry.markup import MIRRORED, POINT_COUNT
from facetrail.geometry.plane import Window
from facetrail.networks.layers import Layers, Tensor, Weights, build_network
from facetrail.networks.mobilenet import describe_mobilenet
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.video.frame import Frame

INPUT_SIZE = 128
MARGIN = 1.15  # sides of the face's window
STRIDE = 8
_CELLS = INPUT_SIZE // STRIDE
CELL_CENTRES = (np.indices((_CELLS, _CELLS), np.float32)[::-1].reshape(2, -1).T + 0.5) * STRIDE - 0.5
OFFSET_UNIT = 4.0  # pixels of the input


def describe_landmarks(layers: Layers, image: Tensor) -> list[Tensor]:
    """Each point has a heat map, and reads the features under it for the rest of its answer.

    Takes (faces, 128, 128, 3). Gives (faces, 68, cells) heat; for each point its offset in x and y from the middle of
    its heat, the log of its expected error and its log-odds of being visible; and the log-odds of a face.
    """
    fine, middle, coarse = describe_mobilenet(layers, image)
    squeezed = layers.padded_conv("squeeze", coarse, 48, kernel=1)
    whole = layers.dense("whole", layers.reshape(squeezed, [-1, 1, 4 * 4 * 48]), 192, relu=True)
    x = layers.add(middle, layers.unfold(layers.padded_conv("up1", coarse, 4 * 96, kernel=1)))
    x = layers.add(fine, layers.unfold(layers.padded_conv("up0", x, 4 * 64, kernel=1)))
    x = layers.reshape(layers.padded_conv("merge", x, 64, kernel=3), [-1, _CELLS * _CELLS, 64])
    heat = layers.softmax(layers.swap(layers.dense("heat", x, POINT_COUNT)))
    read = layers.add(layers.multiply(heat, x), layers.dense("context", whole, 64))
    hidden = layers.dense("head", layers.modulate("point", read), 96, relu=True)
    return [heat, layers.dense("answer", hidden, 4), layers.dense("presence", whole, 1)]


def points_of(heat: Tensor, answer: Tensor, cell_centres: Tensor) -> Tensor:
    """(..., 68, 2) in the pixels of the input."""
    return heat @ cell_centres + OFFSET_UNIT * answer[..., :2]


def network_input(crop: Pixels) -> Floats:
    """The crop with the brightness and contrast of its middle evened out."""
    mean, spread = (float(part.mean()) for part in cv2.meanStdDev(crop[32:96:2, 32:96]))
    gain = 0.8 / (spread + 3)
    return cv2.addWeighted(crop, gain, crop, 0, -gain * mean, dtype=cv2.CV_32F)


@dataclass(frozen=True, slots=True)
class RoughFace:
    points: Floats
    """(68, 2) in the frame."""
    window: Window
    """The `face_window` of the points."""
    errors: Floats
    """(68,) expected distance from the truth, in pixels of the aligned crop."""
    visibility: Floats
    """(68,) the probability that neither an object nor the head itself hides the point."""
    presence: float
    """Log-odds that the window holds a face, about upright."""


class LandmarkNetwork:
    def __init__(self, weights: Weights = "landmarks") -> None:
        shape = 1, INPUT_SIZE, INPUT_SIZE, 3
        self._network = build_network(describe_landmarks, weights, shape)

    def __call__(self, frame: Frame, window: Window, in_mirror: bool = False) -> RoughFace:
        """The face whose `face_window` is about this one. The network errs in other ways on its mirror image."""
        seen = window.scaled(MARGIN)
        crop = frame.rgb(seen, INPUT_SIZE, black_outside=True)
        (heat,), (answer,), presence = self._network(network_input(cv2.flip(crop, 1) if in_mirror else crop)[None])
        points = points_of(heat, answer, CELL_CENTRES)
        if in_mirror:
            points, answer = mirrored_points(points, INPUT_SIZE), answer[MIRRORED]
        points = seen.to_frame(points, INPUT_SIZE)
        errors, visibility = (
            np.float32(MARGIN * CROP_SIZE / INPUT_SIZE) * np.exp(answer[:, 2]),
            0.5 + 0.5 * np.tanh(answer[:, 3] / 2),
        )
        return RoughFace(points, face_window(points), errors, visibility, presence.item())
