"""Carry each person through the gaps that Steps 1 to 4 leave, with the tracker of Silva et al. on their head."""

from itertools import takewhile
from typing import NamedTuple

import numpy as np

from facetrail.geometry.crop import box_of_window, window_of_box
from facetrail.geometry.plane import Window, as_complex, as_points
from facetrail.networks.head import shipped_head
from facetrail.result import Step
from facetrail.runtime.arrays import Pixels
from facetrail.tracking.face_store import FaceStore
from facetrail.tracking.gaps.order import LONGEST_RUN, Gap, is_leaving
from facetrail.tracking.gaps.scenery import is_scenery
from facetrail.tracking.gaps.steps import PersonalSteps
from facetrail.tracking.nose.tracker import Tracker
from facetrail.tracking.observations import Track, head_only
from facetrail.tracking.people import TrackedPerson
from facetrail.tracking.walk import every_frame, walk
from facetrail.video.frame import Frame

_HEAD_PER_FACE = 1.7
_MIDDLE_OF_THE_HEAD = (0, -40, 60)  # mm from the middle of the points, about between the ears
_PATIENCE = 12  # frames for which a lost head is looked for
_LIKE_LAST = 0.4  # the least correlation of a head with the one found before it
_LIKE_FIRST = 0.55  # the same with the first head, in a run that no later observation confirms
_THUMBNAIL_SIZE = 16
_THRIFT = 3  # a head is easier to tell from its background than a nose, and needs a third of the samples


class _Head(NamedTuple):
    window: Window
    thumbnail: Pixels

    @classmethod
    def at(cls, frame: Frame, window: Window) -> _Head:
        return cls(window, frame.grey(window.scaled(0.7), _THUMBNAIL_SIZE))

    @property
    def face(self) -> Window:
        return self.window.scaled(1 / _HEAD_PER_FACE)

    def correlation(self, other: _Head) -> float:
        """It is lowered where the contrasts differ, or a faintly shaded wall could pass for a head."""
        one, two = (head.thumbnail - head.thumbnail.mean() for head in (self, other))
        return float(2 * np.vdot(one, two) / (np.vdot(one, one) + np.vdot(two, two) + 1))


def track_head(steps: PersonalSteps, person: TrackedPerson, gap: Gap) -> None:
    """Follow the head into a gap from each end at which the person is seen."""
    heads: dict[int, Window] = {}
    ways = [(gap.frames, gap.seen_before, gap.seen_after), (gap.frames[::-1], gap.seen_after, gap.seen_before)]
    for frames, seen_at_start, seen_at_end in ways:
        if seen_at_start:
            run, confirmed = _follow(steps, person.track, frames, seen_at_end)
            # Unless it is confirmed, a second run takes over only the frames that are nearer to its start.
            heads |= {at: run[at] for at in run if confirmed or at not in heads or 2 * frames.index(at) < len(frames)}
            if confirmed and len(heads) == len(frames):
                break
    for index in sorted(heads):
        _record(steps, person, index, heads[index], gap)


def _follow(steps: PersonalSteps, track: Track, frames: range, seen_at_end: bool) -> tuple[dict[int, Window], bool]:
    """The faces' windows in a run through `frames`, and whether it arrived at the observation after them.

    A tracker that learns as it goes can settle on a wall. So each head must resemble the one before, and a run
    that nothing confirms counts only for as long as it resembles its start and keeps off other people's faces.
    """
    start, way = frames.start - frames.step, frames.step
    if is_leaving(track, start, way, steps.video):
        return {}, False
    frame = steps.frames.get(start, way)
    earlier = takewhile(track.__contains__, range(start - 3 * way, start - 10 * way, -3 * way))
    known = [(steps.frames.get(at, -way), box_of_window(head_window(track, at, steps.store))) for at in earlier]
    first = _Head.at(frame, head_window(track, start, steps.store))
    tracker, heads = Tracker(frame, box_of_window(first.window), known, _THRIFT), {start: first}

    def look(index: int, last: int) -> _Head | None:
        frame = steps.frames.get(index, way)
        estimate = tracker.step(frame)
        if not estimate.found:
            return None
        head = _Head.at(frame, window_of_box(estimate.box))
        if index == frames.stop:
            return head if head.window.coincides(head_window(track, index, steps.store)) else None
        is_alike = head.correlation(heads[last]) > _LIKE_LAST
        return head if is_alike and not is_scenery(frame, head.face, track, steps.frames) else None

    reach = range(frames.start, frames.stop + seen_at_end * way, way)[:LONGEST_RUN]
    sure, is_sure = dict[int, Window](), True
    for index, head in walk(reach, look, every_frame(_PATIENCE)):
        heads[index] = head
        is_sure = is_sure and head.correlation(first) > _LIKE_FIRST and not steps.people.is_taken(index, head.face)
        if is_sure:
            sure[index] = head.face
        elif frames.stop not in reach:  # nothing could confirm the rest
            break
    return ({at: heads[at].face for at in heads if at in frames}, True) if frames.stop in heads else (sure, False)


def head_window(track: Track, frame: int, store: FaceStore) -> Window:
    """The whole head, about its middle. Unlike the face, it is still there when the head turns.

    A face that turns away seems to shrink, so the size is that of the frames around.
    """
    seen, around = track[frame], range(frame - _PATIENCE, frame + _PATIENCE + 1)
    side = float(np.quantile([abs(track[at].window.side) for at in around if at in track], 0.8))
    centre = seen.window.centre
    if seen.has_points:
        (rotation,), (middle,), (scale,) = shipped_head().fit(store.face(seen.slot).points[None])
        centre = complex(*middle + scale * side / abs(seen.window.side) * rotation[:2] @ _MIDDLE_OF_THE_HEAD)
    return Window(centre, complex(_HEAD_PER_FACE * side))


def _record(steps: PersonalSteps, person: TrackedPerson, index: int, window: Window, gap: Gap) -> None:
    """Landmarks, if the person's model fits where the head is; else the head alone."""
    ends = [
        end for end in (gap.frames.start - 1, gap.frames.stop) if end in person.track and person.track[end].has_points
    ]
    if person.model and ends:
        face = steps.store.face(person.track[min(ends, key=lambda end: abs(end - index))].slot)
        shape = as_complex(face.points)
        start = as_points((shape - shape[[0, 16]].mean()) * abs(window.side / face.window.side) + window.centre)
        if steps.fit_from(person, steps.frames.get(index), start, Step.NOSE):
            return
    if not steps.people.is_hidden(index, window) and steps.people.claim(index, window):
        person.track[index] = head_only(window, Step.NOSE)
