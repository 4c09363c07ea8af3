"""What places say of who is who, before any face is compared. Each kind of hint gives odds for pairs of tracks."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from facetrail.geometry.plane import Window
from facetrail.networks.identity import unit
from facetrail.result import VideoInfo
from facetrail.tracking.linking.likeness import looks_in
from facetrail.tracking.observations import Track, runs_of

Hints = dict[tuple[int, int], float]
"""For pairs of tracks, how well their places agree, from 0 to 1."""

_LONGEST_GAP = 5.0  # seconds
_FADING = 0.7  # seconds of absence that halve the worth of a return to the same place
_WANDER, _WANDER_A_SECOND = 0.35, 0.9  # sides by which a face strays: at once, and more with the root of the time
_SAME_SET_UP, _OTHER_SET_UP = 0.8, 0.55  # correlations of two scenes
_SEAT = 0.5  # sides by which a seated person's face strays
_LEAST_STAY = 4  # frames; a photo has no seats
_SEATS_KEPT = 3
_FAINT = 0.01
_BLOCK = 256


class _Run(NamedTuple):
    first: int
    last: int
    owner: int
    track: Track


def continuations(tracks: Sequence[Track], video: VideoInfo) -> Hints:
    """One track begins, in the same shot, soon after and near the end of another."""
    runs, hints = _runs(tracks), defaultdict[tuple[int, int], float](float)
    firsts = [run.first for run in runs]
    for earlier in runs:
        shot = bisect_right(video.cuts, earlier.last)
        stop = video.cuts[shot] if shot < len(video.cuts) else video.frames.stop
        for at in range(bisect_right(firsts, earlier.last), len(firsts)):
            later = runs[at]
            gap = float(np.ptp(video.timestamps[np.subtract([earlier.last, later.first], video.first_frame)]))
            if later.first >= stop or gap > _LONGEST_GAP:
                break
            apart = _apart(earlier.track[earlier.last].window, later.track[later.first].window)
            reach = _WANDER + _WANDER_A_SECOND * gap**0.5
            agreement = math.exp(-((apart / reach) ** 2)) / (1 + (gap / _FADING) ** 2)
            if agreement > _FAINT and earlier.owner != later.owner:
                hints[earlier.owner, later.owner] = max(hints[earlier.owner, later.owner], agreement)
    return dict(hints)


def seats(tracks: Sequence[Track]) -> Hints:
    """A camera set-up returns, with a face where there was one before."""
    seated = [(run, looks) for run in _runs(tracks) if len(run.track) >= _LEAST_STAY and (looks := looks_in(run.track))]
    if not seated:
        return {}
    scenes = unit(np.array([np.sum([look.scene for look in looks.values()], 0, np.float32) for _, looks in seated]))
    centres, sides = np.array([np.mean([one.track[at].window for at in looks], 0) for one, looks in seated]).T
    firsts, lasts, owners = np.array([run[:3] for run, _ in seated]).T
    hints = defaultdict[tuple[int, int], float](float)
    for start in range(0, len(seated), _BLOCK):
        rows = np.s_[start : start + _BLOCK, None]
        apart = abs(centres[rows] - centres) / abs(sides[rows]) + 2 * abs(np.log(abs(sides[rows] / sides)))
        set_up = np.interp(scenes[rows[0]] @ scenes.T, (_OTHER_SET_UP, _SAME_SET_UP), (0, 1))
        agreement = set_up * np.exp(-((apart / _SEAT) ** 4)) * (lasts < firsts[rows]) * (owners != owners[rows])
        for row, column in _best_of_each(agreement):
            pair = int(owners[column]), int(owners[start + row])
            hints[pair] = max(hints[pair], float(agreement[row, column]))
    return dict(hints)


def _best_of_each(agreement: np.ndarray) -> Iterator[tuple[int, int]]:
    for row, columns in enumerate(np.argsort(-agreement, 1, kind="stable")[:, :_SEATS_KEPT].tolist()):
        yield from ((row, column) for column in columns if agreement[row, column] > _FAINT)


def _runs(tracks: Sequence[Track]) -> list[_Run]:
    runs = (_Run(min(run), max(run), owner, run) for owner, track in enumerate(tracks) for run in runs_of(track))
    return sorted(runs, key=lambda run: run[:3])


def _apart(one: Window, other: Window) -> float:
    return one.separation(other) + abs(math.log(abs(one.side / other.side)))
