"""A folder that has a `.pts` or LJSON file for each frame. Names stay strings, as there may be millions."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facetrail.errors import FormatError
from facetrail.formats.annotations import Annotations, Collector
from facetrail.formats.folders import LJSON_FOLDER, PTS_FOLDER, FrameNames, frame_stem, number_frames, person_id_in
from facetrail.formats.limits import check_count
from facetrail.formats.ljson import read_ljson
from facetrail.formats.pts import read_pts
from facetrail.result import Person
from facetrail.runtime.arrays import Floats
from facetrail.video.names import is_hidden

FRAME_SUFFIXES = (".pts", ".ljson")
_BATCH = 256

Contents = Callable[[Floats], Sequence[bytes]]
"""Gives a file's content for each of (n, 68, 2) faces."""


class FrameFile(NamedTuple):
    folder: Path
    name: str
    person_id: int


def entries(folder: Path) -> list[str]:
    """The names in a folder, in order, without hidden files such as those that macOS leaves."""
    names: list[str] = []
    try:
        with os.scandir(folder) as listing:
            for entry in listing:
                if not is_hidden(entry.name):
                    names.append(entry.name)
                    check_count(folder, len(names), "files")
    except OSError as error:
        raise FormatError(f"{folder}: cannot be read: {error.strerror or error}") from error
    return sorted(names)


def frame_files(folder: Path) -> list[FrameFile]:
    """The `.pts` and LJSON files of one video's folder."""
    listed = entries(folder)
    files = _frame_files(folder, listed, 0)
    for name in listed:
        if (person_id := person_id_in(name)) is not None and (own := folder / name).is_dir():
            files += _frame_files(own, entries(own), person_id)
            check_count(folder, len(files), "files")
    inner = [folder / name for name in (PTS_FOLDER, LJSON_FOLDER) if (folder / name).is_dir()]
    if len(inner) > 1 and not files:
        raise FormatError(f"{folder}: it has both {PTS_FOLDER} and {LJSON_FOLDER}; name the one to read")
    return frame_files(inner[0]) if inner and not files else files


def read_frame_files(path: Path, files: Sequence[FrameFile], frame_names: FrameNames) -> Annotations:
    """Read what `frame_files` found at `path`."""
    frames, photos = number_frames(path, [file.name for file in files], frame_names)
    collector, has_identities = Collector(path), True
    for (folder, name, person_id), frame in zip(files, frames, strict=True):
        faces = read_pts(folder / name)[None] if name.lower().endswith(".pts") else read_ljson(folder / name)
        has_identities &= len(faces) == 1
        for index, points in enumerate(faces):
            collector.add(frame, person_id + index, points)
    return replace(collector.annotations(), has_identities=has_identities, photos=photos)


def write_frame_files(
    person: Person, folder: Path, suffix: str, contents: Contents, stem: Callable[[int], str] = frame_stem
) -> Iterator[int]:
    """Write a file for each frame that has points. After every few files, yields how many those were."""
    folder.mkdir(exist_ok=True)
    rows = np.flatnonzero(person.has_points)
    for start in range(0, len(rows), _BATCH):
        batch = rows[start : start + _BATCH]
        for frame, content in zip(person.frames[batch].tolist(), contents(person.points[batch]), strict=True):
            with open(f"{folder}/{stem(frame)}{suffix}", "wb", len(content)) as file:  # noqa: PTH123
                file.write(content)
        yield len(batch)


def _frame_files(folder: Path, names: Sequence[str], person_id: int) -> list[FrameFile]:
    return [FrameFile(folder, name, person_id) for name in names if name.lower().endswith(FRAME_SUFFIXES)]
