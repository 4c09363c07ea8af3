"""The video's frames as JPEG pictures."""

import threading
from collections import OrderedDict

import cv2

from facetrail.arrays import Pixels
from facetrail.video.frame import Frame
from facetrail.video.source import FrameReader

_KEPT_BYTES = 200 << 20
_BYTES_BEHIND = 40 << 20
_MOST_BEHIND = 30
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 92)


class Frames:
    """Recent frames are kept: going back by one would otherwise decode everything since a key frame."""

    def __init__(self, reader: FrameReader) -> None:
        self._reader, self._lock = reader, threading.Lock()
        self._kept: OrderedDict[int, Frame] = OrderedDict()
        self._bytes = 0

    def get(self, index: int) -> Frame:
        with self._lock:
            if index not in self._kept:
                after = self._kept.get(index + 1)
                behind = 0 if after is None else min(_BYTES_BEHIND // after.nbytes, _MOST_BEHIND)
                for frame in self._reader.read(index - behind, index + 1):
                    self._keep(frame)
            self._kept.move_to_end(index)
            return self._kept[index]

    def close(self) -> None:
        with self._lock:
            self._reader.close()

    def _keep(self, frame: Frame) -> None:
        self._bytes += 0 if frame.index in self._kept else frame.nbytes
        self._kept[frame.index] = frame
        while self._bytes > _KEPT_BYTES and len(self._kept) > 1:
            self._bytes -= self._kept.popitem(last=False)[1].nbytes


def as_jpeg(image: Pixels) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), _JPEG)[1].tobytes()
