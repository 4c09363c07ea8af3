"""Share work between two threads, and keep the libraries' own pools out of the way."""

import os
from collections import deque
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


def side_by_side(work: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
    """`work` for each item, in order. This thread and one more each take the next item when they are free.

    More threads would gain little: about a third of the work holds the GIL. `work` must not itself call this.
    """
    if len(items) < 2 or usable_cores() < 2:
        return [work(item) for item in items]
    waiting, answers = deque(enumerate(items)), {}

    def take_turns() -> None:
        try:
            while True:
                try:
                    place, item = waiting.popleft()
                except IndexError:
                    return
                answers[place] = work(item)
        finally:
            waiting.clear()  # after an error, the other thread stops too

    helping = _second_thread(os.getpid()).submit(take_turns)
    try:
        take_turns()
    finally:
        if not helping.cancel():
            helping.result()
    return [answers[place] for place in range(len(items))]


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
