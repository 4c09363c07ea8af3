"""One open video stream: its pictures in order, their times, and what went wrong on the way."""

import math
from array import array
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import chain, dropwhile
from pathlib import Path
from typing import NamedTuple

import av
from av.video.frame import VideoFrame
from av.video.reformatter import VideoReformatter

from facetrail.runtime.cores import usable_cores
from facetrail.video.container import DECODER_OPTIONS, open_container, read_packets, video_stream

_PIXELS_FOR_A_THREAD = 400_000  # below this, a second thread costs more than it gives
_MOST_THREADS = 4
_STATES_ITS_LENGTH = ("mov", "matroska", "flv")
_SHORTFALL = 0.5  # seconds by which a whole file may end before its header says
_LONGEST_BROADCAST_GROUP = 10  # seconds between key frames, in formats where a seek does not look for one
_LARGEST_WOBBLE = 0.2  # seconds; a longer step back in time begins a new recording


class Clock(NamedTuple):
    """How the stamps of a stream become seconds from its first frame."""

    tick: float
    origin: int
    """The stamp of the first frame."""
    period: float
    """Seconds between frames, for where the stamps fail."""
    by_decoding_order: bool
    """The file has no true presentation stamps, so the decoding stamps stand in."""
    stamped: bool
    """False for a bare stream that has no stamps, or only those that FFmpeg makes up."""

    def seconds(self, pts: int | None, dts: int | None) -> float | None:
        stamp = dts if self.by_decoding_order else pts
        return None if stamp is None or not self.stamped else (stamp - self.origin) * self.tick

    def timed(self, pictures: Iterator[VideoFrame]) -> Iterator[tuple[float, VideoFrame]]:
        """Each picture with its time. Times always rise, also where stamps are missing, repeat or start again."""
        last, shift = -math.inf, 0.0
        for picture in pictures:
            seconds = self.seconds(picture.pts, picture.dts)
            if seconds is None:
                last = max(last + self.period, 0.0)
            elif seconds + shift > last:
                last = seconds + shift
            elif seconds + shift > last - _LARGEST_WOBBLE:
                last += self.period / 4
            else:
                last += self.period
                shift = last - seconds
            yield last, picture


class Decoder:
    def __init__(self, path: Path, most_threads: int = _MOST_THREADS, beside_work: bool = False) -> None:
        """`beside_work` says that other threads are busy meanwhile, so a frame must be larger to merit more threads."""
        self._path = path
        self.container = open_container(path)
        self.stream = video_stream(self.container, path)
        self.format = self.container.format.name.partition(",")[0]
        self.converter = VideoReformatter()
        self.hurry_until = -math.inf
        """Pictures with an earlier presentation stamp are left out if no other picture needs them."""
        self.faults = 0
        """How many packets and pictures were damaged so far."""
        self.ending = ""
        """Why the stream ended early, once it has."""
        self.began_on_key = False
        """If not, faults before the first picture are only to be expected."""
        self.reorders = False
        """Whether the presentation stamps of the packets have gone back, as true ones do around B-frames."""
        self.positions = array("q")
        """In MPEG-TS, the bytes at which the packets so far began."""
        self.lost_at_joins = 0
        """Where the stream id changes, FFmpeg holds back the last packet until it is too late to decode it."""
        codec = self.stream.codec_context
        codec.options = dict(DECODER_OPTIONS)
        codec.thread_type = "AUTO"
        wanted = codec.width * codec.height // (_PIXELS_FOR_A_THREAD + beside_work * _PIXELS_FOR_A_THREAD // 2)
        codec.thread_count = max(1, min(wanted, most_threads, usable_cores()))

    def close(self) -> None:
        self.container.close()

    def packets(self) -> Iterator[av.Packet[av.VideoStream]]:
        """The video's packets from the present position, for as long as they can be read."""
        reached, cut_short, position = 0.0, False, 0
        try:
            for packet in read_packets(self.container):
                if packet.pts is not None:  # of any stream, since the sound may outlast the picture
                    tick = packet.time_base
                    reached = max(reached, (packet.pts + (packet.duration or 0)) * tick.numerator / tick.denominator)
                if packet.size:
                    cut_short = packet.is_corrupt
                    if packet.stream_index == self.stream.index:
                        if self.format == "mpegts" and packet.pos is not None:
                            if packet.pos < position:
                                self.lost_at_joins += 1
                                continue
                            self.positions.append(position := packet.pos)
                        yield packet  # type: ignore[misc]
        except av.FFmpegError as error:
            self.ending = f"the rest cannot be read ({error.strerror})"
            return
        stated = (self.container.duration or 0) / av.time_base
        if self.format in _STATES_ITS_LENGTH and reached < stated - _SHORTFALL:
            self.ending = f"the file ends there, though its header says {stated:.2f} s"
        elif cut_short:
            self.ending = "the file ends in the middle of a frame"

    def pictures(self, from_key: bool = False) -> Iterator[VideoFrame]:
        """Every picture that decodes, from the present position or from the next key frame."""
        sent = shown = -math.inf  # the highest presentation stamps
        hurried, self.stream.codec_context.skip_frame = False, "DEFAULT"
        packets = dropwhile(lambda packet: from_key and not packet.is_keyframe, self.packets())
        for packet in chain(packets, [None]):
            if packet is not None and packet.pts is not None:
                self.reorders |= packet.pts < sent
                self.began_on_key |= sent == -math.inf and packet.is_keyframe
                sent = sent if packet.is_discard else max(sent, packet.pts)
                if hurried != (packet.pts < self.hurry_until):
                    hurried = not hurried
                    self.stream.codec_context.skip_frame = "NONREF" if hurried else "DEFAULT"
            for picture in self._decode(packet):
                shown = shown if picture.pts is None else max(shown, picture.pts)
                yield picture
        if -math.inf < shown < sent and self.stream.codec_context.thread_count > 1:
            yield from self._pictures_after(int(shown))

    def _pictures_after(self, stamp: int) -> Iterator[VideoFrame]:
        """A fault in the last packets makes a threaded decoder drop all that it holds. A single thread gets them."""
        with closing(Decoder(self._path, most_threads=1)) as careful, suppress(av.FFmpegError):
            earlier = stamp - round(_LONGEST_BROADCAST_GROUP / float(careful.stream.time_base or 1))
            careful.container.seek(max(earlier, careful.stream.start_time or 0), stream=careful.stream)
            yield from (picture for picture in careful.pictures(from_key=True) if (picture.pts or 0) > stamp)
            self.faults += careful.faults

    def _decode(self, packet: av.Packet[av.VideoStream] | None) -> Iterator[VideoFrame]:
        try:
            pictures = self.stream.codec_context.decode(packet)
        except av.FFmpegError:
            self.faults += 1
            return
        for picture in pictures:
            self.faults += picture.is_corrupt
            yield picture
