"""One person's faces while they are being refitted. Points are in the frames' view."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from facetrail.confidence import PINNED_ERROR
from facetrail.edits.state import Correction, EditState
from facetrail.geometry.crop import CROP_SIZE, face_window
from facetrail.refitting.lessons import SLIP, attitudes, taught
from facetrail.result import Step
from facetrail.runtime.arrays import Floats, Mask
from facetrail.video.frame import grid_to_view

_UNSEEN_ERROR, _HIDDEN_ERROR = 2.5, 8.0  # crop pixels, of a point that no fit has placed, and of one that none can see
_GUESS_WEIGHT = 0.05


class Guess(NamedTuple):
    points: Floats
    errors: Floats
    """(68,) expected, in crop pixels."""
    step: Step


@dataclass
class Draft:
    person: int
    corrections: dict[int, Correction]
    guesses: dict[int, Guess]
    """Where each frame's fit starts."""
    slipped: set[int]
    """The corrected frames in which tracking had no face, or had it somewhere else."""
    followed: dict[int, int] = field(default_factory=dict)
    """For each face that was followed from a correction, the key of that correction."""


def draft_of(state: EditState, person: int) -> Draft:
    """The person's tracked faces, moved as the corrections teach, and the corrected faces."""
    video, faces = state.tracked.video, state.uncorrected(person, state.tracks[person].found)
    faces = faces.take(faces.has_points)
    tracked = grid_to_view(faces.points, video.pixel_aspects[faces.frames - video.first_frame])
    corrections = {
        frame: one._replace(points=grid_to_view(one.points, video.pixel_aspects[frame - video.first_frame]))
        for frame, one in sorted(state.tracks[person].corrections.items())
    }
    rows = np.flatnonzero(np.isin(faces.frames, list(corrections)))
    teachers, points = [corrections[frame] for frame in faces.frames[rows].tolist()], tracked
    errors = np.where(
        faces.hidden, np.fmax(faces.errors, _HIDDEN_ERROR), np.nan_to_num(faces.errors, nan=_UNSEEN_ERROR)
    )
    if teachers:
        _, given, pinned, hidden = map(np.array, zip(*teachers, strict=True))
        follows = (np.diff(faces.frames, prepend=-2) == 1) & ~np.isin(faces.frames, video.cuts)
        weights = _weights(pinned, hidden, errors[rows].mean(1))
        points = taught(tracked, attitudes(tracked, faces.pose), follows, rows, given, weights)
    guesses = dict(zip(faces.frames.tolist(), map(Guess, points, errors, map(Step, faces.steps)), strict=True))
    under = dict(zip(faces.frames[rows].tolist(), tracked[rows], strict=True))
    slipped = {frame for frame, one in corrections.items() if frame not in under or differ(under[frame], one.points)}
    for frame, one in corrections.items():
        start, start_errors = (one.points, _UNSEEN_ERROR) if frame in slipped else guesses[frame][:2]
        placed = np.where(one.pinned[:, None], one.points, start)
        guesses[frame] = Guess(placed, np.where(one.pinned, PINNED_ERROR, start_errors).astype("f4"), Step.CORRECTED)
    return Draft(person, corrections, guesses, slipped)


def differ(these: Floats, those: Floats) -> bool:
    """Whether two (68, 2) fits are too far apart for one to be refined into the other."""
    return face_window(those).distance(face_window(these)) > SLIP / CROP_SIZE


def _weights(pinned: Mask, hidden: Mask, doubts: Floats) -> Floats:
    """A point that was only guessed, from its pinned neighbours, teaches as long as it is pinned nowhere.

    Where tracking was in doubt, more of its error belongs to the moment, so the surest frames teach the most.
    """
    teaching = pinned & ~hidden
    sureness = teaching / doubts[:, None] ** 4
    return np.where(teaching.any(0), sureness / np.maximum(sureness.max(0), 1e-9), _GUESS_WEIGHT * ~hidden)
