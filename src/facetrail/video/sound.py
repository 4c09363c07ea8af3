"""Carrying a video's sound, in whatever codec, into another file and in step with the picture."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction

import av
import numpy as np
from av.container import InputContainer, OutputContainer

from facetrail.runtime.arrays import Floats
from facetrail.video.container import read_packets

_RATE = 48_000
_AAC = ("aac", _RATE, "stereo")
_SLIP = 0.03  # seconds by which stamps may be off before silence is put in
_RESTART = 0.5  # seconds; a longer step back in time begins a new recording


class SoundCopier:
    """Times are seconds from the source's first frame."""

    def __init__(
        self, source: InputContainer, origin: float, target: OutputContainer, encoding: tuple[str, int, str] = _AAC
    ) -> None:
        """`origin` is the time of the first frame on the source's own clock. `encoding` is codec, rate and layout."""
        self._source, self._origin, self._target = source, origin, target
        self._pieces = self._decode()
        self._next = next(self._pieces, None)
        self._written = 0
        if self._next is not None:
            codec, rate, layout = encoding
            stream = target.add_stream(codec, rate, {"aac_coder": "fast"} if codec == "aac" else {}, layout=layout)
            assert isinstance(stream, av.AudioStream)
            self._stream = stream

    def copy(self, start: float, until: float) -> None:
        """Bring the copy, which begins at `start`, up to `until`."""
        stop = round((until - start) * _RATE)
        while self._next is not None and self._written < stop:
            seconds, samples = self._next
            early = self._written - round((seconds - start) * _RATE)
            if abs(early) < _SLIP * _RATE and self._written:
                early = 0
            if early < 0:
                self._encode(np.zeros((2, min(-early, _RATE, stop - self._written)), np.float32))
                continue
            self._encode(samples[:, early:])
            self._next = next(self._pieces, None)

    def finish(self, start: float, end: float) -> None:
        self.copy(start, end)
        if self._written:
            self._target.mux(self._stream.encode(None))

    def _encode(self, samples: Floats) -> None:
        if samples.size:
            frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(np.nan_to_num(samples)), "fltp", "stereo")
            frame.sample_rate, frame.pts, frame.time_base = _RATE, self._written, Fraction(1, _RATE)
            self._written += frame.samples
            self._target.mux(self._stream.encode(frame))

    def _decode(self) -> Iterator[tuple[float, Floats]]:
        """Pieces of stereo sound, (2, samples), each with the time at which it begins."""
        kind, end, shift = None, None, -self._origin
        for frame in self._frames():
            if kind != (kind := (frame.format.name, frame.layout.name, frame.sample_rate)):
                resampler = av.AudioResampler("fltp", "stereo", _RATE)
            seconds = (end or 0.0) if frame.time is None else frame.time + shift
            if end is not None and seconds < end - _RESTART:
                shift, seconds = shift + end - seconds, end
            end = seconds + frame.samples / frame.sample_rate
            for piece in resampler.resample(frame):
                yield seconds, piece.to_ndarray()
                seconds += piece.samples / _RATE

    def _frames(self) -> Iterator[av.AudioFrame]:
        stream = self._source.streams.best("audio")
        if isinstance(stream, av.AudioStream) and stream.codec_context is not None:
            with suppress(av.FFmpegError):  # a damaged file keeps the sound that decodes
                for packet in read_packets(self._source, stream):
                    with suppress(av.FFmpegError):
                        yield from packet.decode()  # type: ignore[misc]
