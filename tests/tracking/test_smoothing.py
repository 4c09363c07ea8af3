from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetrail.geometry.markup import LOWER_LIDS, UPPER_LIDS, eye_opening
from facetrail.tracking import assembly, smoothing
from tests.edits.builders import result
from tests.support.clips import place, sway
from tests.support.faces import distance, new_store, shots, stored


@given(st.integers(1, 12), st.integers(0, 1000))
def test_the_chain_solver_equals_dense_least_squares(frames, seed):
    random = np.random.default_rng(seed)
    measured, shifts, turns = random.normal(size=(3, frames, 2)) @ [1, 1j]
    trust, stiffness = random.uniform(0.1, 5, frames), random.choice([0, 0.5, 30], frames)
    links = (np.eye(frames) - turns[:, None] * np.eye(frames, k=-1))[1:]
    roots = np.sqrt(np.r_[trust, stiffness[1:]])
    expected = np.linalg.lstsq(roots[:, None] * np.r_[np.eye(frames), links], roots * np.r_[measured, shifts[1:]])[0]
    columns = (np.ascontiguousarray(values[:, None]) for values in (measured, trust, shifts, stiffness))
    path = smoothing.solve_chain(next(columns), next(columns), turns.copy(), *columns)
    assert path[:, 0] == pytest.approx(expected, abs=1e-8)


def solved(faces, follows=None):
    store = new_store()
    slots = np.array([seen.slot for seen in stored(faces, store).values()])
    follows = np.arange(len(faces)) > 0 if follows is None else follows
    return smoothing.solve_over_time(store, slots, follows)["points"]


def jittered(faces):
    random = np.random.default_rng(0)
    return [replace(face, points=face.points + random.normal(0, 0.2, (68, 2)).astype(np.float32)) for face in faces]


def test_jitter_goes_and_a_sudden_move_does_not_lag():
    faces = [face for _, face in shots([place(140, 120, 80)] * 15 + [place(170, 110, 80, 6)] * 15)]
    truth, noisy = np.array([face.points for face in faces]), jittered(faces)
    assert distance(solved(noisy), truth).max() < 0.6 * distance(np.array([face.points for face in noisy]), truth).min()


def test_a_blink_of_one_frame_is_kept():
    faces = [face for _, face in shots([place(160, 120, 80)] * 15)]
    blink = faces[7]
    for eye in (slice(36, 42), slice(42, 48)):
        x, y = blink.window.to_crop(blink.points[eye], 128).mean(0).astype(int)
        blink.crop[y - 4 : y + 3, x - 8 : x + 9] = blink.crop[y + 12, x]
    blink.points[UPPER_LIDS] = blink.points[LOWER_LIDS]
    opening = eye_opening(solved(faces))
    assert opening[7] < 0.1 * opening[0]
    assert opening[[5, 9]] == pytest.approx(eye_opening(faces[0].points), rel=0.05)


def test_faces_that_do_not_follow_each_other_are_not_tied():
    faces = jittered([face for _, face in shots(sway(4))])
    assert solved(faces, np.array([False, True, False, False]))[2:] == pytest.approx(
        np.array([face.points for face in faces[2:]])
    )


def test_pieces_leave_no_seam(monkeypatch):
    faces, store = jittered([face for _, face in shots(sway(150))]), new_store()
    monkeypatch.setattr(assembly, "_PIECE", 40)
    monkeypatch.setattr(assembly, "_OVERLAP", 70)
    pieces, video = assembly.pieces_of(stored(faces, store)), result(frames=range(150)).video
    points = np.concatenate([assembly.assemble(piece, store, video, raw=False).points for piece in pieces])
    assert len(pieces) == 4 and points == pytest.approx(solved(faces), abs=0.01)


def test_a_bar_that_sweeps_past_does_not_drag_the_points_along():
    faces = [face for _, face in shots([place(160, 120, 80)] * 40)]
    for step, face in enumerate(faces):
        face.crop[:, 3 * step : 3 * step + 24] = 0
        face.errors *= 1.5
    assert distance(solved(faces), faces[0].points).max() < 0.6
