"""Who has which face, after some edits. It holds row numbers and not faces, so that replaying is quick."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from facetrail.edits.faces import NO_REFIT, NOTHING, Refit, blank_faces, put_faces
from facetrail.errors import InputError
from facetrail.geometry.plane import bounding_box
from facetrail.networks.head import head_pose
from facetrail.result import Person, Result, Step
from facetrail.runtime.arrays import Floats, Integers, Mask

_BLOCK = 4096  # faces copied at a time
_UNSEEN_CONFIDENCE = 0.5  # of a point that neither the user nor a fit has placed


class Correction(NamedTuple):
    key: int
    points: Floats
    """(68, 2)"""
    pinned: Mask
    """(68,) the points that the user placed or accepted. They never move."""
    hidden: Mask
    """(68,) the points that cannot be seen. Their confidence is 0, and they teach nothing."""


@dataclass
class EditedTrack:
    """One person."""

    found: Integers = field(default_factory=lambda: np.arange(0))
    """The rising frames that have a face in the tables."""
    rows: Integers = field(default_factory=lambda: np.arange(0))
    """Their rows: first those of the tracked faces, then on into the refit's."""
    corrections: dict[int, Correction] = field(default_factory=dict)
    absent: list[range] = field(default_factory=list)
    name: str = ""
    portrait: bytes = b""

    @property
    def has_faces(self) -> bool:
        return len(self.found) > 0 or bool(self.corrections)

    @property
    def frames(self) -> Integers:
        """The rising frames that have a face, found or corrected."""
        corrected = np.fromiter(self.corrections, np.int64)
        added = np.sort(corrected[self.rows_at(corrected) == NOTHING])
        return np.insert(self.found, np.searchsorted(self.found, added), added)

    def rows_at(self, frames: Integers) -> Integers:
        if not len(self.found):
            return np.full(len(frames), NOTHING)
        places = np.minimum(np.searchsorted(self.found, frames), len(self.found) - 1)
        return np.where(self.found[places] == frames, self.rows[places], NOTHING)

    def add(self, frames: Integers, rows: Integers) -> None:
        """Take these faces, except in frames that have one."""
        self.found, first = np.unique(np.r_[self.found, frames], return_index=True)
        self.rows = np.r_[self.rows, rows][first]

    def cut(self, span: range) -> "EditedTrack":
        """Remove the faces of these frames, and return them."""
        inside = (self.found >= span.start) & (self.found < span.stop)
        corrections = {frame: self.corrections.pop(frame) for frame in list(self.corrections) if frame in span}
        removed = EditedTrack(self.found[inside], self.rows[inside], corrections, list(self.absent))
        self.found, self.rows = self.found[~inside], self.rows[~inside]
        return removed


class EditState:
    def __init__(self, tracked: Result, faces: Person, refit: Refit = NO_REFIT) -> None:
        """`faces` holds the rows of all of `tracked`'s people, end to end."""
        self.tracked, self.refit, self._faces = tracked, refit, faces
        self.tracks: defaultdict[int, EditedTrack] = defaultdict(EditedTrack)
        self.signature = 0
        """Changes with every edit that a refit could learn from."""
        start = 0
        for person in tracked.people:
            rows = np.arange(start, start + len(person.frames))
            self.tracks[person.id] = EditedTrack(person.frames, rows, name=person.name, portrait=person.portrait)
            start += len(rows)
        self._refitted = np.full(start, NOTHING)
        self._refitted[refit.replaces[refit.replaces != NOTHING]] = np.flatnonzero(refit.replaces != NOTHING)
        self._seeded: defaultdict[int, dict[int, int]] = defaultdict(dict)
        for row in np.flatnonzero(refit.seeds != NOTHING).tolist():
            self._seeded[int(refit.seeds[row])][int(refit.faces.frames[row])] = start + row

    @property
    def ids(self) -> list[int]:
        return sorted(person for person, track in self.tracks.items() if track.has_faces)

    @property
    def next_id(self) -> int:
        return max(self.tracks, default=-1) + 1

    @property
    def has_lessons(self) -> bool:
        """Whether a refit has anything to learn, or to unlearn."""
        return len(self.refit.seeds) > 0 or any(track.corrections for track in self.tracks.values())

    def track(self, person: int) -> EditedTrack:
        if not self.tracks.get(person, EditedTrack()).has_faces:
            raise InputError(f"there is no person {person}; the ids are: {', '.join(map(str, self.ids)) or 'none'}")
        return self.tracks[person]

    def followed_from(self, key: int, frame: int) -> dict[int, int]:
        """By frame, the rows of the faces that the refit followed from the correction in `frame`."""
        return {other: row for other, row in self._seeded.get(key, {}).items() if other != frame}

    def result(self) -> Result:
        if not self.signature and not len(self.refit.seeds):  # spares a copy of every face
            people = [replace(person, name=self.tracks[person.id].name) for person in self.tracked.people]
        else:
            people = [self.person(person) for person in self.ids]
        return replace(self.tracked, people=tuple(people))

    def person(self, person: int, frames: Integers | None = None) -> Person:
        """The person's faces as they stand; only those in these rising `frames`, if given."""
        track = self.tracks.get(person, EditedTrack())
        frames = track.frames if frames is None else frames
        rows = track.rows_at(frames)
        is_corrected = np.array([frame in track.corrections for frame in frames.tolist()], bool)
        present = is_corrected | (rows != NOTHING)
        frames, rows, corrected = frames[present], rows[present], np.flatnonzero(is_corrected[present])
        corrections = [track.corrections[frame] for frame in frames[corrected].tolist()]
        refitted = np.array(
            [
                self._seeded.get(correction.key, {}).get(frame, NOTHING)
                for correction, frame in zip(corrections, frames[corrected].tolist(), strict=True)
            ],
            np.int64,
        )
        rows[corrected[refitted != NOTHING]] = refitted[refitted != NOTHING]
        faces = self._gather(frames, rows)
        if corrections:
            put_faces(faces, corrected, self._corrected(faces.take(corrected), corrections, refitted != NOTHING))
        return replace(faces, id=person, name=track.name, portrait=track.portrait)

    def uncorrected(self, person: int, frames: Integers) -> Person:
        """The faces that lie under the corrections, one for each of these frames; blank where there is none."""
        return self._gather(frames, self.tracks[person].rows_at(frames))

    def points_at(self, person: int, frames: Integers) -> Floats:
        """(n, 68, 2) for these rising frames, NaN where the person has none."""
        faces, points = self.person(person, frames), blank_faces(frames).points
        points[np.searchsorted(frames, faces.frames)] = faces.points
        return points

    def boxes_at(self, person: int, frames: Integers) -> Floats:
        """(n, 4) for these frames, NaN where the person has none. This is cheap."""
        track, boxes = self.tracks[person], np.full((len(frames), 4), np.nan)
        for chosen, table, rows in self._sources(track.rows_at(frames)):
            boxes[chosen] = table.boxes[rows]
        for row, frame in enumerate(frames.tolist()):
            if frame in track.corrections:
                boxes[row] = bounding_box(track.corrections[frame].points)
        return boxes

    def confidence(self, person: int) -> Floats:
        """For each of the track's frames: 1 where corrected, and NaN where there is only a box. This is cheap."""
        track = self.tracks[person]
        frames = track.frames
        confidence = np.ones(len(frames), np.float32)
        for chosen, table, rows in self._sources(track.rows_at(frames)):
            confidence[chosen] = np.where(np.isnan(table.points[rows, 0, 0]), np.nan, table.confidence[rows])
        confidence[np.searchsorted(frames, list(track.corrections))] = 1
        return confidence

    def best_frame(self, person: int) -> int:
        """The frame in which the person was tracked with most confidence."""
        track = self.tracks[person]
        tracked = track.rows < len(self._refitted)
        if not tracked.any():
            return int(track.frames[0])
        return int(track.found[tracked][self._faces.confidence[track.rows[tracked]].argmax()])

    def _gather(self, frames: Integers, rows: Integers) -> Person:
        faces = blank_faces(frames)
        for chosen, table, table_rows in self._sources(rows):
            for start in range(0, len(chosen), _BLOCK):
                put_faces(faces, chosen[start : start + _BLOCK], table.take(table_rows[start : start + _BLOCK]))
        return faces

    def _sources(self, rows: Integers) -> Iterator[tuple[Integers, Person, Integers]]:
        """For the tracked faces and the refit's: which of `rows` it has, the table, and their rows in it."""
        count = len(self._refitted)
        in_refit = np.where(rows >= count, rows - count, NOTHING)
        tracked = (rows != NOTHING) & (rows < count)
        in_refit[tracked] = self._refitted[rows[tracked]]
        for table, table_rows, chosen in (
            (self._faces, rows, tracked & (in_refit == NOTHING)),
            (self.refit.faces, in_refit, in_refit != NOTHING),
        ):
            yield np.flatnonzero(chosen), table, table_rows[chosen]

    def _corrected(self, faces: Person, corrections: list[Correction], refitted: Mask) -> Person:
        _, given, pinned, hidden = map(np.array, zip(*corrections, strict=True))
        points = np.where((refitted[:, None] & ~pinned)[..., None], faces.points, given)
        seen = np.where(pinned, 1, np.nan_to_num(faces.point_confidence, nan=_UNSEEN_CONFIDENCE))
        video = self.tracked.video
        at = faces.frames - video.first_frame
        return replace(
            faces,
            points=points,
            point_confidence=np.where(hidden, 0, seen),
            confidence=np.maximum(faces.confidence, seen.mean(1)),
            pose=head_pose(points, video.sizes[at], video.pixel_aspects[at]),
            boxes=bounding_box(points),
            steps=np.full(len(points), Step.CORRECTED),
        )
