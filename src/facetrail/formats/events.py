"""Writing events as a tidy table: a row for each, with times in seconds and frames from 1 as in the CSV."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from facetrail.formats.tidy import write_tidy


class Event(NamedTuple):
    person: int
    name: str
    event: str
    onset: float
    """When its first frame begins."""
    offset: float
    """When its last frame ends."""
    duration: float
    peak: float | None
    """When its strongest frame begins."""
    peak_value: float | None
    onset_frame: int
    offset_frame: int
    peak_frame: int | None
    complete: int
    """1 if the frames before and after it were measured too, so that it is not cut short."""


def write_events(events: Sequence[Event], video: str, path: Path) -> None:
    write_tidy(path, ("video", *Event._fields), ((video, *event) for event in events))
