"""From nothing to a tracked clip."""

import os
from pathlib import Path
from typing import NamedTuple

from facetrail.batch.saving import ResultAndTable
from facetrail.demo.clip import write_clip
from facetrail.drawing.overlay import render
from facetrail.outputs import CSV_ENDING, OVERLAY_ENDING, REPORT_ENDING, RESULT_ENDING, check_output_folder
from facetrail.outputs.coverage import Coverage
from facetrail.outputs.place import Place
from facetrail.pipeline import track
from facetrail.report import write_report
from facetrail.result import Result
from facetrail.settings import Progress, Settings, no_progress
from facetrail.store.beside import lookalike
from facetrail.video.source import open_video


class Demo(NamedTuple):
    result: Result
    stored: Path
    table: Path
    overlay: Path
    report: Path


def run_demo(
    folder: str | os.PathLike[str],
    models: Path | None = None,
    progress: Progress = no_progress,
    *,
    overwrite: bool = False,
) -> Demo:
    """Build the clip in `folder`, track it, and leave the result, the CSV, the overlay and the report beside it."""
    check_output_folder(Path(folder))
    endings = (".mp4", RESULT_ENDING, CSV_ENDING, OVERLAY_ENDING, REPORT_ENDING)
    clip, stored, table, overlay, report = (Path(folder, f"demo{ending}") for ending in endings)
    if not clip.exists():  # edits in an earlier run's result belong to that very clip, and a user's own video stays
        write_clip(clip)
    files = ResultAndTable(stored, coverage := Coverage(open_video(clip).fingerprint), overwrite)
    for path in (overlay, report):
        Place(path, coverage, overwrite, lookalike(path))  # refuses now, and not after the work
    result = files.save(track(clip, Settings(models=models), progress))
    render(result, overlay, progress=progress, overwrite=overwrite)
    return Demo(result, stored, table, overlay, write_report(result, report, overwrite=overwrite))
