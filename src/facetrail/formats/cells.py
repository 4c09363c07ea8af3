"""The cells of a text file: users' text that stays text, and many numbers at once."""

import math
from functools import cache

import numpy as np

from facetrail.runtime.arrays import Floats, Integers

_FORMULA_SIGNS = ("=", "+", "-", "@", "\N{FULLWIDTH EQUALS SIGN}", "\N{FULLWIDTH PLUS SIGN}",
                  "\N{FULLWIDTH HYPHEN-MINUS}", "\N{FULLWIDTH COMMERCIAL AT}")  # fmt: skip
_GROUP = 10_000
_LARGEST_THOUSANDTHS = _GROUP * _GROUP * 1000


def valid_unicode(name: str) -> str:
    """A file's name, with escapes in place of any bytes that are not text."""
    return name.encode(errors="backslashreplace").decode()


def spreadsheet_text(text: str) -> str:
    """The text to hand to `csv.writer`, with an apostrophe first if a spreadsheet would run it as a formula."""
    text = valid_unicode(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_SIGNS) or text.startswith(("\t", "\r")) else text


def text_cell(text: str) -> str:
    """`spreadsheet_text`, quoted and ready to stand between commas."""
    return '"' + spreadsheet_text(text).replace('"', '""') + '"' if text else ""


def decimal_cells(values: Floats) -> list[bytes]:
    """Each row of (rows, columns) values as `,1.500,-2.250`. NaN, and anything from 1e8 on, is an empty cell.

    Each cell is put together from four looked-up words of four bytes, whose padding is then dropped.
    That is several times as fast as formatting number by number, and needs no compilation.
    """
    commas, leading, trailing, decimals = _words()
    signed = np.rint(np.multiply(values, 1000, dtype=np.float64))
    present = abs(signed) < _LARGEST_THOUSANDTHS
    thousandths = np.where(present, abs(signed), 0).astype(np.int64)
    whole = thousandths // 1000
    high = whole // _GROUP
    words = np.zeros((len(values), 4 * values.shape[1] + 1), np.uint32)
    words[:, 0:-1:4] = np.where(present & (signed < 0), commas[1], commas[0])
    words[:, 1:-1:4] = leading[high]
    words[:, 2:-1:4] = trailing[np.where(high, whole - (high - 1) * _GROUP, whole)] * present
    words[:, 3:-1:4] = decimals[thousandths - whole * 1000] * present
    words[:, -1] = ord("\n")
    return words.tobytes().translate(None, b"\0").splitlines()


def filled(template: bytes, values: Floats) -> list[bytes]:
    """The template for each row of values. In it `%b` is a number with three decimals, and `%.1b` a digit."""
    rows = decimal_cells(values.reshape(len(values), math.prod(values.shape[1:])))
    return [template % tuple(row[1:].split(b",")) for row in rows]


@cache
def _words() -> tuple[Integers, Integers, Integers, Integers]:
    """A comma and a sign; digits above the last four; the last four, bare and then zero-filled; the decimals."""
    numbers, places = np.arange(_GROUP)[:, None], np.array([1000, 100, 10, 1])
    filled = (numbers // places % 10 + ord("0")).astype(np.uint8)
    leading = filled * (numbers >= places)
    bare, decimals = leading.copy(), filled[:1000].copy()
    bare[0, -1], decimals[:, 0] = ord("0"), ord(".")
    commas = np.frombuffer(b",\0\0\0,-\0\0", np.uint32)
    trailing = np.concatenate([bare, filled])
    return commas, leading.view(np.uint32).ravel(), trailing.view(np.uint32).ravel(), decimals.view(np.uint32).ravel()
