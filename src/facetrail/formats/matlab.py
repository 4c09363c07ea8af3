"""One array of numbers from a MATLAB file of version 5 to 7. SciPy's reader crashes the process on damaged files."""

import struct
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from facetrail.errors import FormatError
from facetrail.formats.limits import LARGEST_FRAME_FILE
from facetrail.formats.text import reading
from facetrail.runtime.arrays import Floats

_HEADER, _LITTLE_ENDIAN_5 = 128, b"\x00\x01IM"
_MATRIX, _COMPRESSED = 14, 15
_NUMBER_CLASSES = range(6, 16)
_NUMBER_TYPES = {1: "i1", 2: "u1", 3: "<i2", 4: "<u2", 5: "<i4", 6: "<u4", 7: "<f4", 9: "<f8", 12: "<i8", 13: "<u8"}


def read_numbers(path: Path, variable: str) -> Floats:
    """The variable's values, flat, as float64."""
    with reading(path, LARGEST_FRAME_FILE):
        data = path.read_bytes()
    if not data[:_HEADER].endswith(_LITTLE_ENDIAN_5):
        raise FormatError(f"{path}: it is not a MATLAB file of version 5 to 7; save it with -v7")
    try:
        for kind, content in _variables(path, data[_HEADER:]):
            if kind == _MATRIX:
                parts = _elements(content)
                (_, flags), _, (_, name) = next(parts), next(parts), next(parts)
                if name == variable.encode() and flags[0] in _NUMBER_CLASSES:
                    number_type, values = next(parts)
                    with np.errstate(invalid="ignore"):
                        return np.frombuffer(values, _NUMBER_TYPES[number_type]).astype(np.float64)
    except (struct.error, zlib.error, LookupError, StopIteration, ValueError) as error:
        raise FormatError(f"{path}: the file is damaged") from error
    raise FormatError(f"{path}: it has no list of numbers named `{variable}`")


def _variables(path: Path, data: bytes) -> Iterator[tuple[int, bytes]]:
    """The outermost elements, unpacked."""
    room = LARGEST_FRAME_FILE
    for kind, content in _elements(data):
        if kind != _COMPRESSED:
            yield kind, content
            continue
        stream = zlib.decompressobj()
        unpacked = stream.decompress(content, room + 1)
        if (room := room - len(unpacked)) < 0:
            raise FormatError(f"{path}: unpacked, it is larger than {LARGEST_FRAME_FILE // 1_000_000} MB")
        if not stream.eof:
            raise ValueError("cut short")
        yield from _elements(unpacked)


def _elements(data: bytes) -> Iterator[tuple[int, bytes]]:
    """The type and content of each data element."""
    at = 0
    while at < len(data):
        kind, size = struct.unpack_from("<II", data, at)
        if kind >> 16:  # up to four bytes share the tag
            yield kind & 0xFFFF, data[at + 4 : at + 4 + (kind >> 16)]
            size = 0
        elif at + 8 + size > len(data):
            raise ValueError("cut short")
        else:
            yield kind, data[at + 8 : at + 8 + size]
        at += 8 + size + (0 if kind == _COMPRESSED else -size % 8)
