"""A person's good frames, made to look like their bad ones, so that their models expect blur and distance."""

import cv2
import numpy as np
from numpy.random import Generator

from facetrail.runtime.arrays import Pixels


def smeared(image: Pixels, random: Generator) -> Pixels:
    """Motion blur in a random direction, up to a quarter of the image long."""
    half = int(random.integers(2, len(image) // 9))
    angle = random.uniform(0, np.pi)
    end = np.round(half * np.array([np.cos(angle), np.sin(angle)])).astype(int)
    kernel = cv2.line(np.zeros((2 * half + 1,) * 2, np.float32), (half - end).tolist(), (half + end).tolist(), 1)
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def degraded(crop: Pixels, random: Generator) -> Pixels:
    return smeared(crop, random) if random.random() < 0.4 else cv2.GaussianBlur(crop, (0, 0), random.uniform(1, 3))
