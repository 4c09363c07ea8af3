import numpy as np
import pytest

from facetrail.demo.scene import backdrop
from facetrail.tracking import flow
from facetrail.video.frame import Frame
from tests.support.clips import place
from tests.support.faces import distance, shots


@pytest.mark.parametrize("moved", [place(161.3, 119.6, 80), place(165, 124, 84, 5), place(230, 100, 80)])
def test_flow_carries_the_points_over_small_steps_and_jumps(moved):
    (_, before), (frame, after) = shots([place(160, 120, 80), moved])
    found = flow.locate(before.crop, before.window, before.points, frame)
    motion = flow.follow_points(before.crop, before.window, before.points, found.crop, found.window, found.moved)
    assert found.correlation > 0.95
    assert distance(motion.apply(before.points), after.points) < 0.15


def test_a_part_that_changes_gets_a_large_error():
    ((frame, face),) = shots([place(160, 120, 80)])
    covered = face.crop.copy()
    covered[75:100, 45:85] = np.random.default_rng(0).integers(0, 255, (25, 40))
    errors = flow.follow_points(face.crop, face.window, face.points, covered, face.window, face.window).errors
    assert errors[48:].min() > 5 * errors[36:48].max()
    assert flow.locate(face.crop, face.window, face.points, frame).correlation > 0.99


def test_a_face_that_is_gone_is_not_located():
    ((_, face),) = shots([place(160, 120, 80)])
    assert flow.locate(face.crop, face.window, face.points, Frame.from_rgb(backdrop(320, 240))).correlation < 0.7
