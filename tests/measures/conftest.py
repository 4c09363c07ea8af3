import pytest

from facetrail import measures


@pytest.fixture
def register(monkeypatch):
    """Add measures to the list, as their line in it would."""
    return lambda *added: monkeypatch.setattr(measures, "MEASURES", [*measures.MEASURES, *added])
