"""Frames in any order, above all backwards, in bounded memory."""

from collections.abc import Iterator

from facetrail.video.frame import Frame
from facetrail.video.source import FrameReader

BLOCK_BYTES = 192 << 20
"""Larger blocks mean fewer seeks, each of which decodes from a key frame."""


class BlockReader:
    """Holds the frames that were decoded last. A step back beyond them decodes the block that ends there."""

    def __init__(self, reader: FrameReader, block_bytes: int = BLOCK_BYTES) -> None:
        self._reader, self._block_bytes = reader, block_bytes
        self._held: dict[int, Frame] = {}
        self._bytes = self._frame_bytes = 0

    def walk(self, indices: range) -> Iterator[Frame]:
        """The frames of a range whose step is 1 or -1."""
        for index in indices:
            if index not in self._held:
                room = self._block_bytes // self._frame_bytes if self._frame_bytes else 1
                first = index if indices.step > 0 else max(index - max(room, 1) + 1, indices[-1])
                for frame in self._reader.read(first, index + 1):
                    self._hold(frame)
            yield self._held[index]

    def _hold(self, frame: Frame) -> None:
        self._drop(frame.index)
        while self._held and self._bytes + frame.nbytes > self._block_bytes:
            self._drop(next(iter(self._held)))
        self._held[frame.index] = frame
        self._bytes, self._frame_bytes = self._bytes + frame.nbytes, frame.nbytes

    def _drop(self, index: int) -> None:
        if index in self._held:
            self._bytes -= self._held.pop(index).nbytes
