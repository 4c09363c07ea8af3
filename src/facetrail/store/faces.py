"""The records of a table of faces: its declarations, and an array for each column."""

import math
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from typing import Any

from facetrail.store import version1
from facetrail.store.records import Records
from facetrail.store.soundness import are_counts, check_column, require
from facetrail.table import CORE, Column, Faces, Values, columns_of

TRACKED, REFITTED = "tracked/faces", "refit/faces"
Reopen = Callable[[], AbstractContextManager[Records]]
"""Opens the same state of a file again."""


def get_faces(records: Records, table: str, later: Reopen | None = None) -> Faces:
    """With `later`, each column but the frames is read on its first use."""
    with records.decoding("the faces"):
        columns = version1.COLUMNS if records.version == 1 else [*map(_column, records.get(f"{table}:columns"))]
        frames = records.get_array(f"{table}/frames")
        check_column(CORE["frames"], frames, len(frames))

    def read(column: Column) -> Values:
        with later() if later else nullcontext(records) as source, source.decoding("the faces"):
            get = version1.get_column if source.version == 1 else _get_column
            check_column(column, values := get(source, table, column.name), len(frames))
            return values

    faces = Faces(len(frames), columns, read).changed(frames=frames)
    return faces if later else faces.load()


def put_faces(records: Records, table: str, parts: Sequence[Faces], only: Collection[str] | None = None) -> None:
    """Store the parts end to end. `only` names the columns that the file does not hold as they are."""
    columns = columns_of(parts).values()
    for column in columns:
        if only is None or column.name in only:
            records.put_array(f"{table}/{column.name}", (part.get(column) for part in parts), column.blank(0))
    declared = [{name: value for name, value in asdict(column).items() if value == value} for column in columns]
    records.put(f"{table}:columns", declared)  # JSON has no NaN, which is the default of `missing`


def upgrade(records: Records) -> None:
    """Bring an older file to the current format, within the transaction that is about to change it."""
    if records.version == 1:
        for table in (TRACKED, REFITTED):
            put_faces(records, table, [get_faces(records, table)], only=version1.NEW_COLUMNS)
        records.mark_current()


def _get_column(records: Records, table: str, name: str) -> Values:
    return records.get_array(f"{table}/{name}")


def _column(plain: dict[str, Any]) -> Column:
    plain |= {name: tuple(plain[name]) for name in ("shape", "labels")}
    column = Column(**plain)
    require(
        all(isinstance(text, str) and text.isidentifier() for text in (column.name, *column.labels))
        and are_counts([*column.shape, column.version])
        and len(column.labels) in (0, math.prod(column.shape))
        and column.blank(0).dtype.kind in "fiu"
        and isinstance(column.missing, int | float),
        "a column is not declared rightly",
    )
    return column
