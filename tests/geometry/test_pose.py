from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetrail.geometry.markup import LOWER_LIDS, UPPER_LIDS
from facetrail.geometry.rotations import head_rotation, openface_angles, rotation_matrix, yaw_pitch_roll
from facetrail.measures import with_measures
from facetrail.measures.kinds import Context
from facetrail.measures.pose import ANGLES, POSE, camera_points
from facetrail.networks.head import shipped_head
from facetrail.result import VideoInfo
from facetrail.table import Faces
from facetrail.video.frame import view_to_grid

angles = st.tuples(st.floats(-95, 95), st.floats(-50, 50), st.floats(-170, 170))


def context_of(width=640, aspect=1.0, fov=None):
    video = VideoInfo(Path("x"), "", 25, 0, np.zeros(1), np.array([[width, 480]]), np.array([aspect]))
    return Context(video, {"fov": fov})


def measured(points, **lens):
    return with_measures(Faces(1).changed(points=np.float32(points)[None]), [ANGLES, POSE], context_of(**lens))


def angles_of(points, **lens):
    faces = measured(points, **lens)
    return np.r_[faces.yaw, faces.pitch, faces.roll]


def seen_from_afar(yaw, pitch, roll):
    return shipped_head().mean @ head_rotation(*np.array([[yaw], [pitch], [roll]], float))[0, :2].T + [320, 240]


def placed(pose):
    return shipped_head().mean @ rotation_matrix(np.array([pose[3:]]))[0].T + pose[:3]


def photographed(pose, focal=500):
    solid = placed(pose)
    return focal * solid[:, :2] / solid[:, 2:] + [320, 240]


@given(angles, st.tuples(st.floats(-300, 300), st.floats(-200, 200)))
def test_angles_come_back_out_to_full_profile_and_anywhere_in_the_picture(true, shift):
    assert angles_of(seen_from_afar(*true) + shift) == pytest.approx(true, abs=0.5)


@given(
    st.tuples(
        *(st.floats(*ends) for ends in [(-200, 200), (-150, 150), (800, 2000), (-0.5, 0.5), (-0.9, 0.9), (-3, 3)])
    )
)
def test_a_photographed_head_gives_back_its_pose(pose):
    faces = measured(photographed(pose))
    assert faces.pose[0, :3] == pytest.approx(pose[:3], abs=0.04 * pose[2])
    assert faces.pose[0, 3:] == pytest.approx(pose[3:], abs=0.07)
    assert camera_points(faces, context_of())[0] == pytest.approx(placed(pose), abs=0.05 * pose[2])


def test_the_field_of_view_changes_the_camera_coordinates_and_not_the_angles():
    pose = (250, 0, 2000, 0.1, 0.3, 0)
    points, fov = photographed(pose, focal=1500), np.degrees(2 * np.arctan(320 / 1500))
    assert measured(points, fov=fov).pose[0] == pytest.approx(pose, rel=0.03, abs=0.6)
    assert measured(points, fov=fov).pose[0, 3:] == pytest.approx(pose[3:], abs=0.02)
    assert measured(points).pose[0, 2] < 800
    assert angles_of(points, fov=fov) == pytest.approx(angles_of(points))


def test_positive_angles_turn_to_the_left_of_the_picture_nod_down_and_roll_clockwise():
    still = seen_from_afar(0, 0, 0)
    assert seen_from_afar(20, 0, 0)[30, 0] < still[30, 0] - 5
    assert seen_from_afar(0, 20, 0)[30, 1] > still[30, 1] + 5
    assert seen_from_afar(0, 0, 20)[45, 1] > still[45, 1] + 5


@given(st.floats(-40, 40))
def test_blinks_and_speech_hardly_move_the_angles(yaw):
    points = seen_from_afar(yaw, 5, 0)
    blinking, speaking = points.copy(), points.copy()
    blinking[UPPER_LIDS] = points[LOWER_LIDS]
    speaking[[*range(5, 12), *range(55, 60), 65, 66, 67], 1] += 12
    assert angles_of(blinking) == pytest.approx(angles_of(points), abs=0.05)
    assert angles_of(speaking) == pytest.approx(angles_of(points), abs=2.5)


@given(angles)
def test_both_sets_of_angles_name_the_same_rotation(true):
    rotation = head_rotation(*np.array(true)[:, None])
    assert yaw_pitch_roll(rotation)[0] == pytest.approx(true, abs=1e-6)
    if abs(rotation[0, 0, 2]) < 0.99:
        assert rotation_matrix(openface_angles(rotation)) == pytest.approx(rotation, abs=1e-6)


def test_rotation_is_pitch_times_yaw_times_roll():
    pitch, yaw, roll = rotation_matrix(np.diag([0.2, -0.5, 1.1]))
    assert rotation_matrix(np.array([[0.2, -0.5, 1.1]]))[0] == pytest.approx(pitch @ yaw @ roll)


def test_wide_pixels_do_not_change_the_pose():
    points = photographed((30, -20, 700, 0.2, -0.4, 0.3))
    squeezed = measured(view_to_grid(points, 2.0), width=320, aspect=2.0)
    assert squeezed.pose[0, 3:] == pytest.approx(measured(points).pose[0, 3:], abs=0.01)


@pytest.mark.parametrize("points", [np.full((68, 2), np.nan), np.zeros((68, 2))], ids=["missing", "collapsed"])
def test_points_that_show_no_head_have_no_pose(points):
    assert np.isnan(np.r_[measured(points).pose[0], angles_of(points)]).all()
