"""Frame-exact random access. A seek only proposes a position; the timestamps of the first pass confirm it."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from itertools import dropwhile, pairwise
from pathlib import Path
from typing import NamedTuple

import av
from av.format import Flags
from av.video.frame import VideoFrame

from facetrail.errors import InputError
from facetrail.runtime.arrays import Floats
from facetrail.runtime.cores import usable_cores
from facetrail.video.base import SAME_TIME, FrameReader
from facetrail.video.decoder import Clock, Decoder
from facetrail.video.frame import Frame
from facetrail.video.planes import FrameMaker
from facetrail.video.wholeness import pictures_left_out

_SEEK_COST = 8  # in decoded frames
_DRAWN_OVER_EACH_OTHER = ("gif", "apng")
_LONGEST_REORDERING = 16  # frames
_LEAST_PIXELS_FOR_THREADS = 200_000
_HURRYING_THREADS, _HURRYING_PIXELS = 8, 20_000_000  # each thread holds a picture; the pixels are of them all


class Key(NamedTuple):
    seconds: float
    stamp: int
    """Seeking to this lands at or before the key frame."""


class KeyFinder:
    """Finds key frames without decoding, on a handle of its own so that no decoder loses its place."""

    def __init__(self, path: Path, clock: Clock) -> None:
        self._path, self._clock, self._cleanup = path, clock, ExitStack()

    @classmethod
    def for_entrance(cls, path: Path, clock: Clock, decoder: Decoder) -> KeyFinder:
        """To find again what `key_after` gave. It reads with a decoder that has not begun, and checks nothing twice."""
        finder = cls(path, clock)
        finder._decoder, finder.stamps_are_unique = decoder, True
        return finder

    def close(self) -> None:
        self._cleanup.close()

    @cached_property
    def _decoder(self) -> Decoder:
        return self._cleanup.enter_context(closing(Decoder(self._path)))

    def key_before(self, seconds: float) -> Key | None:
        """A key frame shortly before a time, or None if decoding has to begin at the start of the file."""
        back = 0.0
        while back < seconds and self.stamps_are_unique:
            stamp = self._clock.origin + round((seconds - back) / self._clock.tick)
            found = self._first_key(stamp, seconds + SAME_TIME)
            if found is not None:
                return Key(found, stamp)
            back = 2 * back + 0.25
        return None

    def key_after(self, seconds: float) -> float | None:
        """The time of the next key frame. None also where only decoding from the start tells frames or faults apart."""
        if not self._has_entrances:
            return None
        return self._first_key(self._clock.origin + round(seconds / self._clock.tick), math.inf, seconds)

    @cached_property
    def _has_entrances(self) -> bool:
        decoder = self._decoder
        if not self.stamps_are_unique or (self._clock.by_decoding_order and decoder.stream.codec_context.has_b_frames):
            return False
        if decoder.format == "mpegts":  # checking the stamps has read all its packets
            return not (decoder.lost_at_joins or pictures_left_out(self._path, decoder.positions))
        return Flags.ts_discont not in Flags(decoder.container.format.flags)

    def _first_key(self, stamp: int, latest: float, earliest: float = -math.inf) -> float | None:
        with suppress(av.FFmpegError, OverflowError):
            self._decoder.container.seek(stamp, stream=self._decoder.stream)
            for packet in self._decoder.packets():
                seconds = self._clock.seconds(packet.pts, packet.dts)
                if seconds is None or seconds > latest:
                    break
                if packet.is_keyframe and seconds >= earliest:
                    return seconds
        return None

    @cached_property
    def stamps_are_unique(self) -> bool:
        flags = Flags(self._decoder.container.format.flags)
        if Flags.no_timestamps in flags or self._decoder.format in _DRAWN_OVER_EACH_OTHER:
            return False
        if Flags.ts_discont not in flags:
            return True
        # Broadcast formats may be recordings joined end to end, each counting time afresh.
        stamps = (packet.dts for packet in self._decoder.packets() if packet.dts is not None)
        return all(earlier < later for earlier, later in pairwise(stamps))


def pictures_from(decoder: Decoder, clock: Clock, key: Key) -> Iterator[tuple[float, VideoFrame]]:
    """Seek, and leave out the pictures before the key frame: they lack their references."""
    decoder.container.seek(key.stamp, stream=decoder.stream)
    return clock.timed(dropwhile(lambda picture: not picture.key_frame, decoder.pictures(from_key=True)))


def _open_for_seeking(path: Path) -> Decoder:
    """A picture that is left out still takes its thread's turn, so hurrying keeps the cores busy only with more."""
    decoder = Decoder(path)
    codec = decoder.stream.codec_context
    if usable_cores() > 1 and (pixels := codec.width * codec.height) >= _LEAST_PIXELS_FOR_THREADS:
        codec.thread_count = max(min(_HURRYING_PIXELS // pixels, _HURRYING_THREADS), codec.thread_count)
    return decoder


class VideoReader(FrameReader):
    def __init__(self, path: Path, clock: Clock, maker: FrameMaker, timestamps: Floats, first_frame: int) -> None:
        super().__init__(timestamps, first_frame)
        self._path, self._clock, self._maker = path, clock, maker
        self._finder, self._cleanup = KeyFinder(path, clock), ExitStack()
        self._position = -clock.period
        """The time of the last picture that was decoded."""
        self._last: Frame | None = None

    def close(self) -> None:
        self._cleanup.close()
        self._finder.close()

    @cached_property
    def _decoder(self) -> Decoder:
        """Opened on first use: many videos need no frame a second time."""
        return self._cleanup.enter_context(closing(_open_for_seeking(self._path)))

    @cached_property
    def _pictures(self) -> Iterator[tuple[float, VideoFrame]]:
        return self._clock.timed(self._decoder.pictures())

    def frame(self, index: int) -> Frame:
        if self._last is None or self._last.index != index:
            timestamp = float(self.timestamps[index - self.known.start])
            picture = self._find(timestamp)
            self._last = self._maker.make(picture, index, timestamp, self._decoder.stream, self._decoder.converter)
        return self._last

    def _find(self, timestamp: float) -> VideoFrame:
        nearby = self._position + _SEEK_COST * self._clock.period
        behind = timestamp <= self._position + SAME_TIME
        if behind or timestamp > nearby:
            key = self._finder.key_before(timestamp)
            if behind or (key is not None and key.seconds > nearby):
                self._begin_at(key)
        if timestamp > self._position + _SEEK_COST * self._clock.period and self._can_hurry:
            self._decoder.hurry_until = self._clock.origin + (timestamp - self._clock.period / 2) / self._clock.tick
        picture = self._decode_up_to(timestamp)
        self._decoder.hurry_until = -math.inf
        if picture is None:  # decoding stamps run ahead of the pictures, so the key frame may have been too late
            self._begin_at(self._finder.key_before(timestamp - _LONGEST_REORDERING * self._clock.period))
            picture = self._decode_up_to(timestamp)
        if picture is None:
            self._begin_at(None)
            picture = self._decode_up_to(timestamp)
        if picture is None:
            raise InputError(f"{self._path}: the frame at {timestamp:.3f} s cannot be decoded again")
        return picture

    @property
    def _can_hurry(self) -> bool:
        return not self._clock.by_decoding_order and self._finder.stamps_are_unique

    def _begin_at(self, key: Key | None) -> None:
        self._position = (key.seconds if key else 0) - self._clock.period
        if key is None:
            self._cleanup.close()
            self._decoder = self._cleanup.enter_context(closing(_open_for_seeking(self._path)))
            self._pictures = self._clock.timed(self._decoder.pictures())
        else:
            self._pictures = pictures_from(self._decoder, self._clock, key)

    def _decode_up_to(self, timestamp: float) -> VideoFrame | None:
        for seconds, picture in self._pictures:
            if seconds > timestamp - SAME_TIME:
                self._position = seconds
                return picture if seconds < timestamp + SAME_TIME else None
        self._position = math.inf
        return None
