"""Share work between two threads, and keep the libraries' own pools out of the way."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import cv2
from threadpoolctl import ThreadpoolController

from facetrail.cores import usable_cores

Item = TypeVar("Item")
Answer = TypeVar("Answer")


def begin(work: Callable[[], Answer]) -> Callable[[], Answer]:
    """Start work on the second thread, and give the function that waits for its answer.

    Work that has not started by then is done by the caller. It pays only for a few milliseconds free of the GIL.
    """
    if usable_cores() < 2:
        return work
    future = _second_thread(os.getpid()).submit(work)
    return lambda: work() if future.cancel() else future.result()


def side_by_side(work: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
    """`work` for each item, in order; half of them on the second thread, if it is free."""
    half = len(items) // 2
    first = begin(lambda: [work(item) for item in items[:half]]) if half else list
    second = [work(item) for item in items[half:]]
    return [*first(), *second]


@cache
def _second_thread(process: int) -> ThreadPoolExecutor:
    """One for each process, as a forked child inherits no threads. It lasts, and so do the networks that it loads."""
    return ThreadPoolExecutor(1, "facetrail")


@contextmanager
def one_thread_each() -> Iterator[None]:
    """On arrays the size of a face, the pools of BLAS and OpenCV only spin, and take the decoder's core."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        with _pools().limit(limits=1):
            yield
    finally:
        cv2.setNumThreads(before)


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController()
