"""From what a page asks to the edits that are stored, when the result may have changed since the page showed it.

Changes that do not touch each other are both kept. Where they do, a `Clash` lets the user decide.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facetrail.edits.kinds import EVERY_FRAME, KINDS, Absent, Correct, Delete, Edit, Merge, Rename, Split, Uncorrect
from facetrail.edits.state import EditState
from facetrail.errors import FacetrailError
from facetrail.geometry.markup import POINT_COUNT
from facetrail.geometry.plane import bounding_box, box_overlap
from facetrail.refitting.completion import complete_face
from facetrail.refitting.lessons import differ
from facetrail.review.messages import Basis, Drawing, Editing, FaceChange, Marks
from facetrail.review.wording import describe_action
from facetrail.runtime.arrays import Floats, Mask
from facetrail.runtime.wording import counted
from facetrail.store.file import Snapshot

_SAME_PLACE = 0.01  # pixels; points pass through the page rounded
_VERY_FACE = 0.7  # the overlap by which a face is known again under another id
_AGAIN = "Your change is not saved. Look at it again, and repeat it."
_TRACKED_AGAIN = f"The video was tracked again, so an id may now mean someone else. {_AGAIN}"


@dataclass
class Clash(FacetrailError):
    text: str
    may_insist: bool = True
    """Whether the change may be sent again, with the present state as its basis."""
    disputed: dict[str, object] | None = None
    """The `numbers` of the points that both sides moved, and all the `points` as they are stored."""


class Resolved(NamedTuple):
    edits: list[Edit]
    person: int
    """Whom to show afterwards."""


class _Face(NamedTuple):
    points: Floats
    pinned: Mask
    hidden: Mask

    @classmethod
    def of(cls, marks: Marks) -> _Face:
        return cls(np.array(marks.points), _mask(marks.pinned), _mask(marks.hidden))

    def moved(self, other: _Face) -> Mask:
        return np.asarray(abs(self.points - other.points).max(1) > _SAME_PLACE)

    def placed_otherwise(self, other: _Face) -> Mask:
        """The points that are pinned in one and not the other, or in another place."""
        return np.asarray((self.pinned != other.pinned) | (self.pinned & self.moved(other)))


def require_current(snapshot: Snapshot, basis: Basis) -> None:
    """For undo and redo, which would otherwise take back an edit that the user has not seen."""
    if basis.revision != snapshot.head.revision:
        raise Clash("Another tab or program has edited it, so nothing was undone or redone.", may_insist=False)


def resolve(snapshot: Snapshot, asked: Editing) -> Resolved:
    state, change, basis = snapshot.state, asked.edit, asked.basis
    if isinstance(change, FaceChange):
        return _change_face(snapshot, change, basis)
    if isinstance(change, Drawing):
        person = state.next_id if change.person is None else change.person
        edit: Edit = Correct(person, change.frame, np.array(change.points), pinned=())
    else:
        edit = KINDS[change.kind](**change.model_dump(exclude={"kind"}))
    if basis.revision != snapshot.head.revision:
        _check_untouched(snapshot, edit, basis)
    return Resolved([edit], state.next_id if isinstance(edit, Split) else edit.person)


def _check_untouched(snapshot: Snapshot, mine: Edit, basis: Basis) -> None:
    if basis.tracking != str(snapshot.head.tracking):
        raise Clash(_TRACKED_AGAIN, may_insist=False)
    done = snapshot.actions[: snapshot.head.done]
    keys = [0, *(action[-1].key for action in done)]
    if basis.last not in keys:
        raise Clash("Another tab or program has undone an edit since you began this one.")
    for action in reversed(done[keys.index(basis.last) :]):
        if any(_touch(mine, theirs) for entry in action for theirs in entry.edits):
            label = describe_action(action, snapshot)["label"]
            possible = all(getattr(mine, role) in snapshot.state.ids for role in mine.roles)
            raise Clash(f"Since you began, there has been this: {label}. {'' if possible else _AGAIN}", possible)


def _touch(mine: Edit, theirs: Edit) -> bool:
    if not {getattr(mine, role) for role in mine.roles} & {getattr(theirs, role) for role in theirs.roles}:
        return False
    if isinstance(mine, Rename) or isinstance(theirs, Rename):
        return all(isinstance(edit, Rename | Merge | Delete) for edit in (mine, theirs))
    these, those = _reach(mine), _reach(theirs)
    return max(these.start, those.start) < min(these.stop, those.stop)


def _reach(edit: Edit) -> range:
    match edit:
        case Correct() | Uncorrect():
            return range(edit.frame, edit.frame + 1)
        case Absent():
            return range(edit.start, edit.stop)
        case Split():
            return EVERY_FRAME[edit.frame :]
    return EVERY_FRAME


def _change_face(snapshot: Snapshot, change: FaceChange, basis: Basis) -> Resolved:
    """Apply what the user changed in the face that they saw to that face as it is now, whoever has it."""
    state, frame = snapshot.state, change.frame
    mine, seen = _Face.of(change), _Face.of(change.seen)
    informed, same_ids = basis.revision == snapshot.head.revision, basis.tracking == str(snapshot.head.tracking)
    person = _owner(state, change.person if same_ids else None, frame, seen.points)
    if person is None:
        if not informed:
            gone = f"The face in frame {frame + 1} has been removed. Keeping your change brings it back."
            raise Clash(gone) if same_ids else Clash(_TRACKED_AGAIN, may_insist=False)
        person = change.person if change.person in state.ids else state.next_id
        return Resolved([Correct(person, frame, *_fields(mine))], person)

    theirs = _stored(state, person, frame)
    placed = mine.placed_otherwise(seen) & ~_mask(change.spared)
    disputed = placed & theirs.placed_otherwise(seen) & theirs.placed_otherwise(mine)
    if disputed.any() and not informed:
        raise Clash(
            f"In frame {frame + 1}, another tab or program has changed {counted(int(disputed.sum()), 'point')} of"
            f" {state.name_of(person)} that you changed too. All other changes are kept either way.",
            disputed={"numbers": np.flatnonzero(disputed).tolist(), "points": theirs.points.tolist()},
        )
    pinned = np.where(placed, mine.pinned, theirs.pinned)
    hidden = np.where(mine.hidden != seen.hidden, mine.hidden, theirs.hidden)
    points = np.where((placed & pinned)[:, None], mine.points, theirs.points)
    if (placed & pinned).any() and (mine.moved(seen) & ~mine.pinned).any():  # Assist moved the free points
        if theirs.moved(seen).any():
            points = complete_face(state, person, theirs.points, np.where(pinned[:, None], points, np.nan))
        else:
            points = np.where(pinned[:, None], points, mine.points)
    return Resolved(_edits_for(state, person, frame, _Face(points, pinned, hidden), theirs), person)


def _edits_for(state: EditState, person: int, frame: int, face: _Face, stored: _Face) -> list[Edit]:
    """A face with nothing pinned or hidden is no correction, unless it was drawn where tracking has no such face."""
    if not (face.placed_otherwise(stored) | (face.hidden != stored.hidden)).any():
        return []
    under = state.uncorrected(person, np.array([frame]))
    if not (face.pinned | face.hidden).any() and under.has_points[0] and not differ(under.points[0], face.points):
        return [Uncorrect(person, frame)]
    return [Correct(person, frame, *_fields(face))]


def _owner(state: EditState, named: int | None, frame: int, points: Floats) -> int | None:
    at = np.array([frame])
    present = [person for person in state.ids if np.isfinite(state.points_at(person, at)).all()]
    if named in present:
        return named
    overlaps = {person: box_overlap(state.boxes_at(person, at)[0], bounding_box(points)) for person in present}
    return max((person for person in present if overlaps[person] > _VERY_FACE), key=overlaps.__getitem__, default=None)


def _stored(state: EditState, person: int, frame: int) -> _Face:
    points, correction = state.points_at(person, np.array([frame]))[0], state.tracks[person].corrections.get(frame)
    return _Face(points, correction.pinned, correction.hidden) if correction else _Face(points, _mask(()), _mask(()))


def _mask(numbers: tuple[int, ...]) -> Mask:
    return np.isin(np.arange(POINT_COUNT), numbers)


def _fields(face: _Face) -> tuple[Floats, tuple[int, ...], tuple[int, ...]]:
    return face.points, tuple(np.flatnonzero(face.pinned).tolist()), tuple(np.flatnonzero(face.hidden).tolist())
