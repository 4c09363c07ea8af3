"""Writing OpenFace 2's CSV: frames from 1, pixels from 0, all x and then all y. `tables` reads it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from facetrail.errors import FormatError
from facetrail.formats.cells import decimal_cells, text_cell
from facetrail.formats.rows import NOBODY, Rows, row_blocks
from facetrail.geometry.markup import POINT_COUNT
from facetrail.result import Result, VideoInfo
from facetrail.runtime.arrays import Floats
from facetrail.runtime.files import whole_file
from facetrail.store.outputs import RESULT_ENDING, check_is_ours

if TYPE_CHECKING:
    import pandas


def _numbered(*prefixes: str) -> list[str]:
    return [f"{prefix}_{point}" for prefix in prefixes for point in range(POINT_COUNT)]


POINT_COLUMNS = _numbered("x", "y")
BOX_COLUMNS = ["box_x", "box_y", "box_w", "box_h"]
_FIRST_COLUMNS = ["frame", "face_id", "timestamp", "confidence", "success"]
_POSE_COLUMNS = ["pose_Tx", "pose_Ty", "pose_Tz", "pose_Rx", "pose_Ry", "pose_Rz"]
_IRIS_COLUMNS = ["iris_right_x", "iris_right_y", "iris_left_x", "iris_left_y"]


@dataclass(frozen=True, eq=False)
class Extras:
    """Columns that follow the box on request."""

    point_confidence: bool = False
    points_3d: bool = False
    irises: Mapping[int, Floats] | None = None
    """For each person's id, (n, 2, 2) centres, the right eye first."""


_NO_EXTRAS = Extras()
_BEGINNING = re.compile(",".join(_FIRST_COLUMNS + _POSE_COLUMNS + POINT_COLUMNS + BOX_COLUMNS).encode())


def check_csv_replaceable(path: Path) -> None:
    """OpenFace names its CSV after the video too, and so do people who code by hand. A result's own CSV may go."""
    if not path.with_suffix(RESULT_ENDING).exists():
        check_is_ours(path, _BEGINNING)


def write_csv(result: Result, path: Path, extras: Extras = _NO_EXTRAS) -> None:
    """Write a row for each face, and one with `success` 0 for each frame that has none."""
    video = result.video
    named = any(person.name for person in result.people)
    names = {person.id: f",{text_cell(person.name)}".encode() for person in result.people} if named else {}
    header = _FIRST_COLUMNS + _measure_columns(extras) + ["name"] * named + ["file_name"] * bool(video.file_names)
    with whole_file(path) as draft, draft.open("wb") as file:
        file.write(",".join(header).encode() + b"\n")
        for rows in row_blocks(result, extras.irises):
            tracked, ids = rows.frames - video.first_frame, rows.ids.tolist()
            columns = [
                [b"%d," % frame for frame in (rows.frames + 1).tolist()],
                [b"" if face_id == NOBODY else b"%d" % face_id for face_id in ids],
                [b",%.3f" % seconds for seconds in video.timestamps[tracked].tolist()],
                decimal_cells(rows.confidence[:, None]),
                [b",1" if success else b",0" for success in rows.has_points.tolist()],
                decimal_cells(_measures(rows, video, extras)),
            ]
            if named:
                columns.append([names.get(face_id, b",") for face_id in ids])
            if video.file_names:
                columns.append([f",{text_cell(video.file_names[index])}".encode() for index in tracked])
            file.write(b"\n".join(map(b"".join, zip(*columns, strict=True))) + b"\n")


def build_dataframe(result: Result, extras: Extras) -> "pandas.DataFrame":
    """The CSV's rows and columns, unrounded, with missing values where its cells are empty."""
    try:
        import pandas
    except ImportError as error:
        raise FormatError("a DataFrame needs pandas: pip install pandas") from error
    video, blocks = result.video, []
    for rows in row_blocks(result, extras.irises):
        face_ids = pandas.arrays.IntegerArray(rows.ids, ~rows.has_face)
        timestamps = video.timestamps[rows.frames - video.first_frame]
        first = (rows.frames + 1, face_ids, timestamps, rows.confidence, rows.has_points.astype(np.int64))
        measures = pandas.DataFrame(_measures(rows, video, extras), columns=_measure_columns(extras))
        blocks.append(pandas.DataFrame(dict(zip(_FIRST_COLUMNS, first, strict=True))).join(measures))
    table = pandas.concat(blocks, ignore_index=True)
    if names := {person.id: person.name for person in result.people if person.name}:
        table["name"] = table["face_id"].map(names)
    if video.file_names:
        table["file_name"] = [video.file_names[frame - 1 - video.first_frame] for frame in table["frame"]]
    return table


def _measure_columns(extras: Extras) -> list[str]:
    return (
        _POSE_COLUMNS
        + POINT_COLUMNS
        + BOX_COLUMNS
        + _numbered("confidence") * extras.point_confidence
        + _numbered("X", "Y", "Z") * extras.points_3d
        + _IRIS_COLUMNS * (extras.irises is not None)
    )


def _measures(rows: Rows, video: VideoInfo, extras: Extras) -> Floats:
    """The values under `_measure_columns`."""
    parts = [rows.pose, rows.points[..., 0], rows.points[..., 1], rows.boxes]
    if extras.point_confidence:
        parts.append(rows.point_confidence)
    if extras.points_3d:
        parts.extend(_points_3d(rows, video).transpose(2, 0, 1))
    if extras.irises is not None:
        parts.append(rows.irises.reshape(-1, 4))
    return np.concatenate(parts, 1)


def _points_3d(rows: Rows, video: VideoInfo) -> Floats:
    from facetrail.networks.head import camera_points  # which loads Numba and OpenCV

    found = rows.has_points
    tracked = rows.frames[found] - video.first_frame
    points = np.full((len(found), POINT_COUNT, 3), np.nan, np.float32)
    if found.any():
        points[found] = camera_points(
            rows.points[found], rows.pose[found], video.sizes[tracked], video.pixel_aspects[tracked]
        )
    return points
