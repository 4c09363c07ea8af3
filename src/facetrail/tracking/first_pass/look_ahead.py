"""Follow faces a few frames ahead on the second thread, while the tracker does the rest of its work.

A follower's next move depends on nothing but itself and the frame. So a move that is made early is the very one that
would have been made in turn, and the result is the same on any number of cores.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from facetrail.geometry.plane import Window
from facetrail.runtime.threads import Task
from facetrail.tracking.first_pass.fitter import GenericFitter
from facetrail.tracking.first_pass.follower import FaceFollower
from facetrail.tracking.flow import Motion
from facetrail.tracking.observations import Appraisal
from facetrail.video.frame import Frame

_BLOCK_FRAMES = 12
_BLOCK_BYTES = 24 << 20
_PROMPT_SECONDS = 0.0005  # a longer wait for frames means that decoding is the bottleneck
_FIRST_KEYS, _APPRAISE_EVERY = 12, 4  # a tracklet's first 12 key frames are appraised, and then every fourth

Appraise = Callable[[Frame, Window], Appraisal]


class Move(NamedTuple):
    follower: FaceFollower
    """As it is after the move."""
    motion: Motion | None
    """None at the start of a tracklet."""
    appraisal: Appraisal


@dataclass(eq=False)
class _Lead:
    """One face's moves that the tracker has yet to ask for. None stands for the loss of the face."""

    last: FaceFollower | None
    frame: int
    """The frame into which the next move leads."""
    moves: deque[Move | None] = field(default_factory=deque)
    moving: threading.Lock = field(default_factory=threading.Lock)


class LookAhead:
    def __init__(self, fitter: GenericFitter, appraise: Appraise) -> None:
        self._fitter, self._appraise = fitter, appraise
        self._frames: dict[int, Frame] = {}
        self._leads: dict[FaceFollower, _Lead] = {}
        """Keyed by each follower in the state that the tracker has reached."""

    def leading(self, frames: Iterable[Frame], followers: Callable[[], Iterable[FaceFollower]]) -> Iterator[Frame]:
        """Yield the frames, while the `followers` of that moment move on ahead of them."""
        block: list[Frame] = []
        try:
            asked = time.perf_counter()
            for following in chain(_blocks(frames), [[]]):
                waited = time.perf_counter() - asked
                self._frames = {frame.index: frame for frame in block + following}
                self._leads = {one: self._lead_of(one, min(self._frames, default=0)) for one in followers()}
                if waited < _PROMPT_SECONDS:  # else the decoder is behind, and has more use for the other core
                    Task(self._run_ahead)  # nobody waits for it: a move that it fails to make is made in turn
                yield from block
                block, asked = following, time.perf_counter()
        finally:
            self._frames, self._leads = {}, {}

    def forwards(self, follower: FaceFollower, frame: Frame) -> Move | None:
        """The follower's move into the next frame, or None if it loses its face."""
        lead = self._lead_of(follower, frame.index)
        while not lead.moves:
            if not (self._extend(lead) or self._extend_any()):
                with lead.moving:  # the other thread is making this very move
                    pass
        self._leads.pop(follower, None)
        if move := lead.moves.popleft():
            self._leads[move.follower] = lead
        return move

    def move(self, follower: FaceFollower, frame: Frame) -> Move | None:
        """The same in either direction. The follower itself stays as it is."""
        moved = follower.fork()
        motion = moved.advance(frame, self._fitter)
        return motion and self.arrival(moved, frame, motion)

    def arrival(self, follower: FaceFollower, frame: Frame, motion: Motion | None = None) -> Move:
        is_due = follower.since_key == 0 and (follower.keys < _FIRST_KEYS or follower.keys % _APPRAISE_EVERY == 0)
        return Move(follower, motion, self._appraise(frame, follower.window) if is_due else Appraisal())

    def _lead_of(self, follower: FaceFollower, frame: int) -> _Lead:
        return self._leads.get(follower) or _Lead(follower, frame)

    def _run_ahead(self) -> None:
        while self._extend_any():
            pass

    def _extend_any(self) -> bool:
        return any(map(self._extend, sorted(self._leads.copy().values(), key=attrgetter("frame"))))

    def _extend(self, lead: _Lead) -> bool:
        """Make the lead's next move, unless its frame has yet to come or the other thread is at it."""
        if not lead.moving.acquire(blocking=False):
            return False
        try:
            if not (lead.last and (frame := self._frames.get(lead.frame))):
                return False
            move = self.move(lead.last, frame)
            lead.last, lead.frame = move and move.follower, lead.frame + 1
            lead.moves.append(move)
            return True
        finally:
            lead.moving.release()


def _blocks(frames: Iterable[Frame]) -> Iterator[list[Frame]]:
    block: list[Frame] = []
    for frame in frames:
        block.append(frame)
        if len(block) >= min(_BLOCK_FRAMES, _BLOCK_BYTES // frame.nbytes):
            yield block
            block = []
    if block:
        yield block
