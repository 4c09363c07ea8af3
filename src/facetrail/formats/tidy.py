"""Writing a small table that R, pandas and Excel all read alike."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from facetrail.formats.cells import spreadsheet_text

Cell = str | int | float | None


def write_tidy(path: Path, header: Sequence[str], rows: Iterable[Iterable[Cell]]) -> None:
    """None and NaN are empty cells."""
    table = csv.writer(text := io.StringIO(), lineterminator="\n")
    table.writerow(header)
    table.writerows(map(_cell, row) for row in rows)
    content = text.getvalue()
    path.write_bytes(content.encode("utf-8" if content.isascii() else "utf-8-sig"))  # Excel knows UTF-8 by this mark


def _cell(value: Cell) -> Cell:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:z.3f}"
    return spreadsheet_text(value) if isinstance(value, str) else value
