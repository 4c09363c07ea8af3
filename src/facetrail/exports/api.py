"""What users call."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from facetrail.exports.collection import export_collection
from facetrail.exports.job import ExportJob
from facetrail.exports.options import ExportOptions
from facetrail.formats.openface import build_dataframe
from facetrail.result import Result
from facetrail.settings import Progress, no_progress

if TYPE_CHECKING:
    import pandas


def export(
    result: Result | str | PathLike[str],
    format: str,
    folder: str | PathLike[str],
    *,
    progress: Progress = no_progress,
    **options: Any,
) -> list[Path]:
    """Write a result, or the current state of a result file, into `folder`. Returns the files and folders written.

    They are named after the result file, or else after the video. `options` are the fields of `ExportOptions`.
    Given a folder, it exports every result below it.
    """
    if not isinstance(result, Result) and Path(result).is_dir():
        return export_collection(Path(result), Path(folder), ExportOptions(format, **options), progress)
    return ExportJob.open(result, ExportOptions(format, **options), progress).write(Path(folder))


def to_dataframe(result: Result | str | PathLike[str], **options: Any) -> pandas.DataFrame:
    """The rows and columns of the CSV, unrounded. It needs pandas, and takes the options of `export` for a CSV."""
    job = ExportJob.open(result, ExportOptions("csv", **options), no_progress)
    return build_dataframe(*job.table())
