import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetrail.threads import side_by_side


@given(st.lists(st.integers()))
def test_answers_come_in_order(items):
    assert side_by_side(str, items) == list(map(str, items))


@pytest.mark.parametrize("bad", range(4))
def test_an_error_on_either_thread_arrives(bad):
    with pytest.raises(IndexError):
        side_by_side(lambda item: [0][item == bad], range(4))
