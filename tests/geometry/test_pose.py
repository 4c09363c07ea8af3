import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetrail.networks.head import camera_points, head_pose, pose_axes, rotation_matrix
from facetrail.networks.weights import load_weights
from facetrail.video.frame import view_to_grid

SIZE, SQUARE = np.array([[640, 480]]), np.ones(1)


def placed(pose):
    return load_weights("head")["mean"] @ rotation_matrix(np.array([pose[3:]]))[0].T + pose[:3]


def photographed(pose):
    solid = placed(pose)
    return (500 * solid[:, :2] / solid[:, 2:] + [320, 240])[None].astype(np.float32)


@given(
    st.tuples(
        *(st.floats(*ends) for ends in [(-200, 200), (-150, 150), (400, 2000), (-0.5, 0.5), (-0.9, 0.9), (-3, 3)])
    )
)
def test_a_photographed_head_gives_back_its_pose(pose):
    points = photographed(pose)
    found = head_pose(points, SIZE, SQUARE)
    assert found[0, :3] == pytest.approx(pose[:3], abs=0.02 * pose[2])
    assert found[0, 3:] == pytest.approx(pose[3:], abs=0.03)
    assert camera_points(points, found, SIZE, SQUARE)[0] == pytest.approx(placed(pose), abs=0.03 * pose[2])


@pytest.mark.parametrize(
    ("angles", "axis", "towards"), [((0.3, 0, 0), 3, (0, 1)), ((0, 0.3, 0), 3, (-1, 0)), ((0, 0, 0.3), 2, (-1, 1))]
)
def test_positive_angles_nod_down_turn_to_the_left_of_the_image_and_roll_clockwise(angles, axis, towards):
    axes = pose_axes(np.array([[0, 0, 600, *angles]]), SIZE, SQUARE)[0]
    assert tuple(np.sign(np.round(axes[axis] - axes[0]))) == towards


def test_rotation_is_pitch_times_yaw_times_roll():
    pitch, yaw, roll = rotation_matrix(np.diag([0.2, -0.5, 1.1]))
    assert rotation_matrix(np.array([[0.2, -0.5, 1.1]]))[0] == pytest.approx(pitch @ yaw @ roll)


def test_wide_pixels_do_not_change_the_pose():
    points = photographed((30, -20, 700, 0.2, -0.4, 0.3))
    squeezed = head_pose(view_to_grid(points, 2.0), np.array([[320, 480]]), 2 * SQUARE)
    assert squeezed[0, 3:] == pytest.approx(head_pose(points, SIZE, SQUARE)[0, 3:], abs=0.01)


def test_missing_points_have_no_pose():
    assert np.isnan(head_pose(np.full((1, 68, 2), np.nan), SIZE, SQUARE)).all()
