"""Tracking one input into the output folder. This is what every kind of worker runs."""

import json
import logging
import time
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from facetrail.batch.plan import PlannedInput
from facetrail.batch.saving import ResultAndTable
from facetrail.errors import FacetrailError, ModelError, PersonNotFoundError
from facetrail.formats.openface import write_csv
from facetrail.formats.roster import roster_version
from facetrail.networks.manifest import release
from facetrail.outputs import CSV_ENDING, OVERLAY_ENDING, RESULT_ENDING, check_output_folder
from facetrail.outputs.coverage import Coverage
from facetrail.outputs.place import Place
from facetrail.result import Result
from facetrail.settings import Progress, Settings, no_progress
from facetrail.store import load_result, read_summary
from facetrail.store.beside import is_behind, lookalike, rewrite_table
from facetrail.video.source import Video, open_video

_LEAST_BYTES_A_FRAME = 180  # of the CSV and the result together, when there is no face


class State(StrEnum):
    WAITING = "waiting"
    TRACKED = "tracked"
    SKIPPED = "skipped"
    """An earlier run finished it, from the same file, with the same settings and release."""
    FAILED = "failed"


@dataclass(frozen=True)
class Outcome:
    entry: PlannedInput
    state: State
    message: str = ""
    """Why it failed, or what is unusual about the video, such as damage."""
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
    return Outcome(job.entry, state, video.remarks, len(result.people), len(video.frames), result.coverage, seconds)


def _track_and_write(job: BatchJob, progress: Progress) -> tuple[State, Result]:
    video = open_video(job.entry.source, job.settings.fps)
    stored, table, overlay = job.path(RESULT_ENDING), job.path(CSV_ENDING), job.path(OVERLAY_ENDING)
    if job.resume and _is_finished(stored, video, job.settings):
        state, result = State.SKIPPED, load_result(stored, video.path)
        if not table.exists():
            with Place(table, Coverage.of(result)).draft() as draft:
                write_csv(result, draft)
        elif is_behind(table, stored) and (line := rewrite_table(result, stored)):
            logging.getLogger(__name__).warning(line)
        draws = job.overlay and (not overlay.exists() or is_behind(overlay, stored))
        drawing = Place(overlay, Coverage.of(result), job.overwrite, lookalike(overlay)) if draws else None
    else:
        from facetrail.pipeline import track  # slow to import, and a finished collection needs none of it

        frames = min(video.expected_frames or 0, job.entry.size)  # a header may claim anything
        check_output_folder(stored.parent, frames * _LEAST_BYTES_A_FRAME)
        files = ResultAndTable(stored, planned := _planned(job, video), job.overwrite)
        drawing = Place(overlay, planned, job.overwrite, lookalike(overlay)) if job.overlay else None
        try:
            state, result = State.TRACKED, files.save(track(video.path, job.settings, progress))
        except PersonNotFoundError as error:
            raise files.keep_everybody(error) from error
    if drawing:
        from facetrail.drawing.overlay import render_into

        render_into(drawing, result, video.path, progress)
    return state, result


def _planned(job: BatchJob, video: Video) -> Coverage:
    """Resuming keeps the outputs in step with a tree of videos, so there a changed video takes its earlier place."""
    coverage, stored = Coverage.planned(video.fingerprint, job.settings), job.path(RESULT_ENDING)
    if job.resume and stored.exists() and video.path in (summary := read_summary(stored)).video_paths:
        return replace(coverage, supersedes=summary.fingerprint)
    return coverage


def _is_finished(stored: Path, video: Video, settings: Settings) -> bool:
    if not stored.exists():
        return False
    summary = read_summary(stored)
    versions = release() | roster_version(settings)
    made_from = summary.fingerprint, summary.modified, summary.release, _deciding(summary.settings)
    return made_from == (video.fingerprint, video.modified, versions, _deciding(asdict(settings)))


def _deciding(settings: dict[str, Any]) -> object:
    """The settings that bear on the result, as a result file holds them."""
    return json.loads(json.dumps({**settings, "models": None}, default=str))
