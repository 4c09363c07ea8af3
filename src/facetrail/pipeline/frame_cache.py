"""Frames for the steps that walk through gaps in both directions."""

from collections import OrderedDict, deque
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import islice
from typing import TypeVar

from facetrail.threads import Task
from facetrail.video.frame import Frame
from facetrail.video.source import FrameReader

Item = TypeVar("Item")

_MOST_BYTES = 300 << 20
_MOST_FRAMES = 1000
_BLOCK = 48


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
        self, items: Sequence[Item], needs: Callable[[Item], Iterable[int]], work: Callable[[Item], object]
    ) -> None:
        """Work on each item, while the second thread decodes the frames that the next one `needs`, the surest first."""
        try:
            self._expect(needs(items[0]) if items else ())
            for at, item in enumerate(items, 1):
                self._expect(needs(items[at]) if at < len(items) else ())
                work(item)
        finally:
            if self._coming:
                self._coming.close()

    def _expect(self, indices: Iterable[int]) -> None:
        self._collect()
        wanted = {index for index in islice(indices, self._room() // 3) if index in self._reader.known}
        for index in wanted & self._frames.keys():
            self._frames.move_to_end(index)
        if missing := sorted(wanted - self._frames.keys()):
            self._coming = Task(partial(list, map(self._reader.frame, missing)))

    def _collect(self) -> None:
        if self._coming:
            self._keep(self._coming.answer())
            self._coming = None

    def _room(self) -> int:
        return _MOST_BYTES // next(iter(self._frames.values())).nbytes

    def _keep(self, frames: Iterable[Frame]) -> None:
        for frame in frames:
            if frame.index not in self._frames:
                self._bytes += frame.nbytes
            self._frames[frame.index] = frame
            self._frames.move_to_end(frame.index)
            while len(self._frames) > 1 and (self._bytes > _MOST_BYTES or len(self._frames) > _MOST_FRAMES):
                self._bytes -= self._frames.popitem(last=False)[1].nbytes
