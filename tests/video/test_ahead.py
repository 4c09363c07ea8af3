import itertools
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetrail.video.ahead import in_bursts, read_ahead


def test_items_come_in_order_and_then_the_error():
    def items():
        yield from range(100)
        raise KeyError("broken")

    seen = []
    with pytest.raises(KeyError, match="broken"):
        for item in read_ahead(items(), max_bytes=3, size=lambda item: 1):
            seen.append(item)
    assert seen == list(range(100))


@pytest.mark.parametrize(("item_bytes", "most_ahead"), [(100, 4), (5000, 2)])
def test_the_producer_stays_within_the_budget(item_bytes, most_ahead):
    made = []

    def items():
        for number in range(200):
            made.append(number)
            yield np.zeros(item_bytes, np.uint8)

    leads = [len(made) - taken for taken, _ in enumerate(read_ahead(items(), max_bytes=300), 1)]
    assert len(leads) == 200
    assert max(leads) <= most_ahead


def test_closing_stops_the_thread_and_closes_the_source():
    closed, before = threading.Event(), threading.active_count()

    def endless():
        try:
            yield from itertools.count()
        finally:
            closed.set()

    source = endless()
    ahead = read_ahead(source, max_bytes=5, size=lambda item: 1)
    assert next(ahead) == 0
    ahead.close()
    assert closed.is_set()
    assert threading.active_count() == before


def test_a_head_start_is_given_once():
    made, all_made = [], threading.Event()

    def items():
        for number in range(100):
            made.append(number)
            if number == 20:
                all_made.set()
            yield number

    for number in read_ahead(items(), max_bytes=3, size=lambda item: 1, head_start=20):
        assert all_made.wait(30)
        assert len(made) <= max(number + 1, 20) + 4


@given(st.lists(st.integers(0, 60 << 20), max_size=80))
def test_bursts_keep_the_order_and_hold_only_so_much(sizes):
    made, seen = [], []

    def items():
        for size in sizes:
            made.append(size)
            yield size

    for size in in_bursts(items(), size=int):
        waiting = made[len(seen) :]
        assert len(waiting) <= 32 and sum(waiting[:-1]) < 40 << 20
        seen.append(size)
    assert seen == sizes
