"""The video with its faces drawn on it."""

import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from facetrail.arrays import Floats, Pixels
from facetrail.drawing import draw_axes, draw_box, draw_label, draw_landmarks
from facetrail.errors import OutputError
from facetrail.footage import open_footage
from facetrail.formats.rows import Rows, row_blocks
from facetrail.palette import person_colour
from facetrail.result import Result
from facetrail.settings import Progress, no_progress
from facetrail.shape.pose import pose_axes
from facetrail.threads import one_thread_each
from facetrail.video.ahead import read_ahead
from facetrail.video.source import FrameReader
from facetrail.video.writer import write_video


def render(
    result: Result,
    path: str | os.PathLike[str],
    video: str | os.PathLike[str] | None = None,
    progress: Progress = no_progress,
) -> Path:
    """Write an H.264 overlay of points, ids and pose axes, with the sound kept. `video` says where it has moved to."""
    path, footage, tracked = Path(path), open_footage(result, video), result.video
    if path.exists() and path.samefile(footage.path):
        raise OutputError(f"{path}: is the tracked video itself; choose another name for the overlay")
    with (
        one_thread_each(),
        write_video(path, footage.fps, sound=footage) as writer,
        footage.reader(tracked.timestamps, tracked.first_frame) as reader,
        closing(read_ahead(_drawn_frames(result, reader))) as images,
    ):
        for row, image in enumerate(images):
            writer.write(image, tracked.timestamps[row], float(tracked.pixel_aspects[row]))
            progress("Rendering", row + 1, len(tracked.frames))
    return path


def _drawn_frames(result: Result, reader: FrameReader) -> Iterator[Pixels]:
    labels = {person.id: f"{person.id} {person.name}" for person in result.people}
    for rows in row_blocks(result):
        tracked = rows.frames - result.video.first_frame
        axes = pose_axes(rows.pose, result.video.sizes[tracked], result.video.pixel_aspects[tracked])
        for frame in reader.read(int(rows.frames[0]), int(rows.frames[-1]) + 1):
            image = frame.image()
            for row in np.flatnonzero((rows.frames == frame.index) & rows.has_face).tolist():
                _draw_face(image, rows, row, axes[row], labels[rows.ids[row]])
            yield image


def _draw_face(image: Pixels, rows: Rows, row: int, axes: Floats, label: str) -> None:
    colour = person_colour(int(rows.ids[row]))
    if np.isfinite(rows.points[row]).all():
        draw_landmarks(image, rows.points[row], colour)
    else:
        draw_box(image, rows.boxes[row], colour)
    if np.isfinite(axes).all():
        draw_axes(image, axes)
    draw_label(image, label, rows.boxes[row], colour)
