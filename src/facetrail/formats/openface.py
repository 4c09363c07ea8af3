"""Writing OpenFace 2's CSV: frames from 1, pixels from 0, all x and then all y. `tables` reads it."""

import codecs
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from facetrail.errors import FormatError
from facetrail.formats.cells import decimal_cells, text_cell
from facetrail.formats.rows import NOBODY, Rows, row_blocks
from facetrail.geometry.markup import POINT_COUNT
from facetrail.measures import MEASURES, exported_columns
from facetrail.measures.kinds import Context
from facetrail.measures.pose import POSE, camera_points
from facetrail.result import Result, VideoInfo
from facetrail.runtime.arrays import Floats
from facetrail.runtime.files import whole_file
from facetrail.table import Column

if TYPE_CHECKING:
    import pandas


def _numbered(*prefixes: str) -> list[str]:
    return [f"{prefix}_{point}" for prefix in prefixes for point in range(POINT_COUNT)]


POINT_COLUMNS = _numbered("x", "y")
BOX_COLUMNS = ["box_x", "box_y", "box_w", "box_h"]
_FIRST_COLUMNS = ["frame", "face_id", "timestamp", "confidence", "success"]
_POSE_COLUMNS = list(POSE.columns[0].headers)
_SHOT_COLUMN = "shot"
_SIZE_COLUMNS = ["frame_width", "frame_height"]


@dataclass(frozen=True, eq=False)
class Extras:
    """Columns that follow the box on request."""

    point_confidence: bool = False
    points_3d: bool = False
    irises: bool = False
    """Their columns are also there if the result has them."""


_NO_EXTRAS = Extras()
# Excel reads UTF-8 only after a byte-order mark, which many other readers take for a part of the first column's name.
# So a file that needs the mark begins with a column that nobody needs, and `frame` keeps its name.
_ROW_COLUMN = "row"
_LONGEST_HEADER = 1 << 16


def csv_header(result: Result, extras: Extras) -> list[str]:
    video, named = result.video, any(person.name for person in result.people)
    texts = ["name"] * named + ["file_name"] * bool(video.file_names)
    accented = not "".join([*(person.name for person in result.people), *video.file_names]).isascii()
    values = _value_columns(extras, _measured(result, extras))
    values += [_SHOT_COLUMN] + _SIZE_COLUMNS * _changes_size(video)
    return [_ROW_COLUMN] * accented + _FIRST_COLUMNS + values + texts


def header_of(path: Path) -> list[str]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.readline(_LONGEST_HEADER).strip().split(",")


def own_header_pattern() -> re.Pattern[bytes]:
    """Matches what any release writes, but not once a user has added a column or a spreadsheet has saved it."""
    always = _FIRST_COLUMNS + _value_columns(_NO_EXTRAS, [])
    measured = [column for measure in MEASURES for column in measure.columns]
    others = [*_value_columns(Extras(True, True), measured), _SHOT_COLUMN, *_SIZE_COLUMNS, "name", "file_name"]
    return re.compile(f"(\ufeff{_ROW_COLUMN},)?{','.join(always)}(,({'|'.join(others)}))*\n".encode())


def write_csv(result: Result, path: Path, extras: Extras = _NO_EXTRAS) -> None:
    """Write a row for each face, and one with `success` 0 for each frame that has none."""
    video = result.video
    header, written = csv_header(result, extras), 0
    named, accented = "name" in header, header[0] == _ROW_COLUMN
    names = {person.id: f",{text_cell(person.name)}".encode() for person in result.people} if named else {}
    measured, resized = _measured(result, extras), _changes_size(video)
    with whole_file(path) as draft, draft.open("wb") as file:
        file.write(codecs.BOM_UTF8 * accented + ",".join(header).encode() + b"\n")
        for rows in row_blocks(result):
            tracked, ids = rows.frames - video.first_frame, rows.ids.tolist()
            columns = [
                [b"%d," % frame for frame in (rows.frames + 1).tolist()],
                [b"" if face_id == NOBODY else b"%d" % face_id for face_id in ids],
                [b",%.3f" % seconds for seconds in video.timestamps[tracked].tolist()],
                decimal_cells(rows.confidence[:, None]),
                [b",1" if success else b",0" for success in rows.has_points.tolist()],
                decimal_cells(_values(rows, result, extras, measured)),
                [b",%d" % shot for shot in video.shots_of(rows.frames).tolist()],
            ]
            if accented:
                columns.insert(0, [b"%d," % row for row in range(written + 1, written + len(rows) + 1)])
                written += len(rows)
            if resized:
                columns.append([b",%d,%d" % (width, height) for width, height in video.sizes[tracked].tolist()])
            if named:
                columns.append([names.get(face_id, b",") for face_id in ids])
            if video.file_names:
                columns.append([f",{text_cell(video.file_names[index])}".encode() for index in tracked])
            file.write(b"\n".join(map(b"".join, zip(*columns, strict=True))) + b"\n")


def build_dataframe(result: Result, extras: Extras) -> pandas.DataFrame:
    """The CSV's rows and columns, unrounded, with missing values where its cells are empty."""
    try:
        import pandas
    except ImportError as error:
        raise FormatError("a DataFrame needs pandas: pip install pandas") from error
    video, measured, blocks = result.video, _measured(result, extras), []
    for rows in row_blocks(result):
        face_ids = pandas.arrays.IntegerArray(rows.ids, ~rows.has_face)
        timestamps = video.timestamps[rows.frames - video.first_frame]
        first = (rows.frames + 1, face_ids, timestamps, rows.confidence, rows.has_points.astype(np.int64))
        values = pandas.DataFrame(_values(rows, result, extras, measured), columns=_value_columns(extras, measured))
        blocks.append(pandas.DataFrame(dict(zip(_FIRST_COLUMNS, first, strict=True))).join(values))
    table = pandas.concat(blocks, ignore_index=True)
    table[_SHOT_COLUMN] = video.shots_of(table["frame"].to_numpy() - 1)
    if _changes_size(video):
        table[_SIZE_COLUMNS] = video.sizes[table["frame"].to_numpy() - 1 - video.first_frame].astype(np.int64)
    if names := {person.id: person.name for person in result.people if person.name}:
        table["name"] = table["face_id"].map(names)
    if video.file_names:
        table["file_name"] = [video.file_names[frame - 1 - video.first_frame] for frame in table["frame"]]
    return table


def _changes_size(video: VideoInfo) -> bool:
    return bool((video.sizes != video.sizes[:1]).any())


def _measured(result: Result, extras: Extras) -> list[Column]:
    """The measures' columns that follow the box. OpenFace has the pose before the points."""
    columns = exported_columns([person.faces for person in result.people], ["irises"] * extras.irises)
    return [column for column in columns if column.name != "pose"]


def _value_columns(extras: Extras, measured: list[Column]) -> list[str]:
    return (
        _POSE_COLUMNS
        + POINT_COLUMNS
        + BOX_COLUMNS
        + _numbered("confidence") * extras.point_confidence
        + _numbered("X", "Y", "Z") * extras.points_3d
        + [header for column in measured for header in column.headers]
    )


def _values(rows: Rows, result: Result, extras: Extras, measured: list[Column]) -> Floats:
    """The values under `_value_columns`."""
    parts = [rows.pose, rows.points[..., 0], rows.points[..., 1], rows.boxes]
    if extras.point_confidence:
        parts.append(rows.point_confidence)
    if extras.points_3d:
        parts.extend(camera_points(rows, Context(result.video, result.settings)).transpose(2, 0, 1))
    parts += [rows.get(column).reshape(len(rows), -1) for column in measured]
    return np.concatenate(parts, 1, dtype=np.float32)
