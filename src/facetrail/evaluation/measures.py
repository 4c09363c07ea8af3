"""What the scores of landmarks and of boxes have in common."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any, SupportsFloat

import numpy as np

from facetrail.runtime.arrays import Floats

_BLOCK = 1024

Scores = dict[str, float | int | None]
"""Named figures. One that the data cannot give is None."""


def pooled[Tally](tallies: Sequence[Tally]) -> Tally:
    """Join the tallies of several videos, so that every face weighs the same: arrays end to end, counts summed."""
    kind: Any = type(tallies[0])
    parts = ([getattr(tally, field.name) for tally in tallies] for field in fields(kind))
    joined: Tally = kind(*(np.concatenate(part) if isinstance(part[0], np.ndarray) else sum(part) for part in parts))
    return joined


def in_blocks(measure: Callable[..., Floats], *arrays: Floats) -> Floats:
    """`measure` of the arrays, taken a few rows at a time, so that what it makes on the way stays small."""
    starts = range(0, max(len(arrays[0]), 1), _BLOCK)
    return np.concatenate([measure(*(array[start : start + _BLOCK] for array in arrays)) for start in starts])


def share(amount: SupportsFloat, total: float) -> float | None:
    return float(amount) / total if total else None
