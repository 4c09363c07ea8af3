import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetrail.geometry.crop import CROP_SIZE, box_of_window, face_window, mirrored_points, window_of_box
from facetrail.geometry.markup import MIRRORED
from facetrail.geometry.plane import Window, as_complex, as_points, box_overlap, fit_similarity
from facetrail.geometry.shape_model import ShapeModel
from tests.support.faces import generic_bases

places = st.complex_numbers(max_magnitude=1000)
sides = st.complex_numbers(min_magnitude=20, max_magnitude=1000)
windows = st.builds(Window, places, sides)


@given(windows)
def test_a_crop_and_its_frame_map_onto_each_other(window):
    points = np.float32([[0, 0], [63.5, 63.5], [100, 7]])
    in_frame = window.to_frame(points, 128)
    assert window.to_crop(in_frame, 128) == pytest.approx(points, abs=0.01)
    assert in_frame[1] == pytest.approx([window.centre.real, window.centre.imag], abs=0.01)
    assert (window.crop_map(128) @ [100, 7, 1])[:2] == pytest.approx(in_frame[2], abs=0.01)


@given(places, sides)
def test_the_window_moves_with_the_face(shift, side):
    shape, turn = generic_bases().shape.mean, side / CROP_SIZE
    before, after = face_window(shape), face_window(as_points(turn * as_complex(shape) + shift))
    assert after.centre == pytest.approx(turn * before.centre + shift, abs=0.01)
    assert after.side == pytest.approx(turn * before.side, rel=1e-3)
    assert np.ravel(fit_similarity(as_complex(shape), turn * as_complex(shape) + shift)) == pytest.approx(
        [turn, shift], abs=0.02
    )


def test_the_mean_face_is_its_own_mirror_image():
    shape = generic_bases().shape.mean
    assert list(MIRRORED[MIRRORED]) == list(range(68))
    assert mirrored_points(shape) == pytest.approx(shape, abs=0.1)


def test_boxes():
    assert box_overlap(np.array([0, 0, 2, 2]), np.array([[1, 1, 2, 2], [5, 0, 1, 1]])) == pytest.approx([1 / 7, 0])
    assert box_of_window(window_of_box(np.array([10, 20, 40, 40]))) == pytest.approx([10, 20, 40, 40])


def test_a_shape_model_finds_the_one_way_in_which_shapes_differ():
    random, mean = np.random.default_rng(0), generic_bases().shape.mean
    smile = np.zeros_like(mean)
    smile[[48, 54], 1] = -1
    shapes = (
        as_complex(mean + random.normal(0, 2, (200, 1, 1)) * smile)
        * np.exp(random.normal(0, 0.3, (200, 2)) @ [1, 1j])[:, None]
    )
    model = ShapeModel.learn(as_points(shapes + 300), 1)
    assert model.basis @ model.basis.T == pytest.approx(np.eye(5), abs=1e-4)
    assert abs(model.basis[4] @ smile.ravel()) > 0.95 * np.linalg.norm(smile)
    assert model.variances[4] == pytest.approx(8, rel=0.2)
