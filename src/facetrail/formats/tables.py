"""Reading CSV files with a `frame` column: OpenFace 1 and 2, facetrail's own, and the nose tracker's."""

import csv
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from facetrail.errors import FormatError
from facetrail.formats.annotations import NO_BOX, Annotations, Collector
from facetrail.formats.openface import BOX_COLUMNS, POINT_COLUMNS
from facetrail.formats.text import coordinate, coordinates, lines_of, open_text, quoted
from facetrail.geometry.markup import POINT_COUNT

_NOSE_COLUMNS = ["x", "y", "w", "h"]
_LINES_ABOVE_HEADER = 20
_TRUTH = {"true": 1, "false": 0}
_LARGEST_COUNT = 1e15
_MISSING = ("", "NA", "N/A", "#N/A")
_MAYBE_THOUSANDS = re.compile(r"-?[1-9][,.]\d{3}")


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    names: list[str]


def has_header(path: Path) -> bool:
    """Whether a text file is a table that `read_table` knows."""
    with open_text(path) as file:
        return _find_header(lines_of(file)) is not None


def read_frame_names(path: Path) -> dict[int, str]:
    """The column `file_name` by frame from 0, which the CSV of a folder of frames has. `read_table` names any fault."""
    with open_text(path) as file, suppress(csv.Error):
        header = _find_header(lines := lines_of(file))
        if header and "file_name" in header.names:
            rows = csv.DictReader(lines, header.names, restval="", delimiter=header.delimiter, skipinitialspace=True)
            named = ((_number(row["frame"]), row["file_name"].strip()) for row in rows)
            return {int(frame) - 1: name for frame, name in named if name and frame.is_integer()}
    return {}


def read_table(path: Path) -> Annotations:
    """The faces of the rows with `success` 1, and the boxes of facetrail's rows that have no points."""
    with open_text(path) as file:
        lines = lines_of(file)
        header = _find_header(lines)
        if header is None:
            raise FormatError(
                f"{path}: none of its first {_LINES_ABOVE_HEADER} lines is a header with a column `frame`"
            )
        # Strict, or a quote that is never closed would swallow the rows after it.
        rows = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
        table = _Table(path, header.names, header.delimiter)
        try:
            for row in rows:
                if any(map(str.strip, row)):
                    table.add(row, f"{path}: line {header.line + rows.line_num}")
        except csv.Error as error:
            raise FormatError(f"{path}: line {header.line + rows.line_num}: {error}") from error
    return table.faces.annotations(table.frame_count)


def _find_header(lines: Iterator[str]) -> _Header | None:
    for number, line in enumerate(islice(lines, _LINES_ABOVE_HEADER), 1):
        for delimiter in ",;\t":
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
            # OpenFace tells its 3D points from its 2D ones by a capital letter alone.
            has_3d = "x_0" in cells or "Z_0" in cells
            names = [cell if has_3d and cell[:2] in ("X_", "Y_", "Z_") else cell.lower() for cell in cells]
            if "frame" in names and len(names) > 1:
                return _Header(number, delimiter, names)
    return None


class _Table:
    def __init__(self, path: Path, names: list[str], delimiter: str) -> None:
        self.faces, self.frame_count = Collector(path), 0
        self._path, self._names = path, names
        self._frame, self._id, self._success = (self._columns([name]) for name in ("frame", "face_id", "success"))
        self._points, self._box = self._columns(POINT_COLUMNS), self._columns(BOX_COLUMNS)
        self._box_needs_success = not self._points
        if not self._points and not self._box:
            self._box = self._columns(_NOSE_COLUMNS)
        self._last_needed = max(self._points or self._box, default=0)
        self._dot_may_group = delimiter != ","
        self._whole_frames, self._doubtful_frame = False, ""
        if "X_0" in names and (not self._points or "z_0" in names):
            raise FormatError(
                f"{path}: x_0 to y_67 must be in small letters, and the 3D points X_0 to Z_67 in capitals"
            )
        if not self._points and not self._box:
            raise FormatError(f"{path}: it has neither the columns x_0 to y_67 nor those of a box")
        if f"x_{POINT_COUNT}" in names:
            raise FormatError(f"{path}: it has more than {POINT_COUNT} points, so they are not the iBUG mark-up")

    def add(self, row: list[str], place: str) -> None:
        width, given = len(self._names), len(row)
        if any(map(str.strip, row[width:])):
            raise FormatError(f"{place}: it has {given} cells, but the header has {width}")
        row += [""] * (width - given)
        frame = self._frame_number(row[self._frame[0]].strip(), place)
        self.frame_count = max(self.frame_count, frame)
        success = not self._success or _flag(row[self._success[0]], f"{place}, success")
        if success and given <= self._last_needed:
            raise FormatError(f"{place}: it ends after {given} of {width} cells; was the file cut short?")
        points = None
        if success and self._points:
            points = np.array(self._numbers(row, self._points, place)).reshape(2, -1).T
        has_box = bool(self._box) and (success or not self._box_needs_success)
        box = self._numbers(row, self._box, place) if has_box else NO_BOX
        if success or not math.isnan(box[0]):
            face_id = _count(row[self._id[0]], f"{place}, face_id") if self._id else 0
            self.faces.add(frame - 1, face_id, points, box)

    def _frame_number(self, cell: str, place: str) -> int:
        if (frame := _count(cell, f"{place}, frame")) == 0:
            raise FormatError(f"{place}: the frame is 0, but frames are counted from 1")
        self._whole_frames |= cell.isdecimal()
        if cell.endswith((",000", ".000")):
            self._doubtful_frame = f"{place}, frame: {quoted(cell)}"
        if self._whole_frames and self._doubtful_frame:
            raise FormatError(f"{self._doubtful_frame} seems to have a thousands separator; save the file without")
        return frame

    def _columns(self, names: list[str]) -> list[int]:
        """Where these columns are, if the table has them. It must have all or none."""
        counts = [self._names.count(name) for name in names]
        for name, count in zip(names, counts, strict=True):
            if any(counts) and count != 1:
                raise FormatError(f"{self._path}: the column {name} is {'there twice' if count else 'missing'}")
        return [self._names.index(name) for name in names if any(counts)]

    def _numbers(self, row: list[str], columns: list[int], place: str) -> list[float]:
        cells = [row[column] for column in columns]

        def careful() -> list[float]:
            _check_separators(cells, place, dot_may_group=False)
            return [
                math.nan
                if cell.strip() in _MISSING
                else coordinate(cell.replace(",", "."), f"{place}, {self._names[column]}")
                for cell, column in zip(cells, columns, strict=True)
            ]

        if self._dot_may_group:
            _check_separators(cells, place, dot_may_group=True)
        return coordinates(cells, careful)


def _check_separators(cells: list[str], place: str, dot_may_group: bool) -> None:
    """Refuse a row in which `1,021` could be a thousand and twenty-one."""
    commas, dots = ([cell.strip() for cell in cells if mark in cell] for mark in ",.")
    if commas and dots:
        raise FormatError(
            f"{place}: numbers have both commas, as {quoted(commas[0])}, and points; "
            "save them without a thousands separator"
        )
    if (marked := commas or dots * dot_may_group) and all(map(_MAYBE_THOUSANDS.fullmatch, marked)):
        raise FormatError(
            f"{place}: {quoted(marked[0])} may be in thousands or have decimals; "
            "save the numbers without a thousands separator, or with other than three decimals"
        )


def _count(cell: str, place: str) -> int:
    if not (0 <= (number := _number(cell)) <= _LARGEST_COUNT and number.is_integer()):
        raise FormatError(f"{place}: {quoted(cell)} is not a whole number")
    return int(number)


def _flag(cell: str, place: str) -> bool:
    if (number := _TRUTH.get(cell.strip().lower(), _number(cell))) not in (0, 1):
        raise FormatError(f"{place}: {quoted(cell)} is neither 0 nor 1")
    return bool(number)


def _number(cell: str) -> float:
    """pandas and NumPy save whole numbers as 7.0 or 7e+00. NaN for what is no number."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan
