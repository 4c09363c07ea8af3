"""Face quality: the five photometric measures of Abaza et al., gated by the nose and the yaw as in Silva et al."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from facetrail.geometry.plane import Window
from facetrail.networks.weights import load_weights
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.tracking.nose.detector import NoseDetector
from facetrail.tracking.nose.pose import NosePose
from facetrail.video.frame import Frame

NEAR_PROFILE = math.radians(45)
"""Beyond this yaw, the eye on the far side begins to go out of sight."""
_REGION_SIZE = 64
_REGION_PER_WINDOW = 0.66  # the share of a window's side that shows the face without its background
_CENTRE_WEIGHTS = np.outer([1, 3, 3, 1], [1, 3, 3, 1]) / 64
_BEST_IN_THE_MIDDLE = np.array([False, True, False, False, True])  # a face can be too bright, but not too sharp


class Measures(NamedTuple):
    contrast: float
    brightness: float
    focus: float
    sharpness: float
    illumination: float


@dataclass(frozen=True, slots=True)
class Quality:
    measures: Measures
    """Each from 0 to 1."""
    nose: Floats | None
    """The x, y, w, h nose box in the frame's view, or None if no nose was found."""
    yaw: float
    """Radians from the line of sight. NaN without a nose."""

    @property
    def photometric(self) -> float:
        """The geometric mean of the five measures."""
        return math.pow(math.prod(self.measures), 1 / len(self.measures))

    @property
    def score(self) -> float:
        """`photometric`, or zero with no nose or a near-profile yaw."""
        return self.photometric if abs(self.yaw) < NEAR_PROFILE else 0.0

    @property
    def rank(self) -> tuple[float, float, float]:
        """Sorts faces from worst to best: by score, and among those that score zero, the least turned last."""
        return self.score, -math.inf if self.nose is None else -abs(self.yaw), self.photometric


class QualityMeter:
    """Call it with a frame and a face's window, as `face_window` gives it. Threads may share one."""

    def __init__(self) -> None:
        self._detector, self._pose = NoseDetector(), NosePose()
        self._good = load_weights("quality")

    def __call__(self, frame: Frame, face: Window, yaw: float = math.nan) -> Quality:
        """NosePose measures the yaw, in radians, unless it is known from the face's points."""
        deviations = (log_measures(face_region(frame, face)) - self._good["mean"]) / self._good["deviation"]
        # Heavy tails keep the frames of a dim or soft video apart, though all are far from a good photo.
        mapped = np.where(_BEST_IN_THE_MIDDLE, 1 / (1 + (deviations / 2) ** 2), 1 / (1 + np.exp(-deviations - 1)))
        measures, nose = Measures(*mapped.tolist()), self._detector.detect(frame, face)
        if nose is None:
            return Quality(measures, None, math.nan)
        return Quality(measures, nose.box, self._pose.yaw(frame, nose.window) if math.isnan(yaw) else yaw)


def face_region(frame: Frame, face: Window) -> Pixels:
    """The colours that are measured. Their size is fixed, so a small face counts as a soft one."""
    return frame.rgb(face.scaled(_REGION_PER_WINDOW), _REGION_SIZE)


def raw_measures(region: Pixels) -> Measures:
    """The five measures of an RGB image, in grey levels."""
    grey = cv2.cvtColor(region, cv2.COLOR_RGB2GRAY)
    red, green, blue = cv2.split(region)

    def derivative(order: int) -> float:
        across, down = (cv2.Sobel(grey, cv2.CV_16S, *axes, ksize=1) for axes in ((order, 0), (0, order)))
        return (cv2.norm(across, cv2.NORM_L1) + cv2.norm(down, cv2.NORM_L1)) / grey.size

    return Measures(
        contrast=cv2.meanStdDev(grey)[1].item(),
        brightness=cv2.mean(cv2.max(cv2.max(red, green), blue))[0],
        focus=derivative(2),
        sharpness=derivative(1) / 2,
        illumination=float(np.vdot(cv2.resize(grey, (4, 4), interpolation=cv2.INTER_AREA), _CENTRE_WEIGHTS)),
    )


def log_measures(region: Pixels) -> Floats:
    """The scale on which the measures of good photos are about normally distributed."""
    return np.asarray(np.log(np.array(raw_measures(region)) + 0.01))
