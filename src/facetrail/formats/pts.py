"""iBUG's `.pts`: one face a file, x then y, with the first pixel's centre at 1."""

from pathlib import Path

import numpy as np

from facetrail.arrays import Floats
from facetrail.errors import FormatError
from facetrail.files import whole_file
from facetrail.formats.text import LARGEST_FRAME_FILE, coordinate, open_text, quoted
from facetrail.shape.markup import POINT_COUNT

_TEMPLATE = f"version: 1\nn_points: {POINT_COUNT}\n{{\n" + "%.3f %.3f\n" * POINT_COUNT + "}\n"


def read_pts(path: Path) -> Floats:
    """(68, 2) points, counted from 0. A point written as `nan nan` is missing."""
    with open_text(path, LARGEST_FRAME_FILE) as file:
        header, opening, rest = file.read().partition("{")
    body, closing, after = rest.partition("}")
    if not opening or not closing:
        raise FormatError(f"{path}: the points of a .pts file stand between {{ and }}, and one of these is missing")
    if "{" in after:
        raise FormatError(f"{path}: it has more than one list of points")
    points = []
    for number, line in enumerate(body.split("\n"), header.count("\n") + 1):
        if pair := line.split():
            place = f"{path}: line {number}"
            if len(pair) != 2:
                raise FormatError(f"{place}: expected x and y with a space between them, not {quoted(line)}")
            points.append((coordinate(pair[0], place), coordinate(pair[1], place)))
    if len(points) != POINT_COUNT:
        raise FormatError(f"{path}: it has {len(points)} points, not {POINT_COUNT}")
    return np.asarray(np.array(points) - 1, np.float32)


def pts_text(points: Floats) -> str:
    return _TEMPLATE % tuple(np.add(points, 1, dtype=np.float64).ravel().tolist())


def write_pts(points: Floats, path: Path) -> None:
    """Write (68, 2) points that are counted from 0."""
    with whole_file(path) as draft:
        draft.write_bytes(pts_text(points).encode())
