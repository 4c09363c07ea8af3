import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetrail.geometry.features import orientation_cells, sample_parts


def texture(seed=0):
    return cv2.resize(np.random.default_rng(seed).integers(0, 120, (16, 16), np.uint8), (64, 64))


@pytest.mark.parametrize("channel", range(8))
def test_a_ramp_lights_the_channel_of_its_direction(channel):
    y, x = np.indices((32, 32)) - 16
    angle = channel * np.pi / 4
    cell = orientation_cells((128 + 5 * (x * np.cos(angle) + y * np.sin(angle))).round().astype(np.uint8), 4)[4, 4]
    assert cell[channel] > 0.85
    assert np.delete(cell, channel).max() < 0.05


def test_light_hardly_matters_and_a_blank_image_has_no_features():
    assert orientation_cells(2 * texture() + 10, 4) == pytest.approx(orientation_cells(texture(), 4), abs=0.02)
    assert not orientation_cells(np.full((16, 16), 77, np.uint8), 2).any()


@given(st.floats(-30, 90), st.floats(-30, 90), st.sampled_from([2, 4]))
def test_sampling_equals_plain_bilinear_interpolation(x, y, cell):
    cells = orientation_cells(texture(), cell)
    steps, grid = np.array([-2, 0, 2]), np.arange(len(cells))
    across, down = (
        np.array([np.interp((at + 0.5) / cell - 0.5 + steps, grid, grid == k) for k in grid]).T for at in (x, y)
    )
    expected = np.einsum("ir,jc,rck->ijk", down, across, cells)
    assert sample_parts(cells, cell, np.float32([[x, y]]), 3, 2)[0] == pytest.approx(expected, abs=1e-4)
