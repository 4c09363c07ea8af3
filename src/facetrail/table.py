"""The table of faces: named columns with a row for each face, each read or worked out when it is first used."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facetrail.geometry.markup import POINT_COUNT
from facetrail.runtime.arrays import Integers, Mask

Values = NDArray[Any]
"""A column's array, with a row for each face."""
Selection = Integers | Mask | slice
LEAST_VISIBILITY = 0.5
"""A point that is less likely than this to be visible counts as hidden."""
DOUBTFUL = 0.8
"""A face with less confidence than this needs a look."""
_BLOCK = 4096  # rows copied at a time, so that no whole column is held twice


@dataclass(frozen=True)
class Column:
    name: str
    unit: str = ""
    shape: tuple[int, ...] = ()
    """Of one face's value."""
    labels: tuple[str, ...] = ()
    """A name for each number in that value. A single number needs none; an array without them is not exported."""
    type: str = "<f4"
    missing: float = math.nan
    version: int = 0
    """Of the measure that made it."""

    @property
    def headers(self) -> tuple[str, ...]:
        """Its names in the CSV."""
        return self.labels if self.shape else (self.name,)

    def blank(self, count: int) -> Values:
        return np.full((count, *self.shape), self.missing, self.type)


CORE = {
    column.name: column
    for column in (
        Column("frames", "from 0 at the start of the video", type="<i8", missing=0),
        Column("steps", "values of `Step`", type="|u1", missing=0),
        Column("points", "pixels", (POINT_COUNT, 2)),
        Column("errors", "expected distance from the truth, in pixels of the aligned crop", (POINT_COUNT,)),
        Column("visibility", "probability of being visible; NaN if never measured", (POINT_COUNT,)),
        Column("point_confidence", "0 to 1", (POINT_COUNT,)),
        Column("confidence", "0 to 1", missing=0),
        Column("boxes", "x, y, w, h in pixels", (4,)),
    )
}
"""What tracking says of each face. Every table has these columns; its others belong to measures."""


class Faces:
    """A column is `faces.points` or `faces["points"]`, and `columns` declares them all.

    Coordinates are pixels of the upright decoded frame, x then y, with the first pixel's centre at 0.
    Where only the head was followed, there is a box, and whatever needs points is NaN.
    """

    def __init__(
        self, count: int, columns: Iterable[Column] = (), read: Callable[[Column], Values] | None = None
    ) -> None:
        """`read` gives a column on its first use. Without it, nothing is known of these faces."""
        self.columns = {column.name: column for column in columns} | CORE
        self._count, self._read, self._values = count, read, dict[str, Values]()

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, name: str) -> Values:
        if name not in self._values:
            column, read = self.columns[name], self._read
            self._values.setdefault(name, read(column) if read else column.blank(len(self)))
        return self._values[name]

    def __getattr__(self, name: str) -> Values:
        if name not in vars(self).get("columns", ()):
            raise AttributeError(f"these faces have no column {name!r}")
        return self[name]

    def __repr__(self) -> str:
        return f"<{len(self)} faces: {', '.join(self.columns)}>"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self.load())

    @property
    def has_points(self) -> Mask:
        """(n,) False where only the head was followed."""
        return np.isfinite(self.points[:, 0, 0])

    @property
    def hidden(self) -> Mask:
        """(n, 68) the points that are covered, turned away or beyond the frame, or that a user marked as hidden."""
        return self.visibility < LEAST_VISIBILITY

    def has(self, column: Column) -> bool:
        return column.name in self.columns and self.columns[column.name].shape == column.shape

    def get(self, column: Column) -> Values:
        """The column, which is blank if the table lacks it."""
        return self[column.name] if self.has(column) else column.blank(len(self))

    def load(self) -> Faces:
        """Read every column now, and let go of their source."""
        for name in self.columns:
            self[name]
        self._read = None
        return self

    def take(self, rows: Selection) -> Faces:
        chosen = range(len(self))[rows] if isinstance(rows, slice) else np.broadcast_to(0, len(self))[rows]
        return Faces(len(chosen), self.columns.values(), lambda column: self[column.name][rows])

    def adding(self, columns: Iterable[Column], read: Callable[[Column], Values]) -> Faces:
        """The table with these columns too, in place of any of the same names."""
        added = {column.name: column for column in columns}
        return Faces(
            len(self),
            (self.columns | added).values(),
            lambda column: read(column) if column.name in added else self[column.name],
        )

    def changed(self, **arrays: Values) -> Faces:
        columns = [self.columns.get(name, Column(name, shape=np.shape(array)[1:])) for name, array in arrays.items()]
        return self.adding(columns, lambda column: arrays[column.name])


NO_FACES = Faces(0)


def columns_of(tables: Iterable[Faces]) -> Mapping[str, Column]:
    """The columns that any of the tables has."""
    return CORE | {name: column for table in tables for name, column in table.columns.items()}


def gather(count: int, columns: Iterable[Column], parts: Sequence[tuple[Integers, Faces, Integers]]) -> Faces:
    """A table of other tables' rows. Each part is the rows to fill, a table, and its rows; later parts lie on top."""

    def read(column: Column) -> Values:
        values = column.blank(count)
        for places, table, rows in parts:
            for start in range(0, len(rows) if table.has(column) else 0, _BLOCK):
                values[places[start : start + _BLOCK]] = table[column.name][rows[start : start + _BLOCK]]
        return values

    return Faces(count, columns, read)


def join(tables: Sequence[Faces]) -> Faces:
    """The tables end to end."""
    return Faces(
        sum(map(len, tables)),
        columns_of(tables).values(),
        lambda column: np.concatenate([table.get(column) for table in (NO_FACES, *tables)], dtype=column.type),
    )
