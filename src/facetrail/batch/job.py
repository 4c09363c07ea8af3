"""Tracking one input into the output folder. This is what every kind of worker runs."""

import json
import logging
import time
from dataclasses import asdict, dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from facetrail.batch.plan import PlannedInput
from facetrail.errors import FacetrailError, ModelError, OutputError
from facetrail.formats.openface import check_csv_replaceable, write_csv
from facetrail.outputs import CSV_ENDING, OVERLAY_ENDING, RESULT_ENDING, check_output_folder
from facetrail.result import Result
from facetrail.runtime.files import whole_file
from facetrail.settings import Progress, Settings, no_progress
from facetrail.store import check_replaceable, load_result, read_summary, save_result
from facetrail.video.source import open_video

_LEAST_BYTES_A_FRAME = 180  # of the CSV and the result together, when there is no face


class State(StrEnum):
    WAITING = "waiting"
    TRACKED = "tracked"
    SKIPPED = "skipped"
    """An earlier run finished it, with the same content and settings."""
    FAILED = "failed"


@dataclass(frozen=True)
class Outcome:
    entry: PlannedInput
    state: State
    message: str = ""
    """Why it failed, or where the video is damaged."""
    people: int | None = None
    frames: int | None = None
    coverage: float | None = None
    """The share of frames in which somebody has landmarks."""
    seconds: float | None = None
    """The time spent on it in this run."""


@dataclass(frozen=True)
class BatchJob:
    entry: PlannedInput
    output: Path
    settings: Settings
    overlay: bool
    resume: bool
    overwrite: bool = False

    def path(self, ending: str) -> Path:
        return self.output / f"{self.entry.name}{ending}"

    def failure(self, cause: str) -> Outcome:
        return Outcome(self.entry, State.FAILED, f"{self.entry.source}: {cause}")


def run_job(job: BatchJob, progress: Progress = no_progress) -> Outcome:
    """Whatever goes wrong with this one video becomes its outcome. Missing networks would fail them all, and raise."""
    began = time.perf_counter()
    try:
        state, result = _track_and_write(job, progress)
    except ModelError:
        raise
    except FacetrailError as error:
        return Outcome(job.entry, State.FAILED, str(error))
    except OSError as error:
        return job.failure(str(error))
    except MemoryError:
        return job.failure("the machine ran out of memory")
    except Exception as error:
        logging.getLogger(__name__).exception("A fault in facetrail stopped the work on %s", job.entry.source)
        return job.failure(f"a fault in facetrail: {error!r}")
    video, seconds = result.video, time.perf_counter() - began
    return Outcome(job.entry, state, video.damage, len(result.people), len(video.frames), result.coverage, seconds)


def _track_and_write(job: BatchJob, progress: Progress) -> tuple[State, Result]:
    video = open_video(job.entry.source, job.settings.fps)
    stored, table, overlay = job.path(RESULT_ENDING), job.path(CSV_ENDING), job.path(OVERLAY_ENDING)
    if job.resume and _is_finished(stored, video.fingerprint, job.settings):
        state, result = State.SKIPPED, load_result(stored, video.path)
        if not _is_made_from(table, stored):
            write_csv(result, table)
    else:
        from facetrail.pipeline import track  # slow to import, and a finished collection needs none of it

        frames = min(video.expected_frames or 0, job.entry.size)  # a header may claim anything
        check_output_folder(stored.parent, frames * _LEAST_BYTES_A_FRAME)
        check_replaceable(stored, video.fingerprint)
        check_csv_replaceable(table)
        state, result = State.TRACKED, save_with_table(track(video.path, job.settings, progress), stored, table)
    if job.overlay and (state == State.TRACKED or not _is_made_from(overlay, stored)):
        from facetrail.drawing.overlay import render

        render(result, overlay, video.path, progress)
    return state, result


def save_with_table(tracked: Result, stored: Path, table: Path) -> Result:
    """As `save_result`. The table is drafted first, so that a full disk leaves the earlier pair of files as it was."""
    with whole_file(table) as draft:
        try:
            write_csv(tracked, draft)
            result = save_result(tracked, stored)
            if result is not tracked:  # it has the edits that the file held
                write_csv(result, draft)
        except OutputError as error:
            raise OutputError(str(error).replace(draft.name, table.name)) from error
        draft.touch()  # see `_is_made_from`
    return result


def _is_finished(stored: Path, fingerprint: str, settings: Settings) -> bool:
    if not stored.exists():
        return False
    summary = read_summary(stored)
    return summary.fingerprint == fingerprint and _deciding(summary.settings) == _deciding(asdict(settings))


def _deciding(settings: dict[str, Any]) -> object:
    """The settings that bear on the result, as a result file holds them."""
    return json.loads(json.dumps({**settings, "models": None}, default=str))


def _is_made_from(path: Path, stored: Path) -> bool:
    return path.is_file() and path.stat().st_mtime_ns >= stored.stat().st_mtime_ns
