"""Who has which face, after some edits. It holds row numbers and not faces, so that replaying is quick."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from facetrail.edits.faces import NO_REFIT, NOTHING, Correction, Refit, corrected_columns
from facetrail.errors import InputError
from facetrail.geometry.plane import bounding_box
from facetrail.measures import completed, measures_of, with_measures
from facetrail.measures.kinds import Context, Measure, PointMeasure
from facetrail.result import Person, Result
from facetrail.runtime.arrays import Floats, Integers
from facetrail.table import CORE, Column, Faces, Values, columns_of, gather

__all__ = ["Correction", "EditState", "EditedTrack"]


@dataclass
class EditedTrack:
    """One person."""

    found: Integers = field(default_factory=lambda: np.arange(0))
    """The rising frames that have a face in the tables."""
    rows: Integers = field(default_factory=lambda: np.arange(0))
    """Their rows: first those of the tracked faces, then on into the refit's."""
    corrections: dict[int, Correction] = field(default_factory=dict)
    absent: list[range] = field(default_factory=list)
    splits: set[int] = field(default_factory=set)
    """The frames at which the user split this person from another. No face is followed across one."""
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

    def cut(self, span: range) -> EditedTrack:
        """Remove the faces of these frames, and return them."""
        inside = (self.found >= span.start) & (self.found < span.stop)
        corrections = {frame: self.corrections.pop(frame) for frame in list(self.corrections) if frame in span}
        removed = EditedTrack(self.found[inside], self.rows[inside], corrections)
        self.found, self.rows = self.found[~inside], self.rows[~inside]
        return removed


class EditState:
    def __init__(self, tracked: Result, faces: Faces, refit: Refit = NO_REFIT) -> None:
        """`faces` holds the rows of all of `tracked`'s people, end to end."""
        self.tracked, self.refit, self._faces = tracked, refit, faces
        self._context, self._columns = Context(tracked.video, tracked.settings), columns_of([refit.faces, faces])
        self.tracks: defaultdict[int, EditedTrack] = defaultdict(EditedTrack)
        self.signature = 0
        """Changes with every edit that a refit could learn from."""
        self.deleted: list[EditedTrack] = []
        self.sources: dict[int, tuple[int, ...]] = {}
        """For each correction's key, the keys of those of its frame so far from which the refit followed faces."""
        self.orphaned: set[int] = set()
        """Those of them whose frame was then marked absent. The faces that were followed from them stay."""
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

    @property
    def unrefitted_corrections(self) -> int:
        """How many corrections are newer than the refit, so that nothing has been measured in their pixels."""
        return sum(one.key not in self._seeded for track in self.tracks.values() for one in track.corrections.values())

    def track(self, person: int) -> EditedTrack:
        if not self.tracks.get(person, EditedTrack()).has_faces:
            raise InputError(f"there is no person {person}; the ids are: {', '.join(map(str, self.ids)) or 'none'}")
        return self.tracks[person]

    def name_of(self, person: int) -> str:
        return self.tracks.get(person, EditedTrack()).name or f"Person {person}"

    def orphans(self, person: int) -> Integers:
        """The refit's rows of this person's faces that were followed from a frame which is now marked absent."""
        rows = self.tracks[person].rows - len(self._refitted)
        rows = rows[rows >= 0]
        return rows[np.isin(self.refit.seeds[rows], list(self.orphaned))]

    def followed_from(self, key: int, frame: int) -> dict[int, int]:
        """By frame, the rows of the faces that the refit followed from the correction in `frame`."""
        return {other: row for other, row in self._seeded.get(key, {}).items() if other != frame}

    @property
    def is_as_tracked(self) -> bool:
        """Whether everyone has the very faces that were tracked."""
        return not self.signature and not len(self.refit.faces)

    def result(self) -> Result:
        if self.is_as_tracked:  # spares a copy of every face
            people = [
                replace(person, faces=completed(person.faces, self._context), name=self.tracks[person.id].name)
                for person in self.tracked.people
            ]
        else:
            people = [self.person(person) for person in self.ids]
        return replace(self.tracked, people=tuple(people))

    def person(self, person: int, frames: Integers | None = None) -> Person:
        """The person's faces as they stand; only those in these rising `frames`, if given."""
        track = self.tracks.get(person, EditedTrack())
        faces = self._edited(track, track.frames if frames is None else frames)
        for measure in measures_of([faces]):
            if self._is_stored(measure, track):
                continue
            if frames is not None and isinstance(measure, PointMeasure) and measure.whole_person:
                faces = faces.adding(measure.columns, partial(self._part_of_whole, person, faces.frames))
            else:
                faces = with_measures(faces, [measure], self._context)
        return Person(person, faces, track.name, track.portrait)

    def uncorrected(self, person: int, frames: Integers) -> Faces:
        """The faces that lie under the corrections, one for each of these frames; blank where there is none."""
        return self._gather(frames, self.tracks[person].rows_at(frames))

    def points_at(self, person: int, frames: Integers) -> Floats:
        """(n, 68, 2) for these rising frames, NaN where the person has none."""
        faces, points = self.person(person, frames), CORE["points"].blank(len(frames))
        points[np.searchsorted(frames, faces.frames)] = faces.points
        return points

    def boxes_at(self, person: int, frames: Integers) -> Floats:
        """(n, 4) for these frames, NaN where the person has none. This is cheap."""
        return self.boxes_of(self.tracks[person], frames)

    def boxes_of(self, track: EditedTrack, frames: Integers) -> Floats:
        boxes = np.full((len(frames), 4), np.nan)
        for chosen, table, rows in self._sources(track.rows_at(frames)):
            boxes[chosen] = table.boxes[rows]
        for row, frame in enumerate(frames.tolist()):
            if frame in track.corrections:
                boxes[row] = bounding_box(track.corrections[frame].points)
        return boxes

    def confidence(self, person: int) -> Floats:
        """For each of the track's frames; NaN where there is only a box. This is cheap."""
        track = self.tracks[person]
        frames = track.frames
        confidence = np.ones(len(frames), np.float32)
        for chosen, table, rows in self._sources(track.rows_at(frames)):
            confidence[chosen] = np.where(np.isnan(table.points[rows, 0, 0]), np.nan, table.confidence[rows])
        corrected = np.array(sorted(track.corrections), np.int64)
        confidence[np.searchsorted(frames, corrected)] = self._edited(track, corrected).confidence
        return confidence

    def best_frame(self, person: int) -> int:
        """The frame in which the person was tracked with most confidence."""
        track = self.tracks[person]
        tracked = track.rows < len(self._refitted)
        if not tracked.any():
            return int(track.frames[0])
        return int(track.found[tracked][self._faces.confidence[track.rows[tracked]].argmax()])

    def _edited(self, track: EditedTrack, frames: Integers) -> Faces:
        """The stored columns of the track's faces in these frames, with the corrections laid over them."""
        is_corrected = np.array([frame in track.corrections for frame in frames.tolist()], bool)
        rows = track.rows_at(frames)
        present = is_corrected | (rows != NOTHING)
        frames, rows, places = frames[present], rows[present], np.flatnonzero(is_corrected[present])
        if not len(places):
            return self._gather(frames, rows)
        return self._gather(frames, rows, (places, self._corrected(track, frames[places]), np.arange(len(places))))

    def _corrected(self, track: EditedTrack, frames: Integers) -> Faces:
        """What was measured in the pixels of a face holds for its correction only if a refit measured it there."""
        corrections = {frame: track.corrections[frame] for frame in frames.tolist()}
        refitted = np.array([self._seeded.get(one.key, {}).get(frame, NOTHING) for frame, one in corrections.items()])
        under = self._gather(frames, np.where(refitted != NOTHING, refitted, track.rows_at(frames)))
        sizes = self.tracked.video.sizes[self._context.rows(under)]
        core = corrected_columns(under, list(corrections.values()), refitted != NOTHING, sizes)
        faces = self._gather(frames, refitted).changed(**{name: core[name].astype(CORE[name].type) for name in core})
        of_points = [one for one in measures_of([faces]) if isinstance(one, PointMeasure) and not one.whole_person]
        return with_measures(faces, of_points, self._context)

    def _is_stored(self, measure: Measure, track: EditedTrack) -> bool:
        """Whether the tables have values that hold for this person, as far as they go."""
        tables = [self._faces, self.refit.faces] if len(self.refit.faces) else [self._faces]
        if not isinstance(measure, PointMeasure):
            return any(map(measure.is_in, tables))
        if measure.whole_person:
            return self.is_as_tracked and measure.is_in(self._faces)
        # An older version's values stand only where none of today's would come between them.
        alone = len(tables) == 1 and not track.corrections
        return measure.is_in(self._faces) if alone else all(map(measure.is_current_in, tables))

    def _part_of_whole(self, person: int, frames: Integers, column: Column) -> Values:
        whole = self.person(person).faces
        return whole[column.name][np.searchsorted(whole.frames, frames)]

    def _gather(self, frames: Integers, rows: Integers, *over: tuple[Integers, Faces, Integers]) -> Faces:
        faces = gather(len(frames), self._columns.values(), [*self._sources(rows), *over])
        return faces.changed(frames=np.asarray(frames, np.int64))

    def _sources(self, rows: Integers) -> Iterator[tuple[Integers, Faces, Integers]]:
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
