"""Reading CSV files with a `frame` column: OpenFace 1 and 2, facetrail's own, and the nose tracker's."""

import csv
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from facetrail.arrays import Floats
from facetrail.errors import FormatError
from facetrail.formats.annotations import LARGEST_COORDINATE, NO_BOX, NO_POINTS, Annotations, Collector
from facetrail.formats.openface import BOX_COLUMNS, POINT_COLUMNS
from facetrail.formats.text import coordinate, lines_of, open_text, quoted
from facetrail.shape.markup import POINT_COUNT

_NOSE_COLUMNS = ["x", "y", "w", "h"]
_LINES_ABOVE_HEADER = 20
_TRUTH = {"true": 1, "false": 0}
_LARGEST_COUNT = 1e15
_MISSING = ("", "NA", "N/A", "#N/A")


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    names: list[str]


def has_header(path: Path) -> bool:
    """Whether a text file is a table that `read_table` knows."""
    with open_text(path) as file:
        return _find_header(lines_of(file)) is not None


def read_table(path: Path) -> Annotations:
    """The faces of the rows with `success` 1, and the boxes of facetrail's rows that have no points."""
    with open_text(path) as file:
        lines = lines_of(file)
        header = _find_header(lines)
        if header is None:
            raise FormatError(
                f"{path}: none of its first {_LINES_ABOVE_HEADER} lines is a header with a column `frame`"
            )
        table, rows = _Table(path, header.names), csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True)
        try:
            for row in rows:
                if any(cell.strip() for cell in row):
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
    def __init__(self, path: Path, names: list[str]) -> None:
        self.faces, self.frame_count = Collector(path), 0
        self._path, self._names = path, names
        self._frame, self._id, self._success = (self._columns([name]) for name in ("frame", "face_id", "success"))
        self._points, self._box = self._columns(POINT_COLUMNS), self._columns(BOX_COLUMNS)
        self._box_needs_success = not self._points
        if not self._points and not self._box:
            self._box = self._columns(_NOSE_COLUMNS)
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
        if any(cell.strip() for cell in row[width:]):
            raise FormatError(f"{place}: it has {given} cells, but the header has {width}")
        row += [""] * (width - given)
        frame = _count(row[self._frame[0]], f"{place}, frame")
        if frame == 0:
            raise FormatError(f"{place}: the frame is 0, but frames are counted from 1")
        self.frame_count = max(self.frame_count, frame)
        success = not self._success or _flag(row[self._success[0]], f"{place}, success")
        if success and given <= max(self._points or self._box):
            raise FormatError(f"{place}: it ends after {given} of {width} cells; was the file cut short?")
        points = self._numbers(row, self._points, place).reshape(2, -1).T if success and self._points else NO_POINTS
        has_box = bool(self._box) and (success or not self._box_needs_success)
        box = self._numbers(row, self._box, place) if has_box else NO_BOX
        if success or not math.isnan(box[0]):
            face_id = _count(row[self._id[0]], f"{place}, face_id") if self._id else 0
            self.faces.add(frame - 1, face_id, points, box)

    def _columns(self, names: list[str]) -> list[int]:
        """Where these columns are, if the table has them. It must have all or none."""
        counts = [self._names.count(name) for name in names]
        for name, count in zip(names, counts, strict=True):
            if any(counts) and count != 1:
                raise FormatError(f"{self._path}: the column {name} is {'there twice' if count else 'missing'}")
        return [self._names.index(name) for name in names if any(counts)]

    def _numbers(self, row: list[str], columns: list[int], place: str) -> Floats:
        cells = [row[column] for column in columns]
        try:
            values = np.array(list(map(float, cells)))
            if abs(values).max() <= LARGEST_COORDINATE:
                return values
        except ValueError:
            pass
        # Some cell is empty, has a decimal comma, or is at fault and must be named.
        with_comma = [cell for cell in cells if "," in cell]
        if with_comma and any("." in cell for cell in cells):
            raise FormatError(
                f"{place}: numbers have both commas, as {quoted(with_comma[0])}, and points; "
                "save them without a thousands separator"
            )
        return np.array(
            [
                math.nan
                if cell.strip() in _MISSING
                else coordinate(cell.replace(",", "."), f"{place}, {self._names[column]}")
                for cell, column in zip(cells, columns, strict=True)
            ]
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
