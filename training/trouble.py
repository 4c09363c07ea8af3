"""What video does to a face and photos lack: blur, low resolution, poor light, occluders and blinks."""

import cv2
import numpy as np
from numpy.random import Generator

from facetrail.demo.eyes import move_eye
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.tracking.personal.degrade import smeared


def troubled(image: Pixels, other: Pixels, random: Generator) -> Pixels:
    """A square grey crop with random trouble. Occluders are cut from `other`, a crop of the same size."""
    if random.random() < 0.35:
        image = _occluded(image, other, random)
    if random.random() < 0.13:
        image = smeared(image, random)
    if random.random() < 0.3:
        small = int(len(image) / np.exp(random.uniform(0.2, 1.6)))
        image = cv2.resize(_relit(cv2.resize(image, (small, small), interpolation=cv2.INTER_AREA), random), image.shape)
    else:
        image = _relit(image, random)
    return image


def close_eyes(image: Pixels, points: Floats, share: float) -> tuple[Pixels, Floats]:
    """Draw the upper lids of an upright face down over `share` of each eye, by stretching the skin above them."""
    image, points = image.copy(), points.copy()
    for eye in (points[36:42], points[42:48]):
        move_eye(image, eye, share)
        eye[[1, 2]] += share * (eye[[5, 4]] - eye[[1, 2]])
    return image, points


def _occluded(image: Pixels, other: Pixels, random: Generator) -> Pixels:
    side = len(image)
    outline = (
        (random.uniform(0.1, 0.9, 2) * side).tolist(),
        (random.uniform(0.1, 0.6, 2) * side).tolist(),
        random.uniform(0, 180),
    )
    mask = np.zeros_like(image)
    if random.random() < 0.6:
        cv2.ellipse(mask, outline, 1, -1)
    else:
        cv2.fillConvexPoly(mask, cv2.boxPoints(outline).astype(np.int32), 1)
    texture = np.roll(other.T, side // 2, 1)
    cover = cv2.convertScaleAbs(texture, alpha=random.uniform(0, 1) ** 2, beta=random.uniform(0, 200))
    return cv2.copyTo(cover, mask, image.copy())


def _relit(image: Pixels, random: Generator) -> Pixels:
    curve = (255 * (np.arange(256) / 255) ** np.exp(random.normal(0, 0.4))).astype(np.float32)
    light = cv2.LUT(image, curve)
    if random.random() < 0.4:
        light *= cv2.resize(np.exp(random.normal(0, 0.45, (4, 4))).astype(np.float32), image.shape)
    light *= np.exp(random.uniform(-2.3, 0)) if random.random() < 0.15 else random.uniform(0.7, 1.3)
    if random.random() < 0.4:
        light += (random.random(image.shape, np.float32) - 0.5) * (random.uniform(0, 0.2) * float(light.mean()))
    return cv2.convertScaleAbs(np.maximum(light, 0))
