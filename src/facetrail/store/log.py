"""The records of the edits: one for each action, which is what undo takes back."""

from dataclasses import asdict, astuple, dataclass, fields
from typing import Any

import numpy as np

from facetrail.edits.history import LogEntry
from facetrail.edits.kinds import EVERY_FRAME, KINDS, Edit, kind_of
from facetrail.store.records import Records
from facetrail.store.soundness import are_counts, require

Action = tuple[LogEntry, ...]


@dataclass(frozen=True)
class LogHead:
    """The small record that says whether anything else has changed."""

    tracking: int
    """The digest of the tracked faces."""
    revision: int = 0
    """Rises with every edit, undo, redo and new tracking."""
    refits: int = 0
    """Rises whenever the refit is replaced."""
    actions: int = 0
    done: int = 0
    """The actions after this many are undone."""
    last_key: int = 0
    columns: int = 0
    """Rises whenever columns of the tracked faces are written again."""


def get_head(records: Records) -> LogHead:
    with records.decoding("the revision"):
        head = LogHead(**records.get("head"))
        require(are_counts(astuple(head)) and head.done <= head.actions, "more actions are done than there are")
        return head


def put_head(records: Records, head: LogHead) -> None:
    records.put("head", asdict(head))


def get_actions(records: Records, head: LogHead, frames: range) -> list[Action]:
    """`frames` are those that the file's tracking covers."""
    with records.decoding("the edits"):
        return [tuple(_entry(one, frames) for one in records.get("actions", number)) for number in range(head.actions)]


def put_action(records: Records, number: int, action: Action) -> None:
    records.put("actions", [_plain_entry(entry) for entry in action], number)


def _plain_entry(entry: LogEntry) -> dict[str, Any]:
    return {
        "key": entry.key,
        "edit": _plain_edit(entry.edit),
        "anchors": [anchors.tolist() for anchors in entry.anchors],
        "carried": None if entry.carried is None else [_plain_edit(edit) for edit in entry.carried],
    }


def _entry(plain: dict[str, Any], frames: range) -> LogEntry:
    anchors = tuple(np.array(rows, np.float64).reshape(-1, 5) for rows in plain["anchors"])
    carried = None if plain["carried"] is None else tuple(map(_edit, plain["carried"]))
    entry = LogEntry(plain["key"], _edit(plain["edit"]), anchors, carried)
    require(are_counts([entry.key]) and len(anchors) == len(entry.edit.roles), "an edit lacks its key or anchors")
    entry.edit.check_form(frames if carried is None else EVERY_FRAME)
    for edit in carried or ():
        edit.check_form(frames)
    return entry


def _plain_edit(edit: Edit) -> dict[str, Any]:
    values = {part.name: getattr(edit, part.name) for part in fields(edit)}
    plain = {name: value if isinstance(value, str) else np.asarray(value).tolist() for name, value in values.items()}
    return {"kind": kind_of(edit), **plain}


def _edit(plain: dict[str, Any]) -> Edit:
    return KINDS[plain.pop("kind")](**plain)
