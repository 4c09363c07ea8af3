"""The list of edits, and how it is carried over to a new tracking of the same video, where ids may differ.

Each edit keeps *anchors*: where its people were, in some frames, when it was made. Those find them again.
An edit whose frames or people were left out sleeps, until a later tracking brings them back.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from facetrail.edits.kinds import SAME_FACE, Absent, Correct, Delete, Edit, Merge, Rename, Uncorrect
from facetrail.edits.state import EditState
from facetrail.errors import InputError
from facetrail.geometry.plane import bounding_box, box_overlap
from facetrail.runtime.arrays import Floats, Integers, Mask

_ANCHORS_OF_A_FRAME = 6  # each of: the nearest faces, the nearest corrections, and faces spread over the video
_ANCHORS_OF_A_PERSON = 2000
_SURELY_SAME_FACE = 0.5
_LONGEST_LAPSE = 10  # frames without an anchor, within one stretch on screen


@dataclass(frozen=True, eq=False)
class LogEntry:
    key: int
    """Never given twice in one file."""
    edit: Edit
    """As it was made."""
    anchors: tuple[Floats, ...]
    """For each of the edit's roles, (n, 5) float64 rows of frame, x, y, w, h."""
    carried: tuple[Edit, ...] | None = None
    """What it comes to in the current tracking, if that is not the one in which it was made."""

    @property
    def edits(self) -> tuple[Edit, ...]:
        return (self.edit,) if self.carried is None else self.carried

    def apply(self, state: EditState) -> None:
        for edit in self.edits:
            _apply(edit, state, self.key)


def enter(edit: Edit, state: EditState, key: int) -> LogEntry:
    """Check a new edit and apply it."""
    edit.check(state)
    entry = LogEntry(key, edit, tuple(_anchors(edit, getattr(edit, role), state) for role in edit.roles))
    entry.apply(state)
    return entry


def carry(entries: Iterable[LogEntry], state: EditState) -> Iterator[LogEntry]:
    """Find each entry's people in a new tracking, and apply it there."""
    for entry in entries:
        carried = []
        for edit in _candidates(entry, state):
            try:
                edit.check(state)
            except InputError:
                continue
            _apply(edit, state, entry.key)
            carried.append(edit)
        yield replace(entry, carried=tuple(carried))


def _apply(edit: Edit, state: EditState, key: int) -> None:
    edit.apply(state, key)
    if not isinstance(edit, Rename):
        state.signature = key  # keys rise, and history is one line, so the last key names all before it


def _anchors(edit: Edit, person: int, state: EditState) -> Floats:
    if person not in state.tracks:
        return np.zeros((0, 5))
    frames = state.tracks[person].frames
    if isinstance(edit, Correct | Uncorrect):
        corrected = np.fromiter(state.tracks[person].corrections, np.int64)
        nearest = [_nearest(some, edit.frame) for some in (frames, np.sort(corrected))]
        frames = np.unique(np.concatenate([*nearest, frames[:: len(frames) // _ANCHORS_OF_A_FRAME + 1]]))
    else:
        if isinstance(edit, Absent) and (inside := (frames >= edit.start) & (frames < edit.stop)).any():
            frames = frames[inside]
        frames = np.union1d(frames[:: len(frames) // _ANCHORS_OF_A_PERSON + 1], frames[-1:])
    return np.column_stack([frames, state.boxes_at(person, frames).round(1)])


def _nearest(frames: Integers, frame: int) -> Integers:
    place = int(np.searchsorted(frames, frame))
    around = frames[max(place - _ANCHORS_OF_A_FRAME, 0) : place + _ANCHORS_OF_A_FRAME]
    return around[np.argsort(abs(around - frame))[:_ANCHORS_OF_A_FRAME]]


def _matches(anchors: Floats, state: EditState, least_share: float = 0.5) -> list[int]:
    """The people who are mostly where the anchors are, the one with the most such frames first."""
    frames, votes = anchors[:, 0].astype(np.int64), {}
    for person in state.ids:
        overlaps = box_overlap(state.boxes_at(person, frames), anchors[:, 1:])
        agree = overlaps[np.isfinite(overlaps)] >= SAME_FACE
        if agree.any() and agree.mean() >= least_share:
            votes[person] = agree.sum()
    return sorted(votes, key=lambda person: -votes[person])


def _candidates(entry: LogEntry, state: EditState) -> list[Edit]:
    edit, anchors = entry.edit, entry.anchors[0]
    if isinstance(edit, Correct):
        return [replace(edit, person=person) for person in _owner(edit, anchors, state)]
    people = _matches(anchors[anchors[:, 0] == edit.frame] if isinstance(edit, Uncorrect) else anchors, state)
    if isinstance(edit, Merge):
        targets = _matches(entry.anchors[1], state)
        return [Merge(person, into) for person, into in product(people + targets[1:], targets[:1])]
    if isinstance(edit, Delete | Absent):
        return [part for person in people for part in _removal(replace(edit, person=person), anchors, state)]
    return [replace(edit, person=person) for person in people]


def _removal(edit: Delete | Absent, anchors: Floats, state: EditState) -> list[Edit]:
    """The person may now be joined with somebody who was to stay. Then only the stretches that were removed go."""
    track, stretches = state.tracks[edit.person], _stretches(anchors[:, 0].astype(np.int64))
    span = range(edit.start, edit.stop) if isinstance(edit, Absent) else state.tracked.video.frames

    def were_removed(frames: Integers) -> Mask:
        return np.asarray(np.searchsorted(stretches.ravel(), frames, "right") % 2 == 1)

    corrected = np.array([frame for frame in track.corrections if frame in span], np.int64)
    if were_removed(corrected).all() and (isinstance(edit, Absent) or were_removed(track.frames).mean() > 0.9):
        return [edit]
    parts = np.clip(stretches, span.start, span.stop).tolist()
    return [Absent(edit.person, start, stop) for start, stop in parts if start < stop]


def _stretches(frames: Integers) -> Integers:
    """(n, 2) the starts and stops of the stretches on screen, from a person's anchors."""
    steps = np.diff(frames)
    stride = int(np.median(steps)) if len(frames) > _ANCHORS_OF_A_PERSON // 2 else 1  # a long track has only a sample
    runs = np.split(frames, np.flatnonzero(steps > 2 * stride + _LONGEST_LAPSE) + 1)
    return np.array([(run[0] + 1 - stride, run[-1] + stride) for run in runs])


def _owner(edit: Correct, anchors: Floats, state: EditState) -> list[int]:
    """The person to whom a correction now belongs; none if they were left out."""
    known = _matches(anchors, state, least_share=0.25)
    places = np.r_[bounding_box(edit.points)[None], anchors[anchors[:, 0] == edit.frame, 1:]]
    overlaps = {
        person: float(box_overlap(box, places).max())
        for person in state.ids
        if np.isfinite(box := state.boxes_at(person, np.array([edit.frame]))).all()
    }
    here = [
        person for person, share in overlaps.items() if share >= (SAME_FACE if person in known else _SURELY_SAME_FACE)
    ]
    if here:
        return [max(here, key=lambda person: (person in known, overlaps[person]))]
    missed = [person for person in known if person not in overlaps]
    return missed[:1] or ([state.next_id] if state.tracked.settings.get("person") is None else [])
