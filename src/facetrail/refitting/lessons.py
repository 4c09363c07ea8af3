"""What corrections say about a person's other frames, before any picture is looked at.

Most of a generic fit's error is an offset in the face's own frame that is the same all through the video, or
varies smoothly with pose and expression. Each point's offset is a Bayesian regression on those. What is left at a
correction belongs to that moment, and fades over the frames around it.
"""

import numpy as np

from facetrail.geometry.crop import CROP_SIZE, face_axes, face_window
from facetrail.geometry.markup import GROUPS, POINT_COUNT, eye_opening, mouth_opening
from facetrail.geometry.plane import as_complex, as_points
from facetrail.runtime.arrays import Complexes, Floats, Integers, Mask
from facetrail.tracking.smoothing import solve_chain

# Expected sizes, in crop pixels, of the parts of an offset.
_STEADY, _WITH_POSE, _WITH_EXPRESSION, _OF_THE_MOMENT = 6.0, 0.7, 0.7, 0.35
# How much more of a correction is put down to its moment. It is generous, since users pick the frames that are worst.
_ORDINARY_DOUBT, _BY_DOUBT = 1.07, 40.0  # crop pixels for each unit of doubt beyond the ordinary
_ORDINARY_SHIFT, _BY_SHIFT = 1.5, 8.0  # and for each crop pixel of a shift that nothing bears out
_WITNESSES = 200
SLIP = 10.0
"""Crop pixels. A face that is further off was tracked in the wrong place, which may begin and end in any frame."""
_FADING_FRAMES = 5.0
_ROUNDS = 12
_BUMPS = np.arange(-3, 4)
_BLOCK = 4000

_EYES = np.isin(np.arange(POINT_COUNT), [*GROUPS["right_eye"], *GROUPS["left_eye"]])
_LIPS_AND_CHIN = np.isin(np.arange(POINT_COUNT), [*GROUPS["mouth"], *range(5, 12)])
_PRIORS = np.c_[
    np.full(POINT_COUNT, _STEADY),
    np.full((POINT_COUNT, 2 * len(_BUMPS)), _WITH_POSE),
    np.outer(_WITH_EXPRESSION * _LIPS_AND_CHIN, np.ones(len(_BUMPS))),
    np.outer(_WITH_EXPRESSION * _EYES, np.ones(len(_BUMPS))),
]
"""(68, terms) which terms each point's offset has, and how large: a blink must not move the jaw."""


def differ(these: Floats, those: Floats) -> bool:
    """Whether two (68, 2) fits are too far apart for one to be refined into the other."""
    return face_window(those).distance(face_window(these)) > SLIP / CROP_SIZE


def attitudes(points: Floats, pose: Floats) -> Floats:
    """(n, 4) yaw, pitch, and the opening of mouth and eyes, in units within which a face looks much the same."""
    openings = np.stack([mouth_opening(points) / 0.12 - 2, eye_opening(points) / 0.05 - 2], 1)
    return np.nan_to_num(np.hstack([pose[:, [4, 3]] / np.radians([20, 15]), openings])).clip(_BUMPS[0], _BUMPS[-1])


def taught(
    points: Floats, attitude: Floats, follows: Mask, rows: Integers, given: Floats, weights: Floats, doubts: Floats
) -> Floats:
    """(n, 68, 2) `points`, moved as the `given` (m, 68, 2) points of some `rows` teach.

    `weights` (m, 68) is 1 for a pinned point and 0 for one that teaches nothing. `follows` says which faces come
    straight after the one before. `doubts` (n,) is 1 for a face with the usual errors; what went wrong in a more
    doubtful one is kept from the others.
    """
    pixel = face_axes(points)[1][:, None] / CROP_SIZE
    offsets = (as_complex(given) - as_complex(points[rows])) / pixel[rows]
    terms = _terms(attitude)
    trouble = _BY_DOUBT * np.maximum(doubts - _ORDINARY_DOUBT, 0)
    shifted = _BY_SHIFT * np.maximum(_lone_shifts(offsets, rows) - _ORDINARY_SHIFT, 0)
    moves = terms @ _regress(terms[rows], offsets, weights, trouble[rows] + shifted).T.astype(np.complex64)
    rests = offsets - moves[rows]
    _add_fading(moves, follows, rows, rests, weights * (np.median(abs(rests), 1, keepdims=True) < SLIP), trouble)
    moves *= pixel
    return points + as_points(moves)


def _lone_shifts(offsets: Complexes, rows: Integers) -> Floats:
    """(m,) how far each correction shifts the whole face from where tracking, or a correction elsewhere, would have it.

    A steady error lies in the shape of a face. One of the moment, as by blur or a passing hand, mostly shifts it.
    """
    shifts = np.median(offsets.real, 1) + 1j * np.median(offsets.imag, 1)
    some = slice(None, None, len(rows) // _WITNESSES + 1)
    elsewhere = abs(rows[:, None] - rows[some]) > 2 * _FADING_FRAMES
    return np.asarray(np.minimum(abs(shifts), np.where(elsewhere, abs(shifts[:, None] - shifts[some]), np.inf).min(1)))


def _terms(attitude: Floats) -> Floats:
    bumps = np.exp(-((attitude[..., None] - _BUMPS) ** 2) / 2).reshape(len(attitude), -1)
    return np.column_stack([np.ones(len(attitude)), bumps]).astype(np.float32)


def _regress(terms: Floats, offsets: Complexes, weights: Floats, trouble: Floats) -> Complexes:
    """(68, terms) coefficients. Corrections that the others do not bear out are weighed down, round by round.

    So a few points that are far off teach the whole video, but a whole face that is far off, as when the tracker
    slipped, does so only if other corrections agree.
    """
    misses, scales = abs(offsets) ** 2, _PRIORS[:, :, None] * _PRIORS[:, None, :]
    products = (terms[:, :, None] * terms[:, None, :]).reshape(len(terms), -1).astype(np.float64)
    for _ in range(_ROUNDS):
        trust = weights / (
            _OF_THE_MOMENT**2 + trouble[:, None] ** 2 + 4 * np.median(misses, 1, keepdims=True) + misses / 4
        )
        system = (trust.T @ products).reshape(scales.shape) * scales + np.eye(terms.shape[1])
        coefficients = _PRIORS * np.linalg.solve(system, (_PRIORS * ((trust * offsets).T @ terms))[..., None])[..., 0]
        misses = abs(offsets - terms @ coefficients.T) ** 2
    return np.asarray(coefficients)


def _add_fading(
    moves: Complexes, follows: Mask, rows: Integers, rests: Complexes, weights: Floats, trouble: Floats
) -> None:
    """What is left fades from frame to frame, and faster where the trouble falls."""
    sizes = _STEADY + trouble
    links = follows * (np.minimum(sizes, np.roll(sizes, 1)) / np.maximum(sizes, np.roll(sizes, 1))) ** 8
    margin = round(10 * _FADING_FRAMES)
    for start in range(0, len(moves), _BLOCK):
        span = range(len(moves))[max(start - margin, 0) : start + _BLOCK + margin]
        inside = (rows >= span.start) & (rows < span.stop)
        measured, trust = np.zeros((len(span), POINT_COUNT), np.complex128), np.ones((len(span), POINT_COUNT))
        measured[rows[inside] - span.start] = rests[inside] * (weights[inside] > 0)
        trust[rows[inside] - span.start] += 1e4 * weights[inside]
        stiffness = np.outer(links[span.start : span.stop], np.full(POINT_COUNT, _FADING_FRAMES**2))
        faded = solve_chain(measured, trust, np.ones(len(span), np.complex128), np.zeros_like(measured), stiffness)
        moves[start : start + _BLOCK] += faded[start - span.start :][:_BLOCK]
