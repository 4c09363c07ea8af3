"""Where a person's track needs a look. The report and the editor's timeline mark the same stretches."""

from typing import NamedTuple

import numpy as np

from facetrail.result import VideoInfo
from facetrail.runtime.arrays import Floats, Integers, Mask
from facetrail.table import DOUBTFUL


class Trouble(NamedTuple):
    """Each is (n, 2): the starts and stops of runs of frames."""

    doubtful: Integers
    head_only: Integers


def trouble_of(frames: Integers, confidence: Floats, corrected: Mask) -> Trouble:
    """`confidence` is NaN where there is only a box. What a user has corrected has had its look."""
    return Trouble(runs_in(frames[(confidence < DOUBTFUL) & ~corrected]), runs_in(frames[np.isnan(confidence)]))


def gaps_of(frames: Integers, video: VideoInfo) -> Integers:
    """(n, 2) the runs of frames without the person, except those that are whole shots."""
    gaps = runs_in(np.setdiff1d(video.frames, frames))
    return gaps[~np.isin(gaps, video.shot_bounds).all(1)]


def runs_in(frames: Integers) -> Integers:
    """(n, 2) the starts and stops of the runs in rising frames."""
    starts, lasts = frames[np.diff(frames, prepend=-2) != 1], frames[np.diff(frames, append=-2) != 1]
    return np.stack([starts, lasts + 1], 1)
