"""Follow faces a few frames ahead on the second thread, while the tracker does the rest of its work.

A follower's next move depends on nothing but itself and the frame. So a move that is made early is the very one that
would have been made in turn, and the result is the same on any number of cores.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

from facetrail.faces import Appraisal
from facetrail.flow import Motion
from facetrail.generic.fitter import GenericFitter
from facetrail.generic.follower import Follower
from facetrail.shape.geometry import Window
from facetrail.threads import Task
from facetrail.video.frame import Frame

_BLOCK_FRAMES = 12  # one key frame for each face, so that faces cost about the same
_BLOCK_BYTES = 24 << 20

Appraise = Callable[[Frame, Window], Appraisal]


class Move(NamedTuple):
    follower: Follower
    """As it is after the move."""
    motion: Motion | None
    """None at the start of a tracklet."""
    appraisal: Appraisal


_Moves = dict[Follower, Move | None]
"""Where each follower goes next; None where it loses its face."""


class Scout:
    def __init__(self, fitter: GenericFitter, appraise: Appraise) -> None:
        self._fitter, self._appraise = fitter, appraise
        self._made: _Moves = {}

    def leading(self, frames: Iterable[Frame], followers: Callable[[], Iterable[Follower]]) -> Iterator[Frame]:
        """Yield the frames, with the moves of the `followers` of that moment already made."""
        blocks = _blocks(frames)
        block = next(blocks, [])
        begun: list[Task[_Moves]] = []
        for following in chain(blocks, [[]]):
            self._made = {}
            for moves in reversed(begun):  # this thread takes the last ones, which the other has yet to reach
                self._made |= moves.answer()
            ends = [self._run(follower, block, self._made) for follower in followers()]
            begun = [Task(partial(self._moves, end, following)) for end in ends if end and following]
            yield from block
            block = following

    def forwards(self, follower: Follower, frame: Frame) -> Move | None:
        """The follower's move into the next frame, or None if it loses its face."""
        return self._made.pop(follower) if follower in self._made else self.move(follower, frame)

    def move(self, follower: Follower, frame: Frame) -> Move | None:
        """The same in either direction. The follower itself stays as it is."""
        moved = follower.fork()
        motion = moved.advance(frame, self._fitter)
        return motion and self.arrival(moved, frame, motion)

    def arrival(self, follower: Follower, frame: Frame, motion: Motion | None = None) -> Move:
        is_key = follower.since_mesh == 0
        return Move(follower, motion, self._appraise(frame, follower.window) if is_key else Appraisal())

    def _moves(self, follower: Follower, frames: list[Frame]) -> _Moves:
        made: _Moves = {}
        self._run(follower, frames, made)
        return made

    def _run(self, follower: Follower, frames: list[Frame], made: _Moves) -> Follower | None:
        """Add to `made` the moves through the frames that it lacks. Gives the follower after them, or None."""
        for frame in frames:
            if follower not in made:
                made[follower] = self.move(follower, frame)
            if (move := made[follower]) is None:
                return None
            follower = move.follower
        return follower


def _blocks(frames: Iterable[Frame]) -> Iterator[list[Frame]]:
    block: list[Frame] = []
    for frame in frames:
        block.append(frame)
        if len(block) >= min(_BLOCK_FRAMES, _BLOCK_BYTES // frame.nbytes):
            yield block
            block = []
    if block:
        yield block
