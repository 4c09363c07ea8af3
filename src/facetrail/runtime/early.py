"""Workers that start before their work is known, so that they import the libraries while the command does."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from facetrail.runtime.cores import affordable_processes
from facetrail.runtime.worker_process import WorkerProcess

started_early = deque[WorkerProcess]()
"""The next `Workers` takes over as many as it needs."""


@contextmanager
def starting_early(count: int, preload: str) -> Iterator[None]:
    try:
        started_early.extend(WorkerProcess(preload) for _ in range(affordable_processes(count + 1) - 1))
        yield
    finally:
        dismiss_the_unused()


def dismiss_the_unused() -> None:
    while started_early:
        started_early.pop().wait()
