"""Google's Face Mesh with attention: 468 vertices, two irises, and whether a face is there at all."""

import json
import math
from dataclasses import dataclass

import cv2
import numpy as np

from facetrail.geometry.plane import Window, as_complex, as_points
from facetrail.networks.cache import GoogleNetworks
from facetrail.networks.engine import Network
from facetrail.runtime.arrays import Complexes, Floats, Integers, Pixels
from facetrail.runtime.compiled import compiled_briefly
from facetrail.video.frame import Frame

INPUT_SIZE = 192
_FEATURE_STRIDE = 4
_REGION_SIZE = 16
_MARGIN = 1.5  # of a window around its vertices, for the face and for the lips and eyes alike
_DIM_FACE = 110  # faces whose brightest parts stay below this level are brightened to it
_LARGEST_GAIN = 8


@dataclass(frozen=True, slots=True)
class Mesh:
    vertices: Floats
    """(468, 3): x and y in the frame, then depth on the same scale."""
    irises: Floats
    """(2, 2) centres, the person's right eye first."""
    presence: float
    """Log-odds that the window held a face."""

    def window(self) -> Window:
        """The window in which the network sees this face best."""
        shape = as_complex(self.vertices[:, :2])
        return _window_around(shape, shape[263] - shape[33])


def mesh_window(points: Floats) -> Window:
    """As `Mesh.window`, from 68 points, which lack the forehead."""
    shape = as_complex(points)
    forehead = shape[27] + 0.39 * (shape[27] - shape[8])
    return _window_around(np.append(shape, forehead), shape[45] - shape[36])


class MeshNetwork:
    def __init__(self, networks: GoogleNetworks) -> None:
        self._trunk, self._heads = Network(networks.mesh_trunk), Network(networks.mesh_heads)
        self._regions = [
            (np.array(region["subset_idxs"]), region["left_rotation_idx"], region["right_rotation_idx"])
            for region in json.loads(networks.mesh_regions)
        ]

    def fit(
        self, frame: Frame, window: Window, least_presence: float = -math.inf, flipped: bool = False
    ) -> Mesh | None:
        """The mesh of the face in the window, or None if its presence is below `least_presence`.

        `flipped` gives the mesh that there would be if the window held its own mirror image.
        """
        crop = frame.rgb(window, INPUT_SIZE)
        mesh = self.fit_crop(_brightened(cv2.flip(crop, 1) if flipped else crop), least_presence)
        if mesh is None:
            return None
        # The network counts from the first pixel's corner.
        flat = window.to_frame(mesh.vertices[:, :2] - 0.5, INPUT_SIZE)
        vertices = np.concatenate([flat, mesh.vertices[:, 2:] * (abs(window.side) / INPUT_SIZE)], 1)
        return Mesh(vertices, window.to_frame(mesh.irises - 0.5, INPUT_SIZE), mesh.presence)

    def fit_crop(self, image: Floats, least_presence: float = -math.inf) -> Mesh | None:
        """Run the network on a (192, 192, 3) image with values from 0 to 1."""
        coarse, flag, features = self._trunk(image[None])
        if flag.item() < least_presence:
            return None
        vertices = coarse.reshape(-1, 3)
        shape = as_complex(vertices[:, :2])
        regions = [_cut_region(features[0], shape, *region) for region in self._regions]
        refined = self._heads(*(patch for patch, _ in regions))
        lips_and_eyes, irises = refined[:3], refined[3:]
        for (subset, _, _), (_, to_crop), local in zip(self._regions, regions, lips_and_eyes, strict=True):
            vertices[subset, :2] = local.reshape(-1, 2) @ to_crop[:2] + to_crop[2]
        centres = [
            iris.ravel()[:2] @ to_crop[:2] + to_crop[2] for iris, (_, to_crop) in zip(irises, regions[1:], strict=True)
        ]
        return Mesh(vertices, np.array(centres), flag.item())


def _window_around(shape: Complexes, across: complex) -> Window:
    heading = complex(across) / (abs(across) or 1) or 1
    level = as_points(shape / heading)
    (left, top), (right, bottom) = level.min(0).tolist(), level.max(0).tolist()
    return Window(
        complex(left + right, top + bottom) / 2 * heading, _MARGIN * max(right - left, bottom - top, 1) * heading
    )


def _brightened(crop: Pixels) -> Floats:
    middle = crop[48:144:6, 56:136:6].ravel()
    bright = int(np.partition(middle, -len(middle) // 20)[-len(middle) // 20])
    gain = min(max(_DIM_FACE / max(bright, 1), 1), _LARGEST_GAIN)
    return np.multiply(
        cv2.convertScaleAbs(crop, alpha=gain) if gain > 1 else crop, np.float32(1 / 255), dtype=np.float32
    )


@compiled_briefly
def _cut_region(features: Floats, shape: Complexes, subset: Integers, left: int, right: int) -> tuple[Floats, Floats]:
    """The mesh's custom operators: sample a level window of the feature map around some vertices.

    Returns the (1, 16, 16, channels) window, and the (3, 2) map from a head's output to the crop.
    """
    across = shape[right] - shape[left]
    heading = across / abs(across) if abs(across) > 0 else np.complex64(1)
    low, high = complex(np.inf, np.inf), complex(-np.inf, -np.inf)
    for vertex in subset:
        level = shape[vertex] / heading / _FEATURE_STRIDE
        low = complex(min(low.real, level.real), min(low.imag, level.imag))
        high = complex(max(high.real, level.real), max(high.imag, level.imag))
    step_x = _MARGIN * (high - low).real / _REGION_SIZE * heading
    step_y = _MARGIN * (high - low).imag / _REGION_SIZE * heading * 1j
    corner = (low + high) / 2 * heading - (step_x + step_y) * (_REGION_SIZE / 2)

    height, width, channels = features.shape
    patch = np.zeros((1, _REGION_SIZE, _REGION_SIZE, channels), np.float32)
    for row in range(_REGION_SIZE):
        for column in range(_REGION_SIZE):
            at = corner + (column + 0.5) * step_x + (row + 0.5) * step_y - (0.5 + 0.5j)
            if 0 <= at.real <= width - 1 and 0 <= at.imag <= height - 1:
                x, y = min(int(at.real), width - 2), min(int(at.imag), height - 2)
                u, v = np.float32(at.real - x), np.float32(at.imag - y)
                for c in range(channels):
                    upper = features[y, x, c] + u * (features[y, x + 1, c] - features[y, x, c])
                    lower = features[y + 1, x, c] + u * (features[y + 1, x + 1, c] - features[y + 1, x, c])
                    patch[0, row, column, c] = upper + v * (lower - upper)
    to_crop = np.empty((3, 2), np.float32)
    for row, vector in enumerate((step_x, step_y, corner * _FEATURE_STRIDE)):
        to_crop[row, 0], to_crop[row, 1] = vector.real, vector.imag
    return patch, to_crop
