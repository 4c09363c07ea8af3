"""One person's rows as stretches of time, which end where a frame is missing or a new shot begins."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from facetrail.result import VideoInfo
from facetrail.runtime.arrays import Floats, Integers, Mask

BRIEF_GAP = 0.13
"""Seconds without a value that do not end a blink or an episode."""


@dataclass(frozen=True, eq=False)
class Timeline:
    times: Floats
    """(n,) seconds at which each row's frame begins."""
    durations: Floats
    stretches: Integers
    """(n,) rising numbers; rows of one stretch follow one another with no break."""

    @classmethod
    def of(cls, frames: Integers, video: VideoInfo) -> Timeline:
        rows, times = frames - video.first_frame, video.timestamps
        following = times[np.minimum(rows + 1, len(times) - 1)]
        durations = np.where(rows + 1 < len(times), following - times[rows], 1 / video.fps)
        breaks = (np.diff(frames, prepend=frames[:1]) > 1) | np.isin(frames, video.cuts)
        return cls(times[rows], durations, np.cumsum(breaks))

    def rows_in(self, seconds: float) -> int:
        """How many rows usually pass in this time."""
        return round(seconds / max(float(np.median(self.durations)), 1e-3))

    def neighbours(self, offset: int) -> Integers:
        """For each row, the one that many rows on; or the last of its stretch in that direction."""
        return np.asarray(np.clip(np.arange(len(self.times)) + offset, *self._ends))

    @cached_property
    def _ends(self) -> tuple[Integers, Integers]:
        return self.stretches.searchsorted(self.stretches), self.stretches.searchsorted(self.stretches, "right") - 1

    def runs(self, chosen: Mask) -> Integers:
        """(runs, 2) the first row of each unbroken run of chosen rows, and the row after its last."""
        goes_on = chosen[1:] & chosen[:-1] & (np.diff(self.stretches) == 0)
        starts, ends = chosen & ~np.r_[False, goes_on][: len(chosen)], chosen & ~np.r_[goes_on, False][: len(chosen)]
        return np.stack([np.flatnonzero(starts), np.flatnonzero(ends) + 1], 1)

    def seconds(self, runs: Integers) -> Floats:
        return np.asarray(self.times[runs[:, 1] - 1] + self.durations[runs[:, 1] - 1] - self.times[runs[:, 0]])

    def within(self, runs: Integers) -> Mask:
        """The inverse of `runs`."""
        count = len(self.times) + 1
        steps = np.bincount(runs[:, 0], minlength=count) - np.bincount(runs[:, 1], minlength=count)
        return np.asarray(np.cumsum(steps)[:-1] > 0)

    def is_enclosed(self, runs: Integers, by: Mask) -> Mask:
        """Whether the rows just before and after each run are of its stretch, and among those chosen."""
        stretches, by = np.r_[self.stretches, -1], np.r_[by, False]
        before, after = runs[:, 0] - 1, runs[:, 1]
        return np.asarray(by[before] & by[after] & (stretches[before] == stretches[after]))

    def bridged(self, values: Floats, seconds: float = BRIEF_GAP) -> Floats:
        """The (n,) values with straight lines across their short gaps."""
        known = np.isfinite(values)
        gaps = self.runs(~known)
        gaps = gaps[self.is_enclosed(gaps, known) & (self.seconds(gaps) <= seconds)]
        if not len(gaps):
            return values
        return np.where(self.within(gaps), np.interp(self.times, self.times[known], values[known]), values)

    def smoothed(self, values: Floats, seconds: float) -> Floats:
        """(n, k) values under a Gaussian of this deviation. Gaps stay gaps."""
        reach, known = self.rows_in(2 * seconds), np.isfinite(values)
        filled, total, weights = np.nan_to_num(values), np.zeros(values.shape), np.zeros(values.shape)
        for rows in map(self.neighbours, range(-reach, reach + 1)):
            weight = known[rows] * np.exp(-0.5 * ((self.times[rows] - self.times) / seconds) ** 2)[:, None]
            total += weight * filled[rows]
            weights += weight
        return np.asarray(total / np.where(known, weights, np.nan))

    def own_share(self, known: Mask, seconds: float) -> float:
        """How far a person's own baseline replaces the general one: by half after `seconds`, and not in a photo."""
        seen = float(self.durations[known][1:].sum())
        return seen / (seen + seconds)
