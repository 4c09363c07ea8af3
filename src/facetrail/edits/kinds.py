"""The edits. `check` refuses one that makes no sense now; `apply` never fails, so that every history replays."""

import unicodedata
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from functools import cached_property
from typing import ClassVar

import numpy as np

from facetrail.edits.state import Correction, EditedTrack, EditState
from facetrail.errors import InputError
from facetrail.geometry.markup import POINT_COUNT
from facetrail.geometry.plane import box_overlap
from facetrail.runtime.arrays import Floats, Integers, Mask
from facetrail.runtime.wording import counted

SAME_FACE = 0.3
"""Boxes in one frame that overlap this much show one face."""
LONGEST_NAME = 200
_NOT_IN_A_NAME = ("Cc", "Cs", "Zl", "Zp")  # controls, halves of characters, and line breaks
FARTHEST_POINT = 1e5  # pixels
EVERY_FRAME = range(1 << 62)


@dataclass(frozen=True, eq=False)
class Edit(ABC):
    person: int

    roles: ClassVar[tuple[str, ...]] = ("person",)
    """The fields that hold ids."""

    def __post_init__(self) -> None:
        """A whole number may come as a float, as from a table."""
        for name, value in vars(self).items():
            if isinstance(value, float | np.number) and float(value).is_integer():
                object.__setattr__(self, name, int(value))

    def check(self, state: EditState) -> None:
        self.check_form(state.tracked.video.frames)
        self._check_sense(state)

    def check_form(self, frames: range) -> None:
        """Refuse what could not be applied to any state of these tracked frames."""
        for part in fields(self):
            value = getattr(self, part.name)
            if part.type is int and not (isinstance(value, int) and value in EVERY_FRAME):
                raise InputError(f"an edit's {part.name} must be a whole number from 0")

    def _check_sense(self, state: EditState) -> None:
        state.track(self.person)

    @abstractmethod
    def apply(self, state: EditState, key: int) -> None: ...


@dataclass(frozen=True, eq=False)
class Correct(Edit):
    """Give a person's face in one frame, from 0. The id `State.next_id` makes a new person."""

    frame: int
    points: Floats
    """(68, 2), with a best guess for those that are not pinned."""
    pinned: tuple[int, ...] = tuple(range(POINT_COUNT))
    hidden: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "points", np.array(self.points, np.float32))
        for name in ("pinned", "hidden"):
            chosen = np.array(list(getattr(self, name)))
            object.__setattr__(self, name, tuple((np.flatnonzero(chosen) if chosen.dtype == bool else chosen).tolist()))

    def check_form(self, frames: range) -> None:
        super().check_form(frames)
        if self.frame not in frames:
            raise InputError(f"frame {self.frame + 1} is not among the tracked frames")
        if self.points.shape != (POINT_COUNT, 2) or not (abs(self.points) < FARTHEST_POINT).all():
            raise InputError(f"frame {self.frame + 1}: a face needs {POINT_COUNT} points in or near the picture")
        if np.ptp(self.points, axis=0).min() < 1:
            raise InputError(f"frame {self.frame + 1}: the points lie on one line")
        if not all(isinstance(point, int) and 0 <= point < POINT_COUNT for point in (*self.pinned, *self.hidden)):
            raise InputError(f"points are numbered from 0 to {POINT_COUNT - 1}")

    def _check_sense(self, state: EditState) -> None:
        if self.person != state.next_id:
            state.track(self.person)

    def apply(self, state: EditState, key: int) -> None:
        track = state.tracks[self.person]
        earlier = track.corrections.get(self.frame)
        track.corrections[self.frame] = Correction(key, self.points, *self._masks)
        state.sources[key] = state.sources[earlier.key] if earlier else ()
        if followed := state.followed_from(key, self.frame):
            state.sources[key] += (key,)
            track.add(np.array(list(followed)), np.array(list(followed.values())))

    @cached_property
    def _masks(self) -> tuple[Mask, Mask]:
        """Made once, since every later edit replays this one."""
        pinned, hidden = np.zeros((2, POINT_COUNT), bool)
        pinned[list(self.pinned)] = hidden[list(self.hidden)] = True
        return pinned, hidden


@dataclass(frozen=True, eq=False)
class Uncorrect(Edit):
    """Take back the correction of one frame."""

    frame: int

    def _check_sense(self, state: EditState) -> None:
        if self.frame not in state.track(self.person).corrections:
            raise InputError(f"frame {self.frame + 1} has no correction for {state.name_of(self.person)}")

    def apply(self, state: EditState, key: int) -> None:
        state.tracks[self.person].corrections.pop(self.frame, None)


@dataclass(frozen=True, eq=False)
class Absent(Edit):
    """The person is not in the frames from `start` to before `stop`."""

    start: int
    stop: int

    def check_form(self, frames: range) -> None:
        super().check_form(frames)
        if self.start >= self.stop:
            raise InputError("the range has no frames")

    def apply(self, state: EditState, key: int) -> None:
        removed = state.tracks[self.person].cut(range(self.start, self.stop))
        state.tracks[self.person].absent.append(range(self.start, self.stop))
        for correction in removed.corrections.values():
            state.orphaned.update(state.sources[correction.key])


@dataclass(frozen=True, eq=False)
class Delete(Edit):
    def apply(self, state: EditState, key: int) -> None:
        state.deleted.append(state.tracks[self.person])
        state.tracks[self.person] = EditedTrack()


@dataclass(frozen=True, eq=False)
class Rename(Edit):
    name: str

    def check_form(self, frames: range) -> None:
        super().check_form(frames)
        if not isinstance(self.name, str):
            raise InputError("a name must be text")

    def _check_sense(self, state: EditState) -> None:
        state.track(self.person)
        if len(self.name) > LONGEST_NAME:
            raise InputError(f"a name has at most {LONGEST_NAME} characters, and this one has {len(self.name)}")
        if any(unicodedata.category(letter) in _NOT_IN_A_NAME for letter in self.name):
            raise InputError("a name is one line, without control characters")

    def apply(self, state: EditState, key: int) -> None:
        state.tracks[self.person].name = self.name


@dataclass(frozen=True, eq=False)
class Split(Edit):
    """From `frame` on, the faces belong to a new person."""

    frame: int

    def _check_sense(self, state: EditState) -> None:
        frames = state.track(self.person).frames
        if not frames[0] < self.frame <= frames[-1]:
            raise InputError(
                f"{state.name_of(self.person)} needs faces both before frame {self.frame + 1} and from it on"
            )

    def apply(self, state: EditState, key: int) -> None:
        earlier = state.tracks[self.person]
        later = earlier.cut(EVERY_FRAME[self.frame :])
        earlier.portrait = b""  # it may show the other person
        later.absent = _without(earlier.absent, range(self.frame))
        earlier.absent = _without(earlier.absent, EVERY_FRAME[self.frame :])
        later.splits = {self.frame, *(frame for frame in earlier.splits if frame > self.frame)}
        earlier.splits = {self.frame, *(frame for frame in earlier.splits if frame < self.frame)}
        state.tracks[state.next_id] = later


@dataclass(frozen=True, eq=False)
class Merge(Edit):
    """The person's faces go to the person `into`."""

    into: int

    roles = ("person", "into")

    def _check_sense(self, state: EditState) -> None:
        source, target = state.track(self.person), state.track(self.into)
        if source is target:
            raise InputError("a person cannot be merged into themselves")
        both = np.intersect1d(source.frames, target.frames)
        overlaps = box_overlap(state.boxes_at(self.person, both), state.boxes_at(self.into, both))
        clashes = {*both[overlaps < SAME_FACE].tolist(), *(source.corrections.keys() & target.corrections.keys())}
        if clashes:
            raise InputError(
                f"{state.name_of(self.person)} and {state.name_of(self.into)} each have a face of their own in"
                f" {counted(len(clashes), 'frame')}, from frame {min(clashes) + 1}; mark one of them absent there first"
            )

    def apply(self, state: EditState, key: int) -> None:
        source, target = state.tracks[self.person], state.tracks[self.into]
        state.tracks[self.person] = EditedTrack()
        target.absent = _not_filled(target.absent, source.frames) + _not_filled(source.absent, target.frames)
        target.splits ^= source.splits
        target.add(source.found, source.rows)
        target.corrections |= source.corrections
        target.name, target.portrait = target.name or source.name, target.portrait or source.portrait


def _without(spans: list[range], hole: range) -> list[range]:
    sides = ((range(one.start, min(one.stop, hole.start)), range(max(one.start, hole.stop), one.stop)) for one in spans)
    return [side for both in sides for side in both if side]


def _not_filled(absent: list[range], frames: Integers) -> list[range]:
    """What is left of these absences when each loses the part over which the rising `frames` stretch."""
    left = []
    for span in absent:
        inside = frames[(frames >= span.start) & (frames < span.stop)].tolist()
        left += _without([span], range(inside[0], inside[-1] + 1)) if inside else [span]
    return left


KINDS: dict[str, type[Edit]] = {
    "correct": Correct,
    "uncorrect": Uncorrect,
    "absent": Absent,
    "delete": Delete,
    "rename": Rename,
    "split": Split,
    "merge": Merge,
}


def kind_of(edit: Edit) -> str:
    return next(name for name, kind in KINDS.items() if isinstance(edit, kind))
