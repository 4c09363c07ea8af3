"""A collection on this machine. Each worker takes one video at a time, so a crash is that video's alone."""

import time
from collections.abc import Callable, Sequence

from facetrail.batch.job import BatchJob, Outcome, run_job
from facetrail.batch.plan import PlannedInput
from facetrail.runtime.cores import affordable_processes
from facetrail.runtime.worker_process import Tell, WorkerDiedError
from facetrail.runtime.workers import Workers
from facetrail.video.names import is_image

EntryProgress = Callable[[PlannedInput, str, int, int | None], None]

_PHOTOS_A_WORKER = 100  # fewer do not repay the start of a process
_PROGRESS_SECONDS = 0.2


def default_workers(entries: Sequence[PlannedInput]) -> int:
    """One for each video, as far as the cores and the memory go. Cores that are left over serve the videos' parts."""
    only_photos = all(is_image(entry.source) for entry in entries)
    return affordable_processes(len(entries) // _PHOTOS_A_WORKER if only_photos else len(entries))


def run_in_processes(
    jobs: Sequence[BatchJob], count: int, progress: EntryProgress, finished: Callable[[Outcome], None]
) -> None:
    def hear(number: int, message: Outcome | WorkerDiedError | tuple[str, int, int | None]) -> None:
        if isinstance(message, WorkerDiedError):
            finished(jobs[number].failure(f"its worker process died ({message})"))
        elif isinstance(message, Outcome):
            finished(message)
        else:
            progress(jobs[number].entry, *message)

    with Workers(count, preload=__name__, takes_part=False) as workers:
        workers.run(_run_and_tell, jobs, hear)


def _run_and_tell(job: BatchJob, tell: Tell) -> None:
    due = 0.0

    def progress(stage: str, done: int, total: int | None) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _PROGRESS_SECONDS
            tell((stage, done, total))

    tell(run_job(job, progress))
