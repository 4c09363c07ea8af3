"""Where the nose is hidden, or too small or blurred to follow, follow the face around it."""

from itertools import pairwise, takewhile

import numpy as np

from facetrail.geometry.crop import window_of_box
from facetrail.geometry.plane import box_centre
from facetrail.tracking.nose.follow import NoseFollower
from facetrail.tracking.nose.samples import box_offsets, offset_boxes
from facetrail.tracking.nose.tracker import Estimate, Tracker
from facetrail.tracking.walk import every_frame, walk

_FACE_PER_NOSE = 2.6
_PATIENCE = 8  # frames for which a lost face is looked for


def fill_from_surroundings(follower: NoseFollower) -> None:
    """Follow the face through each stretch between two starts in which the nose was lost."""
    for shot in follower.shots:
        for before, after in pairwise([shot.start - 1, *follower.starts_in(shot), shot.stop]):
            stretch = range(before + 1, after)
            if np.isnan(follower.scores[stretch]).any():
                ways = [way for way in (stretch, stretch[::-1]) if way.start - way.step in shot]
                _mend(follower, stretch, ways)


def _mend(follower: NoseFollower, stretch: range, ways: list[range]) -> None:
    """A nose box that the face contradicts has most likely gone with whatever hid the nose, and is replaced.

    Where the face is lost too, a nose box stays only if an unbroken run leads to it from a start.
    """
    boxes, scores = follower.boxes, follower.scores
    unbroken = {index for way in ways for index in follower.unbroken(way)}
    around: dict[int, Estimate] = {}
    for way in ways:
        if len(around) < len(stretch):
            for index, estimate in _run(follower, way).items():
                around[index] = max(around.get(index, estimate), estimate, key=lambda one: one.score)
    for index in stretch:
        if index not in around:
            if index not in unbroken:
                boxes[index] = scores[index] = np.nan
        elif not window_of_box(around[index].box).coincides(window_of_box(boxes[index])):
            boxes[index], scores[index] = around[index]


def _run(follower: NoseFollower, way: range) -> dict[int, Estimate]:
    """The nose, as the middle of a face that is followed from the start before `way`."""
    origin = way.start - way.step
    nose = follower.boxes[origin]
    side = _FACE_PER_NOSE * follower.clues.starts[origin][2:].max()
    face = np.r_[box_centre(nose) - side / 2, side, side]
    tracker, within = Tracker(follower.frame_at(origin, way.step), face), box_offsets(face, nose)

    def look(index: int, _: int) -> Estimate | None:
        estimate = tracker.step(follower.frame_at(index, way.step))
        return Estimate(offset_boxes(estimate.box, within), estimate.score) if estimate.found else None

    found = walk(way, look, every_frame(_PATIENCE))
    return dict(takewhile(lambda step: not follower.has_drifted(step[0], step[1].box), found))
