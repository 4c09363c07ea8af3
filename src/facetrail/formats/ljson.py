"""LJSON, of menpo and landmarker.io: one frame a file, y then x, from 0, with nulls for a missing point."""

import json
import math
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from facetrail.errors import FormatError
from facetrail.formats.cells import filled
from facetrail.formats.limits import LARGEST_COORDINATE, LARGEST_FRAME_FILE
from facetrail.formats.skeleton import EDGES
from facetrail.formats.text import open_text
from facetrail.geometry.markup import GROUPS, POINT_COUNT
from facetrail.runtime.arrays import Floats

# menpo's labels for the same groups. It says left and right as the viewer sees them.
_LABELS = ("jaw", "left_eyebrow", "right_eyebrow", "nose", "left_eye", "right_eye", "mouth")


def read_ljson(path: Path) -> Floats:
    """(faces, 68, 2) points, x then y, NaN where missing. Each group of 68 in a version 3 file is a face."""
    with open_text(path, LARGEST_FRAME_FILE) as file:
        try:
            document = json.loads(file.read(), parse_int=float)
        except json.JSONDecodeError as error:
            raise FormatError(f"{path}: line {error.lineno}: it is not valid JSON: {error.msg}") from error
        except RecursionError as error:
            raise FormatError(f"{path}: it is nested too deeply to be LJSON") from error
    match document:
        case {"groups": dict(named)}:
            groups = [_listed_points(path, group) for group in named.values()]
        case _:
            groups = [_listed_points(path, document)]
    faces = [[_point(path, pair) for pair in group] for group in groups if len(group) == POINT_COUNT]
    if not faces:
        raise FormatError(f"{path}: it has {max(map(len, groups), default=0)} points, not {POINT_COUNT}")
    return np.array(faces, np.float32)


def ljson_files(faces: Floats, version: int) -> list[bytes]:
    """The content of a file of version 2 or 3 for each of (n, 68, 2) faces."""
    return [content.replace(b"[,]", b"[null,null]") for content in filled(_template(version), faces[..., ::-1])]


def _listed_points(path: Path, group: Any) -> list[Any]:
    match group:
        case {"landmarks": {"points": list(points)}}:
            return points
    raise FormatError(f"{path}: it has no list under landmarks > points, as LJSON of version 2 or 3 has")


def _point(path: Path, pair: Any) -> tuple[float, float]:
    match pair:
        case [None, None] | None:
            return math.nan, math.nan
        case [float(y), float(x)] if not (abs(x) > LARGEST_COORDINATE or abs(y) > LARGEST_COORDINATE):
            return x, y
    raise FormatError(f"{path}: a point is neither [y, x] in pixels nor [null, null]")


@cache
def _template(version: int) -> bytes:
    group = {
        "labels": [{"label": label, "mask": list(mask)} for label, mask in zip(_LABELS, GROUPS.values(), strict=True)],
        "landmarks": {
            "connectivity": EDGES,
            "points": [["%b", "%b"]] * POINT_COUNT,
        },
    }
    document = {"version": version} | (group if version == 2 else {"groups": {"LJSON": group}})
    return json.dumps(document, separators=(",", ":")).replace('"%b"', "%b").encode() + b"\n"
