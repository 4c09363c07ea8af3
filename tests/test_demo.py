import numpy as np

from facetrail.demo.clip import FPS, FRAMES, blinks, cast_at
from facetrail.demo.scene import collins, hopper
from facetrail.store import load_result
from tests.support.acting import starts
from tests.support.clips import misfit


def test_the_demo_follows_both_people_through_the_trouble(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    assert command("demo").code == 0
    endings = (".csv", ".facetrail", ".mp4", ".overlay.mp4", ".report.html")
    assert sorted(path.name for path in tmp_path.glob("facetrail-demo/demo*")) == [
        f"demo{ending}" for ending in endings
    ]
    result = load_result("facetrail-demo/demo.facetrail")
    assert len(result.people) == 2
    for person_id, portrait in enumerate((hopper(), collins())):
        places = [cast_at(index / FPS)[portrait] for index in range(FRAMES)]
        errors, middles = misfit(result.points(person_id), portrait, places), np.real([one.centre for one in places])
        assert (errors[middles < 590] < 0.1).mean() > 0.95
        assert np.isnan(errors[middles > 700]).all()
        person = result.person(person_id)
        np.testing.assert_allclose(person.frames[starts(person.AU45_c)] / FPS, blinks()[portrait], atol=0.17)
