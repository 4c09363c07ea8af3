"""The sound of the tracked frames as a WAV file, which every browser plays and seeks in exactly."""

import os
import threading
from tempfile import TemporaryFile
from typing import IO

import av

from facetrail.result import VideoInfo
from facetrail.video.container import open_container
from facetrail.video.file import VideoFile
from facetrail.video.sound import SoundCopier
from facetrail.video.source import Video

_ENCODING = ("pcm_s16le", 24_000, "mono")  # enough for speech, at 173 MB an hour


class Sound:
    """It is decoded on first use, into a file that has no name and so cannot outlast the run."""

    def __init__(self, footage: Video, video: VideoInfo) -> None:
        self._footage, self._video, self._lock = footage, video, threading.Lock()
        self._file: IO[bytes] | None = None
        self.exists = False
        if isinstance(footage, VideoFile):
            with open_container(footage.path) as source:
                self.exists = any(stream.codec_context is not None for stream in source.streams.audio)

    def size(self) -> int:
        with self._lock:
            return self._decoded().seek(0, os.SEEK_END)

    def read(self, start: int, stop: int) -> bytes:
        with self._lock:
            self._decoded().seek(start)
            return self._decoded().read(stop - start)

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def _decoded(self) -> IO[bytes]:
        if self._file is None:
            assert isinstance(self._footage, VideoFile)
            clock, (start, last) = self._footage.clock, self._video.timestamps[[0, -1]].tolist()
            file = TemporaryFile()  # noqa: SIM115 - it lasts until `close`
            with open_container(self._footage.path) as source, av.open(file, "w", format="wav") as target:
                SoundCopier(source, clock.origin * clock.tick, target, _ENCODING).finish(
                    start, last + 1 / self._video.fps
                )
            self._file = file
        return self._file
