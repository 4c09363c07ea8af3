"""Google's Face Landmarker, which model-labels the training faces: a mesh with irises, and 52 blendshapes."""

import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facetrail.geometry.plane import Window, as_complex, as_points
from facetrail.networks.engine import Network
from facetrail.runtime.arrays import Floats
from facetrail.video.frame import Frame

VERTEX_COUNT, SURFACE_COUNT, BLENDSHAPE_COUNT = 478, 468, 52
IRISES = [468, 473]
"""The vertices at the centres of the right and the left iris."""
BLINKS, LOOKS_DOWN, LOOKS_UP, SMILES = [10, 9], [12, 11], [18, 17], [45, 44]
"""Blendshapes, the right side's first."""

_INPUT_SIZE, _MARGIN = 256, 1.5
_READ_BY_BLENDSHAPES = [
    0, 1, 4, 5, 6, 7, 8, 10, 13, 14, 17, 21, 33, 37, 39, 40, 46, 52, 53, 54, 55, 58, 61, 63, 65, 66, 67, 70, 78, 80, 81,
    82, 84, 87, 88, 91, 93, 95, 103, 105, 107, 109, 127, 132, 133, 136, 144, 145, 146, 148, 149, 150, 152, 153, 154,
    155, 157, 158, 159, 160, 161, 162, 163, 168, 172, 173, 176, 178, 181, 185, 191, 195, 197, 234, 246, 249, 251, 263,
    267, 269, 270, 276, 282, 283, 284, 285, 288, 291, 293, 295, 296, 297, 300, 308, 310, 311, 312, 314, 317, 318, 321,
    323, 324, 332, 334, 336, 338, 356, 361, 362, 365, 373, 374, 375, 377, 378, 379, 380, 381, 382, 384, 385, 386, 387,
    388, 389, 390, 397, 398, 400, 402, 405, 409, 415, 454, 466, *range(468, 478),
]  # fmt: skip


class Labels(NamedTuple):
    vertices: Floats
    """(478, 3): x and y in the frame, then depth on the same scale."""
    blendshapes: Floats


class Landmarker:
    def __init__(self, task: Path) -> None:
        with zipfile.ZipFile(task) as archive:
            self._mesh = Network(archive.read("face_landmarks_detector.tflite"))
            self._blendshapes = Network(archive.read("face_blendshapes.tflite"))

    def __call__(self, frame: Frame, guess: Window) -> Labels | None:
        """The face that about fills a window, or None. The network looks again until the face is in its middle."""
        window = guess.scaled(1.15)
        for _ in range(3):
            mesh, presence, *_ = self._mesh(frame.rgb(window, _INPUT_SIZE)[None] * np.float32(1 / 255))
            mesh = mesh.reshape(-1, 3)
            flat = window.to_frame(mesh[:, :2] - 0.5, _INPUT_SIZE)  # it counts from the first pixel's corner
            if (better := _window_around(flat)).distance(window) < 0.07 and presence.item() > 2:
                (blendshapes,) = self._blendshapes(mesh[None, _READ_BY_BLENDSHAPES, :2])
                return Labels(np.c_[flat, mesh[:, 2] * abs(window.side) / _INPUT_SIZE], blendshapes.ravel())
            window = better
        return None


def _window_around(vertices: Floats) -> Window:
    shape = as_complex(vertices)
    heading = complex(np.exp(1j * np.angle(shape[263] - shape[33])))
    level = as_points(shape / heading)
    middle = complex(*(level.min(0) + level.max(0))) / 2
    return Window(middle * heading, _MARGIN * float(np.ptp(level, axis=0).max()) * heading)
