"""Many pieces of one video's sound. It is decoded once, and each piece is cut to the sample."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import av
import numpy as np
from av.container import OutputContainer

from facetrail.video.base import Video
from facetrail.video.container import open_container
from facetrail.video.file import VideoFile
from facetrail.video.sound import SoundCopier

_SAMPLE = np.dtype("<i2")


@dataclass(frozen=True)
class SoundTrack:
    samples: IO[bytes]
    """Mono, from the time of the video's first frame."""
    rate: int

    def excerpt(self, start: float, target: OutputContainer) -> Excerpt:
        return Excerpt(self, round(start * self.rate), target)


class Excerpt:
    """A `VideoWriter`'s sound. Beyond the end of the track it is silent."""

    def __init__(self, track: SoundTrack, first: int, target: OutputContainer) -> None:
        self._track, self._first, self._target, self._written = track, first, target, 0
        self._stream = target.add_stream("aac", track.rate, layout="mono")

    def copy(self, start: float, until: float) -> None:
        rate, count = self._track.rate, round((until - start) * self._track.rate) - self._written
        if count > 0:
            self._track.samples.seek((self._first + self._written) * _SAMPLE.itemsize)
            content = self._track.samples.read(size := count * _SAMPLE.itemsize).ljust(size, b"\0")
            frame = av.AudioFrame.from_ndarray(np.frombuffer(content, _SAMPLE)[None], "s16", "mono")
            frame.sample_rate, frame.pts, frame.time_base = rate, self._written, Fraction(1, rate)
            self._written += count
            self._target.mux(self._stream.encode(frame))

    def finish(self, start: float, end: float) -> None:
        self.copy(start, end)
        self._target.mux(self._stream.encode(None))


@contextmanager
def sound_track(video: Video, until: float, rate: int, folder: Path) -> Iterator[SoundTrack | None]:
    """The sound up to a time, in a nameless file of the folder; None if the video is silent."""
    with TemporaryFile(dir=folder) as samples:
        if isinstance(video, VideoFile):
            with open_container(video.path) as source, av.open(samples, "w", format="s16le") as target:
                origin = video.clock.origin * video.clock.tick
                SoundCopier(source, origin, target, ("pcm_s16le", rate, "mono")).finish(0, until)
        yield SoundTrack(samples, rate) if samples.tell() else None
