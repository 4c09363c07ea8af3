"""Step 3 again: the person's landmark model is trained on their corrections, and fitted to their other frames.

The model is exact where the face looks as it did in a corrected frame, and unsure elsewhere. So each point of its
fit is weighed against the guess that it started from, by how well the patch there matches.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from facetrail.geometry.crop import CROP_SIZE
from facetrail.geometry.markup import OPENINGS
from facetrail.geometry.plane import as_complex, as_points
from facetrail.refitting.draft import Draft
from facetrail.runtime.arrays import Complexes, Floats, Mask
from facetrail.runtime.threads import side_by_side
from facetrail.tracking.face_store import FaceStore
from facetrail.tracking.observations import Face, Track
from facetrail.tracking.personal.generic_bases import GenericBases
from facetrail.tracking.personal.landmarks import LandmarkModel

_NEAR_EXAMPLES, _FAR_EXAMPLES = 24, 8
_START_SLACK = 3.0
_LEFT_AFTER_LESSONS = 0.5  # of a tracked point's error
_EXACT_CORRELATION, _EXACT_ERROR, _ERROR_BY_MISMATCH = 0.97, 0.25, 6.0  # errors in crop pixels
_KEY_STRIDE, _BLOCK = 6, 128
_CALM = 0.35  # crop pixels by which two key frames' moves may differ, for those between to be interpolated
_SURE, _UNSURE = 1.25, 1.75  # times the person's usual doubt


class _Change(NamedTuple):
    moves: Complexes
    """(68,) in crop pixels."""
    errors: Floats


@dataclass(frozen=True)
class _Fitter:
    model: LandmarkModel
    usual_error: float
    taught: Mask

    def change(self, face: Face) -> _Change:
        start, expected_error = face.window.to_crop(face.points, CROP_SIZE), face.expected_error / self.usual_error
        start_errors = face.errors * max(expected_error, 1) ** 2
        fit = self.model.fit(face.crop, start, _START_SLACK * start_errors)
        mismatch = np.maximum(_EXACT_CORRELATION - (fit.part_correlations + fit.correlation) / 2, 0)
        errors = _EXACT_ERROR + _ERROR_BY_MISMATCH * mismatch
        share = 1 / (1 + (errors / (_LEFT_AFTER_LESSONS * start_errors)) ** 2)
        moves = share * as_complex(fit.points - start)
        # A few examples show neither a blink nor all of speech, so a well-tracked face keeps its openings.
        kept = np.clip((_UNSURE - expected_error) / (_UNSURE - _SURE), 0, 1)
        for staying, moving, _, moving_side in OPENINGS:
            moves[moving_side] -= 1j * kept * (moves[moving] - moves[staying]).imag.mean()
        return _Change(moves * self.taught, errors * np.sqrt(share))


def refit_faces(track: Track, draft: Draft, store: FaceStore, generic: GenericBases) -> Iterator[int]:
    """Revise the faces of the draft's learners in the store, and yield how many more are done, now and then.

    A long video gets a model for each stretch, from the examples in it and a few from all over.
    """
    examples, others = draft.examples, np.array(draft.learners)
    if not examples or not len(others):
        return
    usual_error = float(np.quantile([track[frame].expected_error for frame in others], 0.2))
    groups = np.array_split(examples, (len(examples) - 1) // _NEAR_EXAMPLES + 1)
    borders = np.searchsorted(others, [(earlier[-1] + later[0]) / 2 for earlier, later in pairwise(groups)])
    for group, stretch in zip(groups, np.split(others, borders), strict=True):
        if len(stretch):
            frames = sorted({*group.tolist(), *examples[:: len(examples) // _FAR_EXAMPLES + 1]})
            model = LandmarkModel.learn([store.face(track[frame].slot).aligned() for frame in frames], generic)
            work = partial(_refit_block, track=track, store=store, fitter=_Fitter(model, usual_error, draft.taught))
            blocks = [block.tolist() for block in np.array_split(stretch, (len(stretch) - 1) // _BLOCK + 1)]
            for start in range(0, len(blocks), 2):
                yield sum(side_by_side(work, blocks[start : start + 2]))


def _refit_block(frames: Sequence[int], track: Track, store: FaceStore, fitter: _Fitter) -> int:
    faces = [store.face(track[frame].slot) for frame in frames]
    changes, calm_rows = _changes(faces, frames, fitter)
    for row, (frame, face) in enumerate(zip(frames, faces, strict=True)):
        moves, errors = changes[row]
        errors = np.where(fitter.taught, errors, face.errors)  # a change may be borrowed from the faces around
        points = face.points + as_points(moves * face.window.side / CROP_SIZE)
        if row in calm_rows:
            track[frame] = store.revise(track[frame], points, errors)
        else:  # the tracked motion does not hold here; a face without one has it measured
            track[frame] = store.add(Face(face.window, face.crop, points, errors), track[frame].step)
    return len(frames)


def _changes(faces: Sequence[Face], frames: Sequence[int], fitter: _Fitter) -> tuple[dict[int, _Change], set[int]]:
    """Each row's change, and the rows whose change is about that of the row before.

    Key frames are fitted. Between two that agree the change is interpolated; between others the middle is fitted too.
    """
    keys = [*range(0, len(faces) - 1, _KEY_STRIDE), len(faces) - 1]
    changes, calm_rows = {row: fitter.change(faces[row]) for row in keys}, set[int]()
    spans = list(pairwise(keys))
    while spans:
        first, last = spans.pop()
        earlier, later = changes[first], changes[last]
        if frames[last] - frames[first] == last - first and abs(later.moves - earlier.moves).mean() < _CALM:
            calm_rows.update(range(first + 1, last + 1))
            for row in range(first + 1, last):
                share = (row - first) / (last - first)
                changes[row] = _Change(*(one + share * (two - one) for one, two in zip(earlier, later, strict=True)))
        elif last - first > 1:
            middle = (first + last) // 2
            changes[middle] = fitter.change(faces[middle])
            spans += [(first, middle), (middle, last)]
    return changes, calm_rows
