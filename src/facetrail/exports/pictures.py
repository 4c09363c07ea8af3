"""The exports that need the video: its frames as images, and stabilised crops."""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from facetrail.formats.folders import FrameImages
from facetrail.geometry.markup import GROUPS, eye_span
from facetrail.geometry.plane import Window, as_complex, as_points
from facetrail.networks.head import shipped_head
from facetrail.result import Person, VideoInfo
from facetrail.runtime.arrays import Complexes, Integers
from facetrail.runtime.threads import one_thread_each, side_by_side
from facetrail.settings import Progress
from facetrail.video.frame import Frame, grid_to_view
from facetrail.video.source import Video
from facetrail.video.writer import VideoWriter, write_video

STILL_POINTS = [0, 1, 15, 16, 27, 28, 31, 33, 35, 36, 39, 42, 45]  # neither speech nor a blink moves them
_SIDE_IN_EYE_SPANS = {"face": 2.3, "mouth": 1.1}
_MOUTH_SECONDS = 0.25  # the mouth's place in the face is averaged over this long either way
ENCODERS = 8  # open at one time; each holds some frames
_FRAMES_AT_ONCE = 8
QUALITY = 16


def write_frames(tracked: VideoInfo, video: Video, folder: Path, images: FrameImages, progress: Progress) -> None:
    """Every tracked frame, upright and on the pixel grid that the points refer to."""

    def write(frame: Frame) -> None:
        # In memory first: the encoders do not notice when a full disk takes only a part of what they write.
        _, content = cv2.imencode(images.suffix, cv2.cvtColor(frame.image(), cv2.COLOR_RGB2BGR))
        (folder / (images.stem(frame.index) + images.suffix)).write_bytes(content.data)

    with video.reader(tracked.timestamps, tracked.first_frame) as reader, one_thread_each():
        frames, done = iter(reader.read(tracked.frames.start, tracked.frames.stop)), 0
        while batch := list(islice(frames, _FRAMES_AT_ONCE)):
            side_by_side(write, batch)
            progress("Writing frames", done := done + len(batch), len(tracked.frames))


def write_crops(
    tracked: VideoInfo, video: Video, targets: Sequence[tuple[Person, Path]], region: str, size: int, progress: Progress
) -> None:
    """A video for each person, from their first frame with points to their last, and black where they have none."""
    waiting = sorted(targets, key=lambda target: _span(target[0]).start)
    done, total = 0, sum(len(_span(person)) for person, _ in targets)
    black = np.zeros((size, size, 3), np.uint8)
    with video.reader(tracked.timestamps, tracked.first_frame) as reader:
        for start in range(0, len(waiting), ENCODERS):
            with ExitStack() as writers:
                batch: list[tuple[range, dict[int, Window], VideoWriter]] = []
                for person, path in waiting[start : start + ENCODERS]:
                    writer = writers.enter_context(write_video(path, tracked.fps, video, QUALITY))
                    batch.append((_span(person), crop_windows(person, tracked, region), writer))
                for index in range(batch[0][0].start, max(span.stop for span, _, _ in batch)):
                    frame = reader.frame(index) if any(index in windows for _, windows, _ in batch) else None
                    for span, windows, writer in batch:
                        if index in span:
                            window = windows.get(index)
                            crop = frame.rgb(window, size, black_outside=True) if frame and window else black
                            writer.write(crop, float(tracked.timestamps[index - tracked.first_frame]))
                            done += 1
                    progress("Writing crops", done, total)


def crop_windows(person: Person, tracked: VideoInfo, region: str) -> dict[int, Window]:
    """For each frame with points, the window in which the face or mouth stands upright, still and at one size."""
    frames = person.frames[person.has_points]
    aspects = tracked.pixel_aspects[frames - tracked.first_frame]
    shapes = as_complex(grid_to_view(person.points[person.has_points], aspects))
    head, points = shipped_head(), as_points(shapes)
    # The head is fitted in 3D, so that the crop neither shrinks nor tilts as the face turns to profile.
    rotation, centre, scale = head.place(points, head.fit(points).rotation)
    down, shift = as_complex(rotation[:, :2, 1]), as_complex(centre)
    turn = -1j * scale * np.exp(1j * np.angle(down))
    if region == "mouth":
        in_face = (shapes[:, GROUPS["mouth"]].mean(1) - shift) / turn
        middle = moving_mean(in_face, frames, round(_MOUTH_SECONDS * tracked.fps))
    else:
        middle = scale * as_complex(rotation[:, :2] @ (head.mean[29] * [1, 1, 0])) / turn
    centres, sides = turn * middle + shift, turn * _SIDE_IN_EYE_SPANS[region] * eye_span(head.mean[:, :2])
    return dict(zip(frames.tolist(), map(Window, centres.tolist(), sides.tolist(), strict=True), strict=True))


def _span(person: Person) -> range:
    frames = person.frames[person.has_points]
    return range(frames[0], frames[-1] + 1)


def moving_mean(values: Complexes, frames: Integers, reach: int) -> Complexes:
    first, stop = np.searchsorted(frames, frames - reach), np.searchsorted(frames, frames + reach, "right")
    sums = np.r_[0, np.cumsum(values, dtype=np.complex128)]
    return np.asarray((sums[stop] - sums[first]) / (stop - first))
