"""The same-person measure: how much likelier two sets of faces are if they show one person than if they show two.

A face is described twice: by the recognition network, from a colour crop with the hair, and by gradient features
around its points. The two err in different ways. A logistic regression, fitted on people that neither has seen, turns
their cosines into log-likelihood ratios, and trusts them less for blurred, covered or differently turned faces.
"""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from facetrail.geometry.crop import mirrored
from facetrail.geometry.features import orientation_cells, sample_parts
from facetrail.geometry.rotations import yaw_pitch_roll
from facetrail.networks.face_embedding import PART_SIZE
from facetrail.networks.head import shipped_head
from facetrail.runtime.arrays import Floats, Integers, Pixels

Occasion = Literal["video", "elsewhere"]
"""Where two faces come from: one video, or a video and a photo from another day."""

GRADIENT_SIZE = 192
_FINE_POINTS = [17, 19, 21, 22, 24, 26, 27, 29, 31, 33, 35, 36, 39, 42, 45, 48, 51, 54, 57]
_COARSE_POINTS = [2, 5, 8, 11, 14, 19, 24, 27, 30, 36, 45, 48, 54]
FEATURES = 8 * (5 * 5 * len(_FINE_POINTS) + 4 * 4 * len(_COARSE_POINTS))
_POSE_LIMITS = (0.3, 0.6)  # of a right angle; frontal faces, half-turned ones and profiles are summed apart
_UNKNOWN_TURN = 0.6  # a head without points is mostly turned away
_RARELY_BY_CHANCE = 0.7  # both cosines together; beyond it, strangers thin out faster than one slope could say
# Hardly any pair of strangers in the calibration is this alike, so it cannot measure how fast the evidence grows from
# here. For clear faces we let it grow as a normal tail would, which a video of a hundred people needs.
_BEYOND_CHANCE, _BEYOND_SLOPE = 1.3, 16.0
# The calibration sums a few views of one person. If less agreement counted, one wrong merge would attract more.
_LEAST_AGREEMENT = 0.8
_SHARP_SIDE = 96  # pixels of a face's window, beyond which the measure gains nothing

# The parts of a signature. It is a weighted sum over faces, so two signatures of one person add up to a better one.
NETWORK = slice(0, 2 * PART_SIZE)
GRADIENTS = slice(NETWORK.stop, NETWORK.stop + GRADIENT_SIZE)
WEIGHT, CLARITY, TURN, HAS_POINTS, SIGNATURE_SIZE = range(GRADIENTS.stop, GRADIENTS.stop + 5)


class Views(NamedTuple):
    """What is measured of n faces, before anything learnt is applied."""

    embeddings: Floats
    gradients: Floats
    """Zero where there are no points."""
    turns: Floats
    """The yaw to either side, in right angles."""
    sides: Floats
    errors: Floats
    """The points' expected error; infinite where there are none."""

    @classmethod
    def of(
        cls,
        embeddings: Sequence[Floats],
        aligned: Sequence[tuple[Pixels, Floats] | None],
        sides: Sequence[float],
        errors: Sequence[float],
    ) -> Views:
        """`aligned` has each face's aligned crop and the points in it."""
        gradients, turns = np.zeros((len(sides), FEATURES), np.float32), np.full(len(sides), _UNKNOWN_TURN, np.float32)
        if faces := {row: face for row, face in enumerate(aligned) if face}:
            gradients[[*faces]] = [describe(*face) for face in faces.values()]
            rotations = shipped_head().fit(np.array([points for _, points in faces.values()])).rotation
            turns[[*faces]] = np.minimum(abs(yaw_pitch_roll(rotations)[:, 0]) / 90, 1)
        return cls(np.array(embeddings, np.float32), gradients, turns, np.array(sides), np.array(errors))

    @property
    def pose_terms(self) -> Floats:
        """All profiles are a little alike. What these terms predict is taken away."""
        return np.asarray(self.turns[:, None] ** np.arange(3), np.float32)

    @property
    def clarity_terms(self) -> Floats:
        """What tells how well a face shows who it is. The network answers a covered or blurred face faintly."""
        has_points, shortfall = np.isfinite(self.errors), np.log(np.minimum(self.sides / _SHARP_SIDE, 1))
        strengths = np.log(np.linalg.norm(self.embeddings.reshape(-1, 2, PART_SIZE), axis=2)).T
        errors = np.log(np.where(has_points, self.errors, 1))
        return np.stack([np.ones(len(errors)), *strengths, shortfall, shortfall**2, self.turns, errors, has_points], 1)


class SamePersonMeasure:
    """Threads may share one."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self.weights = weights

    def vectors(self, views: Views) -> Floats:
        """The `NETWORK` and `GRADIENTS` parts of each face, of length 1 each."""
        parts = (views.embeddings - views.pose_terms @ self.weights["usual_embedding"]).reshape(-1, 2, PART_SIZE)
        projected = views.gradients @ self.weights["projection"] - views.pose_terms @ self.weights["usual_gradients"]
        return np.hstack(
            [unit(unit(parts).reshape(len(parts), -1)), unit(projected) * np.isfinite(views.errors)[:, None]]
        )

    def signatures(self, views: Views) -> Floats:
        """(n, SIGNATURE_SIZE), one for each face. A clear face weighs more."""
        clarity = np.clip(views.clarity_terms @ self.weights["clarity"], 0.1, 1)
        facts = np.c_[np.ones(len(clarity)), clarity, views.turns, np.isfinite(views.errors)]
        return np.asarray(np.c_[self.vectors(views), facts] * clarity[:, None] ** 4, np.float32)

    def evidence(self, these: Floats, those: Floats, occasion: Occasion) -> Floats:
        """(n, m) log-likelihood ratios between people, each given `by_pose`: (n or m, 3, SIGNATURE_SIZE).

        Of the pairs of poses that two people have in common, those that can tell most count most.
        """
        (one, first_rows), (other, first_columns) = _seen_poses(these), _seen_poses(those)
        cosines, conditions = comparisons(one, other)
        *slopes, offset = np.tensordot(self.weights[occasion], conditions, 1)
        ratios = offset + sum(slope * cosine for slope, cosine in zip(slopes, cosines, strict=True))
        ratios += _BEYOND_SLOPE * conditions[1] * np.maximum(cosines[2] + _RARELY_BY_CHANCE - _BEYOND_CHANCE, 0)
        support = np.minimum.outer(one[:, WEIGHT], other[:, WEIGHT]).clip(max=0.5)
        say = support * np.square(np.square(np.maximum(slopes[0] + slopes[1], 1)))
        total, votes = (
            np.add.reduceat(np.add.reduceat(part, first_rows, 0), first_columns, 1) for part in (say * ratios, say)
        )
        evidence = np.zeros((len(these), len(those)), np.float32)
        evidence[np.ix_(*(people[..., WEIGHT].any(1) for people in (these, those)))] = total / votes
        return evidence


def poses_of(signatures: Floats) -> Integers:
    return np.searchsorted(_POSE_LIMITS, signatures[:, TURN] / signatures[:, WEIGHT])


def by_pose(signatures: Floats) -> Floats:
    """(3, SIGNATURE_SIZE) sums of one person's signatures."""
    return np.asarray((poses_of(signatures) == np.arange(3)[:, None]).astype(np.float32) @ signatures)


def comparisons(these: Floats, those: Floats) -> tuple[list[Floats], Floats]:
    """For n and m signatures: three (n, m) measures of likeness, and the (6, n, m) conditions of their worth."""

    def conditions(signatures: Floats) -> Floats:
        agreement = np.linalg.norm(signatures[:, NETWORK], axis=1)  # lower where many different views were summed
        agreement = np.maximum(agreement, _LEAST_AGREEMENT * signatures[:, WEIGHT])
        return np.asarray(np.vstack([signatures[:, CLARITY:].T, agreement]) / signatures[:, WEIGHT])

    one, other = conditions(these)[:, :, None], conditions(those)[:, None]
    turn_apart = abs(one[1] - other[1])[None]
    cosines = [unit(these[:, part]) @ unit(those[:, part]).T for part in (NETWORK, GRADIENTS)]
    cosines.append(np.maximum(cosines[0] + cosines[1] - _RARELY_BY_CHANCE, 0))
    return cosines, np.concatenate([np.ones_like(turn_apart), one * other, turn_apart])


def unit(vectors: Floats) -> Floats:
    """Zero stays zero."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))


def describe(crop: Pixels, points: Floats) -> Floats:
    """Gradient features of an aligned crop. A face and its mirror image give the same ones."""
    return np.asarray(np.sqrt((_parts(crop, points) + _parts(*mirrored(crop, points))) / 2))


def _seen_poses(people: Floats) -> tuple[Floats, Integers]:
    """The signatures that hold a face, and where each person's begin among them."""
    seen = people[..., WEIGHT] > 0
    return people[seen], np.unique(np.nonzero(seen)[0], return_index=True)[1]


def _parts(crop: Pixels, points: Floats) -> Floats:
    fine = sample_parts(orientation_cells(crop, 2), 2, points[_FINE_POINTS], 5, 2)
    coarse = sample_parts(orientation_cells(crop, 4), 4, points[_COARSE_POINTS], 4, 2)
    return np.concatenate([fine.ravel(), coarse.ravel()])
