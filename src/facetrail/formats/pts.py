"""iBUG's `.pts`: one face a file, x then y, with the first pixel's centre at 1."""

import re
from pathlib import Path

import numpy as np

from facetrail.errors import FormatError
from facetrail.formats.cells import filled
from facetrail.formats.limits import LARGEST_FRAME_FILE
from facetrail.formats.text import coordinate, coordinates, open_text, quoted
from facetrail.geometry.markup import POINT_COUNT
from facetrail.runtime.arrays import Floats

_TEMPLATE = b"version: 1\nn_points: %d\n{\n" % POINT_COUNT + b"%b %b\n" * POINT_COUNT + b"}\n"
_EMPTY_CELL = re.compile(rb"(?<=\n)(?= )|(?<= )(?=\n)")


def read_pts(path: Path) -> Floats:
    """(68, 2) points, counted from 0. A point written as `nan nan` is missing."""
    with open_text(path, LARGEST_FRAME_FILE) as file:
        header, opening, rest = file.read().partition("{")
    body, closing, after = rest.partition("}")
    if not opening or not closing:
        raise FormatError(f"{path}: the points of a .pts file stand between {{ and }}, and one of these is missing")
    if "{" in after:
        raise FormatError(f"{path}: it has more than one list of points")
    lines = body.split("\n")
    rows, first = list(map(str.split, lines)), header.count("\n") + 1

    def careful() -> list[float]:
        return [coordinate(cell, f"{path}: line {number}") for number, row in enumerate(rows, first) for cell in row]

    if not set(map(len, rows)) <= {0, 2}:
        odd = next(index for index, row in enumerate(rows) if len(row) not in (0, 2))
        raise FormatError(
            f"{path}: line {first + odd}: expected x and y with a space between them, not {quoted(lines[odd])}"
        )
    values = coordinates(body.split(), careful)
    if len(values) != 2 * POINT_COUNT:
        raise FormatError(f"{path}: it has {len(values) // 2} points, not {POINT_COUNT}")
    return np.asarray(np.array(values).reshape(-1, 2) - 1, np.float32)


def pts_files(faces: Floats) -> list[bytes]:
    """The content of a file for each of (n, 68, 2) faces."""
    contents = filled(_TEMPLATE, np.add(faces, 1, dtype=np.float64))
    for row in np.flatnonzero(np.isnan(faces).any((1, 2))):
        contents[row] = _EMPTY_CELL.sub(b"nan", contents[row])
    return contents
