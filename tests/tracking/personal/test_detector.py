import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize

from facetrail.demo.scene import backdrop
from facetrail.tracking.personal.detector.distance_transform import best_placement, child_cell
from facetrail.tracking.personal.detector.mixture import View
from facetrail.tracking.personal.detector.svm import passive_aggressive, train_svm
from facetrail.tracking.personal.detector.training import train_from_boxes, train_from_shapes, update
from facetrail.tracking.personal.detector.tree import CEILINGS, Tree
from facetrail.tracking.personal.search import scenes_around, search_near
from facetrail.video.frame import Frame
from tests.support.clips import collins, place, sway
from tests.support.faces import distance, generic_bases, shots

seeds = st.integers(0, 10_000)


@given(st.integers(1, 12), st.integers(1, 12), seeds)
def test_the_distance_transform_equals_brute_force(height, width, seed):
    random = np.random.default_rng(seed)
    scores, anchor = random.normal(size=(height, width)).astype(np.float32), random.integers(-4, 5, 2)
    a, b, c, d = spring = random.uniform([-1, -1, -1, -1], [-0.01, 1, -0.01, 1])
    best, upright = best_placement(scores, spring, anchor)
    for y, x in itertools.product(range(height), range(width)):
        dy, dx = np.indices(scores.shape) - np.reshape([y + anchor[1], x + anchor[0]], (2, 1, 1))
        totals = scores + a * dx**2 + b * dx + c * dy**2 + d * dy
        assert best[y, x] == pytest.approx(totals.max(), abs=1e-4)
        column, row = child_cell(scores, upright, spring, anchor + np.array([x, y]), y)
        assert totals[row, column] == pytest.approx(totals.max(), abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_the_best_placement_scores_its_own_features_and_no_move_of_a_part_beats_it(seed):
    random = np.random.default_rng(seed)
    tree = Tree(
        generic_bases().shape.mean / 2, np.minimum(random.normal(0, 0.1, len(CEILINGS)), CEILINGS).astype(np.float32)
    )
    windows = random.normal(size=(13, 15, 8)).astype(np.float32)
    ((score, cells),) = tree.best(windows)
    assert tree.weights @ tree.features(windows, cells) == pytest.approx(score, abs=1e-3)
    for part, x, y in itertools.product(range(len(cells)), range(11), range(9)):
        moved = cells.copy()
        moved[part] = x, y
        assert tree.weights @ tree.features(windows, moved) <= score + 1e-3


@pytest.mark.parametrize("seed", range(3))
def test_the_svm_agrees_with_a_general_solver(seed):
    random = np.random.default_rng(seed)
    examples, ceilings = random.normal(0.4, 1, (25, 4)).astype(np.float32), np.float32([np.inf, np.inf, -0.1, 5])
    weights = train_svm(examples, np.full(25, 0.3, np.float32), ceilings, np.zeros(25, np.float32), tolerance=1e-5)
    reference = minimize(
        lambda unknowns: unknowns[:4] @ unknowns[:4] / 2 + 0.3 * unknowns[4:].sum(),
        np.zeros(29),
        bounds=[(None, ceiling) for ceiling in ceilings] + [(0, None)] * 25,
        constraints={"type": "ineq", "fun": lambda unknowns: examples @ unknowns[:4] + unknowns[4:] - 1},
    )
    assert weights == pytest.approx(reference.x[:4], abs=0.02)
    assert weights[2] == pytest.approx(-0.1)


def test_the_passive_aggressive_rule():
    free, example = np.full(2, np.inf), np.array([2.0, 0])
    assert list(passive_aggressive(np.array([1.0, 1]), example, 9, free)) == [1, 1]
    assert list(passive_aggressive(np.array([0.0, 1]), example, 9, free)) == [0.5, 1]
    assert list(passive_aggressive(np.array([0.0, 1]), example, 0.1, free)) == [0.2, 1]
    assert list(passive_aggressive(np.array([0.0, 1]), example, 9, np.array([0.3, 2]))) == [0.3, 1]


def trained(supervision):
    seen = list(shots(sway(12)))
    places = [(frame, face.window) for frame, face in seen]
    if supervision == "boxes":
        return train_from_boxes(places[:1], generic_bases().shape.mean, scenes_around(places[:1]))
    strangers = [face.crop for _, face in shots(sway(6), collins())]
    return train_from_shapes([face.aligned() for _, face in seen], scenes_around(places), strangers)


@pytest.mark.parametrize("supervision", ["shapes", "boxes"])
def test_a_detector_finds_its_person_over_place_scale_and_roll_and_not_a_wall(supervision):
    detector = trained(supervision)
    (_, last), (frame, face) = shots([place(160, 120, 80), place(205, 100, 92, 4)])
    hit = search_near(detector, frame, last.window, 1)
    assert hit.score > 0
    assert distance(hit.points, face.points) < 9
    assert search_near(detector, Frame.from_rgb(backdrop(320, 240, seed=3)), last.window, 1).score < hit.score - 0.5
    assert all((tree.weights <= CEILINGS).all() for tree in detector.trees)


def test_other_people_are_negatives_and_an_update_takes_in_a_new_look():
    detector, ((frame, face),) = trained("shapes"), shots([place(160, 120, 80)], collins())

    def score():
        return max(hit.score for hit in detector.hits(View.around(frame, face.window, 2)))

    assert score() < 0
    update(detector, [face.aligned()] * 5, [])
    assert score() > 0.5
