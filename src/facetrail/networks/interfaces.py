"""What tracking asks of the generic networks. Anything with these methods can take a network's place."""

import math
from typing import NamedTuple, Protocol

from facetrail.geometry.plane import Window
from facetrail.networks.detector import Detection
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.video.frame import Frame


class Detector(Protocol):
    def detect(self, frame: Frame, tiles: list[Window] | None = None, least_score: float = 0.5) -> list[Detection]:
        """The faces in some regions of a frame, or in all of it, the surest first."""

    def search(self, frame: Frame, tiles: list[Window], least_score: float, min_face: float) -> list[Detection]:
        """As `detect`, with whatever further work it takes to find faces down to `min_face` pixels wide."""


class RoughFit(NamedTuple):
    points: Floats
    """(68, 2) in the frame's view."""
    presence: float
    """Log-odds that the window held a face."""
    window: Window
    """The window in which the network would see this face best."""


class LandmarkNetwork(Protocol):
    def window_for(self, points: Floats) -> Window:
        """The window to give `fit` for a face that has about these (68, 2) points."""

    def fit(
        self, frame: Frame, window: Window, least_presence: float = -math.inf, flipped: bool = False
    ) -> RoughFit | None:
        """The face in a window, or None if its presence is too low. `flipped` fits the window's mirror image."""


class SamePersonMeasure(Protocol):
    same_person: float
    """The cosine of two signatures from one video above which they are taken for one person."""
    same_person_elsewhere: float
    """The same between a video and a photo from another day."""

    def signature(self, crop: Pixels, points: Floats) -> Floats:
        """A unit vector for an aligned crop and the points in it. Those of one person have a high cosine."""
