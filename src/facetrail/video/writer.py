"""H.264 MP4 files that play in a browser."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorPrimaries, ColorRange, ColorTrc

from facetrail.errors import OutputError
from facetrail.runtime.arrays import Pixels
from facetrail.runtime.cores import usable_cores
from facetrail.runtime.files import whole_file
from facetrail.video.base import Video
from facetrail.video.container import file_url, open_container
from facetrail.video.excerpts import Excerpt
from facetrail.video.file import VideoFile
from facetrail.video.frame import yuv_to_rgb_matrix
from facetrail.video.sound import SoundCopier

_TICK = Fraction(1, 90_000)
# Nearly twice the speed of "veryfast". The look-ahead, which this preset would drop, keeps the files about as small.
_ENCODER_OPTIONS = {"preset": "superfast", "x264-params": "mbtree=1:rc-lookahead=10"}
_BT709 = 1  # the matrix's number in ITU-T H.273
_RGB_TO_YUV = np.linalg.inv([*yuv_to_rgb_matrix(0.2126, 0.0722, full_range=False), (0, 0, 0, 1)])[:3]
_BAND_ROWS = 64


class VideoWriter:
    """Made by `write_video`. The first frame sets the size, and time counts from it."""

    def __init__(self, container: OutputContainer, fps: float, quality: int) -> None:
        options = {"crf": str(quality), **_ENCODER_OPTIONS}
        rate = Fraction(min(max(fps, 0.001), 1000)).limit_denominator(1001)
        self._stream = container.add_stream("libx264", rate, options, time_base=_TICK)
        self.container = container
        self.sound: SoundCopier | Excerpt | None = None
        self._period = round(1 / rate / _TICK)
        self._start: float | None = None
        self._stamp = -1

    def write(self, image: Pixels, timestamp: float, pixel_aspect: float = 1.0) -> None:
        """Add a (height, width, 3) RGB frame. One of another size than the first is scaled to fit."""
        codec = self._stream.codec_context
        if self._start is None:
            self._start = timestamp
            self._describe(image.shape[1], image.shape[0], pixel_aspect)
        picture = _as_picture(self._fitted(image, pixel_aspect))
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
            self.container.mux(packet)

    def _describe(self, width: int, height: int, pixel_aspect: float) -> None:
        codec = self._stream.codec_context
        codec.width, codec.height, codec.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
        codec.sample_aspect_ratio = Fraction(pixel_aspect).limit_denominator(1000)
        codec.colorspace, codec.color_range = _BT709, ColorRange.MPEG
        codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
        codec.thread_type, codec.thread_count = "AUTO", usable_cores() + usable_cores() // 2  # as x264 would choose

    def _fitted(self, image: Pixels, pixel_aspect: float) -> Pixels:
        """H.264 in browsers has one size, with even sides."""
        codec = self._stream.codec_context
        height, width = image.shape[:2]
        spare_x, spare_y = codec.width - width, codec.height - height
        if spare_x == spare_y == 0:
            return image
        if spare_x in (0, 1) and spare_y in (0, 1):
            return cv2.copyMakeBorder(image, 0, spare_y, 0, spare_x, cv2.BORDER_REPLICATE)
        shown_width = width * pixel_aspect / float(codec.sample_aspect_ratio or 1)
        scale = min(codec.width / shown_width, codec.height / height)
        width, height = max(round(shown_width * scale), 1), max(round(height * scale), 1)
        left, top = (codec.width - width) // 2, (codec.height - height) // 2
        image = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
        bottom, right = codec.height - height - top, codec.width - width - left
        return cv2.copyMakeBorder(image, top, bottom, left, right, cv2.BORDER_CONSTANT)


def _as_picture(image: Pixels) -> av.VideoFrame:
    """RGB to YUV 4:2:0, in bands that stay in the processor's cache. FFmpeg's converter takes several times as long."""
    height, width = image.shape[:2]
    planes = np.empty((height * 3 // 2, width), np.uint8)
    luma, chroma = planes[:height], planes[height:].reshape(2, height // 2, width // 2)
    for top in range(0, height, _BAND_ROWS):
        band = cv2.transform(image[top : top + _BAND_ROWS], _RGB_TO_YUV)
        cv2.extractChannel(band, 0, luma[top : top + _BAND_ROWS])
        for channel, plane in enumerate(chroma, 1):
            rows = plane[top // 2 : (top + _BAND_ROWS) // 2]
            cv2.resize(cv2.extractChannel(band, channel), rows.shape[::-1], rows, interpolation=cv2.INTER_AREA)
    return av.VideoFrame.from_numpy_buffer(planes, "yuv420p")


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
