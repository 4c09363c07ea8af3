"""Clips for data sets: a steady video of each appearance, with its sound, and a manifest that lists them."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from heapq import heappop, heappush
from itertools import groupby
from pathlib import Path

import numpy as np

from facetrail.exports.appearances import Appearance, appearances, face_widths, view_points
from facetrail.exports.options import CROP_SIZES, ExportOptions
from facetrail.exports.pictures import ENCODERS, QUALITY
from facetrail.formats.folders import person_folder
from facetrail.formats.manifest import MANIFEST_NAME, ClipRow, write_manifest
from facetrail.geometry.crop import face_window
from facetrail.measures import completed
from facetrail.measures.kinds import Context
from facetrail.result import Person, Result
from facetrail.runtime.arrays import Floats
from facetrail.settings import Progress
from facetrail.tracking.nose.quality import QualityMeter
from facetrail.video.base import FrameReader, Video
from facetrail.video.excerpts import SoundTrack, sound_track
from facetrail.video.frame import Frame
from facetrail.video.writer import write_video

_JUDGED_EVERY = 12  # frames between those whose quality is measured


def write_clips(result: Result, video: Video, folder: Path, options: ExportOptions, progress: Progress) -> None:
    context = Context(result.video, result.settings)
    people = [Person(one.id, completed(one.faces, context), one.name) for one in result.people]
    found = [appearance for person in people for appearance in appearances(person, result.video, options)]
    found.sort(key=lambda appearance: (appearance.frames.start, appearance.person.id))
    done, total, meter = 0, sum(len(appearance.frames) for appearance in found), QualityMeter()
    until = max((appearance.timestamps[0] + appearance.seconds for appearance in found), default=0)
    with (
        sound_track(video, until, options.sample_rate, folder) as sound,
        video.reader(result.video.timestamps, result.video.first_frame) as reader,
    ):
        clips = [_Clip(appearance, options, sound, meter) for appearance in found]
        for together in _passes(clips):
            for count in _film(together, reader, folder):
                progress("Writing clips", done := done + count, total)
    write_manifest(folder / MANIFEST_NAME, [clip.row() for clip in clips])


class _Clip:
    def __init__(
        self, appearance: Appearance, options: ExportOptions, sound: SoundTrack | None, meter: QualityMeter
    ) -> None:
        self._appearance, self._options, self._sound, self._meter = appearance, options, sound, meter
        self.frames, self._fps = appearance.frames, options.fps or appearance.video.fps
        self._name = f"{person_folder(appearance.person.id)}.{self.frames.start + 1:06}.mp4"
        self._qualities: list[float] = []

    def recording(self, folder: Path) -> Generator[None, Frame]:
        """Send it each of its frames in turn. After the last, the file is whole."""
        appearance, options = self._appearance, self._options
        windows, size = appearance.windows(options.region, options.margin), options.size or CROP_SIZES[options.region]
        points, written = view_points(appearance.person, appearance.video), 0
        repeats = np.bincount(appearance.shown_rows(self._fps), minlength=len(windows))
        with write_video(folder / self._name, self._fps, quality=QUALITY) as writer:
            if self._sound:
                writer.sound = self._sound.excerpt(float(appearance.timestamps[0]), writer.container)
            for row, window in enumerate(windows):
                frame = yield
                if row % _JUDGED_EVERY == 0:
                    self._qualities.append(self._meter(frame, face_window(points[row])).score)
                for _ in range(repeats[row]):
                    writer.write(frame.rgb(window, size, black_outside=True), written / self._fps)
                    written += 1
        yield

    def row(self) -> ClipRow:
        person, video, start = self._appearance.person, self._appearance.video, self._appearance.timestamps[0]
        widths = face_widths(person, video)
        return ClipRow(
            self._name,
            video.path.name,
            person.id,
            person.name,
            int(video.shots_of(person.frames[:1])[0]),
            self.frames.start + 1,
            self.frames.stop,
            start,
            start + self._appearance.seconds,
            len(self._appearance.shown_rows(self._fps)),
            self._fps,
            self._sound.rate if self._sound else None,
            self._options.size or CROP_SIZES[self._options.region],
            widths.min(),
            widths.mean(),
            *_extent(person.yaw),
            *_extent(person.pitch),
            *_extent(person.roll),
            person.visibility.mean(),
            person.mouth_visible.mean(),
            person.confidence.mean(),
            float(np.mean(self._qualities)),
        )


def _extent(degrees: Floats) -> tuple[float, float]:
    return degrees.min(), degrees.max()


def _passes(clips: Sequence[_Clip]) -> Iterator[list[_Clip]]:
    """As few readings of the video as will do, with a few clips open at a time. The clips are in order of start."""
    ends: list[tuple[int, int]] = []
    free, lanes = list[int](), list[tuple[int, _Clip]]()
    for clip in clips:
        while ends and ends[0][0] <= clip.frames.start:
            heappush(free, heappop(ends)[1])
        lane = heappop(free) if free else len(ends)
        heappush(ends, (clip.frames.stop, lane))
        lanes.append((lane // ENCODERS, clip))
    for _, together in groupby(sorted(lanes, key=lambda pair: pair[0]), lambda pair: pair[0]):
        yield [clip for _, clip in together]


def _film(clips: list[_Clip], reader: FrameReader, folder: Path) -> Iterator[int]:
    """Yields, for each frame that it reads, the number of clips that took it."""
    waiting, index = clips[::-1], 0
    rolling: dict[_Clip, Generator[None, Frame]] = {}
    with ExitStack() as unfinished:
        while waiting or rolling:
            index = index + 1 if rolling else waiting[-1].frames.start
            while waiting and waiting[-1].frames.start == index:
                clip = waiting.pop()
                rolling[clip] = unfinished.enter_context(closing(clip.recording(folder)))
                next(rolling[clip])
            frame = reader.frame(index)
            for recording in rolling.values():
                recording.send(frame)
            yield len(rolling)
            for clip in [clip for clip in rolling if index + 1 not in clip.frames]:
                rolling.pop(clip).close()
