"""The video with its faces drawn on it."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from facetrail.drawing.marks import draw_axes, draw_box, draw_gaze, draw_label, draw_landmarks
from facetrail.drawing.palette import person_colour
from facetrail.drawing.redraw import Painter, redraw
from facetrail.formats.rows import Rows, row_blocks
from facetrail.geometry.plane import box_centre
from facetrail.geometry.rotations import head_rotation
from facetrail.outputs import check_not_input
from facetrail.outputs.coverage import Coverage
from facetrail.outputs.place import Place
from facetrail.result import Result
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.settings import Progress, no_progress
from facetrail.store.beside import lookalike
from facetrail.store.footage import open_footage
from facetrail.table import LEAST_VISIBILITY

_GAZE_LENGTH = 0.8  # face sizes
_AXES = 0.45 * np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, -1]])  # in sizes of the face


def render(
    result: Result,
    path: str | os.PathLike[str],
    video: str | os.PathLike[str] | None = None,
    progress: Progress = no_progress,
    *,
    overwrite: bool = False,
) -> Path:
    """Write an H.264 overlay of points, ids, pose axes and gaze, with the sound kept. `video` says where it is now."""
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
        axes = _axes(rows)
        yield from (partial(paint, rows, axes, frame) for frame in np.unique(rows.frames).tolist())


def _axes(faces: Rows) -> Floats:
    """(n, 4, 2) the middle of each face, and the tips of axes to its right, downwards and out of it."""
    tips = _AXES @ head_rotation(faces.yaw, faces.pitch, faces.roll)[:, :2].mT
    return np.asarray(box_centre(faces.boxes)[:, None] + tips * faces.boxes[:, None, 2:].max(-1, keepdims=True))


def _draw_face(image: Pixels, rows: Rows, row: int, axes: Floats, label: str) -> None:
    colour = person_colour(int(rows.ids[row]))
    if np.isfinite(rows.points[row]).all():
        draw_landmarks(image, rows.points[row], rows.visibility[row] < LEAST_VISIBILITY, colour)
    else:
        draw_box(image, rows.boxes[row], colour)
    if np.isfinite(axes).all():
        draw_axes(image, axes)
    yaw, pitch, size = np.radians(rows.gaze_yaw[row]), np.radians(rows.gaze_pitch[row]), rows.boxes[row, 2:].max()
    reach = _GAZE_LENGTH * size * np.array([-np.sin(yaw) * np.cos(pitch), np.sin(pitch)])
    for eye in np.flatnonzero(np.isfinite([rows.gaze_0[row, 0], rows.gaze_1[row, 0]])):
        draw_gaze(image, rows.read_irises[row, eye], rows.read_irises[row, eye] + reach, size)
    draw_label(image, label, rows.boxes[row], colour)
