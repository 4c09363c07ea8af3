import pytest

from facetrail.video import decoder
from tests.support.awkward import BUILDERS


@pytest.fixture(scope="session", params=BUILDERS)
def awkward(request, tmp_path_factory):
    return BUILDERS[request.param](tmp_path_factory.mktemp("awkward"))


@pytest.fixture(params=[1, 3], ids=["one thread", "three threads"])
def threads(request, monkeypatch):
    """Large frames are decoded by several threads, which report faults late."""
    monkeypatch.setattr(decoder, "usable_cores", lambda: request.param)
    monkeypatch.setattr(decoder, "_PIXELS_FOR_A_THREAD", 1)
