"""The shipped networks, on the demo's portraits."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from facetrail import measure, render, save_result, track
from facetrail.demo.scene import backdrop
from facetrail.table import CORE, Faces
from facetrail.video.source import open_video
from tests.support.acting import starts
from tests.support.clips import collins, encode, sway

CLOSING = {9: 0.5, 10: 1, 11: 0.8, 12: 0.4}


def acting(roll):
    """Collins smiles, blinks at frame 10, glances to her right from frame 20, and has her mouth covered from 30."""
    for frame, where in enumerate(sway(36, 160, 160, 110, roll)):
        collins().draw(image := backdrop(320, 320), where, CLOSING.get(frame, 0), -0.2 * (frame >= 20))
        if frame >= 30:
            x, y = collins().moved(np.array([123, 152]), where).ravel().astype(int).tolist()
            cv2.circle(image, (x, y), 38, (150, 200, 230), cv2.FILLED)
        yield image


@pytest.fixture(scope="module", params=[0, 40])
def tracked(request, tmp_path_factory):
    return request.param, track(encode(tmp_path_factory.mktemp("acting") / "clip.mp4", acting(request.param)))


def test_a_smile_a_blink_a_glance_and_a_cover_are_told_apart(tracked):
    roll, (person,) = tracked[0], tracked[1].people
    assert starts(person.AU45_c) in ([9], [10])
    assert person.AU45_r[10] > 4 > 1 > person.AU45_r[:8].max()
    assert np.isnan(person.gaze_yaw[10])
    gaze = -person.gaze_yaw + 1j * person.gaze_pitch
    glance = (gaze[21:28].mean() - gaze[:8].mean()) / np.exp(1j * np.radians(roll))
    assert abs(gaze[:8]).mean() < 10 < -glance.real
    assert abs(glance.imag) < -glance.real / 2
    assert person.AU12_c[:29].all()
    assert not person.AU04_c[:29].any()
    assert np.isnan(person.AU12_r[31:]).all()
    assert np.isfinite(person.AU01_r).all()


def test_measure_adds_the_same_to_a_result_that_lacks_it(tracked, tmp_path):
    _, result = tracked
    (person,) = result.people
    bare = Faces(len(person.faces), CORE.values(), lambda column: person.faces[column.name])
    save_result(replace(result, people=(replace(person, faces=bare),)), tmp_path / "old.facetrail")
    (again,) = measure(tmp_path / "old.facetrail").people
    assert again.AU45_c.tolist() == person.AU45_c.tolist()
    np.testing.assert_allclose(again.AU12_r[:29], person.AU12_r[:29], atol=0.4)
    np.testing.assert_allclose(again.gaze_yaw[:8], person.gaze_yaw[:8], atol=3)


def test_the_overlay_draws_the_gaze_where_there_is_one(tracked, tmp_path):
    (person,), frames = tracked[1].people, open_video(render(tracked[1], tmp_path / "a.mp4")).frames()
    yellow = [abs(frame.image().astype(int) - (255, 240, 60)).max(2) < 70 for frame in frames]
    around = [(frame, *person.read_irises[frame, 0].astype(int)) for frame in (3, 10)]
    assert [yellow[frame][y - 12 : y + 12, x - 12 : x + 12].any() for frame, x, y in around] == [True, False]
