"""The same jobs on a Dask cluster whose workers see the same files."""

import threading
from collections.abc import Generator, Sequence

from facetrail.batch.job import Job, Outcome, run_job
from facetrail.errors import InputError
from facetrail.outputs import SUMMARY_NAME

_ONE_AT_A_TIME = threading.Lock()  # a Dask worker has a thread for each core, and a video fills several


def run_on_cluster(jobs: Sequence[Job], address: str) -> Generator[Outcome, None, None]:
    """The outcomes as they come. Dask gives the video of a worker that dies to another."""
    try:
        import distributed
    except ImportError as error:
        raise InputError("--scheduler needs Dask: pip install 'facetrail[cluster]'") from error
    try:
        client = distributed.Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers at this address") from error
    with client:
        futures = dict(zip(client.map(_run_on_worker, jobs, key="facetrail", pure=False), jobs, strict=True))
        for future in distributed.as_completed(futures, loop=client.loop):  # type: ignore[no-untyped-call]
            if future.cancelled():
                raise InputError(f"{address}: the scheduler has gone; run the command again to resume")
            try:
                outcome: Outcome = future.result()
            except distributed.KilledWorker:
                outcome = futures[future].failure("every worker that took it died")
            future.release()  # else Dask would track it again when the worker that holds the outcome dies
            yield outcome


def _run_on_worker(job: Job) -> Outcome:
    if not (job.output / SUMMARY_NAME).exists():
        raise InputError(f"{job.output}: a worker does not see this folder; the cluster needs shared storage")
    with _ONE_AT_A_TIME:
        return run_job(job)
