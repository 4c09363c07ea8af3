"""Refit: what a user corrected in a few frames carries to the rest (section 3.4 of Chrysos et al.).

It always learns from the tracked faces and the edits, never from an earlier refit, so refitting twice changes nothing.
"""

import logging
from os import PathLike
from pathlib import Path

from facetrail.refitting.importing import read_corrections
from facetrail.refitting.steps import make_refit
from facetrail.result import Result
from facetrail.settings import Progress, no_progress
from facetrail.store import ResultFile
from facetrail.store.file import Snapshot
from facetrail.store.footage import open_footage


def refit(
    result: str | PathLike[str],
    corrections: str | PathLike[str] | None = None,
    *,
    video: str | PathLike[str] | None = None,
    models: str | PathLike[str] | None = None,
    progress: Progress = no_progress,
) -> Result:
    """Learn from the corrections in a result file, refit the people who have any, and update the file and its CSV.

    Those in the file or folder `corrections` are stored first. `video` says where the video has moved to.
    """
    file = ResultFile(result, video, update_table=False)
    file.verify(write=True)
    snapshot = file.read()
    frame_names = dict(enumerate(open_footage(snapshot.tracked).file_names))
    if video is not None:
        file.remember_video()
    if corrections is not None and (edits := read_corrections(Path(corrections), snapshot, frame_names)):
        file.edit(edits, snapshot.head.revision)
    try:
        return refit_file(file, None if models is None else Path(models), progress).state.result()
    finally:  # the corrections are stored even if the refit is interrupted
        if line := file.update_table():
            logging.getLogger(__name__).warning(line)


def refit_file(file: ResultFile, models: Path | None, progress: Progress) -> Snapshot:
    snapshot = file.read()
    made = make_refit(snapshot.replay(), snapshot.state, models, progress)
    progress("Saving", 0, None)
    return file.store_refit(made, snapshot)
