"""The table that tells how each video of a collection fared."""

import csv
import re
from collections.abc import Iterable
from pathlib import Path

from facetrail.batch.job import Outcome
from facetrail.formats.cells import spreadsheet_text
from facetrail.runtime.files import whole_file

_COLUMNS = ("name", "state", "people", "frames", "coverage", "seconds", "message", "source")
SUMMARY_BEGINNING = re.compile(rb"(?i)\W*" + rb"\W+".join(map(str.encode, _COLUMNS)))
"""Also as a spreadsheet saves it again."""


def write_summary(outcomes: Iterable[Outcome], path: Path) -> None:
    with whole_file(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(_COLUMNS)
        for one in outcomes:
            name, message, source = map(
                spreadsheet_text, (one.entry.name.as_posix(), one.message, str(one.entry.source))
            )
            coverage, seconds = ("" if number is None else f"{number:.3f}" for number in (one.coverage, one.seconds))
            table.writerow((name, one.state, one.people, one.frames, coverage, seconds, message, source))
