"""The frames in which a person is missing, and the order in which to search them."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

from facetrail.geometry.plane import Window
from facetrail.result import VideoInfo
from facetrail.tracking.observations import Track
from facetrail.tracking.walk import walk

PROBES = (1, 2, 3, 5, 9, 15, 26)
"""Distances, in frames, from the last known frame at which to look."""
LONGEST_RUN = 250
"""Frames for which a head is followed. The ends of a longer gap have nothing to do with each other."""

AROUND = LONGEST_RUN + 60
"""Frames either side of a stretch that the work on its gaps may look at."""

Attempt = Callable[[int, int], bool]
"""Look for the person in a frame, given the nearest frame in which they are known. True if they were found."""


class Gap(NamedTuple):
    """Consecutive missing frames in one shot, with the person seen on at least one side."""

    frames: range
    seen_before: bool
    seen_after: bool

    @property
    def ends(self) -> list[tuple[int, int]]:
        """The known frames beside the gap, each with the direction, 1 or -1, that leads into it."""
        return [(self.frames.start - 1, 1)] * self.seen_before + [(self.frames.stop, -1)] * self.seen_after

    def near_ends(self, outside: int, inside: int) -> list[int]:
        """Up to `outside` frames before each end and `inside` frames into the gap, the nearest to an end first."""
        steps = sorted(range(-outside, min(len(self.frames), inside) + 1), key=abs)
        return [end + way * step for step in steps for end, way in self.ends]

    def halves(self) -> list[Gap]:
        """A long gap as seen from each of its ends, so that each can be worked on when the decoder passes it."""
        if len(self.frames) <= LONGEST_RUN:
            return [self]
        return [self.seen_from(way) for _, way in self.ends]

    def seen_from(self, way: int) -> Gap:
        """The gap with only one of its ends: its start for a `way` of 1, its end for -1."""
        return Gap(self.frames, way > 0, way < 0)

    def open_parts(self, track: Track) -> list[Gap]:
        """What is left of the gap, now that the person may have been found in some of it."""
        start, stop = self.frames.start, self.frames.stop
        return [
            Gap(range(earlier + 1, later), self.seen_before or earlier >= start, self.seen_after or later < stop)
            for earlier, later in pairwise([start - 1, *filter(track.__contains__, self.frames), stop])
            if later - earlier > 1
        ]

    def untouched(self, track: Track) -> Gap:
        """Without the frames that work from the other end has covered."""
        if self.seen_before:
            return self
        reached = next(filter(track.__contains__, reversed(self.frames)), self.frames.start - 1)
        return self._replace(frames=range(reached + 1, self.frames.stop))


def gaps_of(track: Track, video: VideoInfo) -> Iterator[Gap]:
    shots = video.shot_bounds
    for earlier, later in pairwise([shots[0] - 1, *sorted(track), shots[-1]]):
        if later - earlier == 1:
            continue
        shot_end = shots[bisect_right(shots, earlier)]
        shot_start = shots[bisect_right(shots, later) - 1]
        if shot_end > later:
            yield Gap(range(earlier + 1, later), True, True)
            continue
        if earlier + 1 < shot_end:
            yield Gap(range(earlier + 1, shot_end), True, False)
        if shot_start < later:
            yield Gap(range(shot_start, later), False, True)


def expected_window(track: Track, known: int, wanted: int) -> Window:
    """The window of frame `known`, moved on towards frame `wanted` for a frame or two at the pace that it had."""
    way = 1 if wanted > known else -1
    last, before = track[known].window, track.get(known - way, track[known]).window
    return Window(last.centre + (last.centre - before.centre) * min(abs(wanted - known), 2), last.side)


def is_leaving(track: Track, known: int, way: int, video: VideoInfo) -> bool:
    """Whether the person is about to pass out of the picture, going on from frame `known` in direction `way`."""
    centre, row = expected_window(track, known, known + 2 * way).centre, known - video.first_frame
    width, height = video.sizes[row].tolist()
    return not (0 < centre.real < width * video.pixel_aspects[row] and 0 < centre.imag < height)


def gaps_to_search(track: Track, video: VideoInfo, stretch: range) -> Iterator[Gap]:
    """The gaps that begin in a stretch, without the ends at which the person walks out of the picture."""
    for gap in gaps_of(track, video):
        ways = [way for end, way in gap.ends if not is_leaving(track, end, way, video)]
        for half in Gap(gap.frames, 1 in ways, -1 in ways).halves() if ways else ():
            if half.ends[0][0] in stretch:
                near = max(half.frames.start, stretch.start - AROUND), min(half.frames.stop, stretch.stop + AROUND)
                yield half._replace(frames=range(*near))


def search_gap(gap: Gap, attempt: Attempt, probes: tuple[int, ...] = PROBES) -> None:
    """Search densely near both ends, and go on for as long as the person is found."""
    open_frames = gap.frames
    if gap.seen_before:
        open_frames = open_frames[_search_from_end(open_frames, attempt, probes) :]
    if gap.seen_after:
        _search_from_end(open_frames[::-1], attempt, probes)


def _search_from_end(frames: range, attempt: Attempt, probes: tuple[int, ...]) -> int:
    """Probe ever farther from the last hit; after each hit, fill in the frames it skipped. Gives the frames covered."""
    done = 0
    for hit, _ in walk(frames, attempt, probes):
        list(walk(frames[done : frames.index(hit)][::-1], attempt))
        done = frames.index(hit) + 1
    return done
