"""What tracking a video gives: its people, and for each the faces found."""

import unicodedata
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facetrail.errors import InputError
from facetrail.runtime.arrays import Floats, Integers
from facetrail.table import Faces, Selection, Values
from facetrail.video.remarks import remarks_on


class Step(IntEnum):
    """What produced a face."""

    GENERIC = 1
    """Step 1: the generic networks."""
    DETECTOR = 2
    """Step 2: found by the person's own detector."""
    MODEL = 3
    """Step 3: fitted by the person's own landmark model."""
    UPDATE = 4
    """Step 4: found by the updated detector, or fitted from the neighbouring frame."""
    NOSE = 5
    """Followed by the nose tracker. There may be only a box."""
    CORRECTED = 6
    """A user placed or accepted points in this frame."""


@dataclass(frozen=True, eq=False, init=False)
class Person:
    """One person's table of `faces`, in rising order of frame. Its columns are attributes here too.

    Each has n rows: `frames`, `points` (n, 68, 2), `point_confidence`, `errors`, `visibility` and `hidden` (n, 68),
    `confidence`, `boxes` (n, 4), `steps`, `has_points`, and the measures' columns, such as `pose` (n, 6).
    """

    id: int
    faces: Faces
    name: str
    portrait: bytes
    """A JPEG of the face in its best frame."""

    def __init__(
        self, id: int, faces: Faces | None = None, name: str = "", portrait: bytes = b"", **columns: Values
    ) -> None:
        """Columns may be given by name, also to `dataclasses.replace`."""
        faces = Faces(len(columns["frames"])) if faces is None else faces
        vars(self).update(id=id, faces=faces.changed(**columns) if columns else faces, name=name, portrait=portrait)

    def __getattr__(self, name: str) -> Values:
        if name.startswith("_"):  # as copying and pickling ask, before there are any faces
            raise AttributeError(name)
        values: Values = getattr(self.faces, name)
        return values

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.faces.columns, "has_points", "hidden"]

    def take(self, rows: Selection) -> Person:
        """The same person with only these rows."""
        return replace(self, faces=self.faces.take(rows))


@dataclass(frozen=True, eq=False)
class VideoInfo:
    """The frames that were tracked. Every array has one row for each of them."""

    path: Path
    """The absolute path of the video, photo or folder."""
    fingerprint: str
    """Tells whether a file is still the one that was tracked."""
    fps: float
    first_frame: int
    """The number of the first tracked frame; above 0 when tracking began at a later `start`."""
    timestamps: Floats
    """(frames,) float64 seconds from the video's first frame."""
    sizes: Integers
    """(frames, 2) width and height of the upright pixel grid."""
    pixel_aspects: Floats
    """(frames,) width over height of a pixel."""
    cuts: tuple[int, ...] = ()
    """The frames that begin a new shot."""
    file_names: tuple[str, ...] = ()
    """For a folder of frames, the name of each."""
    damage: str = ""
    """Where and how the video broke, if it did."""
    rate_is_guessed: bool = False
    """True if the file stated no frame rate and none was given, so that the timestamps may be wrong."""
    modified: str = ""
    """Stands for the modification times that its files had."""

    @property
    def remarks(self) -> str:
        """What the user should know before trusting the numbers, in one line; usually nothing."""
        return remarks_on(self.damage, self.fps if self.rate_is_guessed else None, self.sizes, self.first_frame)

    @property
    def frames(self) -> range:
        return range(self.first_frame, self.first_frame + len(self.timestamps))

    @property
    def shot_bounds(self) -> list[int]:
        """The first frame of each shot, and then the frame after the last."""
        return [self.frames.start, *self.cuts, self.frames.stop]

    def shots_of(self, frames: Integers) -> Integers:
        """The shot that each of these frames is in, counted from 0 at the first tracked frame."""
        return np.searchsorted(self._cuts, frames, "right")

    @cached_property
    def _cuts(self) -> Integers:
        return np.array(self.cuts, np.int64)


class LikelyMerge(NamedTuple):
    """Two ids that may well be one person. Tracking was not sure enough to join them."""

    one: int
    other: int
    probability: float


@dataclass(frozen=True, eq=False)
class Result:
    video: VideoInfo
    people: tuple[Person, ...]
    """Ids count from 0, the person longest on screen first."""
    settings: dict[str, Any] = field(default_factory=dict)
    release: dict[str, str] = field(default_factory=dict)
    """The versions of "facetrail" and of each weight file that tracked it. Results of 0.2.0 do not say."""
    likely_merges: tuple[LikelyMerge, ...] = ()
    """Between the people as they were tracked, the likeliest first."""

    def named(self, name: str) -> tuple[Person, ...]:
        """Whoever has this name."""
        wanted = unicodedata.normalize("NFC", name)
        return tuple(one for one in self.people if one.name and unicodedata.normalize("NFC", one.name) == wanted)

    def person(self, person_id: int) -> Person:
        for person in self.people:
            if person.id == person_id:
                return person
        known = ", ".join(str(person.id) for person in self.people) or "none"
        raise InputError(f"{self.video.path}: there is no person {person_id}; the ids are: {known}")

    def points(self, person_id: int) -> Floats:
        """(frames, 68, 2) for every tracked frame, NaN where the person has no landmarks."""
        person = self.person(person_id)
        points = np.full((len(self.video.frames), *person.points.shape[1:]), np.nan, np.float32)
        points[person.frames - self.video.first_frame] = person.points
        return points

    @property
    def coverage(self) -> float:
        """The share of frames in which somebody has landmarks."""
        covered = np.zeros(len(self.video.frames), bool)
        for person in self.people:
            covered[person.frames[person.has_points] - self.video.first_frame] = True
        return float(covered.mean())
