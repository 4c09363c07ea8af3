"""Each step after the first adds something, however good the generic networks are: here they are made to fail."""

import math
from contextlib import contextmanager
from dataclasses import replace

import cv2
import numpy as np
import pytest

import facetrail
from facetrail import pipeline
from facetrail.result import Step
from facetrail.settings import Settings
from facetrail.tracking.first_pass.fitter import GenericFitter
from facetrail.tracking.gaps import steps
from facetrail.tracking.models import load_models
from tests.support.clips import encode, film, hopper, misfit, sway

PLACES = sway(80)
BLIND = range(30, 70)


class BlindedFitter(GenericFitter):
    """In the `BLIND` frames, Step 1 neither begins nor goes on with a face."""

    def fit_new(self, frame, *arguments, **options):
        return None if frame.index in BLIND else super().fit_new(frame, *arguments, **options)

    def fit_near(self, frame, *arguments, **options):
        return None if frame.index in BLIND else super().fit_near(frame, *arguments, **options)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return encode(tmp_path_factory.mktemp("steps") / "a.mp4", film(PLACES))


@pytest.fixture
def blinded(monkeypatch):
    models = load_models(Settings())
    fitter = BlindedFitter(models.fitter.detector, models.fitter.landmarks, models.fitter.second_opinion)
    monkeypatch.setattr(pipeline, "load_models", lambda settings: replace(models, fitter=fitter))


def tracked(path, until="nose"):
    (person,) = facetrail.track(path, until=until, raw=True).people
    return person


def assert_fills_the_gap(path, before, after, step):
    missed = sorted(set(range(len(PLACES))) - set(tracked(path, before).frames))
    person = tracked(path, after)
    assert len(missed) > 10 and list(person.frames) == list(range(len(PLACES)))
    assert set(person.steps[missed]) == {step}
    assert misfit(person.points, hopper(), PLACES).max() < 0.06


def test_step_2_finds_a_person_whom_the_generic_networks_miss(clip, blinded):
    assert_fills_the_gap(clip, "generic", "detector", Step.DETECTOR)


def test_the_persons_own_models_add_no_face_where_the_generic_networks_see_none(clip, blinded, monkeypatch):
    def judge(self, frame, *arguments, **options):
        rough, evidence = GenericFitter.judge(self, frame, *arguments, **options)
        return rough, -1 if frame.index in BLIND else evidence

    monkeypatch.setattr(BlindedFitter, "judge", judge)
    missed = set(range(len(PLACES))) - set(tracked(clip, "generic").frames)
    person = tracked(clip)
    assert len(missed) > 10 and missed.isdisjoint(person.frames[person.has_points])


def test_step_3_mends_points_that_the_generic_networks_misplace(clip, monkeypatch):
    spoiled, first_pass = list(range(40, 46)), pipeline.first_pass

    @contextmanager
    def with_misplaced_points(*arguments):
        with first_pass(*arguments) as found:
            (track,) = found.tracklets
            for frame in spoiled:
                face = found.store.face(track[frame].slot)
                revised = found.store.revise(track[frame], face.points + np.float32([3, -2]), 2 * face.errors)
                track[frame] = revised._replace(expected_error=2 * face.expected_error)
            yield found

    truth = tracked(clip, "generic").points[spoiled]
    monkeypatch.setattr(pipeline, "first_pass", with_misplaced_points)
    before, after = (
        np.linalg.norm(tracked(clip, until).points[spoiled] - truth, axis=-1).mean() for until in ("detector", "model")
    )
    assert after < 1.2 and before > 3


def test_step_4_fits_from_neighbouring_frames_where_the_persons_detector_fails_too(clip, blinded, monkeypatch):
    monkeypatch.setattr(steps, "DETECTED", math.inf)
    assert_fills_the_gap(clip, "model", "update", Step.UPDATE)


@pytest.fixture(scope="module")
def covered(tmp_path_factory):
    """In the middle of the blind frames, a board with a pattern covers the face below the forehead."""
    images, pattern = list(film(PLACES)), np.random.default_rng(1).integers(0, 255, (6, 12, 3), np.uint8)
    for image, where in zip(images[45:57], PLACES[45:57], strict=True):
        x, y = round(where.centre.real), round(where.centre.imag)
        image[y - 40 : y + 44, x - 65 : x + 65] = cv2.resize(pattern, (130, 84))
    return encode(tmp_path_factory.mktemp("steps") / "covered.mp4", images)


def test_step_4_teaches_the_persons_detector_the_faces_that_step_3_fitted(covered, blinded, monkeypatch):
    changed, update = [], steps.update

    def noting_weights(detector, *arguments):
        before = np.concatenate([tree.weights for tree in detector.trees])
        update(detector, *arguments)
        changed.append(not np.array_equal(before, np.concatenate([tree.weights for tree in detector.trees])))

    monkeypatch.setattr(steps, "update", noting_weights)
    tracked(covered, "model")
    assert not changed
    tracked(covered, "update")
    assert any(changed)


def test_the_head_tracker_carries_a_person_whose_face_is_covered(covered, blinded):
    missed = sorted(set(range(len(PLACES))) - set(tracked(covered, "update").frames))
    person = tracked(covered)
    assert len(missed) > 5 and list(person.frames) == list(range(len(PLACES)))
    assert set(person.steps[missed]) == {Step.NOSE}
    centres = (person.boxes[:, :2] + person.boxes[:, 2:] / 2) @ [1, 1j]
    assert abs(centres - [where.centre for where in PLACES]).max() < 35
