"""Carry corrections into the frames around them where the person was missed, or tracked in the wrong place."""

from collections.abc import Iterator

import numpy as np

from facetrail.edits.state import EditState
from facetrail.geometry.crop import face_window
from facetrail.refitting.draft import Draft, Guess, differ
from facetrail.refitting.missed import follow_face
from facetrail.result import Step
from facetrail.runtime.arrays import Floats
from facetrail.tracking.first_pass.fitter import GenericFitter
from facetrail.tracking.observations import Face
from facetrail.tracking.walk import walk
from facetrail.video.cache import FrameCache, PassedFrames
from facetrail.video.frame import grid_to_view
from facetrail.video.source import FrameReader


def grow(
    drafts: dict[int, Draft], person: int, seed: int, state: EditState, reader: FrameReader, fitter: GenericFitter
) -> None:
    """Follow the face both ways from the corrected frame `seed`, for as long as that adds something."""
    draft = drafts[person]
    for direction in (-1, 1):
        if seed + direction in draft.guesses and seed not in draft.slipped:
            continue
        frames = range(seed + direction, _barrier(draft, state, seed, direction), direction)
        if not frames:
            continue
        for frame, face in _follow(draft.guesses[seed].points, frames, reader, fitter):
            known = draft.guesses.get(frame)
            if known and (frame in draft.followed or not differ(known.points, face.points)):
                break
            if _is_taken(face.points, frame, person, state, drafts):
                break
            draft.guesses[frame] = Guess(face.points, face.errors, Step.UPDATE)
            draft.followed[frame] = draft.corrections[seed].key


def _follow(points: Floats, frames: range, reader: FrameReader, fitter: GenericFitter) -> Iterator[tuple[int, Face]]:
    """The face that has these points just before `frames`, in each of them until it is lost."""
    first, passed = reader.frame(frames.start - frames.step), PassedFrames()
    passed.add(first)
    advance, cache = follow_face(first, points, fitter), FrameCache(reader, passed)
    return walk(frames, lambda index, _: advance(cache.get(index, frames.step)))


def _barrier(draft: Draft, state: EditState, seed: int, direction: int) -> int:
    """The nearest frame that cannot be reached: beyond a cut or the video, marked absent, or corrected itself."""
    video = state.tracked.video
    absent = [span for span in state.tracks[draft.person].absent if seed not in span]  # a later correction overrules
    if direction > 0:
        ends = [video.frames.stop, *video.cuts, *(span.start for span in absent), *draft.corrections]
        return min(frame for frame in ends if frame > seed)
    starts = [video.frames.start, *video.cuts, *(span.stop for span in absent)]
    return max(frame for frame in (*(start - 1 for start in starts), *draft.corrections) if frame < seed)


def _is_taken(points: Floats, frame: int, person: int, state: EditState, drafts: dict[int, Draft]) -> bool:
    """Whether someone else has this very face."""
    video = state.tracked.video
    for other in set(state.ids) - {person}:
        if other in drafts:
            theirs = [guess.points] if (guess := drafts[other].guesses.get(frame)) else []
        else:
            faces = state.person(other, np.array([frame]))
            theirs = list(grid_to_view(faces.points[faces.has_points], video.pixel_aspects[frame - video.first_frame]))
        if any(face_window(one).coincides(face_window(points)) for one in theirs):
            return True
    return False
