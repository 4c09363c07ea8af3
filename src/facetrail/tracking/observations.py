"""Faces as they pass between the steps. Their crops and points wait in scratch files; only a summary stays in memory.

Windows and points are in the frame's view (see `Frame`) until the result is assembled.
"""

import math
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

import numpy as np

from facetrail.geometry.crop import CROP_SIZE, face_window, recrop
from facetrail.geometry.markup import POINT_COUNT
from facetrail.geometry.plane import Window
from facetrail.networks.calibration import log_error
from facetrail.result import Step
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.tracking.linking.looks import Look
from facetrail.video.frame import Frame

NO_SLOT = -1
ALL_VISIBLE = np.ones(POINT_COUNT, np.float32)


@dataclass(slots=True)
class Face:
    window: Window
    """Where `crop` was cut: close to the `face_window` of the points, but chosen before they were final."""
    crop: Pixels
    points: Floats
    errors: Floats
    """(68,) the expected distance of each point from the truth, in crop pixels."""
    visibility: Floats = field(default_factory=lambda: ALL_VISIBLE)
    """(68,) the probability that neither an object nor the head itself hides each point."""
    evidence: float = math.nan
    """The log-odds of a face, if the generic networks judged it in this frame."""
    is_carried: bool = False
    """Whether optical flow alone moved the points here from the neighbouring frame."""

    @property
    def expected_error(self) -> float:
        """Over the face, in which hidden points count for less."""
        return math.exp(log_error(self.errors, self.visibility))

    def is_in_view(self, frame: Frame) -> bool:
        """Whether enough of the face is inside the picture for its points to mean something."""
        return 2 * int(np.count_nonzero(frame.holds(self.points))) >= POINT_COUNT

    def aligned(self) -> tuple[Pixels, Floats]:
        """The crop that the points define exactly, and the points in it."""
        window = face_window(self.points)
        return recrop(self.crop, self.window, window), window.to_crop(self.points, CROP_SIZE)


class Appraisal(NamedTuple):
    """What linking and the portraits need and a grey crop cannot tell. It is taken on some key frames only."""

    quality: float = 0.0
    """The face quality of Silva et al., from 0 to 1."""
    look: Look | None = None
    portrait: int = NO_SLOT
    """Its slot in the `FaceStore`."""


UNAPPRAISED = Appraisal()
"""Most faces share this one, which saves memory."""


class Observation(NamedTuple):
    """What stays in memory of a face."""

    slot: int
    """Its place in the `FaceStore`, or `NO_SLOT` where only the head was followed."""
    window: Window
    expected_error: float
    step: Step
    appraisal: Appraisal = UNAPPRAISED
    evidence: float = math.nan
    is_carried: bool = False

    @property
    def was_judged(self) -> bool:
        return not math.isnan(self.evidence)

    @property
    def has_points(self) -> bool:
        return self.slot != NO_SLOT


def head_only(window: Window, step: Step) -> Observation:
    return Observation(NO_SLOT, window, math.inf, step)


Track = dict[int, Observation]
"""One face over time, by frame number: first a tracklet, later all of a person."""


def runs_of(track: Track) -> list[Track]:
    """The track's stretches of consecutive frames, in order."""
    runs = groupby(enumerate(sorted(track)), lambda item: item[1] - item[0])
    return [{frame: track[frame] for _, frame in run} for _, run in runs]
