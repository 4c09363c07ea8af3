"""The demo's story. Collins is shaken, leaves and returns; a pole passes in front of Hopper; the light fades.

Both blink, and Collins glances at Hopper.
"""

import cmath
import math
from pathlib import Path

import cv2
import numpy as np

from facetrail.demo.scene import Portrait, backdrop, collins, hopper
from facetrail.geometry.plane import Window
from facetrail.runtime.arrays import Pixels
from facetrail.video.writer import write_video

FPS, FRAMES = 25, 200
GLANCE = (6.3, 7.5)  # seconds
_SIZE = (640, 360)
_SHUTTER = (-0.01, 0.0, 0.01)  # seconds around a frame's time; their mean gives the motion blur


def cast_at(seconds: float) -> dict[Portrait, Window]:
    """Where each face is."""
    shake = 30 * _swell(seconds, 0.8, 2.4) * cmath.exp(19j * seconds)
    away = 420 * min(1.6 * _swell(seconds, 2.8, 5.6), 1)
    tilt = 0.55 * _swell(seconds, 5.6, 7.8)
    return {
        hopper(): Window(
            complex(180 + 28 * math.sin(1.1 * seconds), 185 + 10 * math.sin(1.9 * seconds)),
            cmath.rect(112 + 10 * math.sin(0.8 * seconds), 0.14 * math.sin(1.4 * seconds)),
        ),
        collins(): Window(
            complex(470 + away + 12 * math.sin(1.5 * seconds), 180 + 8 * math.cos(1.2 * seconds)) + shake,
            cmath.rect(96, 0.08 * math.sin(2.1 * seconds) - tilt),
        ),
    }


def blinks() -> dict[Portrait, tuple[float, ...]]:
    """The seconds at which each person's eyes are shut."""
    return {hopper(): (1.2, 6.4), collins(): (2.6, 5.8)}


def write_clip(path: Path) -> None:
    wall = backdrop(*_SIZE)
    with write_video(path, FPS) as writer:
        for index in range(FRAMES):
            seconds = index / FPS
            exposure = sum(_moment(wall, seconds + offset).astype(np.uint16) for offset in _SHUTTER)
            light = 1 - 0.65 * _swell(seconds, 6.0, 7.9)
            writer.write(cv2.convertScaleAbs(np.asarray(exposure), alpha=light / len(_SHUTTER)), seconds)


def _moment(wall: Pixels, seconds: float) -> Pixels:
    image = wall.copy()
    for portrait, place in cast_at(seconds).items():
        closing = max(_swell(seconds, middle - 0.16, middle + 0.16) for middle in blinks()[portrait])
        glance = -0.2 * (portrait is collins() and GLANCE[0] < seconds < GLANCE[1])
        portrait.draw(image, place, min(1.2 * closing, 1), glance)
    pole = round(-60 + 380 * _swell(seconds, 2.2, 6.2))
    cv2.rectangle(image, (pole - 20, 0), (pole + 20, _SIZE[1]), (72, 52, 38), cv2.FILLED)
    return image


def _swell(seconds: float, start: float, end: float) -> float:
    """Rises smoothly from 0 at `start` to 1, and falls back to 0 at `end`."""
    return math.sin(math.pi * (seconds - start) / (end - start)) ** 2 if start < seconds < end else 0.0
