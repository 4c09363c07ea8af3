"""What the files made from a video are called, whether their folder can take them, and what they may replace."""

import shutil
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from facetrail.errors import OutputError
from facetrail.runtime.files import writing

RESULT_ENDING, CSV_ENDING, OVERLAY_ENDING, REPORT_ENDING = ".facetrail", ".csv", ".overlay.mp4", ".report.html"
BEST_ENDING = ".best"
SUMMARY_NAME = "summary.csv"

_LEAST_ROOM = 1 << 20
_ABANDONED_SECONDS = 24 * 3600


def check_output_folder(folder: Path, needed_bytes: int = 0) -> None:
    """Make the folder, and fail now and not after the work if it is read-only or its disk is full."""
    with writing(folder):
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except (FileExistsError, NotADirectoryError) as error:
            raise OutputError(f"{folder}: cannot be the output folder: a file is in the way") from error
        with TemporaryFile(dir=folder, prefix=".", buffering=0) as file:
            file.write(b"\0")
        free, needed = shutil.disk_usage(folder).free, needed_bytes + _LEAST_ROOM
    if free < needed:
        raise OutputError(
            f"{folder}: the disk is full: {free / 1e6:.1f} MB are free, and at least {needed / 1e6:.1f} MB are needed"
        )


def check_not_input(path: Path, video: Path) -> None:
    if path.exists() and video.exists() and any(map(path.samefile, [video, *video.resolve().parents])):
        raise OutputError(f"{path}: is the video itself, or holds it; choose another name")


def clear_abandoned_drafts(folder: Path) -> None:
    """Remove what `whole_file` was writing when its process was killed. A recent draft may be another run's."""
    for draft in folder.glob(f".{'[0-9a-f]' * 12}.partial"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()
