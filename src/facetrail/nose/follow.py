"""Algorithm 1 of Silva et al.: start at the best frame, and track backwards and forwards from it.

The paper stops there. Here a run ends where the target is lost, and the algorithm starts again on what is left.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from facetrail.arrays import Floats
from facetrail.nose.blocks import BlockReader
from facetrail.nose.samples import box_offsets
from facetrail.nose.tracker import Estimate, Tracker
from facetrail.settings import Progress, no_progress

PATIENCE = 25
"""Frames for which a lost target is looked for where it was last seen."""
_FARTHEST, _LARGEST_RATIO = 0.6, 1.5  # between two boxes of one target, in its size


@dataclass(frozen=True)
class Clues:
    """What is known before tracking. Frames count from 0, and boxes are in the frames' view."""

    starts: Mapping[int, Floats]
    """The target's box in some frames, the best frame first."""
    rivals: Mapping[int, Sequence[Floats]] = field(default_factory=dict)
    """The like boxes of other people."""
    cuts: Sequence[int] = ()


class Follower:
    """Fills `boxes` (frames, 4) and `scores` (frames,), which are NaN where the target is lost."""

    def __init__(self, frames: BlockReader, count: int, clues: Clues, patience: int = PATIENCE) -> None:
        self.boxes, self.scores = np.full((count, 4), np.nan, np.float32), np.full(count, np.nan, np.float32)
        self._frames, self._clues, self._patience = frames, clues, patience
        self._places = np.argsort(list(clues.starts))  # each start's place in the ranking, by frame
        self._starts = sorted(clues.starts)
        self._steps = 0

    def follow(self, progress: Progress = no_progress) -> None:
        shots = [range(*ends) for ends in pairwise([0, *self._clues.cuts, len(self.boxes)])]
        gaps = shots[::-1]
        while gaps:
            gap = gaps.pop()
            first, stop = bisect_left(self._starts, gap.start), bisect_left(self._starts, gap.stop)
            if first < stop:
                start = self._starts[first + self._places[first:stop].argmin()]
                (frame,) = self._frames.walk(range(start, start + 1))
                tracker = Tracker(frame, self._clues.starts[start])
                self.boxes[start], self.scores[start] = tracker.first
                earliest = self._run(tracker.fork(), range(start - 1, gap.start - 1, -1), progress)
                latest = self._run(tracker, range(start + 1, gap.stop), progress)
                gaps += [range(latest + 1, gap.stop), range(gap.start, earliest)]

    def _run(self, tracker: Tracker, indices: range, progress: Progress) -> int:
        """Track until the target is lost. Returns the farthest frame that has a box."""
        reached = confirmed = indices.start - indices.step
        for frame in self._frames.walk(indices):
            index, estimate = frame.index, tracker.step(frame)
            self._steps += 1
            progress("Following", min(self._steps, len(self.boxes)), len(self.boxes))
            if estimate.found and self._has_drifted(index, estimate):
                doubtful = range(confirmed + indices.step, index, indices.step)[-PATIENCE:]
                self.boxes[doubtful] = self.scores[doubtful] = np.nan
                return doubtful.start - indices.step
            if estimate.found:
                self.boxes[index], self.scores[index] = estimate
                reached, confirmed = index, index if index in self._clues.starts else confirmed
            elif index in self._clues.starts or abs(index - reached) >= self._patience:
                break
        return reached

    def _has_drifted(self, index: int, estimate: Estimate) -> bool:
        if index in self._clues.starts:
            return not _agree(self._clues.starts[index], estimate.box)
        return any(_agree(rival, estimate.box) for rival in self._clues.rivals.get(index, ()))


def _agree(known: Floats, box: Floats) -> bool:
    offset = box_offsets(known, box)
    distance = np.linalg.norm(offset[:2] * known[2:]) / known[2:].mean()
    return bool(distance < _FARTHEST and abs(offset[2:].mean()) < np.log(_LARGEST_RATIO))
