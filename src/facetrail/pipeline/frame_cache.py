"""Frames for the steps that walk through gaps in both directions."""

from collections import OrderedDict, deque

from facetrail.video.frame import Frame
from facetrail.video.source import FrameReader

_MOST_BYTES = 300 << 20
_MOST_FRAMES = 1000
_BLOCK = 48


class FrameCache:
    """Keeps the frames used last, up to a fixed size, and decodes others again."""

    def __init__(self, reader: FrameReader, decoded: deque[Frame]) -> None:
        """Takes over the `decoded` frames."""
        self._reader, self._frames, self._bytes = reader, OrderedDict[int, Frame](), 0
        while decoded:
            self._keep(decoded.popleft())

    def get(self, index: int, direction: int = 1) -> Frame:
        """Video decodes forwards only, so on the way backwards a block of earlier frames is kept too."""
        if index not in self._frames:
            size = next(iter(self._frames.values())).nbytes
            block = max(min(_BLOCK, _MOST_BYTES // size // 2), 1) if direction < 0 else 1
            for frame in self._reader.read(index + 1 - block, index + 1):
                self._keep(frame)
        self._frames.move_to_end(index)
        return self._frames[index]

    def _keep(self, frame: Frame) -> None:
        if frame.index not in self._frames:
            self._bytes += frame.nbytes
        self._frames[frame.index] = frame
        self._frames.move_to_end(frame.index)
        while len(self._frames) > 1 and (self._bytes > _MOST_BYTES or len(self._frames) > _MOST_FRAMES):
            self._bytes -= self._frames.popitem(last=False)[1].nbytes
