"""What cameras and codecs do to a colour picture: blur, low resolution, poor light, noise and compression."""

import cv2
import numpy as np
from numpy.random import Generator

from facetrail.runtime.arrays import Pixels

_NOISE = np.random.default_rng(0).normal(0, 1, (512, 512, 3)).astype(np.float32)
_LEVELS = np.arange(256, dtype=np.float32)[:, None, None] / 255


def filmed(image: Pixels, random: Generator, most_shrink: float) -> Pixels:
    """A square RGB image with random faults. It loses detail by a factor of `most_shrink` at the worst."""
    side = len(image)
    if random.random() < 0.15:
        image = _smeared(image, random.uniform(1, 3 * most_shrink), random.uniform(0, np.pi))
    if random.random() < 0.3:
        small = int(side / most_shrink ** random.uniform(0.1, 1))
        image = cv2.resize(image, (small, small), interpolation=cv2.INTER_AREA)
    image = _relit(image, random)
    if random.random() < 0.25:
        _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(random.uniform(15, 80))])
        image = cv2.imdecode(jpeg, cv2.IMREAD_COLOR)
    return cv2.resize(image, (side, side))


def _smeared(image: Pixels, length: float, bearing: float) -> Pixels:
    reach, kernel = length / 2 * np.exp(1j * bearing), np.zeros((int(length) // 2 * 2 + 3,) * 2, np.float32)
    path = np.linspace(-reach, reach, 32) + len(kernel) // 2 * (1 + 1j)
    np.add.at(kernel, (path.imag.round().astype(int), path.real.round().astype(int)), 1 / len(path))
    return cv2.filter2D(image, -1, kernel)


def _relit(image: Pixels, random: Generator) -> Pixels:
    saturation = 0 if random.random() < 0.15 else random.uniform(0.5, 1.3)
    cast = np.exp(random.normal(0, 0.25 if random.random() < 0.15 else 0.05, 3)) if saturation else np.ones(3)
    image = cv2.transform(image, saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11]))
    gain = np.exp(random.uniform(-2.2, -0.3)) if random.random() < 0.15 else random.uniform(0.7, 1.35)
    haze = random.uniform(0, 0.5) if random.random() < 0.15 else 0
    curve = 255 * gain * cast * (haze + (1 - haze) * _LEVELS ** np.exp(random.normal(0, 0.3)))
    light = cv2.LUT(image, curve.astype(np.float32))
    if random.random() < 0.3:
        shade = np.exp(random.normal(0, 0.4, (4, 4, 1))).astype(np.float32).repeat(3, 2)
        light *= cv2.resize(shade, image.shape[:2])
    if random.random() < 0.35:
        x, y = random.integers(len(_NOISE) - len(image), size=2)
        light += _NOISE[y : y + len(image), x : x + len(image)] * np.float32(random.uniform(0, 9) * gain**0.5)
    return cv2.convertScaleAbs(np.maximum(light, 0))
