"""Algorithm 1 of Silva et al.: start at the best frame, and track backwards and forwards from it.

The paper stops there. Here a run ends where the target is lost, and the algorithm starts again on what is left.
"""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile

import numpy as np

from facetrail.geometry.crop import window_of_box
from facetrail.geometry.plane import ON_TARGET
from facetrail.runtime.arrays import Floats
from facetrail.settings import Progress, no_progress
from facetrail.tracking.nose.samples import box_offsets, offset_boxes
from facetrail.tracking.nose.tracker import Estimate, Tracker
from facetrail.tracking.walk import every_frame, walk
from facetrail.video.frame import Frame

PATIENCE = 25
"""Frames for which a lost target is looked for where it was last seen."""
_LEAST_VOTES = 3  # starts that a run must pass before their offset from it is taken for its own error


@dataclass(frozen=True)
class Clues:
    """What is known before tracking. Frames count from 0, and boxes are in the frames' view."""

    starts: Mapping[int, Floats]
    """The target's box in some frames, the best frame first."""
    rivals: Mapping[int, Sequence[Floats]] = field(default_factory=dict)
    """Other people's boxes of the same region, by frame."""
    is_nose: bool = False
    is_exact: bool = False
    """Whether the first start is a user's box, and not a detection."""


class NoseFollower:
    """Fills `boxes` (frames, 4) and `scores` (frames,), which are NaN where the target is lost."""

    def __init__(
        self, frame_at: Callable[[int, int], Frame], count: int, clues: Clues, cuts: Sequence[int] = ()
    ) -> None:
        """`frame_at` is given a frame's number, and 1 or -1 for the way in which further frames will be asked for."""
        self.boxes, self.scores = np.full((count, 4), np.nan, np.float32), np.full(count, np.nan, np.float32)
        self._origins = np.full(count, -1)
        self.frame_at, self.clues = frame_at, clues
        self.shots = [range(*ends) for ends in pairwise([0, *cuts, count])]
        self._ranks = {frame: rank for rank, frame in enumerate(clues.starts)}
        self._starts = sorted(clues.starts)
        self._steps = 0

    def follow(self, progress: Progress = no_progress) -> None:
        gaps = self.shots[::-1]
        while gaps:
            gap = gaps.pop()
            if starts := self.starts_in(gap):
                start = min(starts, key=self._ranks.__getitem__)
                tracker = Tracker(self.frame_at(start, -1), self.clues.starts[start])
                self.boxes[start], self.scores[start] = tracker.first
                earliest = self._run(tracker.fork(), range(start - 1, gap.start - 1, -1), progress)
                latest = self._run(tracker, range(start + 1, gap.stop), progress)
                self._origins[earliest : latest + 1] = start
                if not self.clues.is_exact:
                    self._remove_bias(range(earliest, latest + 1))
                gaps += [range(latest + 1, gap.stop), range(gap.start, earliest)]

    def starts_in(self, frames: range) -> list[int]:
        return self._starts[bisect_left(self._starts, frames.start) : bisect_left(self._starts, frames.stop)]

    def unbroken(self, way: range) -> list[int]:
        """The frames through which one run goes on from the frame before `way`, without a miss."""
        origin = self._origins[way.start - way.step]
        return list(takewhile(lambda index: self._origins[index] == origin and np.isfinite(self.scores[index]), way))

    def has_drifted(self, index: int, box: Floats) -> bool:
        """Whether the clues say that the target is elsewhere, or that the box is on somebody else."""
        place = window_of_box(box)
        if index in self.clues.starts:
            return not place.coincides(window_of_box(self.clues.starts[index]), ON_TARGET)
        return any(place.coincides(window_of_box(rival), ON_TARGET) for rival in self.clues.rivals.get(index, ()))

    def _remove_bias(self, frames: range) -> None:
        """A run keeps the error of its start. Shift it by its median offset from all the starts that it passed."""
        if len(starts := self.starts_in(frames)) >= _LEAST_VOTES:
            detected = np.array([self.clues.starts[start] for start in starts])
            self.boxes[frames] = offset_boxes(
                self.boxes[frames], np.median(box_offsets(self.boxes[starts], detected), 0)
            )

    def _run(self, tracker: Tracker, indices: range, progress: Progress) -> int:
        """Track until the target is lost. Returns the farthest frame that has a box."""

        def look(index: int, _: int) -> Estimate | None:
            estimate = tracker.step(self.frame_at(index, indices.step))
            self._steps += 1
            progress("Following", min(self._steps, len(self.boxes)), len(self.boxes))
            return estimate if estimate.found or index in self.clues.starts else None

        reached = confirmed = indices.start - indices.step
        for index, estimate in walk(indices, look, every_frame(PATIENCE)):
            if not estimate.found:  # the target is known here, so a new run does better than waiting
                break
            if self.has_drifted(index, estimate.box):
                doubtful = range(confirmed + indices.step, index, indices.step)[-PATIENCE:]
                self.boxes[doubtful] = self.scores[doubtful] = np.nan
                return doubtful.start - indices.step
            self.boxes[index], self.scores[index] = estimate
            reached, confirmed = index, index if index in self.clues.starts else confirmed
        return reached
