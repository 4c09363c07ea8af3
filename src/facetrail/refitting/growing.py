"""Carry corrections into the frames around them where the person was missed, or tracked in the wrong place.

Following only adds. It ends at a good face, at a cut, and at whatever the user has decided: an absence, a split, a
deleted person or another correction.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from facetrail.edits.faces import Correction
from facetrail.edits.state import EditState
from facetrail.geometry.crop import face_window
from facetrail.geometry.plane import bounding_box, box_overlap
from facetrail.refitting.lessons import differ
from facetrail.refitting.missed import Followed, confirm, follow_face
from facetrail.runtime.arrays import Floats
from facetrail.settings import Progress
from facetrail.table import DOUBTFUL
from facetrail.tracking.first_pass.fitter import LOST, Fit, GenericFitter
from facetrail.tracking.walk import walk
from facetrail.video.cache import FrameCache
from facetrail.video.frame import Frame, grid_to_view, view_to_grid
from facetrail.video.source import FrameReader

_TAKEN = 0.5  # the overlap with someone else's box at which a face is theirs


@dataclass
class Growth:
    """What the video says about one person's corrections. Points are in the frames' view."""

    corrections: dict[int, Correction]
    drawn: set[int] = field(default_factory=set)
    """The corrected frames in which tracking had no face, or had it somewhere else."""
    missed: set[int] = field(default_factory=set)
    """Those of them in which tracking did not have this face at all, not even badly."""
    confirmed: dict[int, Followed] = field(default_factory=dict)
    """For the drawn frames in which the generic fitter sees that face too, its own fit."""
    followed: dict[int, Followed] = field(default_factory=dict)
    seeds: dict[int, int] = field(default_factory=dict)
    """For each followed face, the corrected frame that it was followed from."""

    @property
    def added(self) -> set[int]:
        """The frames whose faces do not come from tracking."""
        return self.drawn | self.followed.keys()

    def stands(self, frame: int) -> bool:
        """Whether a correction is known to be a face: to tracking, to the fitter, or as the user placed most of it."""
        one = self.corrections[frame]
        placed = one.pinned.any() and (one.pinned | one.hidden).mean() > 0.5
        return frame not in self.drawn or frame in self.confirmed or bool(placed)

    def teaches(self, frame: int) -> bool:
        """Whether the user placed any point of a face that a network has seen too."""
        one = self.corrections[frame]
        return (frame not in self.drawn or frame in self.confirmed) and bool((one.pinned & ~one.hidden).any())


def grow(state: EditState, reader: FrameReader, fitter: GenericFitter, progress: Progress) -> dict[int, Growth]:
    """The growth of everyone who has a correction."""
    grower = _Grower(state, reader, fitter)
    seeds = [(person, frame) for person, growth in grower.growths.items() for frame in growth.corrections]
    for done, (person, frame) in enumerate(seeds):
        progress("Following corrections", done, len(seeds))
        grower.grow_from(person, frame)
    return grower.growths


class _Grower:
    def __init__(self, state: EditState, reader: FrameReader, fitter: GenericFitter) -> None:
        self._state, self._reader, self._fitter, self._video = state, reader, fitter, state.tracked.video
        self.growths = {
            person: Growth({frame: self._in_view(one, frame) for frame, one in sorted(corrections.items())})
            for person in state.ids
            if (corrections := state.tracks[person].corrections)
        }

    def grow_from(self, person: int, seed: int) -> None:
        growth = self.growths[person]
        points, under = growth.corrections[seed].points, self._tracked(person, seed)
        if drawn := under is None or differ(under, points):
            growth.drawn.add(seed)
        if under is None or not face_window(under).coincides(face_window(points)):
            growth.missed.add(seed)
        ways = [self._way(person, seed, direction) for direction in (-1, 1)]
        ways = [way for way in ways if way and (drawn or self._tracked(person, way[0]) is None)]
        if not (drawn or (ways and growth.teaches(seed))):
            return
        first = self._reader.frame(seed)
        if (fit := confirm(first, points, self._fitter)) and drawn:
            growth.confirmed[seed] = Followed(fit.face.points, fit.face.errors, fit.face.visibility, fitted=True)
        for way in ways if growth.stands(seed) else ():
            for frame, face in self._follow(person, first, points, fit, way):
                seen = (
                    face if face.fitted else face._replace(visibility=np.float32(1) - growth.corrections[seed].hidden)
                )
                growth.followed[frame], growth.seeds[frame] = seen, seed

    def _way(self, person: int, seed: int, direction: int) -> range:
        """The frames from beside `seed` up to the first that following may not enter."""
        track, frames = self._state.tracks[person], self._video.frames
        spans = [*track.absent, *(range(frame, frame + 1) for frame in track.corrections)]
        if any(seed + direction in span for span in spans):
            return range(0)
        walls = [frames.start, frames.stop, *self._video.cuts, *track.splits]  # each lies just before its frame
        if direction > 0:
            return range(seed + 1, min(wall for wall in (*walls, *(span.start for span in spans)) if wall > seed))
        return range(seed - 1, max(wall for wall in (*walls, *(span.stop for span in spans)) if wall <= seed) - 1, -1)

    def _follow(
        self, person: int, first: Frame, points: Floats, fit: Fit | None, way: range
    ) -> Iterator[tuple[int, Followed]]:
        advance, cache = follow_face(first, points, fit, self._fitter), FrameCache(self._reader, first.nbytes, [first])

        def look(index: int, _: int) -> Followed | None:
            if index in self.growths[person].followed:
                return None
            frame = cache.get(index, way.step)
            face = advance(frame)
            return (
                face if face and self._may_replace(person, frame, face) and self._is_free(person, frame, face) else None
            )

        return walk(way, look)

    def _may_replace(self, person: int, frame: Frame, face: Followed) -> bool:
        """A tracked face gives way only to one that the fitter found, and only if the fitter disowns it."""
        tracked = self._tracked(person, frame.index)
        if tracked is None:
            return True
        if not face.fitted or not differ(tracked, face.points):
            return False
        sure = self._state.uncorrected(person, np.array([frame.index])).confidence[0] >= DOUBTFUL
        if sure and face_window(tracked).coincides(face_window(face.points)):
            return False
        return not confirm(frame, tracked, self._fitter, LOST) and bool(confirm(frame, face.points, self._fitter))

    def _is_free(self, person: int, frame: Frame, face: Followed) -> bool:
        """Whether nobody else has this very face, not even someone who was deleted."""
        state, at = self._state, np.array([frame.index])
        others = [track for other, track in state.tracks.items() if other != person]
        boxes = [state.boxes_of(track, at)[0] for track in (*others, *state.deleted)]
        followed = [growth.followed[frame.index] for growth in self.growths.values() if frame.index in growth.followed]
        own, *theirs = (bounding_box(view_to_grid(one.points, frame.pixel_aspect)) for one in (face, *followed))
        return not (box_overlap(own, np.reshape([*boxes, *theirs], (-1, 4))) > _TAKEN).any()

    def _tracked(self, person: int, frame: int) -> Floats | None:
        faces = self._state.uncorrected(person, np.array([frame]))
        return grid_to_view(faces.points[0], self._aspect(frame)) if faces.has_points[0] else None

    def _in_view(self, correction: Correction, frame: int) -> Correction:
        return correction._replace(points=grid_to_view(correction.points, self._aspect(frame)))

    def _aspect(self, frame: int) -> float:
        return float(self._video.pixel_aspects[frame - self._video.first_frame])
