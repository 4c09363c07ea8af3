"""The solve over time: the path that best fits every measurement and every frame-to-frame motion.

For each point, with x in the complex plane, it minimises

    sum_t |x_t - z_t|^2 / r_t  +  sum_t |x_t - turn_t x_(t-1) - shift_t|^2 / q_t

where z is the measured position and (turn, shift) the optical flow. Flow carries the motion, however fast, so
nothing lags; the measurements stop it from drifting. The system is tridiagonal.
"""

from functools import cache
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from facetrail.geometry.crop import CROP_SIZE, face_window
from facetrail.geometry.markup import GROUPS, OPENINGS, POINT_COUNT
from facetrail.geometry.plane import as_complex, as_points
from facetrail.networks.weights import load_weights
from facetrail.runtime.arrays import Complexes, Floats, Integers, Mask
from facetrail.runtime.compiled import compiled
from facetrail.tracking import flow
from facetrail.tracking.face_store import FaceStore

_JITTER = 0.25  # the part of a point's expected error that changes from frame to frame, for a typical error
_TYPICAL_ERROR = 1.5  # crop pixels
_FLOW_FLOOR = 0.02  # crop pixels of error that flow has even on a perfect match
_FLOW_NOISE = 0.17  # flow's further error for each pixel of change that it left unexplained
_SLIDE = 0.3  # the share of a point's own motion that is error: flow follows skin, which outlines slide over
_UNUSUAL = 0.3  # the share of the motion removed by `_face_like` that may have been real
_MOTION_TO_NOISE = 0.15  # a shape component's variance in motion, over flow's noise, for each unit among faces
_LARGEST_VARIANCE = 300
_LEAST_CORRELATION = 0.5  # two crops that correlate less are not tied to each other
_LASTING = 7  # loosen the tie to the last frame when flow and measurement disagree over this many frames
_CHANCE = 0.5  # the share of a point's jitter that such a disagreement may reach by chance
_MISLED = 0.5  # the share of the disagreement beyond that which is added to flow's error
_REACH = 2.0  # the farthest that a point of typical error is moved, in times that error
_RELEASE = 2.5  # how strongly a blink or a parting of the lips loosens that feature's tie
_QUIET_IMAGE = 0.22  # crop pixels of unexplained change that an undisturbed face shows
_UNSURE = 1.35  # a lid or lip with so many times its usual error may be covered, and is not loosened
_QUIET_OPENING = 0.25  # crop pixels by which a lid or lip may seem to open when it does not


def solve_over_time(store: FaceStore, slots: Integers, follows: Mask) -> NDArray[np.void]:
    """The records of some of a person's faces, with the solved points.

    `follows` says which faces come straight after the one before, in the same shot. Only those are tied to it.
    """
    records = store.records(slots.tolist())
    _complete_motion(records, store, slots, follows)
    if follows.any():
        records["points"] = _within_reach(_solve_records(records), records)
    return records


def _within_reach(solved: Floats, records: NDArray[np.void]) -> Floats:
    """The solved points, drawn back to where the measurement allows. Flow that follows a passer-by can go farther."""
    moves = as_complex(solved - records["points"])
    reach = _REACH * records["errors"] ** 2 / _TYPICAL_ERROR * abs(records["window"][:, 1:]) / CROP_SIZE
    return np.asarray(records["points"] + as_points(moves * np.minimum(reach / (abs(moves) + 1e-9), 1)))


def _complete_motion(records: NDArray[np.void], store: FaceStore, slots: Integers, follows: Mask) -> None:
    """Measure the motions that tracking did not, and cut the links between faces that are not neighbours."""
    records["shift_errors"][~follows] = np.inf
    for row, (earlier, later) in enumerate(pairwise(slots.tolist()), 1):
        if follows[row] and records["moved_from"][row] != records["original"][row - 1]:
            before, after = store.face(earlier), store.face(later)
            guess = before.window.carried(face_window(before.points), face_window(after.points))
            moved, correlation = flow.align(before.crop, after.crop, after.window, guess)
            motion = flow.follow_points(
                before.crop, before.window, before.points, after.crop, after.window, moved, before.visibility
            )
            records["turn"][row], records["shifts"][row] = motion.turn, motion.shifts
            records["shift_errors"][row] = motion.errors if correlation > _LEAST_CORRELATION else np.inf


def _solve_records(records: NDArray[np.void]) -> Floats:
    measured, turns, shifts = as_complex(records["points"]).astype(np.complex128), records["turn"], records["shifts"]
    pixel = records["window"][:, 1:] / CROP_SIZE
    common = shifts.mean(1, keepdims=True)
    noisy_motion = (shifts - common) / pixel
    own_motion = as_complex(
        (as_points(noisy_motion).reshape(len(records), -1) @ _face_like()).reshape(len(records), -1, 2)
    )
    shifts = common + own_motion * pixel
    surprise = (measured - turns[:, None] * np.roll(measured, 1, 0) - shifts) / pixel

    jitter = _JITTER * records["errors"] ** 2 / _TYPICAL_ERROR
    drift = _FLOW_FLOOR**2 + (_FLOW_NOISE * records["shift_errors"]) ** 2
    drift += abs(_SLIDE * own_motion) ** 2 + abs(_UNUSUAL * (noisy_motion - own_motion)) ** 2
    # A faulty measurement disagrees with flow for a frame or two. If that lasts, flow is following an occluder.
    linked = np.pad(as_points(surprise * np.isfinite(records["shift_errors"])), ((_LASTING // 2,) * 2, (0, 0), (0, 0)))
    lasting = np.sort(sliding_window_view(linked, _LASTING, 0))[..., _LASTING // 2]
    drift += (_MISLED * np.maximum(abs(as_complex(lasting)) - _CHANCE * jitter, 0)) ** 2
    elsewhere = np.maximum(np.median(np.minimum(records["shift_errors"], 9), 1), _QUIET_IMAGE)
    for staying, moving, staying_side, moving_side in OPENINGS:
        # A blink is not motion that flow can follow. Where the image changed just there, and the gap did too, and
        # nothing seems to cover it, let the points go.
        opening = abs(surprise[:, staying].imag.mean(1) - surprise[:, moving].imag.mean(1))
        changed = (records["shift_errors"][:, staying + moving].mean(1) - elsewhere).clip(0, 1)
        unsure = records["errors"][:, staying + moving].mean(1)
        unsure = np.maximum(unsure, np.roll(unsure, 1)) / np.quantile(unsure, 0.2)
        release = _RELEASE * (opening - _QUIET_OPENING).clip(0, 2) * changed / (1 + (unsure / _UNSURE) ** 8)
        drift[:, staying_side + moving_side] += release[:, None] ** 2
    area = abs(pixel) ** 2
    return as_points(
        solve_chain(
            measured,
            1 / (jitter**2 * area),
            np.ascontiguousarray(turns),
            shifts,
            1 / (drift * area),
        )
    )


@cache
def _face_like() -> Floats:
    """(136, 136): the Wiener filter that keeps, of the points' own motions, what the shapes of faces can do."""
    bases = load_weights("bases")
    basis, variances = bases["shape_basis"], bases["shape_variances"]
    signal = _MOTION_TO_NOISE * (basis.T * np.minimum(variances, _LARGEST_VARIANCE)) @ basis
    noise = np.diag(np.repeat(np.where(np.isin(np.arange(POINT_COUNT), GROUPS["jaw"]), 3, 1), 2))
    return np.linalg.solve(signal + noise, signal).astype(np.float32)


@compiled
def solve_chain(
    measured: Complexes, trust: Floats, turns: Complexes, shifts: Complexes, stiffness: Floats
) -> Complexes:
    """Minimise the sum above, with trust = 1/r and stiffness = 1/q, by one pass forwards and one back.

    All arrays are (frames, points) but `turns`, which is (frames,). The first frame's motion is not used.
    """
    frames, count = measured.shape
    path, variance = measured.copy(), 1 / trust
    for t in range(1, frames):
        for k in range(count):
            prior = stiffness[t, k] / (1 + stiffness[t, k] * abs(turns[t]) ** 2 * variance[t - 1, k])
            variance[t, k] = 1 / (trust[t, k] + prior)
            path[t, k] += prior * variance[t, k] * (turns[t] * path[t - 1, k] + shifts[t, k] - path[t, k])
    for t in range(frames - 1, 0, -1):
        for k in range(count):
            pull = stiffness[t, k] * variance[t - 1, k]
            miss = path[t, k] - turns[t] * path[t - 1, k] - shifts[t, k]
            path[t - 1, k] += pull / (1 + pull * abs(turns[t]) ** 2) * turns[t].conjugate() * miss
    return path
