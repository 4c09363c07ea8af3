"""From the faces of the first pass to the boxes that the tracker may start from, and those that it must keep off."""

from collections import defaultdict
from typing import Literal, get_args

import numpy as np

from facetrail.geometry.crop import box_of_window
from facetrail.geometry.plane import box_intersection, box_overlap
from facetrail.runtime.arrays import Floats
from facetrail.settings import Progress
from facetrail.tracking.first_pass.run import FirstPass
from facetrail.tracking.linking.linker import Linker
from facetrail.tracking.models import GenericModels
from facetrail.tracking.nose.detector import nose_box
from facetrail.tracking.nose.follow import Clues
from facetrail.tracking.nose.samples import box_offsets, offset_boxes
from facetrail.tracking.observations import Observation, Track, runs_of
from facetrail.tracking.people import People

Region = Literal["nose", "face"]
REGIONS: tuple[Region, ...] = get_args(Region)
_START_EVERY = 5  # frames
_PLAINLY_ANOTHER = -2.0  # the evidence that two are one person


class StartFinder:
    def __init__(self, found: FirstPass, models: GenericModels, progress: Progress) -> None:
        self._found, self._models, self._progress = found, models, progress
        linker = Linker(found.video, found.store, models.identity)
        linked, self._describer = linker.link(found.tracklets), linker.describer
        self._people = People.of(linked, found.video, []).final_tracks()

    def for_prominent_person(self, region: Region, best_first: bool) -> Clues:
        """For the person with the greatest size times time on screen, of those who ever show the region."""
        for person in sorted(self._people, key=lambda track: -sum(abs(seen.window.side) for seen in track.values())):
            if starts := self._starts(person, region):
                in_order = starts if best_first else dict(sorted(starts.items()))
                return Clues(in_order, self._rivals(person, region), region == "nose")
        return Clues({})

    def for_box(self, frame: int, box: Floats) -> Clues:
        """For a user's box. If it is on a known face, it is found again at the same place on that face."""
        choices = [
            (float(box_overlap(known, box)), person, region, known)
            for person in self._people
            for region in REGIONS
            if frame in person and (known := self._box(person[frame], region)) is not None
            if box_intersection(known, box) > 0.5 * min(known[2:].prod(), box[2:].prod())
        ]
        if not choices:
            return Clues({frame: box}, is_exact=True)
        _, person, region, known = max(choices, key=lambda choice: choice[0])
        offset = box_offsets(known, box)
        starts = {frame: box} | {at: offset_boxes(seen, offset) for at, seen in self._starts(person, region).items()}
        rivals = {at: list(offset_boxes(np.array(seen), offset)) for at, seen in self._rivals(person, region).items()}
        return Clues(starts, rivals, region == "nose", is_exact=True)

    def _box(self, seen: Observation, region: Region) -> Floats | None:
        if region == "face":
            return box_of_window(seen.window)
        return nose_box(self._found.store.records([seen.slot])["points"][0]) if seen.has_points else None

    def _starts(self, person: Track, region: Region) -> dict[int, Floats]:
        """By frame, the best face quality first. A nose that is covered has landmarks, but is no place to start."""
        ranked, found = [], self._found
        for index in _sampled(person):
            quality = self._models.meter(found.frames.along(index, 1), person[index].window)
            box = self._box(person[index], region)
            if region == "nose":  # the landmarks and the nose detector err in different ways
                box = quality.nose if box is None or quality.nose is None else (box + quality.nose) / 2
            if box is not None:
                ranked.append((quality.rank, index, box))
            self._progress("Choosing starts", index + 1, len(found.video.frames))
        ranked.sort(key=lambda start: start[0], reverse=True)
        return {index: box for _, index, box in ranked}

    def _rivals(self, person: Track, region: Region) -> dict[int, list[Floats]]:
        """The boxes of those who are plainly not the person. Anybody else may be the person in another light."""
        own, everyone = self._describer.likenesses([person]), self._describer.likenesses(self._people)
        rivals = defaultdict(list)
        for other, evidence in zip(self._people, self._describer.evidence(own, everyone)[0], strict=True):
            if other is not person and (evidence < _PLAINLY_ANOTHER or not other.keys().isdisjoint(person)):
                for index in _sampled(other):
                    if (box := self._box(other[index], region)) is not None:
                        rivals[index].append(box)
        return dict(rivals)


def _sampled(track: Track) -> list[int]:
    """Every few frames of each stretch in which the person is seen."""
    return [index for run in runs_of(track) for index in list(run)[::_START_EVERY]]
