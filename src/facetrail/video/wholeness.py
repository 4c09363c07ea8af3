"""What a file's own structure says is missing. FFmpeg ends such a file as if it were whole."""

import mmap
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

_CUT = "the file is cut short"
_UNFINISHED = "the recording was never finished"
_SEGMENT, _INFO, _CLUSTER, _VOID = b"\x18\x53\x80\x67", b"\x15\x49\xa9\x66", b"\x1f\x43\xb6\x75", b"\xec"
_PICTURE_START = re.compile(rb"\0\0\x01\xe0...[\x80-\xff]", re.DOTALL)  # in MPEG-TS, a video packet with a time stamp
_FEWEST_LEFT_OUT = 8  # pictures


def why_incomplete(path: Path, container: str) -> str:
    """Empty if the file is whole, or its format cannot tell."""
    return _examined(path, _CHECKS[container], "") if container in _CHECKS else ""


def pictures_left_out(path: Path, positions: Sequence[int]) -> int:
    """How many pictures of an MPEG-TS file lie where the stream that was read, at these bytes, has none.

    They are a recording of another programme that was joined on. Programmes that run side by side do not count.
    """
    starts: list[int] = _examined(path, lambda data: [match.start() for match in _PICTURE_START.finditer(data)], [])
    before = [0, *(bisect_left(starts, position) for position in sorted(positions)), len(starts)]
    between = [later - earlier for earlier, later in pairwise(before)]
    usual = max(sorted(between)[(len(between) - 1) // 2], 1)
    return sum(count - 1 for count in between if count > _FEWEST_LEFT_OUT * usual)


def _examined[Finding](path: Path, examine: Callable[[mmap.mmap], Finding], nothing: Finding) -> Finding:
    """A drive that cannot map files into memory must not cost the user the frames that were just tracked."""
    with suppress(OSError), path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return examine(data)
    return nothing


def _matroska(data: mmap.mmap) -> str:
    """Nested elements, each a name and a size. A live recording leaves the size of the outer ones open."""
    at = info_end = 0
    while at < len(data):
        if not data[at]:
            return _CUT  # the disk had made room for what was never written
        name = data[at : at + 9 - data[at].bit_length()]
        at += len(name)
        if at >= len(data):
            return _CUT
        width = 9 - data[at].bit_length()
        open_size = (1 << 7 * width) - 1
        size, at = int.from_bytes(data[at : at + width]) & open_size, at + width
        if name == _VOID and at < info_end:
            return _UNFINISHED  # the room that was kept for the duration
        if name == _SEGMENT and size != open_size:
            return _CUT if at + size > len(data) else ""
        if name == _INFO:
            info_end = at + size
        elif not (name in (_SEGMENT, _CLUSTER) and size == open_size):
            at += size
    return _CUT if at > len(data) else ""


def _mp4(data: mmap.mmap) -> str:
    """Boxes, each a size and a name. A fragmented file has a `moof` before each `mdat` of pictures."""
    at, name = 0, b""
    while at + 8 <= len(data):
        size, name = int.from_bytes(data[at : at + 4]), data[at + 4 : at + 8]
        size = int.from_bytes(data[at + 8 : at + 16]) if size == 1 else size
        if size < 8:  # it runs to the end of the file
            break
        at += size
    return _CUT if name == b"moof" or (name == b"mdat" and at > len(data)) else ""


def _avi(data: mmap.mmap) -> str:
    """Parts of up to a gigabyte, each with a size that is filled in when it is finished."""
    at = 0
    while data[at : at + 4] == b"RIFF":
        size = int.from_bytes(data[at + 4 : at + 8], "little")
        if size in (0, 0xFFFF_FFFF):
            return _UNFINISHED
        at += 8 + size
    return _CUT if at > len(data) + 8 else ""  # some cameras count the 8 bytes before the part too


def _mpegts(data: mmap.mmap) -> str:
    """Packets of 188 bytes that begin with "G", in some files with 16 more for error correction."""
    return "" if b"G" in (data[-188:][:1], data[-204:][:1]) else _CUT


_CHECKS: dict[str, Callable[[mmap.mmap], str]] = {"matroska": _matroska, "mov": _mp4, "avi": _avi, "mpegts": _mpegts}
