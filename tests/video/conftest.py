import pytest

from tests.support.awkward import BUILDERS


@pytest.fixture(scope="session", params=BUILDERS)
def awkward(request, tmp_path_factory):
    return BUILDERS[request.param](tmp_path_factory.mktemp("awkward"))
