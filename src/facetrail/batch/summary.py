"""The table that tells how each video of a collection fared."""

import csv
import io
import logging
import re
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path

from facetrail.batch.job import Outcome
from facetrail.formats.cells import spreadsheet_text
from facetrail.outputs import SUMMARY_NAME
from facetrail.outputs.coverage import Coverage, path_key
from facetrail.outputs.place import numbered_names, write_first_free

_COLUMNS = ("name", "state", "people", "frames", "coverage", "seconds", "message", "source")
_BEGINNING = re.compile(rb"(\xef\xbb\xbf)?%b\n" % ",".join(_COLUMNS).encode())


class SummaryFile:
    """It never stops a collection: while `summary.csv` may not be replaced, it is `summary.2.csv`."""

    def __init__(self, inputs: Sequence[str | PathLike[str]], output: Path, overwrite: bool) -> None:
        self.path = self._usual = output / SUMMARY_NAME
        self._coverage, self._overwrite = Coverage(SUMMARY_NAME, tuple(map(path_key, inputs))), overwrite

    def write(self, outcomes: Iterable[Outcome]) -> None:
        text = _table(outcomes)
        encoding = "utf-8" if text.isascii() else "utf-8-sig"  # Excel knows UTF-8 only by this mark
        path, reason = write_first_free(
            numbered_names(self._usual),
            self._coverage,
            lambda draft: draft.write_bytes(text.encode(encoding)),
            self._overwrite,
            _BEGINNING,
        )
        if reason and path != self.path:
            logging.getLogger(__name__).warning("%s: %s; this run's summary is %s", self._usual, reason, path.name)
        self.path = path


def _table(outcomes: Iterable[Outcome]) -> str:
    table = csv.writer(text := io.StringIO(), lineterminator="\n")
    table.writerow(_COLUMNS)
    for one in outcomes:
        name, message, source = map(spreadsheet_text, (one.entry.name.as_posix(), one.message, str(one.entry.source)))
        coverage, seconds = ("" if number is None else f"{number:.3f}" for number in (one.coverage, one.seconds))
        table.writerow((name, one.state, one.people, one.frames, coverage, seconds, message, source))
    return text.getvalue()
