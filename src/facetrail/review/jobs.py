"""The one piece of work, a refit or an export, that runs in the background."""

import logging
import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace

from facetrail.errors import FacetrailError, InputError, InTheWayError
from facetrail.settings import Progress


@dataclass(frozen=True)
class BackgroundJob:
    id: str
    """Random, so that a page cannot take a job of the next run for its own."""
    kind: str
    running: bool = True
    stage: str = "Starting"
    done: int = 0
    total: int | None = None
    failed: bool = False
    message: str = ""
    in_the_way: bool = False
    """Whether it failed only because it would have replaced a file."""


class _Stopped(BaseException):
    """Unwinds a job from within its next report of progress."""


class Jobs:
    def __init__(self) -> None:
        self.latest: BackgroundJob | None = None
        self.ended: dict[str, BackgroundJob] = {}
        self._lock, self._stopping = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, kind: str, work: Callable[[Progress], str]) -> BackgroundJob:
        """`work` returns what to tell the user."""
        with self._lock:
            if self.latest and self.latest.running:
                raise InputError(f"the {self.latest.kind} is still running")
            self.latest = job = BackgroundJob(secrets.token_hex(8), kind)
            self._thread = threading.Thread(target=self._run, args=(job, work), daemon=True)
            self._thread.start()
        return job

    def stop(self) -> None:
        """Abandon the job, and wait until it has removed its scratch files."""
        self._stopping.set()
        if self._thread is not None:
            self._thread.join()

    def _run(self, job: BackgroundJob, work: Callable[[Progress], str]) -> None:
        def progress(stage: str, done: int, total: int | None) -> None:
            if self._stopping.is_set():
                raise _Stopped
            self.latest = replace(job, stage=stage, done=done, total=total)

        try:
            ended = replace(job, message=work(progress))
        except _Stopped:
            return
        except InTheWayError as error:
            ended = replace(job, failed=True, message=f"{error.path}: {error.reason}.", in_the_way=True)
        except FacetrailError as error:
            ended = replace(job, failed=True, message=str(error))
        except Exception as error:
            logging.getLogger(__name__).exception("A fault in facetrail stopped the %s", job.kind)
            ended = replace(job, failed=True, message=f"a fault in facetrail: {error!r}")
        self.ended[job.id] = ended = replace(ended, running=False)
        self.latest = ended
