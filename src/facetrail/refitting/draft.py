"""One person's faces while they are being refitted. Points are in the frames' view."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from facetrail.confidence import PINNED_ERROR
from facetrail.edits.state import EditState
from facetrail.measures import completed
from facetrail.measures.kinds import Context
from facetrail.refitting.growing import Growth
from facetrail.refitting.lessons import attitudes, taught
from facetrail.refitting.missed import UNCHECKED_ERROR, Followed
from facetrail.result import Step
from facetrail.runtime.arrays import Floats, Mask
from facetrail.table import Faces, join
from facetrail.video.frame import view_to_grid

_UNKNOWN_ERROR, _HIDDEN_ERROR = 2.5, 8.0  # crop pixels, of a point whose error was not stored, and of a hidden one
_PLACEHOLDER_ERROR = 15.0  # crop pixels, of a point of the mean face in a box where no face was found
_GUESS_WEIGHT = 0.05


class Guess(NamedTuple):
    points: Floats
    errors: Floats
    """(68,) expected, in crop pixels."""
    step: Step


@dataclass
class Draft:
    guesses: dict[int, Guess]
    """Where each frame's fit starts. A frame that is not here stays as it was tracked."""
    examples: list[int]
    """The corrected frames on which the person's model is trained."""
    learners: list[int]
    """The frames to which that model is fitted."""
    taught: Mask
    """(68,) the points that the user placed in any example. The model moves no others."""


def draft_of(state: EditState, person: int, growth: Growth) -> Draft:
    """The faces that tracking and the generic fitter found, moved as the corrections teach, and the corrected faces."""
    teachers = [frame for frame in growth.corrections if growth.teaches(frame)]
    # A frame that tracking missed is unlike the tracked ones, and says nothing of how far off they are.
    examples = [frame for frame in teachers if frame not in growth.missed]
    guesses = _taught_faces(state, person, growth, teachers, whole=bool(examples))
    learners = [frame for frame in guesses if frame not in growth.corrections]
    for frame, face in growth.followed.items():
        guesses.setdefault(frame, Guess(face.points, face.errors, Step.UPDATE))
    for frame, one in growth.corrections.items():
        if frame in growth.confirmed:
            start, errors = one.points, growth.confirmed[frame].errors
        elif frame in growth.drawn:
            start, errors = one.points, np.array(UNCHECKED_ERROR if growth.stands(frame) else _PLACEHOLDER_ERROR)
        else:
            start, errors, _ = guesses[frame]
        placed = np.where(one.pinned[:, None], one.points, start)
        guesses[frame] = Guess(placed, np.where(one.pinned, PINNED_ERROR, errors).astype("f4"), Step.CORRECTED)
    shown = [growth.corrections[frame] for frame in examples]
    return Draft(guesses, examples, learners, np.any([one.pinned & ~one.hidden for one in shown], 0))


def _taught_faces(state: EditState, person: int, growth: Growth, teachers: list[int], whole: bool) -> dict[int, Guess]:
    """Of the tracked faces, it has the `whole` track, or only those under a correction."""
    context = Context(state.tracked.video, state.tracked.settings)
    tracked = state.uncorrected(person, state.tracks[person].found)
    tracked = tracked.take(tracked.has_points & (whole | np.isin(tracked.frames, list(growth.corrections))))
    # A correction is set against the same kind of fit as the faces that were followed from it.
    seeds, known = set(growth.seeds.values()), set(tracked.frames.tolist())
    fitted = {frame: face for frame, face in growth.confirmed.items() if frame in seeds or frame not in known}
    fitted |= {frame: face for frame, face in growth.followed.items() if face.fitted}
    faces = join([tracked.take(~np.isin(tracked.frames, list(fitted))), _as_table(fitted, context)])
    faces = faces.take(np.argsort(faces.frames))

    points = context.view_points(faces)
    errors = np.nan_to_num(faces.errors, nan=_UNKNOWN_ERROR)
    errors = np.where(faces.hidden, np.maximum(errors, _HIDDEN_ERROR), errors)
    if len(rows := np.flatnonzero(np.isin(faces.frames, teachers))):
        corrections = [growth.corrections[frame] for frame in faces.frames[rows].tolist()]
        _, given, pinned, hidden = map(np.array, zip(*corrections, strict=True))
        added = np.isin(faces.frames, list(fitted))
        follows = (np.diff(faces.frames, prepend=-2) == 1) & (added == np.roll(added, 1))
        follows &= ~np.isin(faces.frames, context.video.cuts)
        weights = _weights(pinned, hidden, errors[rows].mean(1))
        points = taught(points, attitudes(points, faces.pose), follows, rows, given, weights, _doubts(errors))
    return dict(
        zip(faces.frames.tolist(), map(Guess, points, errors, map(Step, faces.steps), strict=True), strict=True)
    )


def _as_table(fitted: dict[int, Followed], context: Context) -> Faces:
    if not fitted:
        return Faces(0)
    faces = Faces(len(fitted)).changed(frames=np.array(list(fitted)), steps=np.full(len(fitted), Step.UPDATE, np.uint8))
    points, errors, visibility, _ = map(np.array, zip(*fitted.values(), strict=True))
    points = view_to_grid(points, context.video.pixel_aspects[context.rows(faces)])
    return completed(faces.changed(points=points, errors=errors, visibility=visibility), context)


def _doubts(errors: Floats) -> Floats:
    """(n,) how much larger than usual the errors are in each face's worst part."""
    worst = np.quantile(errors / np.median(errors, 0), 0.85, axis=1)
    return np.asarray(worst / np.median(worst))


def _weights(pinned: Mask, hidden: Mask, errors: Floats) -> Floats:
    """A point that was only guessed, from its pinned neighbours, teaches as long as it is pinned nowhere.

    Where tracking was in doubt, more of its error belongs to the moment, so the surest frames teach the most.
    """
    teaching = pinned & ~hidden
    sureness = teaching / errors[:, None] ** 4
    return np.where(teaching.any(0), sureness / np.maximum(sureness.max(0), 1e-9), _GUESS_WEIGHT * ~hidden)
