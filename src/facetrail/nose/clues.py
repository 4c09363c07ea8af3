"""From the people of a video to the boxes that the tracker may start from, and those that it must keep off."""

from collections import defaultdict
from typing import Literal, get_args

import numpy as np

from facetrail.geometry.crop import box_of_window
from facetrail.geometry.plane import box_intersection, box_overlap
from facetrail.networks.identity import SAME_PERSON_ELSEWHERE
from facetrail.nose.cast import Member
from facetrail.nose.survey import Glimpse
from facetrail.runtime.arrays import Floats
from facetrail.tracking.nose.follow import Clues
from facetrail.tracking.nose.samples import box_offsets, offset_boxes

Region = Literal["nose", "face"]
REGIONS: tuple[Region, ...] = get_args(Region)


def clues_for_person(people: list[Member], region: Region, best_first: bool) -> Clues:
    """For the most prominent person whose region is ever seen."""
    for person in people:
        if boxes := _boxes(person, region):
            starts = boxes if best_first else dict(sorted(boxes.items()))
            return Clues(starts, _rivals(people, person, region), region == "nose")
    return Clues({})


def clues_for_box(people: list[Member], frame: int, box: Floats) -> Clues:
    """For a user's box. If it is on a known face, it is found again at the same place on that face."""
    choices = [
        (float(box_overlap(known, box)), person, region, known)
        for person in people
        for region in REGIONS
        if frame in person.glimpses and (known := _box(person.glimpses[frame], region)) is not None
        if box_intersection(known, box) > 0.5 * min(known[2:].prod(), box[2:].prod())
    ]
    if not choices:
        return Clues({frame: box}, is_exact=True)
    _, person, region, known = max(choices, key=lambda choice: choice[0])
    offset = box_offsets(known, box)
    starts = {frame: box} | {at: offset_boxes(seen, offset) for at, seen in _boxes(person, region).items()}
    rivals = {at: list(offset_boxes(np.array(seen), offset)) for at, seen in _rivals(people, person, region).items()}
    return Clues(starts, rivals, region == "nose", is_exact=True)


def _box(glimpse: Glimpse, region: Region) -> Floats | None:
    return glimpse.quality.nose if region == "nose" else box_of_window(glimpse.window)


def _boxes(person: Member, region: Region) -> dict[int, Floats]:
    """By frame, the best first."""
    ranked = sorted(person.glimpses.values(), key=lambda glimpse: glimpse.quality.rank, reverse=True)
    return {glimpse.frame: box for glimpse in ranked if (box := _box(glimpse, region)) is not None}


def _rivals(people: list[Member], person: Member, region: Region) -> dict[int, list[Floats]]:
    """Those who are plainly not the person. Anybody else may be the person in another light."""
    rivals = defaultdict(list)
    for other in people:
        if other is not person and person.likeness(other, unknown=1) < SAME_PERSON_ELSEWHERE:
            for frame, box in _boxes(other, region).items():
                rivals[frame].append(box)
    return dict(rivals)
