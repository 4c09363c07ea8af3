import pytest

from facetrail import save_result, track


@pytest.fixture(scope="session")
def tracked(duo_clip):
    return track(duo_clip.path)


@pytest.fixture
def stored(tracked, tmp_path):
    save_result(tracked, tmp_path / "duo.facetrail")
    return tmp_path / "duo.facetrail"
