"""Carry each person through the gaps that Steps 1 to 4 leave, with the tracker of Silva et al. on their head."""

from itertools import takewhile

import numpy as np

from facetrail.arrays import Floats
from facetrail.faces import Track, head_only
from facetrail.nose.tracker import Tracker
from facetrail.pipeline.cast import Member
from facetrail.pipeline.gaps import Gap
from facetrail.pipeline.personal_steps import PersonalSteps
from facetrail.result import Step
from facetrail.shape.crop import box_of_window, window_of_box
from facetrail.shape.geometry import Window, as_complex, as_points

_PATIENCE = 15  # frames for which a lost head is looked for
_LONGEST = 250  # frames of one run
_UNCONFIRMED = 40  # frames kept of a run that no later sighting bears out
_LEAST_IN_VIEW = 0.9  # a face that was last seen further outside the frame has left


def bridge_gaps(steps: PersonalSteps) -> None:
    def bridge(member: Member, gap: Gap) -> None:
        heads: dict[int, Window] = {}
        ways = [(gap.frames, gap.seen_before, gap.seen_after), (gap.frames[::-1], gap.seen_after, gap.seen_before)]
        for frames, seen_at_start, seen_at_end in ways:
            if seen_at_start and len(heads) < len(frames):
                run, confirmed = _follow(steps, member.track, frames, seen_at_end)
                heads = _merged(heads, run, frames, confirmed)
        for index in sorted(heads):
            _record(steps, member, index, heads[index], gap)

    steps.for_each_gap("Following heads", steps.cast.established, bridge)


def _follow(steps: PersonalSteps, track: Track, frames: range, seen_at_end: bool) -> tuple[dict[int, Window], bool]:
    """The heads found from the sighting before `frames`, and whether the run arrived at the sighting after them."""
    start = frames.start - frames.step
    frame = steps.frames.get(start, frames.step)
    if track[start].has_points and frame.holds(steps.store.face(track[start].slot).points).mean() < _LEAST_IN_VIEW:
        return {}, False
    earlier = takewhile(track.__contains__, range(start - 3 * frames.step, start - 10 * frames.step, -3 * frames.step))
    known = [(steps.frames.get(index, -frames.step), box_of_window(track[index].window)) for index in earlier]
    tracker, heads, last_found = Tracker(frame, box_of_window(track[start].window), known), {}, start
    for index in range(frames.start, frames.stop + seen_at_end * frames.step, frames.step)[:_LONGEST]:
        estimate = tracker.step(steps.frames.get(index, frames.step))
        if index == frames.stop:
            return heads, estimate.found and _near(window_of_box(estimate.box), track[index].window)
        if estimate.found:
            heads[index], last_found = window_of_box(estimate.box), index
        elif abs(index - last_found) >= _PATIENCE:
            break
    return heads, False


def _merged(heads: dict[int, Window], run: dict[int, Window], frames: range, confirmed: bool) -> dict[int, Window]:
    """A confirmed run wins. Of two others, each frame goes to the one that started nearer to it."""
    if confirmed:
        return heads | run
    kept = {index: head for index, head in run.items() if frames.index(index) < _UNCONFIRMED}
    return heads | {
        index: head for index, head in kept.items() if index not in heads or 2 * frames.index(index) < len(frames)
    }


def _record(steps: PersonalSteps, member: Member, index: int, head: Window, gap: Gap) -> None:
    """Landmarks, if the person's model fits where the head is; else the head alone."""
    ends = [
        end for end in (gap.frames.start - 1, gap.frames.stop) if end in member.track and member.track[end].has_points
    ]
    if member.model and ends:
        face = steps.store.face(member.track[min(ends, key=lambda end: abs(end - index))].slot)
        start: Floats = as_points(
            (as_complex(face.points) - face.window.centre) * abs(head.side / face.window.side) + head.centre
        )
        if steps.fit_from(member, steps.frames.get(index), start, Step.NOSE):
            return
    if steps.cast.claim(index, head):
        member.track[index] = head_only(head, Step.NOSE)


def _near(one: Window, other: Window) -> bool:
    return abs(one.centre - other.centre) < 0.4 * abs(other.side) and abs(np.log(abs(one.side / other.side))) < 0.6
