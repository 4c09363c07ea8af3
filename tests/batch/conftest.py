import pytest

from tests.support.clips import encode, film, sway


@pytest.fixture
def tree(tmp_path):
    """A collection in the layout of 300-VW, where every video has the same name."""
    for number in (1, 2, 10):
        encode(tmp_path / "videos" / str(number) / "vid.avi", film(sway(5 + number)), "mpeg4")
    return tmp_path / "videos"


@pytest.fixture
def slow_tree(tree):
    """With one video that takes long enough to be interrupted."""
    encode(tree / "2" / "vid.avi", film(sway(400, 80, 60, 50), (160, 120)), "mpeg4")
    return tree
