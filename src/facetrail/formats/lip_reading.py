"""The pickle that auto_avsr and av_hubert load: a list with (68, 2) points or None for each decoded frame.

facetrail never reads one, since loading a pickle can run any code.
"""

import pickle
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from facetrail.result import Person
from facetrail.runtime.files import whole_file

_PROTOCOL = 4


@dataclass
class _Recipe:
    """Is pickled as the call that `object.__reduce__` describes."""

    call: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.call


def write_pickle(person: Person, frame_count: int, path: Path) -> None:
    with whole_file(path) as draft, draft.open("wb") as file:
        pickler = pickle.Pickler(file, _PROTOCOL)
        pickler.fast = True  # or it would keep every frame until the end
        pickler.dump(_Recipe((list, (), None, _frames(person, frame_count))))


def _frames(person: Person, frame_count: int) -> Iterator[_Recipe | None]:
    done = 0
    for row in np.flatnonzero(person.has_points):
        yield from repeat(None, person.frames[row] - done)
        # NumPy 2's own recipe names a module that the NumPy 1 of these pipelines does not have.
        points = person.points[row].astype("<f4")
        yield _Recipe((np.ndarray, (points.shape, "<f4", bytearray(points.tobytes()))))
        done = person.frames[row] + 1
    yield from repeat(None, frame_count - done)
