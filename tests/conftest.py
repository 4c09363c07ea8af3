"""Fixtures for every test folder. Those that last a session are shared: copy a file before changing it."""

import os
from typing import NamedTuple

import pytest
from hypothesis import settings

from facetrail.cli import main
from tests.support.capped import Outcome
from tests.support.clips import collins, encode, film, film_of, hopper, sway

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
os.environ.setdefault("SVT_LOG", "1")  # the AV1 encoder prints a page otherwise


class Clip(NamedTuple):
    path: os.PathLike
    cast: dict
    """Each portrait's place in every frame."""


@pytest.fixture(scope="session", autouse=True)
def scratch_of_their_own(tmp_path_factory):
    """Tests that kill a run leave its scratch files, which must not land in the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FACETRAIL_SCRATCH", str(tmp_path_factory.mktemp("scratch")))
        yield


@pytest.fixture(scope="session")
def solo_clip(tmp_path_factory):
    """30 frames of 320x240 with one swaying face, and a beep from 0.4 s to 0.8 s."""
    places = sway(30)
    path = encode(tmp_path_factory.mktemp("clips") / "solo.mp4", film(places), tone=(0.4, 0.8))
    return Clip(path, {hopper(): places})


@pytest.fixture(scope="session")
def duo_clip(tmp_path_factory):
    """40 frames of 480x270. Hopper is on the left throughout; Collins is on the right from frame 10."""
    cast = {hopper(): sway(40, 130, 135, 84), collins(): [None] * 10 + sway(30, 350, 135, 76)}
    return Clip(encode(tmp_path_factory.mktemp("clips") / "duo.mp4", film_of(cast, (480, 270))), cast)


@pytest.fixture(scope="session")
def long_clip(tmp_path_factory):
    """160 frames with a key frame every 20. Hopper is there throughout, and Collins in frames 35 to 129."""
    cast = {hopper(): sway(160, 110, 110, 76), collins(): [None] * 35 + sway(95, 290, 110, 70) + [None] * 30}
    path, options = tmp_path_factory.mktemp("clips") / "long.mp4", {"g": "20", "sc_threshold": "0"}
    return Clip(encode(path, film_of(cast, (400, 224)), options=options), cast)


@pytest.fixture
def command(capsys):
    """Run `facetrail` with these arguments, in this process."""

    def run(*arguments):
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        return Outcome(code, *capsys.readouterr())

    return run
