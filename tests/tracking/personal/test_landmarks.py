import numpy as np
import pytest

from facetrail.result import Step
from facetrail.tracking.personal.appearance import SCALES
from facetrail.tracking.personal.landmarks import LandmarkModel
from facetrail.tracking.personal.learning import FEWEST_TO_LEARN, doubtful_frames, learn_person, refit_frames
from tests.support.clips import collins, place, sway
from tests.support.faces import distance, generic_bases, new_store, shots, stored


@pytest.fixture(scope="module")
def model():
    return LandmarkModel.learn([face.aligned() for _, face in shots(sway(12))], generic_bases())


@pytest.fixture
def face():
    return next(shots([place(150, 130, 70, -10)]))[1]


def test_the_personal_and_generic_bases_are_joined_orthonormally(model):
    for level, generic in zip(model.levels, generic_bases().appearance, strict=True):
        basis = level.basis
        assert len(basis) > len(generic)
        assert basis @ basis.T == pytest.approx(np.eye(len(basis)), abs=0.01)
        assert generic @ basis.T @ basis == pytest.approx(generic, abs=0.01)


@pytest.mark.parametrize("scale", SCALES)
def test_the_slopes_predict_finite_differences(scale, face):
    crop, points = face.aligned()
    cells, step = scale.cells(crop), np.float32([0.3, -0.2]) * scale.cell
    actual = scale.parts(cells, points + step) - scale.parts(cells, points - step)
    assert np.linalg.norm(2 * step @ scale.slopes(cells, points) - actual) < 0.3 * np.linalg.norm(actual)


def test_the_fit_converges_from_a_poor_start(model, face):
    crop, truth = face.aligned()
    fit = model.fit(crop, (truth - 64) * np.float32(1.05) + 64 + np.float32([4, -3]))
    assert distance(fit.points, truth) < 0.3
    assert fit.correlation > 0.9


def test_a_covered_part_is_weighed_down_and_shows(model, face):
    crop, truth = face.aligned()
    crop[70:, 30:100] = np.random.default_rng(0).integers(0, 255, (58, 70))
    fit = model.fit(crop, truth + np.float32([2, 2]))
    assert distance(fit.points, truth) < 0.8
    assert fit.part_correlations[48:].max() < 0.6 < fit.part_correlations[36:48].min()


def test_another_person_fails_the_check(model):
    assert model.fit(*next(shots([place(160, 120, 80)], collins()))[1].aligned()).correlation < 0.7


def test_a_doubtful_frame_is_mended_from_the_others_and_is_not_learnt_from():
    faces, store = [face for _, face in shots(sway(30))], new_store()
    truth = faces[9].points.copy()
    faces[9].points += np.float32([3, 2])
    faces[9].errors *= 2.7
    track = stored(faces, store)
    model = learn_person(track, store, generic_bases())
    assert doubtful_frames(track, model) == [9]
    refit_frames(track, [9], model, store)
    assert track[9].step == Step.MODEL
    assert distance(store.face(track[9].slot).points, truth) < 0.3


def test_too_few_frames_teach_nothing():
    store = new_store()
    assert (
        learn_person(stored([face for _, face in shots(sway(FEWEST_TO_LEARN - 1))], store), store, generic_bases())
        is None
    )
