"""Find the nose inside a face's window. The nose box is the box of points 27 to 35."""

from dataclasses import dataclass

import cv2
import numpy as np

from facetrail.geometry.markup import GROUPS
from facetrail.geometry.plane import Window, bounding_box
from facetrail.networks.layers import Layers, Tensor, build_network
from facetrail.runtime.arrays import Floats
from facetrail.tracking.nose.light import LIGHT_CHANNELS, evenly_lit
from facetrail.video.frame import Frame

FACE_SIZE = 48
USUAL_NOSE = np.array([20, 14, 8, 11], np.float32)
"""A box in the face's crop. The network gives the difference from it, in units of `BOX_UNIT` pixels."""
BOX_UNIT = 3
_PATCH_PER_NOSE = 1.3
_SURE = 1.8  # log-odds; below it the nose is often half hidden, and its box is off


def describe_nose_detector(layers: Layers, faces: Tensor) -> list[Tensor]:
    """From (faces, 48, 48, 2) crops to four numbers for the box and the log-odds that a nose is in view."""
    x = layers.conv("conv1", faces, 16, kernel=4, stride=2)
    x = layers.conv("conv2", x, 32, kernel=3, stride=2)
    x = layers.conv("conv3", x, 40, kernel=3)
    x = layers.conv("conv4", x, 48, kernel=3, stride=2)
    return [layers.dense("answer", layers.dense("head", layers.reshape(x, [-1, 4 * 4 * 48]), 96, relu=True), 5)]


def nose_box(points: Floats) -> Floats:
    """The x, y, w, h nose boxes (..., 4) of (..., 68, 2) faces."""
    return bounding_box(points[..., GROUPS["nose"], :])


@dataclass(frozen=True, slots=True)
class Nose:
    box: Floats
    """x, y, w, h in the frame's view."""
    window: Window
    """The patch that shows the nose alone, rolled with the face."""

    @classmethod
    def in_face(cls, face: Window, box: Floats) -> Nose:
        """The nose that has this box in the upright crop of `face`."""
        x, y, w, h = box.tolist()
        # A nose fills a triangle of its box, so under roll the box's upper corners must not count.
        places = np.array([[x + w / 2, y], [x, y + h], [x + w, y + h], [x + w / 2, y + h / 2]])
        in_frame = face.to_frame(places, FACE_SIZE)
        side = face.side * _PATCH_PER_NOSE * max(w, h) / FACE_SIZE
        return cls(bounding_box(in_frame[:3]), Window(complex(*in_frame[3]), side))


class NoseDetector:
    def __init__(self) -> None:
        shape = (2, FACE_SIZE, FACE_SIZE, LIGHT_CHANNELS)
        self._network = build_network(describe_nose_detector, "nose_detector", shape)

    def detect(self, frame: Frame, face: Window) -> Nose | None:
        """The nose in a window like `face_window`'s, or None if it is hidden or the window holds no face."""
        crop = evenly_lit(frame.grey(face, FACE_SIZE))
        (answers,) = self._network(np.stack([crop, cv2.flip(crop, 1)]))
        box, mirrored = USUAL_NOSE + BOX_UNIT * answers[:, :4]
        mirrored[0] = FACE_SIZE - 1 - mirrored[0] - mirrored[2]
        box = (box + mirrored) / 2
        return Nose.in_face(face, box) if answers[:, 4].min() > _SURE and box[2:].min() > 1 else None
