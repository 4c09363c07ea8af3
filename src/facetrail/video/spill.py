"""Decoded frames that have no room in memory. Reading one back is far quicker than decoding up to it again."""

import math
import shutil
from collections import OrderedDict
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

import numpy as np

from facetrail.video.frame import Frame

_MOST_BYTES = 1 << 30
_SHARE_OF_FREE_SPACE = 1 / 32  # several workers may spill at once, and must leave room for what cannot be done without
_NO_PIXELS = np.zeros((0, 0), np.uint8)


class Spill:
    """Holds the frames that were put in last, in a file without a name. Trouble with the disk only loses frames."""

    def __init__(self, folder: Path | None, frame_bytes: int) -> None:
        """Without a folder it holds nothing."""
        free = shutil.disk_usage(folder).free if folder else 0
        self._room = int(min(_MOST_BYTES, _SHARE_OF_FREE_SPACE * free)) // frame_bytes
        self._folder, self._frame_bytes, self._cleanup = folder, frame_bytes, ExitStack()
        self._held = OrderedDict[int, tuple[int, Frame, list[tuple[int, ...]]]]()
        """By index: the place in the file, the frame without its pixels, and the shapes of its planes."""

    def __contains__(self, index: int) -> bool:
        return index in self._held

    def __len__(self) -> int:
        return len(self._held)

    def put(self, frame: Frame) -> None:
        if frame.index in self._held or not self._room:
            return
        is_full = len(self._held) == self._room
        place = self._held.popitem(last=False)[1][0] if is_full else len(self._held) * self._frame_bytes
        try:
            self._file.seek(place)
            self._file.writelines(np.ascontiguousarray(plane).data for plane in frame.planes)
            self._file.flush()
        except OSError:
            self.close()
        else:
            shapes = [plane.shape for plane in frame.planes]
            self._held[frame.index] = place, replace(frame, planes=(_NO_PIXELS,) * 3), shapes

    def get(self, index: int) -> Frame:
        place, frame, shapes = self._held[index]
        self._file.seek(place)
        y, u, v = (np.frombuffer(self._file.read(math.prod(shape)), np.uint8).reshape(shape) for shape in shapes)
        return replace(frame, planes=(y, u, v))

    def close(self) -> None:
        self._held.clear()
        self._room = 0
        with suppress(OSError):
            self._cleanup.close()

    @cached_property
    def _file(self) -> BinaryIO:
        return self._cleanup.enter_context(TemporaryFile(dir=self._folder))
