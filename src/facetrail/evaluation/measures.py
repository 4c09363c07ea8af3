"""What the scores of landmarks and of boxes have in common."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, TypeVar

import numpy as np

Tally = TypeVar("Tally")
Scores = dict[str, float | int | None]
"""Named figures. One that the data cannot give is None."""


def pooled(tallies: Sequence[Tally]) -> Tally:
    """Join the tallies of several videos, so that every face weighs the same: arrays end to end, counts summed."""
    kind: Any = type(tallies[0])
    parts = ([getattr(tally, field.name) for tally in tallies] for field in fields(kind))
    joined: Tally = kind(*(np.concatenate(part) if isinstance(part[0], np.ndarray) else sum(part) for part in parts))
    return joined


def share(amount: float, total: float) -> float | None:
    return float(amount / total) if total else None
