"""Landmark metrics: the normalised point-to-point error and what follows from it, flicker, and identity."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from facetrail.evaluation.matching import MISSED, match_faces
from facetrail.evaluation.measures import Scores, in_blocks, share
from facetrail.formats.annotations import Annotations
from facetrail.geometry.markup import POINT_COUNT, eye_span
from facetrail.geometry.plane import as_complex
from facetrail.runtime.arrays import Complexes, Floats, Integers, Mask

POINT_SETS = {68: np.arange(POINT_COUNT), 49: np.setdiff1d(np.arange(17, POINT_COUNT), [60, 64])}
"""The 49 are those without the jaw and the inner corners of the mouth."""
_SAME_FACE = 0.5  # mean distance, as a share of the true face's longer side
_FOLLOWED = 0.08  # error, as a share of the diagonal, up to which a change counts as flicker and not as a loss
_FLICKER_FACE = 256
_CURVE_POINTS = 161


def _extent(points: Floats) -> Floats:
    """Width and height of the box around the points that are given."""
    return np.stack([np.fmax.reduce(axis, -1) - np.fmin.reduce(axis, -1) for axis in np.moveaxis(points, -1, 0)], -1)


NORMALISERS: dict[str, Callable[[Floats], Floats]] = {
    "eyes": eye_span,
    "size": lambda points: _extent(points).mean(-1),
    "diagonal": lambda points: np.linalg.norm(_extent(points), axis=-1),
}
"""The length that an error is divided by, from (..., 68, 2) true points."""


def error_levels(threshold: float) -> Floats:
    """Where the cumulative error curve is sampled."""
    return np.linspace(0, threshold, _CURVE_POINTS)


@dataclass(frozen=True, eq=False)
class LandmarkTally:
    errors: Floats
    """One for each scored face; infinite if it was missed."""
    flickers: Floats
    """Mean squared change of the points' errors, for each two neighbouring frames in which a face was followed."""
    frames: int
    """Frames in which all faces are known, so that any other is false."""
    false_positives: int
    faces_with_identity: int
    identity_switches: int
    faces_under_one_id: int

    def scores(self, threshold: float) -> Scores:
        faces = len(self.errors)
        median = float(np.median(self.errors)) if faces else np.inf
        return {
            "faces": faces,
            "auc": share(np.maximum(0, 1 - self.errors / threshold).sum(), faces),
            "median_error": median if median < np.inf else None,
            "failure_rate": share((self.errors > threshold).sum(), faces),
            "recall": share(np.isfinite(self.errors).sum(), faces),
            "false_positives": share(100 * self.false_positives, self.frames),
            "flicker": float(np.sqrt(self.flickers.mean())) if len(self.flickers) else None,
            "identity_switches": self.identity_switches if self.faces_with_identity else None,
            "one_id": share(self.faces_under_one_id, self.faces_with_identity),
        }

    def error_curve(self, threshold: float) -> Floats:
        """The share of faces whose error is at most each of `error_levels`."""
        return np.searchsorted(np.sort(self.errors), error_levels(threshold), "right") / max(len(self.errors), 1)


def tally_landmarks(
    truth: Annotations, prediction: Annotations, point_set: int, normaliser: str, frame_count: int
) -> LandmarkTally:
    """Compare one video's points in its `frame_count` judged frames."""
    used = POINT_SETS[point_set]
    prediction = prediction.take(prediction.has_points)
    true, reported = as_complex(truth.points), as_complex(prediction.points)
    extent, known = _extent(truth.points), ~np.isnan(true.real)[:, used]

    def offsets(these: Integers, those: Integers) -> Complexes:
        return np.asarray((reported[those] - true[these])[:, used])

    def distance(these: Integers, those: Integers) -> Floats:
        return _mean_of_known(abs(offsets(these, those)), known[these])

    def cost(these: Integers, those: Integers) -> Floats:
        return _divided(distance(these, those), extent[these].max(-1))

    def flicker(before: Integers, after: Integers) -> Floats:
        """In squared pixels of a face whose box has the area of a 256 px square."""
        squares = abs(offsets(after, partners[after]) - offsets(before, partners[before])) ** 2
        return _divided(_mean_of_known(squares, np.isfinite(squares)) * _FLICKER_FACE**2, extent[after].prod(-1))

    partners = match_faces(truth.frames, prediction.frames, cost, _SAME_FACE)
    paired, distances = np.flatnonzero(partners != MISSED), np.full(len(partners), np.inf)
    distances[paired] = in_blocks(distance, paired, partners[paired])
    lengths = in_blocks(NORMALISERS[normaliser], truth.points)
    scored = truth.scored & known.any(1) & (lengths > 0)
    errors = distances[scored] / lengths[scored]
    if truth.photos:  # a photo's other faces are seldom marked
        return LandmarkTally(errors, np.empty(0), 0, 0, 0, 0, 0)

    unsure = np.unique(truth.frames[~known.any(1)])  # a face is there, but nobody says where its points are
    false = ~np.isin(np.arange(len(reported)), partners) & ~np.isin(prediction.frames, unsure)
    followed = scored & (distances <= _FOLLOWED * np.linalg.norm(extent, axis=-1)) & (extent.prod(-1) > 0)
    flickers = in_blocks(flicker, *_neighbours(truth, followed & _can_be_followed(truth))).astype(np.float64)
    identity = (0, 0, 0)
    if _can_be_followed(truth) and _can_be_followed(prediction):
        found = scored & (partners != MISSED)
        true_ids, reported_ids = truth.ids[found], prediction.ids[partners[found]]
        identity = (len(errors), _switches(true_ids, reported_ids), _under_one_id(true_ids, reported_ids))
    flickers = flickers[np.isfinite(flickers)]
    return LandmarkTally(errors, flickers, frame_count - len(unsure), int(false.sum()), *identity)


def _can_be_followed(faces: Annotations) -> bool:
    return faces.has_identities or not faces.ids.any()


def _mean_of_known(values: Floats, known: Mask) -> Floats:
    return _divided(np.where(known, values, 0).sum(-1), known.sum(-1))


def _divided(these: Floats, those: Floats) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.asarray(these / np.where(those > 0, those, np.nan))


def _neighbours(faces: Annotations, chosen: Mask) -> tuple[Integers, Integers]:
    """Of the chosen rows, those that show one person in one frame and in the next."""
    rows = np.flatnonzero(chosen)
    rows = rows[np.argsort(faces.ids[rows], kind="stable")]
    next_frame = (np.diff(faces.ids[rows]) == 0) & (np.diff(faces.frames[rows]) == 1)
    return rows[:-1][next_frame], rows[1:][next_frame]


def _switches(true_ids: Integers, reported_ids: Integers) -> int:
    """How often a person is reported under another id than the last time, as CLEAR MOT counts it."""
    order = np.argsort(true_ids, kind="stable")
    return int(((np.diff(true_ids[order]) == 0) & (np.diff(reported_ids[order]) != 0)).sum())


def _under_one_id(true_ids: Integers, reported_ids: Integers) -> int:
    """The most faces that are right when each person may own one id, and no id has two owners."""
    if not len(true_ids):
        return 0
    people, ids = (np.unique(values, return_inverse=True)[1] for values in (true_ids, reported_ids))
    # A spare id for each person makes a full matching possible; the 1 added to every pair keeps its edge.
    (people, ids), counts = np.unique([people, ids], axis=1, return_counts=True)
    everybody = np.arange(people.max() + 1)
    edges = np.r_[people, everybody].astype(np.int32), np.r_[ids, ids.max() + 1 + everybody].astype(np.int32)
    gains = csr_array((np.r_[counts, np.zeros(len(everybody))] + 1, edges))
    return int(gains[min_weight_full_bipartite_matching(gains, maximize=True)].sum()) - len(everybody)
