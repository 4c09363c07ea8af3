"""Tables of faces. They are held as a `Person`, whose frames may then come in any order."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from facetrail.geometry.markup import POINT_COUNT
from facetrail.result import ROW_ARRAYS, Person, Step
from facetrail.runtime.arrays import Floats, Integers

NOTHING = -1
"""Stands for no row, and for no correction."""


def blank_faces(frames: Integers) -> Person:
    """Faces of which nothing is known yet."""

    def unknown(*shape: int) -> Floats:
        return np.full((len(frames), *shape), np.nan, np.float32)

    return Person(
        id=0,
        frames=np.asarray(frames, np.int64),
        points=unknown(POINT_COUNT, 2),
        point_confidence=unknown(POINT_COUNT),
        confidence=np.zeros(len(frames), np.float32),
        pose=unknown(6),
        boxes=unknown(4),
        steps=np.full(len(frames), Step.CORRECTED, np.uint8),
    )


NO_FACES = blank_faces(np.arange(0))


def join_faces(tables: Sequence[Person]) -> Person:
    arrays: dict[str, Any] = {
        name: np.concatenate([getattr(table, name) for table in (NO_FACES, *tables)]) for name in ROW_ARRAYS
    }
    return replace(NO_FACES, **arrays)


def put_faces(table: Person, rows: Integers, faces: Person) -> None:
    for name in ROW_ARRAYS:
        getattr(table, name)[rows] = getattr(faces, name)


@dataclass(frozen=True, eq=False)
class Refit:
    """The faces that the last refit made. They lie over the tracked ones, which are never changed."""

    faces: Person
    replaces: Integers
    """(n,) the row of the tracked face that each stands in for, or `NOTHING`."""
    seeds: Integers
    """(n,) for the others, the key of the correction that each is, or that it was followed from."""
    edits: int
    """The `State.signature` of the edits that it learned from."""


NO_REFIT = Refit(NO_FACES, np.arange(0), np.arange(0), 0)
