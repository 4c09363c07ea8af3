"""What tracking asks of the generic networks. Anything with these methods can take a network's place."""

from collections.abc import Sequence
from typing import Protocol

from facetrail.geometry.plane import Window
from facetrail.networks.detector import Detection, Tile
from facetrail.networks.landmarks import RoughFace
from facetrail.video.frame import Frame


class Detector(Protocol):
    def detect(self, frame: Frame, tiles: Sequence[Tile]) -> list[Detection]:
        """The signs of faces in some parts of a frame, the strongest first."""

    def propose(self, frame: Frame, tiles: Sequence[Tile]) -> list[Detection]:
        """The same, quickly and roughly."""

    def confirm(self, frame: Frame, window: Window) -> Detection | None:
        """What `detect` would give for a proposed face."""

    def score(self, frame: Frame, window: Window) -> float:
        """The score of the face that has about this window, however low."""


class Landmarker(Protocol):
    def __call__(self, frame: Frame, window: Window, in_mirror: bool = False) -> RoughFace:
        """The face whose `face_window` is about this one."""
