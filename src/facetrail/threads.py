"""Keep the libraries' own thread pools out of the way."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import cv2
from threadpoolctl import ThreadpoolController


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
