"""Opening annotation files, and reading the numbers in them."""

import math
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from facetrail.errors import FormatError
from facetrail.formats.limits import LARGEST_COORDINATE, LARGEST_FILE, LONGEST_LINE, check_count

_MOST_DIGITS = 15
_CHUNK = 1 << 20


@contextmanager
def reading(path: Path, largest: int = LARGEST_FILE) -> Iterator[None]:
    """Refuse a file that is too large, and turn the block's failures to read it into a `FormatError`."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise FormatError(f"{path}: it is not a file")
        if not status.st_size:
            raise FormatError(f"{path}: the file is empty")
        if status.st_size > largest:
            raise FormatError(f"{path}: it is larger than the {largest // 1_000_000:,} MB that such a file may have")
        yield
    except OSError as error:
        raise FormatError(f"{path}: cannot be read: {error.strerror or error}") from error
    except UnicodeDecodeError as error:
        raise FormatError(f"{path}: it is not UTF-8 text; save it with the encoding UTF-8") from error


def check_repeats(path: Path, marks: Mapping[bytes, str]) -> None:
    """Refuse a file that has one of these marks too often, each named in the plural, without the work of parsing it."""
    counts, last = dict.fromkeys(marks, 0), b""
    with reading(path), path.open("rb") as file:
        while chunk := file.read(_CHUNK):
            for mark, items in marks.items():
                counts[mark] += (last[len(last) + 1 - len(mark) :] + chunk).count(mark)
                check_count(path, counts[mark], items)
            last = chunk


@contextmanager
def open_text(path: Path, largest: int = LARGEST_FILE) -> Iterator[TextIO]:
    with reading(path, largest), path.open(encoding="utf-8-sig") as file:
        yield file


def lines_of(file: TextIO) -> Iterator[str]:
    """The file's lines, none so long that it could fill the memory."""
    while line := file.readline(LONGEST_LINE + 1):
        if len(line) > LONGEST_LINE:
            raise FormatError(f"{file.name}: a line is longer than {LONGEST_LINE:,} characters")
        yield line


def coordinates(texts: Sequence[str], careful: Callable[[], list[float]]) -> list[float]:
    """Plain numbers of pixels, quickly. If any is something else, `careful` reads them all or names the fault."""
    with suppress(ValueError):
        values = list(map(float, texts))
        if math.hypot(*values) <= LARGEST_COORDINATE:  # then none is too large, and none is NaN
            return values
    return careful()


def coordinate(text: str, place: object) -> float:
    """A number of pixels, or NaN if it says so. As text, `place` names the file and where in it."""
    try:
        value = float(text.replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise FormatError(f"{place}: {quoted(text)} is not a number") from None
    if abs(value) > LARGEST_COORDINATE:
        raise FormatError(f"{place}: {quoted(text)} is beyond {LARGEST_COORDINATE:,.0f} pixels")
    return value


def whole_number(text: str, place: object) -> int:
    if not is_whole_number(digits := text.strip()):
        raise FormatError(f"{place}: {quoted(text)} is not a whole number")
    return int(digits)


def is_whole_number(text: str) -> bool:
    return text.isdecimal() and len(text) <= _MOST_DIGITS


def quoted(text: str) -> str:
    """A short, one-line sample of a file's text, for a message."""
    return repr(text.strip()[:40])
