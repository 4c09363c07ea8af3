"""The CSV that lies beside a result, and follows it."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from facetrail.errors import OutputError
from facetrail.formats.openface import Extras, csv_header, header_of, own_header_pattern, write_csv
from facetrail.outputs import CSV_ENDING, OVERLAY_ENDING, REPORT_ENDING, RESULT_ENDING
from facetrail.outputs.coverage import Coverage
from facetrail.outputs.place import clear_stand_ins, numbered_names, write_first_free
from facetrail.result import Result

_BEGINNINGS = {CSV_ENDING: b"", OVERLAY_ENDING: rb".{4}ftyp", REPORT_ENDING: rb"(?i)<!doctype html>"}


def table_beside(stored: Path) -> Path:
    return stored.with_suffix(CSV_ENDING)


def lookalike(path: Path) -> re.Pattern[bytes] | None:
    """For a `Place`: how our file of this name begins, if its result lies beside it, from which it can be remade."""
    for ending, beginning in _BEGINNINGS.items():
        if path.name.endswith(ending) and path.with_name(path.name.removesuffix(ending) + RESULT_ENDING).exists():
            return re.compile(beginning, re.DOTALL) if beginning else own_header_pattern()
    return None


def is_behind(path: Path, stored: Path) -> bool:
    """Whether a file was written before its result last changed."""
    return path.is_file() and path.stat().st_mtime_ns < stored.stat().st_mtime_ns


def rewrite_table(result: Result, stored: Path) -> str:
    """Write the CSV anew, with the extra columns that it has. Gives a line for the user if it must stay as it is."""
    table = table_beside(stored)
    try:
        columns, names, reason = header_of(table), _names(table), ""
        extras = Extras("confidence_0" in columns, "X_0" in columns)
        if any(column.startswith("iris_") for column in set(columns) - set(csv_header(result, extras))):
            names, reason = islice(names, 1, None), "has irises, which `facetrail export --irises` must find again"
        path, refusal = write_first_free(
            names, Coverage.of(result), lambda draft: write_csv(result, draft, extras), lookalike=lookalike(table)
        )
    except (OutputError, OSError) as error:
        return f"{table} is out of date; `facetrail export` writes it anew ({error})"
    return f"{table}: {reason or refusal}; the current numbers are in {path.name}" if path != table else ""


def clear_table_stand_ins(table: Path, coverage: Coverage) -> None:
    """Call this when the CSV itself has been written."""
    clear_stand_ins(islice(_names(table), 1, None), coverage)


def _names(table: Path) -> Iterator[Path]:
    yield table
    yield from numbered_names(table.with_suffix(f".current{CSV_ENDING}"))
