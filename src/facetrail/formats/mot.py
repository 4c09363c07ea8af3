"""MOTChallenge boxes: frames, ids and pixels all count from 1."""

from pathlib import Path

import numpy as np

from facetrail.formats.rows import row_blocks
from facetrail.result import Result
from facetrail.runtime.files import whole_file

_LINE = b"%d,%d,%.3f,%.3f,%.3f,%.3f,%.3f,-1,-1,-1\n"


def write_mot(result: Result, path: Path) -> None:
    with whole_file(path) as draft, draft.open("wb") as file:
        for rows in row_blocks(result):
            values = np.column_stack([rows.frames, rows.ids, rows.boxes, rows.confidence])
            values[:, :4] += 1
            file.writelines(_LINE % tuple(face) for face in values[rows.has_face].tolist())
