"""Worker processes on this machine. Each takes one video at a time, so a crash is that video's alone."""

import multiprocessing
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any

from facetrail.batch.job import BatchJob, Outcome, run_job
from facetrail.batch.plan import PlannedInput
from facetrail.errors import FacetrailError
from facetrail.runtime.cores import limit_cores, usable_cores
from facetrail.settings import Progress
from facetrail.video.names import is_image

EntryProgress = Callable[[PlannedInput, str, int, int | None], None]

_PHOTOS_A_WORKER = 100  # fewer do not repay the start of a process
_BYTES_A_WORKER = 1 << 30
_PROGRESS_SECONDS = 0.2
_GRACE_SECONDS = 5
_MOST_ON_WINDOWS = 60  # it cannot wait for more pipes at once


def default_workers(entries: Sequence[PlannedInput]) -> int:
    """As many as fill the cores and fit in memory. A video can use two cores, but two videos get more out of them."""
    wanted = len(entries) // _PHOTOS_A_WORKER if all(is_image(entry.source) for entry in entries) else len(entries)
    if wanted < 2:
        return 1
    import psutil  # a single input need not wait for it

    return max(min(usable_cores(), wanted, int(psutil.virtual_memory().available) // _BYTES_A_WORKER), 1)


def run_in_processes(jobs: Sequence[BatchJob], count: int, progress: EntryProgress) -> Generator[Outcome, None, None]:
    """The outcomes as they come. Closing the generator stops the workers."""
    waiting, workers = deque(jobs), dict[Any, _Worker]()  # by their pipes, whose class differs on Windows
    count = min(count, _MOST_ON_WINDOWS) if sys.platform == "win32" else count
    try:
        while waiting or workers:
            while waiting and len(workers) < count:
                worker = _Worker(count)
                workers[worker.pipe] = worker
                worker.give(waiting.popleft())
            for pipe in wait(list(workers)):
                worker = workers[pipe]
                try:
                    message = worker.pipe.recv()
                except (EOFError, OSError):
                    yield worker.job.failure(f"its worker process died ({workers.pop(pipe).stop()})")
                    continue
                if isinstance(message, FacetrailError):
                    raise message
                if not isinstance(message, Outcome):
                    progress(worker.job.entry, *message)
                    continue
                if waiting:
                    worker.give(waiting.popleft())
                else:
                    workers.pop(pipe).stop()
                yield message
    finally:
        for worker in workers.values():
            worker.lifeline.close()
        for worker in workers.values():
            worker.stop()


class _Worker:
    def __init__(self, count: int) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would inherit the locks of other threads
        self.pipe, far_end = context.Pipe()
        watched, self.lifeline = context.Pipe(duplex=False)
        """The worker stops its work when this is closed. On Windows a signal would leave it no time to tidy up."""
        self.process = context.Process(target=_serve, args=(far_end, watched, count), daemon=True)
        self.process.start()
        far_end.close()
        watched.close()

    def give(self, job: BatchJob) -> None:
        self.job = job
        with suppress(OSError):  # a dead worker shows when its pipe is read
            self.pipe.send(job)

    def stop(self) -> str:
        """End the process, and say how it ended."""
        self.pipe.close()
        self.process.join(_GRACE_SECONDS)
        self.process.kill()
        self.process.join()
        self.lifeline.close()
        code = self.process.exitcode or 0
        return f"exit code {code}" if code >= 0 else signal.strsignal(-code) or f"signal {-code}"


def _serve(pipe: Connection, lifeline: Connection, workers: int) -> None:
    limit_cores(usable_cores() // workers)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which then ends this process
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwind, so that scratch files and drafts go
    with suppress(EOFError, OSError, KeyboardInterrupt):
        try:
            threading.Thread(target=_stop_when_closed, args=(lifeline,), daemon=True).start()
            while True:
                pipe.send(run_job(pipe.recv(), _progress_through(pipe)))
        except FacetrailError as error:
            pipe.send(error)
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _progress_through(pipe: Connection) -> Progress:
    sending, due = threading.Lock(), time.monotonic()

    def progress(stage: str, done: int, total: int | None) -> None:
        nonlocal due
        if time.monotonic() >= due:
            with sending, suppress(OSError):
                due = time.monotonic() + _PROGRESS_SECONDS
                pipe.send((stage, done, total))

    return progress


def _stop_when_closed(lifeline: Connection) -> None:
    """It also closes when the parent dies."""
    with suppress(EOFError, OSError):
        lifeline.recv()
    signal.raise_signal(signal.SIGTERM)
