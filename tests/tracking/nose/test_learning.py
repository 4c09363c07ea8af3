"""The tracker's mathematics, against slow and obvious versions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetrail.geometry.plane import Window, box_centre, box_overlap
from facetrail.networks.weights import load_weights
from facetrail.tracking.nose import samples
from facetrail.tracking.nose.classifier import BATCH_NEGATIVES, BRANCH_GAIN, BRANCH_RIDGE, WIDTH, Classifier
from facetrail.tracking.nose.regression import BoxRegressor
from facetrail.tracking.nose.trunk import CHANNELS, FEATURES, GRID, REGION_SIZE, FeatureMap, Trunk, region_around

boxes = st.tuples(st.floats(-500, 500), st.floats(-500, 500), st.floats(4, 300), st.floats(4, 300)).map(np.array)


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def classifier():
    return Classifier(load_weights("nose_tracker"))


def two_classes(random, count=400):
    middles = random.random((2, 1, FEATURES))
    return (middles + random.normal(0, 0.2, (2, count, FEATURES))).astype(np.float32)


def test_gradients_match_finite_differences(classifier, random):
    positives, negatives = two_classes(random, 8)
    classifier.start_branch(positives, negatives)
    classifier.layers = [tuple(part.astype(float) for part in layer) for layer in classifier.layers]
    features, labels = random.random((16, FEATURES)), np.arange(16) % 2.0

    def loss():
        scores = classifier.scores(features)
        return np.mean(np.logaddexp(0, scores) - labels * scores)

    parameters = [part for layer in classifier.layers for part in layer]
    for parameter, gradient in zip(parameters, classifier.gradients(features, labels), strict=True):
        nudge = random.normal(0, 1e-7, parameter.shape)
        parameter += nudge
        above = loss()
        parameter -= 2 * nudge
        below = loss()
        parameter += nudge
        assert np.vdot(gradient, nudge) == pytest.approx((above - below) / 2, rel=1e-4, abs=1e-15)


def test_the_new_branch_is_the_weighted_ridge_solution(classifier, random):
    positives, negatives = two_classes(random)
    positives = positives[:50]
    x = np.r_[positives, negatives].astype(float)
    for weights, bias in classifier.layers[:-1]:
        x = np.maximum(x @ weights + bias, 0)
    x, labels = np.c_[x, np.ones(450)], np.repeat([1, -1], [50, 400])
    root = np.repeat([1 / 100, 1 / 800], [50, 400]) ** 0.5
    stacked = np.r_[x * root[:, None], BRANCH_RIDGE**0.5 * np.eye(WIDTH + 1)]
    reference = np.linalg.lstsq(stacked, np.r_[labels * root, np.zeros(WIDTH + 1)])[0]
    classifier.start_branch(positives, negatives)
    assert classifier.scores(np.r_[positives, negatives]) == pytest.approx(BRANCH_GAIN * x @ reference, abs=0.01)


def test_training_overturns_a_wrong_branch_and_leaves_the_pretrained_weights_alone(random):
    weights = load_weights("nose_tracker")
    before, classifier = {name: values.copy() for name, values in weights.items()}, Classifier(weights)
    positives, negatives = two_classes(random)
    classifier.start_branch(negatives, positives)
    assert classifier.scores(positives).mean() < classifier.scores(negatives).mean()
    classifier.train(positives, negatives, 90, random)
    assert (classifier.scores(positives) > 0).mean() > 0.95 < (classifier.scores(negatives) < 0).mean()
    assert all(np.array_equal(weights[name], before[name]) for name in weights)


def test_mining_keeps_the_negatives_that_score_highest(classifier, random):
    positives, negatives = two_classes(random, 3000)
    classifier.start_branch(positives, negatives)
    mined = classifier.scores(classifier.hard_negatives(negatives, random))
    assert len(mined) == BATCH_NEGATIVES
    assert mined.min() > np.quantile(classifier.scores(negatives), 0.86)


def test_regression_learns_a_linear_map(random):
    target = np.array([50, 60, 20, 30], np.float32)
    near = samples.near_misses(target, 600, random)
    offsets = samples.box_offsets(near, target)
    features = offsets @ random.normal(size=(4, FEATURES)) + 3
    moved = samples.offset_boxes(near[500:], BoxRegressor.learn(features[:500], offsets[:500])(features[500:]))
    assert box_overlap(near[500:], target).mean() < 0.75 and box_overlap(moved, target).min() > 0.9


@given(boxes, boxes)
def test_offsets_lead_from_one_box_to_the_other(one, other):
    assert samples.offset_boxes(one, samples.box_offsets(one, other)) == pytest.approx(other, abs=1e-6)


@given(boxes)
def test_samples_keep_to_their_overlaps(box):
    random = np.random.default_rng(0)
    assert box_overlap(samples.positives(box, 200, random), box).min() > 0.699
    assert box_overlap(samples.first_negatives(box, 200, random), box).max() < 0.501
    assert box_overlap(samples.later_negatives(box, 200, random), box).max() < 0.301


@given(boxes)
def test_candidates_are_clipped_gaussians(box):
    drawn = samples.candidates(box, 256, 0.6, np.random.default_rng(0))
    shifts = (box_centre(drawn) - box_centre(box)) / box[2:].mean()
    assert abs(shifts).max() == pytest.approx(0.6) and shifts.std() == pytest.approx(0.29, abs=0.03)
    assert (drawn[:, 2:] / box[2:]).max() == pytest.approx(1.05)


def test_pooling_samples_a_box_from_edge_to_edge():
    cells = np.zeros((25, 25, CHANNELS), np.float32)
    cells[..., 1], cells[..., 0] = 4 * (np.mgrid[:25, :25] - 12)  # each cell's place, in pixels from the middle
    pooled = FeatureMap(Window(100 + 50j, REGION_SIZE), cells).pool(np.array([[91, 47, 30, 9], [140, 50, 30, 9]]))
    inside, beyond = pooled.reshape(2, GRID, GRID, CHANNELS)
    assert inside[0, :, 0] == pytest.approx([-9, 1, 11, 21], abs=1e-4)
    assert inside[:, 0, 1] == pytest.approx([-3, 0, 3, 6], abs=1e-4)
    assert beyond[0, :, 0] == pytest.approx([40, 48, 48, 48])


def test_the_map_is_centred_on_its_region():
    trunk, crop = Trunk(load_weights("nose_tracker")), np.zeros((REGION_SIZE, REGION_SIZE), np.uint8)
    crop[58:62, 58:62] = 200
    cells = trunk(crop, region_around(np.array([0, 0, 20, 20]))).cells
    rows, columns = np.nonzero(abs(cells - cells[0, 0]).max(-1) > 1e-3)
    assert rows.min() + rows.max() == columns.min() + columns.max() == len(cells) - 1
