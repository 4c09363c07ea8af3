"""The video with its faces drawn on it."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from facetrail.drawing.marks import draw_axes, draw_box, draw_label, draw_landmarks
from facetrail.drawing.palette import person_colour
from facetrail.drawing.redraw import Painter, redraw
from facetrail.formats.rows import Rows, row_blocks
from facetrail.networks.head import pose_axes
from facetrail.outputs import check_not_input
from facetrail.outputs.coverage import Coverage
from facetrail.outputs.place import Place
from facetrail.result import Result
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.settings import Progress, no_progress
from facetrail.store.beside import lookalike
from facetrail.store.footage import open_footage


def render(
    result: Result,
    path: str | os.PathLike[str],
    video: str | os.PathLike[str] | None = None,
    progress: Progress = no_progress,
    *,
    overwrite: bool = False,
) -> Path:
    """Write an H.264 overlay of points, ids and pose axes, with the sound kept. `video` says where it has moved to."""
    check_not_input(Path(path), Path(video or result.video.path))
    return render_into(Place(path, Coverage.of(result), overwrite, lookalike(Path(path))), result, video, progress)


def render_into(place: Place, result: Result, video: str | os.PathLike[str] | None, progress: Progress) -> Path:
    footage, tracked = open_footage(result, video), result.video
    with place.draft(Coverage.of(result)) as draft:
        redraw(footage, tracked.timestamps, tracked.first_frame, _painters(result), draft, progress)
    return place.path


def _painters(result: Result) -> Iterator[Painter]:
    labels = {person.id: f"{person.id} {person.name}" for person in result.people}

    def paint(rows: Rows, axes: Floats, frame: int, image: Pixels) -> None:
        for row in np.flatnonzero((rows.frames == frame) & rows.has_face).tolist():
            _draw_face(image, rows, row, axes[row], labels[rows.ids[row]])

    for rows in row_blocks(result):
        tracked = rows.frames - result.video.first_frame
        axes = pose_axes(rows.pose, result.video.sizes[tracked], result.video.pixel_aspects[tracked])
        yield from (partial(paint, rows, axes, frame) for frame in np.unique(rows.frames).tolist())


def _draw_face(image: Pixels, rows: Rows, row: int, axes: Floats, label: str) -> None:
    colour = person_colour(int(rows.ids[row]))
    if np.isfinite(rows.points[row]).all():
        draw_landmarks(image, rows.points[row], colour)
    else:
        draw_box(image, rows.boxes[row], colour)
    if np.isfinite(axes).all():
        draw_axes(image, axes)
    draw_label(image, label, rows.boxes[row], colour)
