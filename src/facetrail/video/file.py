"""A video file."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from copy import copy
from functools import lru_cache
from itertools import chain, islice, pairwise
from pathlib import Path

import av
import numpy as np
from av.bitstream import BitStreamFilterContext
from av.format import Flags
from av.video.frame import VideoFrame

from facetrail.errors import InputError
from facetrail.runtime.arrays import Floats
from facetrail.runtime.wording import counted
from facetrail.video.base import OVER_THE_LIMIT, SAME_TIME, FrameReader, Video, fingerprint, modification_mark
from facetrail.video.decoder import Clock, Decoder
from facetrail.video.frame import Frame
from facetrail.video.images import DEFAULT_FPS
from facetrail.video.planes import FrameMaker
from facetrail.video.seeking import KeyFinder, VideoReader, pictures_from
from facetrail.video.wholeness import pictures_left_out, why_incomplete

_PROBED_FRAMES, _MEASURED_FRAMES = 8, 100
_CLOCK_RATE = 600  # from here on, a stated rate may be that of the clock, as in recordings from a browser
_NO_PRESENTATION_STAMPS = ("avi", "asf")
# Here one packet is one frame, so frames can be counted without decoding them.
_COUNTABLE_FORMATS, _COUNTABLE_CODECS = ("mov", "matroska"), ("h264", "hevc", "vp9", "av1", "mjpeg", "prores")
_FRAMING_FILTERS = {"h264": "h264_mp4toannexb", "hevc": "hevc_mp4toannexb"}


class VideoFile(Video):
    def __init__(self, path: Path, content: str, modified: str) -> None:
        self.path, self.fingerprint, self.modified = path, content, modified
        with closing(Decoder(path, most_threads=1)) as decoder:
            stream, pictures = decoder.stream, decoder.pictures()
            first = next(pictures, None)
            if first is None:
                # FFmpeg forgets a size that is past the limit.
                hint = "" if stream.codec_context.width else f"; they are damaged, or have {OVER_THE_LIMIT}"
                raise InputError(f"{path}: none of its frames can be decoded{hint}")
            self._maker = FrameMaker(path, stream, first)
            scrambled = _is_scrambled(decoder, first, pictures)
            bare = Flags.no_timestamps in Flags(decoder.container.format.flags)
            rate = float(stream.codec_context.framerate or 0) if bare else _container_rate(path, decoder)
            if bare and first.pts is not None and rate >= _CLOCK_RATE:
                rate = _measured_rate(path)
            self.fps, self.rate_is_guessed = rate or DEFAULT_FPS, not rate
            self.has_times = not bare or (first.pts is not None and rate > 0)
            origin = (first.dts if scrambled else first.pts) or 0
            self.clock = Clock(float(stream.time_base or 1), origin, 1 / self.fps, scrambled, self.has_times)
            listed = 0 if decoder.format == "avi" else stream.frames  # AVI counts its empty slots too
            self.expected_frames = listed or round((decoder.container.duration or 0) / 1e6 * self.fps) or None
            self._countable = (
                decoder.format in _COUNTABLE_FORMATS
                and stream.codec_context.codec.canonical_name in _COUNTABLE_CODECS
                and not (scrambled or first.interlaced_frame)
            )

    def _frames(self, start: float, end: float, first: int | None) -> Iterator[Frame]:
        skipped, pictures, decoder = self._begin_before(start, first)
        with closing(decoder):
            faults, place, broke = 0, "", ""
            for index, (timestamp, picture) in enumerate(pictures, skipped):
                if timestamp >= end:
                    return
                if timestamp < start or (index == 0 and not decoder.began_on_key):
                    faults = decoder.faults
                if timestamp >= start:
                    place = f"frame {index + 1} ({timestamp:.2f} s)"
                    if decoder.faults > faults:
                        broke, faults = broke or place, decoder.faults
                        self.damage = f"damaged near {broke}" + (f", and last near {place}" if place != broke else "")
                    yield self._maker.make(picture, index, timestamp, decoder.stream, decoder.converter)
            ending = decoder.ending or ("the rest is damaged" if decoder.faults > faults else "")
            remarks = [self.damage]
            if place and (ending := ending or why_incomplete(self.path, decoder.format)):
                remarks.append(f"breaks off after {place}: {ending}")
            if decoder.lost_at_joins:
                remarks.append(f"{counted(decoder.lost_at_joins, 'frame')} lost where recordings were joined")
            if decoder.positions and first is None and (count := pictures_left_out(self.path, decoder.positions)):
                remarks.append(
                    f"about {counted(count, 'frame')} of another programme that is joined to it are left out;"
                    " track the recordings one by one"
                )
            self.damage = "; ".join(filter(None, remarks))

    @contextmanager
    def entrances(self) -> Iterator[Callable[[float], float | None]]:
        with closing(KeyFinder(self.path, self.clock)) as finder:
            yield finder.key_after

    def _begin_before(self, start: float, first: int | None) -> tuple[int, Iterator[tuple[float, VideoFrame]], Decoder]:
        """The pictures from `start` or earlier, and the number of frames before them."""
        if start > 0 and (self._countable or first is not None):
            decoder = Decoder(self.path, beside_work=True)
            file = self.path, self.clock
            with closing(KeyFinder(*file) if first is None else KeyFinder.for_entrance(*file, decoder)) as finder:
                key = finder.key_before(start + SAME_TIME)
            if key is not None and key.seconds > 0:
                skipped = self._count_before(decoder, key.seconds) if first is None else first
                if skipped is not None:
                    pictures = pictures_from(decoder, self.clock, key)
                    arrived = next(pictures, None)
                    if arrived is not None and arrived[0] == key.seconds:
                        return skipped, chain([arrived], pictures), decoder
            decoder.close()
        decoder = Decoder(self.path, beside_work=True)
        return 0, self.clock.timed(decoder.pictures()), decoder

    def _count_before(self, decoder: Decoder, key_seconds: float) -> int | None:
        """The number of frames before a key frame, from their packets. None if one of them may give no picture."""
        codec = decoder.stream.codec_context.codec.canonical_name
        times, last_key, open_groups = [], -math.inf, False
        try:
            # Rewriting a packet's framing is a quick way to find those that the decoder would refuse.
            framing = BitStreamFilterContext(_FRAMING_FILTERS.get(codec, "null"), decoder.stream)
            for packet in decoder.packets():
                seconds = self.clock.seconds(packet.pts, packet.dts)
                if seconds is None or packet.is_corrupt:
                    return None
                if seconds > key_seconds:
                    break
                last_key = seconds if packet.is_keyframe else last_key
                open_groups |= seconds < last_key
                if 0 <= seconds < key_seconds and not packet.is_discard:
                    times.append(seconds)
                framing.filter(packet)
        except av.FFmpegError:
            return None
        steps = np.diff(sorted([*times, key_seconds]))
        # Where such a video was spliced, frames have lost those that they depend on. Only the pace shows the place.
        spliced = open_groups and not np.allclose(steps, self.clock.period, rtol=0.2)
        return None if spliced or not steps.all() else len(times)

    def reader(self, timestamps: Floats, first_frame: int) -> FrameReader:
        return VideoReader(self.path, self.clock, self._maker, timestamps, first_frame)


def _is_scrambled(decoder: Decoder, first: VideoFrame, later: Iterator[VideoFrame]) -> bool:
    """Whether the presentation stamps merely count the packets, as after copying a bare stream into a container."""
    if decoder.format in _NO_PRESENTATION_STAMPS:
        return True
    if not decoder.stream.codec_context.has_b_frames or decoder.reorders:
        return False
    stamps = (picture.pts for picture in chain([first], islice(later, _PROBED_FRAMES)) if picture.pts is not None)
    return any(earlier > following for earlier, following in pairwise(stamps))


def _container_rate(path: Path, decoder: Decoder) -> float:
    """Frames a second; 0 if the file does not tell."""
    stated = float(decoder.stream.average_rate or decoder.stream.guessed_rate or 0)
    if not 0 < stated < _CLOCK_RATE:
        return _measured_rate(path)
    # AVI states a rate of slots, and H.264 that is copied into it fills only every second one.
    measured = _measured_rate(path) if decoder.format == "avi" else 0
    return measured if 0 < measured < stated / 1.5 else stated


def _measured_rate(path: Path) -> float:
    """From the stamps of the first packets; 0 if they do not tell."""
    with closing(Decoder(path)) as decoder:
        packets = islice(decoder.packets(), _MEASURED_FRAMES)
        given = (packet.dts if decoder.format == "avi" else packet.pts for packet in packets)
        stamps = {stamp for stamp in given if stamp is not None}
        seconds = (max(stamps, default=0) - min(stamps, default=0)) * (decoder.stream.time_base or 0)
    return float((len(stamps) - 1) / seconds) if seconds else 0.0


@lru_cache(maxsize=1)
def _probed(path: Path, content: str, modified: str) -> VideoFile:
    return VideoFile(path, content, modified)


def open_file(path: Path, fps: float | None = None) -> VideoFile:
    """Opening decodes a frame or more, and the checks before tracking open the same file as the tracking does."""
    video = copy(_probed(path, fingerprint([path]), modification_mark([path])))
    if fps is not None:
        video.fps, video.rate_is_guessed, video.clock = fps, False, video.clock._replace(period=1 / fps)
    return video
