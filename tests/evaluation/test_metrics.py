"""Cases that can be worked out by hand. `face()` is 80 px square, with its eye corners 40 px apart."""

from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetrail.evaluation.boxes import centre_distance, intersection_coefficient, region_boxes, tally_boxes
from facetrail.evaluation.landmarks import POINT_SETS, tally_landmarks
from facetrail.evaluation.matching import MISSED, match_faces
from facetrail.formats.annotations import Collector
from tests.formats.results import face

pytestmark = pytest.mark.filterwarnings("error")


def marked(*rows):
    """From (frame, id, points or box) and an optional `scored`."""
    faces = Collector(Path())
    for frame, face_id, shape, *scored in rows:
        faces.add(frame, face_id, **{"box" if len(shape) == 4 else "points": shape}, scored=all(scored))
    return faces.annotations()


def scores(truth, prediction, points=68, normaliser="eyes", frames=None):
    return tally_landmarks(truth, prediction, points, normaliser, frames or truth.frame_count).scores(0.08)


@pytest.mark.parametrize(("normaliser", "length"), [("eyes", 40), ("size", 120), ("diagonal", 80 * 5**0.5)])
def test_the_three_normalisers(normaliser, length):
    tall = face() * [1, 2]
    found = scores(marked((0, 0, tall)), marked((0, 5, tall + np.array([1.2, 1.6]))), normaliser=normaliser)
    assert found["median_error"] == pytest.approx(2 / length, rel=1e-4)
    assert found["auc"] == pytest.approx(1 - 2 / length / 0.08, rel=1e-4)


def test_49_points_leave_out_the_jaw_and_the_inner_mouth_corners():
    inner = face()
    inner[[*range(17), 60, 64]] = np.nan
    assert len(POINT_SETS[49]) == 49
    assert scores(marked((0, 0, face())), marked((0, 0, inner)), 49)["auc"] == 1
    assert scores(marked((0, 0, face())), marked((0, 0, inner)), 68)["auc"] == 0


def test_a_missed_face_is_a_failure_and_an_extra_one_is_false():
    truth = marked(*((frame, 0, face()) for frame in range(4)))
    prediction = marked((0, 0, face()), (0, 1, face(101)), (1, 0, face(101.6)), (2, 0, face(108)), (3, 0, face(400)))
    tally = tally_landmarks(truth, prediction, 68, "eyes", 10)
    found = tally.scores(0.08)
    assert [found[name] for name in ("auc", "failure_rate", "recall", "false_positives")] == pytest.approx(
        [1.5 / 4, 0.5, 0.75, 20], rel=1e-4
    )
    assert tally.error_curve(0.08)[[0, 79, 81, -1]].tolist() == [0.25, 0.25, 0.5, 0.5]


def test_a_face_that_is_not_scored_is_neither_missed_nor_false():
    truth = marked((0, 0, face()), (1, 0, face(), False), (2, 0, face(), False), (3, 0, [100, 50, 80, 80]))
    found = scores(truth, marked((0, 0, face()), (1, 0, face(110)), (3, 0, face())))
    assert (found["faces"], found["auc"], found["false_positives"]) == (1, 1, 0)


def test_only_the_points_that_the_truth_gives_count():
    partial, moved = face(), face()
    partial[30], moved[30] = np.nan, 0
    assert scores(marked((0, 0, partial)), marked((0, 0, moved)))["auc"] == 1


def test_flicker_is_the_change_of_the_error_in_a_256_px_face():
    truth = marked(*((frame, 0, face(100 + 5 * frame)) for frame in range(6)))
    steady = marked(*((frame, 0, face(102 + 5 * frame)) for frame in range(6)))
    shaky = marked(*((frame, 0, face(100 + 5 * frame + shake)) for frame, shake in enumerate([0, 1, 0, 20, 0, 1])))
    assert scores(truth, steady)["flicker"] == pytest.approx(0, abs=1e-3)
    assert scores(truth, shaky)["flicker"] == pytest.approx(256 / 80, rel=1e-3)


def test_identity_switches_are_counted_across_gaps():
    truth = marked(*((frame, who, face(100 + 200 * who)) for frame in range(5) for who in (0, 1)))
    ids = {0: (7, 8), 1: (7, 8), 3: (8, 7), 4: (7, 9)}
    found = scores(truth, marked(*((frame, ids[frame][who], face(100 + 200 * who)) for frame in ids for who in (0, 1))))
    assert (found["identity_switches"], found["one_id"]) == (4, 0.5)


def test_two_people_cannot_share_an_id():
    truth = marked((0, 0, face()), (1, 0, face()), (2, 1, face()))
    assert scores(truth, marked(*((frame, 0, face()) for frame in range(3))))["one_id"] == pytest.approx(2 / 3)


def test_faces_without_ids_have_no_identity_scores():
    truth = marked((0, 0, face()), (0, 1, face(300)))
    assert scores(truth, truth.without_identities())["one_id"] is None


@given(st.integers(0, 4), st.integers(0, 4), st.integers(0, 10_000))
def test_matching_has_the_least_cost_of_all_pairings(true, reported, seed):
    costs = np.random.default_rng(seed).random((4, 4))
    partners = match_faces(np.zeros(true, int), np.zeros(reported, int), lambda these, those: costs[these, those], 0.5)
    capped = np.where(np.arange(4) < reported, np.minimum(costs, 0.5), 0.5)
    best = min(capped[range(true), order].sum() for order in permutations(range(4), true))
    found = partners != MISSED
    assert len(set(partners[found])) == found.sum()
    assert costs[np.flatnonzero(found), partners[found]].sum() + 0.5 * (~found).sum() == pytest.approx(best)


def test_frames_are_matched_together_as_they_are_alone(monkeypatch):
    monkeypatch.setattr("facetrail.evaluation.matching._PAIRS", 7)
    dice = np.random.default_rng(0)
    true, reported, costs = *np.sort(dice.integers(40, size=(2, 100))), dice.random((100, 100))
    together = match_faces(true, reported, lambda these, those: costs[these, those], 0.5)
    for frame in range(40):
        alone = np.where(true == frame, frame, np.where(true < frame, -1, 99))
        expected = match_faces(alone, reported, lambda these, those: costs[these, those], 0.5)
        assert together[true == frame].tolist() == expected[true == frame].tolist()


def test_algorithm_2():
    true = np.array([0, 0, 10, 10.0])
    predicted = np.array(
        [[0, 0, 10, 10], [3, 4, 10, 10], [0, 0, 20, 20], [2.5, 2.5, 5, 5], [30, 0, 10, 10], [np.nan] * 4]
    )
    np.testing.assert_allclose(centre_distance(predicted, true), [0, 5, 50**0.5, 0, 30, np.inf])
    np.testing.assert_allclose(intersection_coefficient(predicted, true), [1, 0.42, 0.25, 0.25, 0, 0])


def test_the_nose_box_is_that_of_points_27_to_35():
    points = face()
    points[27:36] = np.linspace((130, 70), (138, 94), 9)
    faces = marked((0, 0, points), (1, 0, [1, 2, 3, 4]))
    np.testing.assert_array_equal(region_boxes(faces, "nose"), [[130, 70, 8, 24], [np.nan] * 4])
    np.testing.assert_array_equal(region_boxes(faces, "face"), [[100, 50, 80, 80], [1, 2, 3, 4]])


def test_box_scores_and_curves():
    truth = marked(*((frame, 0, face()) for frame in range(4)))
    boxes = {0: 100, 1: 120, 2: 140, 5: 100}
    tally = tally_boxes(truth, marked(*((frame, 0, [left, 50, 80, 80]) for frame, left in boxes.items())), "face", 8)
    expected = {"faces": 4, "precision": 0.5, "intersection_auc": 2.25 / 4, "reported": 0.75}
    assert tally.scores() == expected | {"reported_when_absent": 0.25}
    assert tally.precision_curve()[[0, 39, 40, 100]].tolist() == [0.25, 0.25, 0.5, 0.75]
    assert tally.intersection_curve()[[0, 60, 99, 100]].tolist() == [0.75, 0.5, 0.25, 0]
