"""Three small networks, each of which reads one part of an aligned crop: the eye, the upper face or the lower face.

Each sees one side at a time, the left as a mirror image of the right, so a covered side leaves the other to go by.
The upper and the lower face are apart so that speech cannot raise a brow, though in posed surprise both move together.
"""

from functools import cache, partial
from typing import NamedTuple

import numpy as np

from facetrail.geometry.crop import CROP_SIZE
from facetrail.geometry.markup import MIRRORED
from facetrail.geometry.plane import as_complex, as_points
from facetrail.networks.engine import Network
from facetrail.networks.layers import Layers, Tensor, Weights, build_network
from facetrail.runtime.arrays import Complexes, Floats, Integers, Mask, Pixels
from facetrail.runtime.compiled import compiled


class Part(NamedTuple):
    """Of the person's right side. Lengths are in pixels of the aligned crop."""

    name: str
    anchors: list[int]
    """The points whose mean places the patch."""
    offset: complex
    """From there to the patch's middle."""
    step: float
    """Between the patch's pixels."""
    height: int
    convolutions: tuple[tuple[int, int, int], ...]
    """The channels, kernel and stride of each."""
    answers: tuple[str, ...]
    """The first is always the log-odds that the part can be seen."""


_FACE_CONVOLUTIONS = ((16, 3, 1), (32, 4, 2), (48, 3, 1), (64, 3, 1))
EYE = Part(
    "eye", [36, 39], -1j, 1.0, 24, ((16, 3, 1), (24, 3, 1), (48, 2, 2), (64, 3, 1)),
    ("seen", "closed", "opening", "gaze_x", "gaze_y", "gaze_error", "iris_x", "iris_y"),
)  # fmt: skip
UPPER_FACE = Part(
    "upper_face", [36, 39], 4 - 4j, 1.4, 40, _FACE_CONVOLUTIONS,
    ("seen", "AU01", "AU02", "AU04", "AU05", "AU06", "AU07", "AU09"),
)  # fmt: skip
LOWER_FACE = Part(
    "lower_face", [31, 33, 48, 57], -2 + 4j, 1.35, 40, _FACE_CONVOLUTIONS,
    ("seen", "AU12", "AU14", "AU15", "AU17", "AU20", "AU23", "AU25", "AU26"),
)  # fmt: skip
WIDTH = 32
OPENING_UNIT, GAZE_UNIT, IRIS_UNIT = 0.05, 0.25, 2.0
"""The eye's answers are multiples of these: eye spans, parts of a unit vector, and crop pixels from the anchor."""
POSE_POINTS = [36, 39, 42, 45, 27, 28, 30, 33, 1, 15]
"""They tell a network how the head is turned. No expression moves them much."""

_BATCH = 16  # patches; the last batch is filled up, which a larger one would make costly
_FLAT_PATCH = 1.5  # grey levels; less contrast than this is not amplified further


def describe_part(part: Part, layers: Layers, patches: Tensor, pose: Tensor) -> list[Tensor]:
    """Takes what `part_inputs` gives."""
    x, height, width = patches, part.height // 2, WIDTH // 2
    for number, (channels, kernel, stride) in enumerate(part.convolutions):
        x = layers.conv(f"conv{number}", x, channels, kernel, stride)
        height, width = (height - kernel) // stride + 1, (width - kernel) // stride + 1
    x = layers.dense("embed", layers.reshape(x, [-1, height * width * channels]), 96)
    x = layers.add(x, layers.dense("pose", layers.dense("points", pose, 32, relu=True), 96))
    features = layers.dense("features", layers.dense("mix", x, 128, relu=True), 96, relu=True)
    return [layers.dense("answer", features, len(part.answers))]


def read_part(part: Part, crops: Pixels, points: Floats) -> Floats:
    """(n, 2, answers) for the right and the left side of (n, 128, 128) crops with (n, 68, 2) points in them.

    The left side's answers are those of its mirror image.
    """
    return run_part(_network(part.name), part, crops, points)


class Eyes(NamedTuple):
    """Each is (n, 2), with the right eye first."""

    seen: Floats
    """Log-odds."""
    openings: Floats
    """The gap between the lids as it would look from the front, in eye spans."""
    gazes: Complexes
    """The part of a unit vector that lies across the line of sight, in the crop's axes."""
    errors: Floats
    """Expected, of those."""
    irises: Complexes
    """In the crop."""


def read_eyes(crops: Pixels, points: Floats) -> Eyes:
    return eyes_of(read_part(EYE, crops, points), points)


def eyes_of(answers: Floats, points: Floats) -> Eyes:
    seen, closed, opening, gaze_x, gaze_y, error, iris_x, iris_y = np.moveaxis(answers, 2, 0)
    mirror, shapes = np.array([1, -1], np.float32), as_complex(points)
    anchors = (shapes[:, EYE.anchors].mean(1), shapes[:, MIRRORED[EYE.anchors]].mean(1))
    return Eyes(
        seen,
        OPENING_UNIT * np.maximum(opening, 0) / (1 + np.exp(closed.clip(max=20))),
        GAZE_UNIT * (mirror * gaze_x + 1j * gaze_y),
        GAZE_UNIT * np.exp(error.clip(-5, 5)),
        np.stack(anchors, 1) + IRIS_UNIT * (mirror * iris_x + 1j * iris_y),
    )


def run_part(network: Network, part: Part, crops: Pixels, points: Floats) -> Floats:
    sides, count = both_sides(points), 2 * len(points)
    rows = np.arange(-(-count // _BATCH) * _BATCH) % count  # whole batches
    steps = np.full((len(rows), 2), [part.step, 1j * part.step], np.complex64)
    patches, pose = part_inputs(part, crops, rows // 2, rows % 2 == 1, sides[rows], steps)
    batches = (slice(start, start + _BATCH) for start in range(0, len(rows), _BATCH))
    return np.concatenate([network(patches[one], pose[one])[0] for one in batches])[:count].reshape(len(points), 2, -1)


def both_sides(points: Floats) -> Complexes:
    """(2n, 68): each face's points in its crop, and then in that crop's mirror image."""
    shapes = as_complex(points)
    return np.stack([shapes, CROP_SIZE - 1 - shapes[:, MIRRORED].conj()], 1).reshape(2 * len(points), -1)


def part_inputs(
    part: Part, crops: Pixels, rows: Integers, is_left: Mask, shapes: Complexes, steps: Complexes
) -> tuple[Floats, Floats]:
    """The patches and pose points of some `shapes` from `both_sides`. (m, 2) `steps` lead across and down a patch."""
    middles = (shapes[:, part.anchors].mean(1) + part.offset).astype(np.complex64)
    pose = shapes[:, POSE_POINTS]
    pose = as_points((pose - pose[:, :4].mean(1, keepdims=True)) / 16).reshape(len(shapes), -1)
    return _cut_patches(crops, rows, is_left, middles, steps, part.height), pose


def part_network(part: Part, weights: Weights) -> Network:
    shapes = (_BATCH, part.height // 2, WIDTH // 2, 4), (_BATCH, 2 * len(POSE_POINTS))
    return build_network(partial(describe_part, part), weights, *shapes)


@cache
def _network(name: str) -> Network:
    return part_network(next(part for part in (EYE, UPPER_FACE, LOWER_FACE) if part.name == name), name)


@compiled
def _cut_patches(
    crops: Pixels, rows: Integers, is_left: Mask, middles: Complexes, steps: Complexes, height: int
) -> Floats:
    """Each square of four pixels becomes one of four channels, which convolve faster. Contrast is evened out."""
    patches = np.empty((len(rows), height // 2, WIDTH // 2, 4), np.float32)
    last = np.float32(CROP_SIZE - 1)
    for number in range(len(rows)):
        crop, patch, across, down = crops[rows[number]], patches[number], steps[number, 0], steps[number, 1]
        total = squares = 0.0
        for row in range(height):
            start = middles[number] + down * np.float32(row - (height - 1) / 2) - across * np.float32((WIDTH - 1) / 2)
            for column in range(WIDTH):
                x, y = start.real + across.real * np.float32(column), start.imag + across.imag * np.float32(column)
                x = last - x if is_left[number] else x
                x, y = (min(x, last) if x > 0 else np.float32(0)), (min(y, last) if y > 0 else np.float32(0))
                left, top = min(np.uint32(x), np.uint32(CROP_SIZE - 2)), min(np.uint32(y), np.uint32(CROP_SIZE - 2))
                right, bottom = np.uint32(left + 1), np.uint32(top + 1)
                u, v = x - np.float32(left), y - np.float32(top)
                upper = crop[top, left] + u * (np.float32(crop[top, right]) - crop[top, left])
                lower = crop[bottom, left] + u * (np.float32(crop[bottom, right]) - crop[bottom, left])
                patch[row >> 1, column >> 1, 2 * (row & 1) + (column & 1)] = value = upper + v * (lower - upper)
                total += value
                squares += value * value
        mean = total / patch.size
        gain = 1 / np.sqrt(max(squares / patch.size - mean * mean, 0) + _FLAT_PATCH**2)
        flat = patch.ravel()
        for at in range(len(flat)):
            flat[at] = (flat[at] - np.float32(mean)) * np.float32(gain)
    return patches
