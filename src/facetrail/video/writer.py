"""H.264 MP4 files that play in a browser."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
import cv2
from av.container import OutputContainer
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from facetrail.arrays import Pixels
from facetrail.errors import OutputError
from facetrail.files import whole_file
from facetrail.video.base import Video
from facetrail.video.container import file_url, open_container
from facetrail.video.file import VideoFile
from facetrail.video.sound import SoundCopier

_TICK = Fraction(1, 90_000)
_BT709 = 1  # the matrix's number in ITU-T H.273


class VideoWriter:
    """Made by `write_video`. The first frame sets the size, and time counts from it."""

    def __init__(self, container: OutputContainer, fps: float, quality: int) -> None:
        options = {"crf": str(quality), "preset": "veryfast"}
        rate = Fraction(min(max(fps, 0.001), 1000)).limit_denominator(1001)
        self._stream = container.add_stream("libx264", rate, options, time_base=_TICK)
        self._container = container
        self.sound: SoundCopier | None = None
        self._converter = VideoReformatter()
        self._period = round(1 / rate / _TICK)
        self._start: float | None = None
        self._stamp = -1

    def write(self, image: Pixels, timestamp: float, pixel_aspect: float = 1.0) -> None:
        """Add a (height, width, 3) RGB frame. One of another size than the first is scaled to fit."""
        codec = self._stream.codec_context
        if self._start is None:
            self._start = timestamp
            self._describe(image.shape[1], image.shape[0], pixel_aspect)
        picture = av.VideoFrame.from_ndarray(self._fitted(image, pixel_aspect), "rgb24")
        picture = self._converter.reformat(
            picture, format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG, threads=1
        )
        self._stamp = max(round((timestamp - self._start) / _TICK), self._stamp + 1)
        picture.pts, picture.time_base = self._stamp, codec.time_base
        self._mux(picture)
        if self.sound:
            self.sound.copy(self._start, timestamp)

    def finish(self, path: Path) -> None:
        if self._start is None:
            raise OutputError(f"{path}: there are no frames to write")
        self._mux(None)
        if self.sound:
            self.sound.finish(self._start, self._start + float((self._stamp + self._period) * _TICK))

    def _mux(self, picture: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(picture):
            packet.duration = packet.duration or self._period  # without it, players drop the last frame
            self._container.mux(packet)

    def _describe(self, width: int, height: int, pixel_aspect: float) -> None:
        codec = self._stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
        codec.sample_aspect_ratio = Fraction(pixel_aspect).limit_denominator(1000)
        codec.colorspace, codec.color_range = _BT709, ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        codec.thread_type = "AUTO"

    def _fitted(self, image: Pixels, pixel_aspect: float) -> Pixels:
        """H.264 in browsers has one size, with even sides."""
        codec = self._stream.codec_context
        height, width = image.shape[:2]
        spare_x, spare_y = codec.width - width, codec.height - height
        if spare_x in (0, 1) and spare_y in (0, 1):
            return cv2.copyMakeBorder(image, 0, spare_y, 0, spare_x, cv2.BORDER_REPLICATE)
        shown_width = width * pixel_aspect / float(codec.sample_aspect_ratio or 1)
        scale = min(codec.width / shown_width, codec.height / height)
        width, height = max(round(shown_width * scale), 1), max(round(height * scale), 1)
        left, top = (codec.width - width) // 2, (codec.height - height) // 2
        image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
        bottom, right = codec.height - height - top, codec.width - width - left
        return cv2.copyMakeBorder(image, top, bottom, left, right, cv2.BORDER_CONSTANT)


@contextmanager
def write_video(path: Path, fps: float, sound: Video | None = None, quality: int = 20) -> Iterator[VideoWriter]:
    """Write a video that appears whole or not at all.

    With `sound`, the frames' timestamps are that video's, and its sound over the same span is kept.
    `quality` is x264's rate factor: 6 less makes the file about twice as large.
    """
    with whole_file(path) as draft, ExitStack() as cleanup:
        try:
            container = av.open(file_url(draft), "w", format="mp4", options={"movflags": "+faststart"})
            cleanup.callback(_abandon, container)
            writer = VideoWriter(container, fps, quality)
            if isinstance(sound, VideoFile):
                source = cleanup.enter_context(open_container(sound.path))
                writer.sound = SoundCopier(source, sound.clock.origin * sound.clock.tick, container)
            yield writer
            writer.finish(path)
            container.close()
        except av.FFmpegError as error:
            raise OutputError(f"{path}: cannot be written: {error.strerror}") from error


def _abandon(container: OutputContainer) -> None:
    with suppress(av.FFmpegError):  # the first error is the one to report
        container.close()
