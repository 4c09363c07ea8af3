"""The video's frames, at hand for stepping either way, and as JPEG pictures."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait

import cv2

from facetrail.result import VideoInfo
from facetrail.runtime.arrays import Pixels
from facetrail.video.frame import Frame
from facetrail.video.images import ImageVideo
from facetrail.video.source import FrameReader, Video

_KEPT_BYTES = 256 << 20
_LONGEST_BLOCK = 48  # frames; a held key needs longer for them than decoding from a key frame does
_LEAD_IN = 16
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 92)


class Frames:
    """Going back by one frame means decoding everything since a key frame, so earlier frames are made ready.

    A jump keeps the last few that lead up to it. Once the user goes back, a second reader fetches blocks behind those.
    """

    def __init__(self, footage: Video, video: VideoInfo) -> None:
        self._reader, self._back_reader = (footage.reader(video.timestamps, video.first_frame) for _ in range(2))
        self._reading, self._keeping = threading.Lock(), threading.Lock()
        self._kept: dict[int, Frame] = {}
        self._room = max(_KEPT_BYTES // self._reader.frame(video.first_frame).nbytes, 1)
        self._block = 0 if video.file_names else min(self._room // 3, _LONGEST_BLOCK)  # images need no others
        self._place, self._steps_back = video.first_frame, 0
        self._background = ThreadPoolExecutor(1, "facetrail-behind")
        self._coming: tuple[range, Future[Frame]] | None = None

    def get(self, index: int) -> Frame:
        self._steps_back = self._steps_back + 1 if 0 < self._place - index <= _LEAD_IN else 0
        self._place = index
        if (coming := self._coming) and index in coming[0]:
            wait([coming[1]])
        if (frame := self._kept.get(index)) is None:
            with self._reading:
                frame = self._kept.get(index) or self._read(self._reader, self._lead_in(index))
        if self._steps_back > 1:  # the page asks for one frame behind after any jump
            self._look_behind(index)
        return frame

    def close(self) -> None:
        self._background.shutdown()
        with self._reading:
            self._reader.close()
            self._back_reader.close()

    def _lead_in(self, index: int) -> range:
        first = index
        while index - first < min(_LEAD_IN, self._block) and first - 1 not in self._kept:
            first -= 1
        return range(max(first, self._reader.known.start), index + 1)

    def _look_behind(self, index: int) -> None:
        with self._keeping:
            behind = range(max(index - self._block, self._reader.known.start), index)
            missing = [frame for frame in behind if frame not in self._kept]
            if missing and (self._coming is None or self._coming[1].done()):
                block = range(max(missing[-1] + 1 - self._block, self._reader.known.start), missing[-1] + 1)
                self._coming = block, self._background.submit(self._read, self._back_reader, block)

    def _read(self, reader: FrameReader, frames: range) -> Frame:
        """Keep these frames in place of those farthest from the user, and return the last."""
        for frame in map(reader.frame, frames):
            with self._keeping:
                self._kept[frame.index] = frame
                if len(self._kept) > self._room:
                    del self._kept[max(self._kept, key=lambda index: abs(index - self._place))]
        return frame


def fault_of(footage: Video, index: int) -> str:
    """Why a frame is blank, if its file cannot be read."""
    return footage.picture(index)[1] if isinstance(footage, ImageVideo) else ""


def as_jpeg(image: Pixels) -> bytes:
    return cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), _JPEG)[1].tobytes()
