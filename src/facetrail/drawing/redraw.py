"""A copy of a video with marks drawn on it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

from facetrail.runtime.arrays import Floats, Pixels
from facetrail.runtime.threads import one_thread_each
from facetrail.settings import Progress
from facetrail.video.ahead import read_ahead
from facetrail.video.base import FrameReader, Video
from facetrail.video.writer import write_video

Painter = Callable[[Pixels], None]
"""Draws on one frame's RGB image."""


def redraw(
    video: Video, timestamps: Floats, first_frame: int, painters: Iterable[Painter], path: Path, progress: Progress
) -> None:
    """Write H.264 with the sound kept. There is a painter for each of the frames, which are as in `VideoInfo`."""
    with (
        one_thread_each(),
        write_video(path, video.fps, sound=video) as writer,
        video.reader(timestamps, first_frame) as reader,
        closing(read_ahead(_painted(reader, painters), size=lambda painted: painted[0].nbytes)) as frames,
    ):
        for done, painted in enumerate(frames, 1):
            writer.write(*painted)
            progress("Rendering", done, len(timestamps))


def _painted(reader: FrameReader, painters: Iterable[Painter]) -> Iterator[tuple[Pixels, float, float]]:
    for frame, paint in zip(map(reader.frame, reader.known), painters, strict=True):
        paint(image := frame.image())
        yield image, frame.timestamp, frame.pixel_aspect
