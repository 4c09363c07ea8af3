"""The stills as the nose's networks train on them: small, grey and upright, with room around the head."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from facetrail.geometry.crop import face_window
from facetrail.geometry.plane import Window
from facetrail.geometry.rotations import yaw_pitch_roll
from facetrail.networks.head import shipped_head
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.video.frame import JPEG_COLOURS, Frame
from training.stills import Still, read_stills

SIZE, MARGIN = 160, 1.5


@dataclass(frozen=True)
class Upright(Still):
    def mirrored(self) -> Upright:
        return replace(self, **vars(super().mirrored()))

    @cached_property
    def window(self) -> Window:
        return face_window(self.points)

    @cached_property
    def frame(self) -> Frame:
        no_colour: Pixels = np.full((1, 1), 128, np.uint8)
        return Frame(0, 0, (self.image, no_colour, no_colour), JPEG_COLOURS, np.eye(2, 3), (SIZE, SIZE))


def upright_of(still: Still) -> Upright:
    window = face_window(still.points).scaled(MARGIN)
    return Upright(still.path, Frame.from_rgb(still.image).grey(window, SIZE), window.to_crop(still.points, SIZE))


def read_upright(folder: Path) -> Iterator[tuple[Still, Upright]]:
    return ((still, upright_of(still)) for still in read_stills(folder))


def line_of_sight_yaw(points: Floats) -> Floats:
    """Radians, of (n, 68, 2) upright faces."""
    return np.radians(yaw_pitch_roll(shipped_head().fit(points).rotation)[:, 0])
