import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetrail.runtime import threads
from facetrail.runtime.threads import Task, side_by_side


@given(st.lists(st.integers()))
def test_answers_come_in_order(items):
    assert side_by_side(str, items) == list(map(str, items))


@pytest.mark.parametrize("bad", range(4))
def test_an_error_on_either_thread_arrives(bad):
    with pytest.raises(IndexError):
        side_by_side(lambda item: [0][item == bad], range(4))


def test_closing_a_task_waits_for_work_that_has_started(monkeypatch):
    monkeypatch.setattr(threads, "usable_cores", lambda: 2)
    started, log = threading.Event(), []
    task = Task(lambda: (started.set(), time.sleep(0.05), log.append("done")))
    started.wait()
    task.close()
    assert log == ["done"]
