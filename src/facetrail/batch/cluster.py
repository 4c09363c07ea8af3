"""The same jobs on a Dask cluster whose workers see the same files."""

import threading
from collections import deque
from collections.abc import Callable, Sequence

from facetrail.batch.job import BatchJob, Outcome, run_job
from facetrail.errors import FacetrailError, InputError
from facetrail.outputs import SUMMARY_NAME
from facetrail.runtime.cores import limited_cores

_ONE_AT_A_TIME = threading.Lock()  # a worker's threads stand for its cores, and one video gets them all


def run_on_cluster(jobs: Sequence[BatchJob], address: str, finished: Callable[[Outcome], None]) -> None:
    """Dask gives the video of a worker that dies to another."""
    try:
        import distributed
    except ImportError as error:
        raise InputError("--scheduler needs Dask: pip install 'facetrail[cluster]'") from error
    try:
        client = distributed.Client(address, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers at this address") from error
    rounds = deque([jobs])
    with client:
        while rounds:
            jobs = rounds.popleft()
            futures = dict(zip(client.map(_run_on_worker, jobs, key="facetrail", pure=False), jobs, strict=True))
            for future in distributed.as_completed(futures, loop=client.loop):  # type: ignore[no-untyped-call]
                if future.cancelled():
                    raise InputError(f"{address}: the scheduler has gone; run the command again to resume")
                error_there = future.exception()
                if error_there is None:
                    finished(future.result())
                elif not isinstance(error_there, distributed.KilledWorker):
                    raise _in_one_line(error_there, address)
                elif len(jobs) > 1:  # Dask also blames the videos that only waited on the workers that died
                    rounds.append([futures[future]])
                else:
                    finished(futures[future].failure("every worker that took it died"))
                future.release()  # else Dask would track it again when the worker that holds the outcome dies


def _in_one_line(error: BaseException, address: str) -> FacetrailError:
    if isinstance(error, FacetrailError):
        return error
    cause = f"{type(error).__name__}: {' '.join(str(error).split())}"
    return InputError(f"{address}: the cluster cannot run this version of facetrail ({cause})")


def _run_on_worker(job: BatchJob) -> Outcome:
    from distributed import get_worker

    if not (job.output / SUMMARY_NAME).exists():
        raise InputError(f"{job.output}: a worker does not see this folder; the cluster needs shared storage")
    with _ONE_AT_A_TIME, limited_cores(get_worker().state.nthreads):
        return run_job(job)
