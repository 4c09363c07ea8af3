"""Tracking any number of inputs into a folder: in this process, in several, or on a cluster."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from facetrail.batch.cluster import run_on_cluster
from facetrail.batch.job import BatchJob, Outcome, State, run_job
from facetrail.batch.plan import Plan, PlannedInput, make_plan
from facetrail.batch.processes import default_workers, run_in_processes
from facetrail.batch.summary import SummaryFile
from facetrail.errors import InputError
from facetrail.formats.roster import roster_of
from facetrail.outputs import check_output_folder, clear_abandoned_drafts
from facetrail.settings import Settings
from facetrail.video.names import absolute

__all__ = ["Outcome", "Plan", "PlannedInput", "State", "Watcher", "track_files"]

_SUMMARY_SECONDS = 10
_DEFAULTS = Settings()


class Watcher:
    """Hears how the work goes. Override what is of interest."""

    def planned(self, plan: Plan) -> None:
        """Before any work."""

    def progressed(self, entry: PlannedInput, stage: str, done: int, total: int | None) -> None:
        """As `Progress`, for one input. A cluster does not report this."""

    def finished(self, outcome: Outcome) -> None:
        """After each input, in the order in which they end."""

    def summarised(self, path: Path) -> None:
        """Whenever a collection's summary has been written."""


def track_files(
    inputs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    settings: Settings = _DEFAULTS,
    *,
    overlay: bool = False,
    overwrite: bool = False,
    resume: bool | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    watcher: Watcher | None = None,
) -> list[Outcome]:
    """Write NAME.facetrail and NAME.csv for each input. One that fails does not stop the others.

    A collection, and any run on a Dask `scheduler`, also gets a summary, and by default is resumed: unchanged videos
    that this release finished with the same settings are skipped.

    `jobs` is the number of videos that are tracked at once; by default they fill the cores.
    `overwrite` also replaces files that were changed, that cover more, or that facetrail did not write.
    """
    output, watcher = absolute(output), watcher or Watcher()
    inputs = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    plan = make_plan(inputs, output, on_cluster=scheduler is not None, boxed=bool(settings.boxes))
    if jobs is not None and jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
    if jobs is not None and scheduler is not None:
        raise InputError("jobs does not apply on a cluster, whose workers set how many videos are tracked at once")
    roster_of(settings)  # a bad one would fail every video
    check_output_folder(output)
    for folder in {(output / entry.name).parent for entry in plan.entries}:
        clear_abandoned_drafts(folder)
    watcher.planned(plan)

    settings, resume = _with_absolute_paths(settings), plan.is_collection if resume is None else resume
    work = [BatchJob(entry, output, settings, overlay, resume, overwrite) for entry in plan.entries]
    workers = min(jobs or default_workers(plan.entries), len(work))
    with _collecting(plan, watcher, SummaryFile(inputs, output, overwrite)) as (finished, outcomes):
        if scheduler is not None:
            run_on_cluster(_longest_first(work), scheduler, finished)
        elif workers > 1 or plan.is_collection:
            run_in_processes(_longest_first(work) if workers > 1 else work, workers, watcher.progressed, finished)
        else:
            for job in work:
                finished(run_job(job, partial(watcher.progressed, job.entry)))
    return list(outcomes.values())


@contextmanager
def _collecting(
    plan: Plan, watcher: Watcher, summary: SummaryFile
) -> Iterator[tuple[Callable[[Outcome], None], dict[PlannedInput, Outcome]]]:
    """What to call with each outcome, and all of them. A collection's summary is kept up to date meanwhile."""
    outcomes = {entry: Outcome(entry, State.WAITING) for entry in plan.entries}

    def save() -> float:
        if plan.is_collection:
            summary.write(outcomes.values())
            watcher.summarised(summary.path)
        return time.monotonic()

    saved_at = save()

    def finished(outcome: Outcome) -> None:
        nonlocal saved_at
        outcomes[outcome.entry] = outcome
        watcher.finished(outcome)
        if time.monotonic() - saved_at > _SUMMARY_SECONDS:
            saved_at = save()

    try:
        yield finished, outcomes
    finally:
        save()


def _longest_first(work: Sequence[BatchJob]) -> list[BatchJob]:
    """So that the run does not end with one worker on a long video and the others idle."""
    return sorted(work, key=lambda job: -job.entry.size)


def _with_absolute_paths(settings: Settings) -> Settings:
    """A worker on another machine has another current folder."""
    paths = {name: absolute(value) for name, value in vars(settings).items() if isinstance(value, Path)}
    return replace(settings, **paths)  # type: ignore[arg-type]
