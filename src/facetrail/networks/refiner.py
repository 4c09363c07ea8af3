"""Our landmark network: from patches around 68 rough points to accurate ones, each with its expected error."""

from dataclasses import dataclass

import cv2
import numpy as np

from facetrail.geometry.crop import CROP_SIZE, halved
from facetrail.geometry.markup import POINT_COUNT
from facetrail.networks.layers import Layers, Tensor, build_network
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.runtime.compiled import compiled

PATCH_SIZE = 16
SCALES = 3
OFFSET_UNIT = 2.0  # crop pixels
_WIDTH = 80
_BLOCKS = 3
_FLAT_PATCH = 0.15  # patches with less contrast than this share of the face's are not amplified further


def describe_refiner(layers: Layers, patches: Tensor, shape: Tensor) -> list[Tensor]:
    """A small convolutional network reads each patch; mixer blocks then let the points correct one another.

    Takes (faces * 68, 16, 16, 3) patches and (faces, 1, 136) positions. Gives, for each point, its offset in x
    and y, the log of its expected error, and its vote on whether the patches lie on a face.
    """
    x = layers.conv("conv1", patches, 16, kernel=4, stride=2)
    x = layers.conv("conv2", x, 40, kernel=3, stride=2)
    x = layers.dense("embed", layers.reshape(x, [-1, POINT_COUNT, 3 * 3 * 40]), _WIDTH)
    x = layers.add(
        layers.modulate("point", x), layers.dense("pose", layers.dense("shape", shape, 48, relu=True), _WIDTH)
    )
    for block in range(_BLOCKS):
        hidden = layers.dense(f"within{block}.up", x, 128, relu=True)
        x = layers.add(x, layers.modulate(f"within{block}.point", layers.dense(f"within{block}.down", hidden, _WIDTH)))
        hidden = layers.dense(f"across{block}.up", layers.swap(x), 64, relu=True)
        x = layers.add(x, layers.swap(layers.dense(f"across{block}.down", hidden, POINT_COUNT)))
    return [layers.dense("answer", layers.dense("head", x, 96, relu=True), 4)]


def refiner_inputs(crop: Pixels, points: Floats) -> tuple[Floats, Floats]:
    """The network's inputs for (68, 2) points in an aligned crop."""
    half = halved(crop)
    position = (points.reshape(1, 1, -1) - CROP_SIZE / 2) * np.float32(8 / CROP_SIZE)
    quarter = halved(half)
    floor = _FLAT_PATCH * float(cv2.meanStdDev(quarter[6:26, 6:26])[1].item()) + 0.5
    return _sample_patches((crop, half, quarter), points, floor), position


@dataclass(frozen=True, slots=True)
class Refinement:
    points: Floats
    """(68, 2) in the crop."""
    errors: Floats
    """(68,) expected distance from the truth, in crop pixels."""
    presence: float
    """Log-odds that the points lie on a face."""


class Refiner:
    def __init__(self) -> None:
        shapes = (POINT_COUNT, PATCH_SIZE, PATCH_SIZE, SCALES), (1, 1, 2 * POINT_COUNT)
        self._network = build_network(describe_refiner, "refiner", *shapes)

    def __call__(self, crop: Pixels, points: Floats) -> Refinement:
        answer = self._network(*refiner_inputs(crop, points))[0][0]
        return Refinement(
            points + OFFSET_UNIT * answer[:, :2], np.exp(answer[:, 2]), float(answer[:, 3].sum()) / POINT_COUNT
        )


@compiled
def _sample_patches(pyramid: tuple[Pixels, Pixels, Pixels], points: Floats, floor: float) -> Floats:
    """(68, 16, 16, 3): one patch for each level, with its mean removed and any contrast above `floor` evened out."""
    patches = np.empty((len(points), PATCH_SIZE * PATCH_SIZE, SCALES), np.float32)
    patch = np.empty(PATCH_SIZE * PATCH_SIZE, np.float32)
    for level in range(SCALES):
        image = _padded(pyramid[level])
        side, shrink = len(image), 0.5**level
        flat = image.ravel()
        for k in range(len(points)):
            # The top left sample, in the padded image. Every sample of a patch has the same weights.
            x = min(max((points[k, 0] + 0.5) * shrink + PATCH_SIZE / 2, 0), side - PATCH_SIZE - 1)
            y = min(max((points[k, 1] + 0.5) * shrink + PATCH_SIZE / 2, 0), side - PATCH_SIZE - 1)
            u, v = np.float32(x - int(x)), np.float32(y - int(y))
            for row in range(PATCH_SIZE):
                start = (int(y) + row) * side + int(x)
                for column in range(PATCH_SIZE):
                    at = np.uint64(start + column)
                    below = at + np.uint64(side)
                    upper = flat[at] + u * (flat[at + np.uint64(1)] - flat[at])
                    lower = flat[below] + u * (flat[below + np.uint64(1)] - flat[below])
                    patch[row * PATCH_SIZE + column] = upper + v * (lower - upper)
            total = squares = np.float32(0)
            for i in range(PATCH_SIZE * PATCH_SIZE):
                total += patch[i]
                squares += patch[i] * patch[i]
            mean = total / np.float32(len(patch))
            gain = np.float32(1 / np.sqrt(max(float(squares / len(patch) - mean * mean), 0) + floor * floor))
            for i in range(PATCH_SIZE * PATCH_SIZE):
                patches[k, i, level] = (patch[i] - mean) * gain
    return patches.reshape(len(points), PATCH_SIZE, PATCH_SIZE, SCALES)


@compiled
def _padded(image: Pixels) -> Floats:
    """The square image with its edge repeated for a patch's width on every side."""
    side = len(image)
    padded = np.empty((side + 2 * PATCH_SIZE, side + 2 * PATCH_SIZE), np.float32)
    for y in range(len(padded)):
        row, out = image[min(max(y - PATCH_SIZE, 0), side - 1)], padded[y]
        for x in range(PATCH_SIZE):
            out[x], out[x + side + PATCH_SIZE] = row[0], row[side - 1]
        for x in range(side):
            out[x + PATCH_SIZE] = row[x]
    return padded
