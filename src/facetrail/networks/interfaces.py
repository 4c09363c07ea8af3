"""What tracking asks of the generic networks. Anything with these methods can take a network's place."""

from collections.abc import Sequence
from typing import Protocol

from facetrail.geometry.plane import Window
from facetrail.networks.detector import Detection, Tile
from facetrail.networks.landmarks import RoughFace
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.video.frame import Frame


class Detector(Protocol):
    def detect(self, frame: Frame, tiles: Sequence[Tile]) -> list[Detection]:
        """The signs of faces in some parts of a frame, the strongest first."""

    def score(self, frame: Frame, window: Window) -> float:
        """The score of the face that has about this window, however low."""


class Landmarker(Protocol):
    def __call__(self, frame: Frame, window: Window, in_mirror: bool = False) -> RoughFace:
        """The face whose `face_window` is about this one."""


class SamePersonMeasure(Protocol):
    same_person: float
    """The cosine of two signatures from one video above which they are taken for one person."""
    same_person_elsewhere: float
    """The same between a video and a photo from another day."""

    def signature(self, crop: Pixels, points: Floats) -> Floats:
        """A unit vector for an aligned crop and the points in it. Those of one person have a high cosine."""
