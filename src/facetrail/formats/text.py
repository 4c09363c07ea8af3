"""Opening annotation files, and reading the numbers in them."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from facetrail.errors import FormatError
from facetrail.formats.annotations import LARGEST_COORDINATE

LARGEST_FRAME_FILE = 1_000_000
"""Bytes in a file that holds one frame."""
LARGEST_FILE = 8_000_000_000
_LONGEST_LINE = 100_000
_MOST_DIGITS = 15


@contextmanager
def reading(path: Path, largest: int = LARGEST_FILE) -> Iterator[None]:
    """Refuse a file that is too large, and turn the block's failures to read it into a `FormatError`."""
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise FormatError(f"{path}: it is not a file")
        if not size:
            raise FormatError(f"{path}: the file is empty")
        if size > largest:
            raise FormatError(f"{path}: it is larger than the {largest // 1_000_000:,} MB that such a file may have")
        yield
    except OSError as error:
        raise FormatError(f"{path}: cannot be read: {error.strerror or error}") from error
    except UnicodeDecodeError as error:
        raise FormatError(f"{path}: it is not UTF-8 text; save it with the encoding UTF-8") from error


@contextmanager
def open_text(path: Path, largest: int = LARGEST_FILE) -> Iterator[TextIO]:
    with reading(path, largest), path.open(encoding="utf-8-sig") as file:
        yield file


def lines_of(file: TextIO) -> Iterator[str]:
    """The file's lines, none so long that it could fill the memory."""
    while line := file.readline(_LONGEST_LINE + 1):
        if len(line) > _LONGEST_LINE:
            raise FormatError(f"{file.name}: a line is longer than {_LONGEST_LINE:,} characters")
        yield line


def coordinate(text: str, place: str) -> float:
    """A number of pixels, or NaN if it says so. `place` names the file and where in it."""
    try:
        value = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise FormatError(f"{place}: {quoted(text)} is not a number") from None
    if not math.isnan(value) and abs(value) > LARGEST_COORDINATE:
        raise FormatError(f"{place}: {quoted(text)} is beyond {LARGEST_COORDINATE:,.0f} pixels")
    return value


def whole_number(text: str, place: str) -> int:
    if not is_whole_number(text.strip()):
        raise FormatError(f"{place}: {quoted(text)} is not a whole number")
    return int(text.strip())


def is_whole_number(text: str) -> bool:
    return text.isdecimal() and len(text) <= _MOST_DIGITS


def quoted(text: str) -> str:
    """A short, one-line sample of a file's text, for a message."""
    return repr(text.strip()[:40])
