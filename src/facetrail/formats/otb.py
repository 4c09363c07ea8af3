"""OTB's boxes: a line for each frame with x, y, w and h, and the first pixel at 1."""

import re
from pathlib import Path

from facetrail.errors import FormatError
from facetrail.formats.annotations import Annotations, Collector
from facetrail.formats.text import coordinate, lines_of, open_text, quoted

_CELL = re.compile(r'[^,;\s"]+')


def read_otb(path: Path) -> Annotations:
    """A line of NaN, or a box without area, stands for a frame with no face."""
    boxes, blank = Collector(path), 0
    with open_text(path) as file:
        for number, line in enumerate(lines_of(file), 1):
            cells, place = _CELL.findall(line), f"{path}: line {number}"
            if not cells:
                blank = blank or number
            elif blank:
                raise FormatError(
                    f"{path}: line {blank} is empty, but each line is a frame; delete it, or write NaN,NaN,NaN,NaN"
                )
            elif len(cells) != 4:
                raise FormatError(f"{place}: expected the four numbers x, y, w and h of a box, not {quoted(line)}")
            else:
                x, y, width, height = (coordinate(cell, place) for cell in cells)
                boxes.add(number - 1, 0, box=(x - 1, y - 1, width, height))
    if not len(boxes):
        raise FormatError(f"{path}: the file has no boxes")
    return boxes.annotations()
