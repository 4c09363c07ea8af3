"""What linking needs from a frame's colours. It is taken during the first pass, on a few frames of each tracklet."""

from typing import NamedTuple

import cv2
import numpy as np

from facetrail.geometry.plane import Window
from facetrail.networks.face_embedding import EmbeddingNetwork, head_crop
from facetrail.networks.identity import unit
from facetrail.runtime.arrays import Floats
from facetrail.tracking.linking.attire import attire_of
from facetrail.video.frame import Frame

_SCENE_SIZE = 16


class Look(NamedTuple):
    """In half precision, since it stays in memory."""

    embedding: Floats
    attire: Floats
    scene: Floats
    """The layout of light and dark in the whole frame, of length 1. It tells a camera set-up that returns."""


def look_at(frame: Frame, face: Window, network: EmbeddingNetwork, earlier: int = 0) -> Look:
    """`earlier` counts a tracklet's looks. The first is of the face and its mirror image, which then take turns."""
    mirrors = (earlier % 2 == 0,) if earlier else (False, True)
    scene = frame.thumbnail(_SCENE_SIZE).astype(np.float32)
    scene -= cv2.blur(scene, (7, 7))  # or any two rooms with a bright wall above a dark floor would match
    parts = network(head_crop(frame, face), mirrors), attire_of(frame, face), unit(scene.ravel())
    return Look(*(part.astype(np.float16) for part in parts))
