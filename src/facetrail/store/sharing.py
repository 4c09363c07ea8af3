"""A copy of a result that tells no more than it shows."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from facetrail.edits.faces import NO_REFIT
from facetrail.result import Result
from facetrail.store.log import LogHead, put_head
from facetrail.store.records import create_records
from facetrail.store.tracking import put_refit, put_tracking, tracking_digest


def write_shared(current: Result, tracked: Result, path: Path) -> None:
    """Store `current` as if it had been tracked so: with no history, no deleted people, and no paths.

    A person who has lost faces since they were `tracked` has no portrait, for it may show whoever was split off.
    """
    lost = {
        old.id
        for old in tracked.people
        for person in current.people
        if person.id == old.id and not np.isin(old.frames, person.frames).all()
    }
    people = tuple(replace(person, portrait=b"") if person.id in lost else person for person in current.people)
    damage = re.sub(r":[^;]*[\\/].*", " is unreadable", current.video.damage, count=1, flags=re.DOTALL)
    video = replace(current.video, path=Path(current.video.path.name), damage=damage)
    shared = replace(current, video=video, people=people, settings=_without_paths(current.settings))
    with create_records(path) as records:
        put_tracking(records, shared)
        put_refit(records, NO_REFIT)
        put_head(records, LogHead(tracking_digest(shared)))


def _without_paths(value: Any) -> Any:
    """Settings are numbers, single words such as a step's name, or else paths."""
    if isinstance(value, dict):
        return {name: _without_paths(part) for name, part in value.items()}
    if isinstance(value, list):
        return list(map(_without_paths, value))
    return None if isinstance(value, str) and not value.isalpha() else value
