"""What the files made from a video are called, and whether their folder can take them."""

import re
from contextlib import suppress
from pathlib import Path

from facetrail.errors import OutputError
from facetrail.outputs import CSV_ENDING as CSV_ENDING
from facetrail.outputs import RESULT_ENDING as RESULT_ENDING
from facetrail.outputs import check_output_folder as check_output_folder
from facetrail.runtime.files import writing

_BEGINNING = 2000  # bytes


def check_is_ours(path: Path, beginning: re.Pattern[bytes]) -> None:
    """Refuse to replace a file that lacks the `beginning` of facetrail's own. Other tools use the same names."""
    with writing(path), suppress(FileNotFoundError), path.open("rb") as file:
        if (start := file.read(_BEGINNING)) and not beginning.match(start):
            raise in_the_way(path, "is a file that facetrail did not write, or that has been saved again")


def in_the_way(path: Path, reason: str) -> OutputError:
    return OutputError(f"{path}: {reason}; move it away, or choose another output folder")
