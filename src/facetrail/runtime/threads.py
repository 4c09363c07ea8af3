"""Share work between two threads, and keep the libraries' own pools out of the way."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from contextvars import copy_context
from functools import cache

import cv2
from threadpoolctl import ThreadpoolController

from facetrail.runtime.cores import usable_cores


class Task[Answer]:
    """Work that starts on the second thread. It pays only for a few milliseconds free of the GIL."""

    def __init__(self, work: Callable[[], Answer]) -> None:
        self._work = work
        self._future = _second_thread(os.getpid()).submit(copy_context().run, work) if usable_cores() > 1 else None

    def answer(self) -> Answer:
        """Wait for it. Work that has not started by now is done by the caller."""
        return self._work() if self._future is None or self._future.cancel() else self._future.result()

    def close(self) -> None:
        """See that it is not running, so that what it uses can be closed."""
        if self._future and not self._future.cancel():
            wait([self._future])


def side_by_side[Item, Answer](work: Callable[[Item], Answer], items: Sequence[Item]) -> list[Answer]:
    """`work` for each item, in order. The second thread takes its share as soon as it is free."""
    waiting, answers = deque(enumerate(items)), dict[int, Answer]()

    def share() -> None:
        while (next_up := taken(waiting)) is not None:
            answers[next_up[0]] = work(next_up[1])

    if len(items) < 2:
        return list(map(work, items))
    with closing(Task(share)) as other:
        try:
            share()
        finally:
            waiting.clear()
        other.answer()
    return [answers[at] for at in range(len(items))]


def taken[Item](waiting: deque[Item]) -> Item | None:
    """The next item of a queue that several threads take from."""
    try:
        return waiting.popleft()
    except IndexError:  # asking first would race with the other thread
        return None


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
