"""Frames for the steps that walk through gaps in both directions."""

from bisect import bisect
from collections import OrderedDict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from itertools import accumulate, islice, pairwise, takewhile
from pathlib import Path

from facetrail.runtime.arrays import Floats
from facetrail.runtime.threads import Task
from facetrail.video.frame import Frame
from facetrail.video.source import FrameReader, Video
from facetrail.video.spill import Spill

_MOST_BYTES = 250 << 20
_MOST_PASSED_BYTES = 440 << 20  # more, since nothing is decoded beside them
_MOST_FRAMES = 1000
_BLOCK, _DENSE_BLOCK = 48, 150  # frames kept on the way to a wanted one: as a rule, and once frames are being spilled


class PassedFrames:
    """The frames of a first pass, if they are few enough to hold them all, so that a clip is decoded only once.

    Holding only some would not pay: a decoder frees none of its pictures while one of them is held.
    """

    def __init__(self, expected: int | None = None) -> None:
        self.frames: list[Frame] = []
        self._expected = expected or 0
        self._frame_bytes = self._count = 0

    def add(self, frame: Frame) -> None:
        self.frames.append(frame)
        self._frame_bytes, self._count = max(self._frame_bytes, frame.nbytes), self._count + 1
        if max(self._count, self._expected) > _room(self._frame_bytes, _MOST_PASSED_BYTES):
            self.frames.clear()


class FrameCache:
    """Keeps the frames used last, up to a fixed size, and decodes others again."""

    def __init__(
        self, reader: FrameReader, frame_bytes: int, frames: Iterable[Frame] = (), folder: Path | None = None
    ) -> None:
        """Takes over the reader, and any frames that are at hand. `for_each` may spill frames into the `folder`."""
        self._frames = OrderedDict((frame.index, frame) for frame in frames)
        self._reader, self._room = reader, max(_room(frame_bytes, _MOST_BYTES), len(self._frames))
        self._coming: Task[list[Frame]] | None = None
        self._spill = Spill(None, frame_bytes)
        self._new_spill = partial(Spill, folder, frame_bytes)

    def get(self, index: int, direction: int = 1) -> Frame:
        """Video decodes forwards only, so on the way backwards a block of earlier frames is kept too."""
        if index not in self._frames:
            self._collect()
        if index not in self._frames and index in self._spill:
            self._keep([self._spill.get(index)])
        if index not in self._frames:
            block = min(_BLOCK, self._room // 2 + 1) if direction < 0 else 1
            if self._spill:  # the work is so dense that it will also ask for the frames on the way
                block = len(list(takewhile(self._lacks, range(index, index - _DENSE_BLOCK, -1))))
            self._keep(self._reader.read(index + 1 - block, index + 1))
        self._frames.move_to_end(index)
        return self._frames[index]

    def along(self, index: int, direction: int) -> Frame:
        """As `get`, for a long walk. The second thread decodes the frames that come next."""
        frame, reach = self.get(index, direction), self._room // 3 * direction
        if not self._coming:
            for missing in islice(filter(self._lacks, range(index, index + reach + direction, direction)), 1):
                self._expect(range(missing, missing + reach, direction))
        return frame

    def for_each[Item](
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
        self._spill = self._new_spill()
        with closing(self._spill):
            self._expect(next(batches, []))
            for (item, _), first in zip(waiting, earliest, strict=True):
                if len(self._reader.known) > self._room:
                    self._forget_before(first - _BLOCK)
                self._expect(next(batches, []))
                work(item)

    def close(self) -> None:
        if self._coming:
            self._coming.close()
        self._frames.clear()
        self._reader.close()

    def _lacks(self, index: int) -> bool:
        return index in self._reader.known and index not in self._frames and index not in self._spill

    def _expect(self, indices: Iterable[int]) -> None:
        self._collect()
        wanted = {index for index in islice(dict.fromkeys(indices), self._room // 3) if index in self._reader.known}
        for index in wanted & self._frames.keys():
            self._frames.move_to_end(index)
        if (missing := sorted(filter(self._lacks, wanted))) and not self._spill:
            self._coming = Task(partial(list, map(self._reader.frame, missing)))

    def _collect(self) -> None:
        if self._coming:
            self._keep(self._coming.answer())
            self._coming = None

    def _forget_before(self, first: int) -> None:
        for index in [index for index in self._frames if index < first]:
            del self._frames[index]

    def _keep(self, frames: Iterable[Frame]) -> None:
        for frame in frames:
            self._frames[frame.index] = frame
            self._frames.move_to_end(frame.index)
            if len(self._frames) > self._room:
                self._spill.put(self._frames.popitem(last=False)[1])


class VideoFrames(FrameCache):
    """A cache that can be sent to a worker. It arrives empty, with a decoder of its own."""

    def __init__(
        self,
        video: Video,
        timestamps: Floats,
        first_frame: int,
        frame_bytes: int,
        folder: Path,
        frames: Iterable[Frame] = (),
    ) -> None:
        super().__init__(video.reader(timestamps, first_frame), frame_bytes, frames, folder)
        self._origin = video, timestamps, first_frame, frame_bytes, folder

    def __reduce__(self) -> tuple[object, ...]:
        return VideoFrames, self._origin


def _room(frame_bytes: int, most_bytes: int) -> int:
    return max(min(most_bytes // frame_bytes, _MOST_FRAMES), 1)
