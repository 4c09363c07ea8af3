"""Frames for the steps that walk through gaps in both directions."""

from bisect import bisect
from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import accumulate, islice, pairwise
from typing import TypeVar

from facetrail.threads import Task
from facetrail.video.frame import Frame
from facetrail.video.source import FrameReader

Item = TypeVar("Item")

_MOST_BYTES, _LATEST_BYTES = 300 << 20, 200 << 20
_MOST_FRAMES = 1000
_BLOCK = 48


class LatestFrames(deque[Frame]):
    """The last frames of a pass, which need not be decoded again. Of a short video, that is all of them."""

    _bytes = 0

    def keep(self, frame: Frame) -> None:
        self.append(frame)
        self._bytes += frame.nbytes
        while len(self) > 1 and (self._bytes > _LATEST_BYTES or len(self) > _MOST_FRAMES):
            self._bytes -= self.popleft().nbytes


class FrameCache:
    """Keeps the frames used last, up to a fixed size, and decodes others again."""

    def __init__(self, reader: FrameReader, decoded: deque[Frame]) -> None:
        """Takes over the `decoded` frames."""
        self._reader, self._frames, self._bytes = reader, OrderedDict[int, Frame](), 0
        self._coming: Task[list[Frame]] | None = None
        while decoded:
            self._keep([decoded.popleft()])

    def get(self, index: int, direction: int = 1) -> Frame:
        """Video decodes forwards only, so on the way backwards a block of earlier frames is kept too."""
        if index not in self._frames:
            self._collect()
        if index not in self._frames:
            block = min(_BLOCK, self._room() // 2 + 1) if direction < 0 else 1
            self._keep(self._reader.read(index + 1 - block, index + 1))
        self._frames.move_to_end(index)
        return self._frames[index]

    def for_each(
        self, items: Iterable[Item], needs: Callable[[Item], Sequence[int]], work: Callable[[Item], object]
    ) -> None:
        """Work on each item once the decoder has reached the frames that it `needs`, which lists the surest first.

        Meanwhile the second thread decodes those of the next item, and those on the way that later items need.
        """
        waiting = sorted(((item, needs(item)) for item in items), key=lambda pair: max(pair[1]))
        needed = sorted({index for _, indices in waiting for index in indices})
        stops = pairwise([0, *(bisect(needed, max(indices)) for _, indices in waiting)])
        batches = ([*own, *needed[start:stop]] for (_, own), (start, stop) in zip(waiting, stops, strict=True))
        earliest = [*accumulate((min(own) for _, own in reversed(waiting)), min)][::-1]
        if any(index in self._reader.known and index not in self._frames for index in needed):
            self._keep_only(range(0))  # a decoder frees none of its pictures while one of them is held
        try:
            self._expect(next(batches, []))
            for (item, _), first in zip(waiting, earliest, strict=True):
                if len(self._reader.known) > self._room():
                    self._keep_only(range(first - _BLOCK, self._reader.known.stop))
                self._expect(next(batches, []))
                work(item)
        finally:
            if self._coming:
                self._coming.close()

    def _expect(self, indices: Iterable[int]) -> None:
        self._collect()
        wanted = {index for index in islice(dict.fromkeys(indices), self._room() // 3) if index in self._reader.known}
        for index in wanted & self._frames.keys():
            self._frames.move_to_end(index)
        if missing := sorted(wanted - self._frames.keys()):
            self._coming = Task(partial(list, map(self._reader.frame, missing)))

    def _collect(self) -> None:
        if self._coming:
            self._keep(self._coming.answer())
            self._coming = None

    def _room(self) -> int:
        return min(_MOST_BYTES // self._frame_bytes, _MOST_FRAMES)

    def _keep_only(self, indices: range) -> None:
        for index in [index for index in self._frames if index not in indices]:
            self._bytes -= self._frames.pop(index).nbytes

    def _keep(self, frames: Iterable[Frame]) -> None:
        for frame in frames:
            self._frame_bytes = frame.nbytes
            if frame.index not in self._frames:
                self._bytes += frame.nbytes
            self._frames[frame.index] = frame
            self._frames.move_to_end(frame.index)
            while len(self._frames) > 1 and (self._bytes > _MOST_BYTES or len(self._frames) > _MOST_FRAMES):
                self._bytes -= self._frames.popitem(last=False)[1].nbytes
