"""Formats with one file a frame: `000001.pts` is the first frame. Several people have a subfolder each."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

from facetrail.arrays import Floats
from facetrail.errors import FormatError
from facetrail.formats.annotations import Annotations, Collector
from facetrail.formats.ljson import read_ljson
from facetrail.formats.pts import read_pts
from facetrail.formats.text import is_whole_number
from facetrail.video.names import is_hidden

FRAME_SUFFIXES = (".pts", ".ljson")
PTS_FOLDER, LJSON_FOLDER = "annot", "ljson"
_PERSON_FOLDER = re.compile(r"person_(\d{1,9})")


def frame_stem(frame: int) -> str:
    """The name, without a suffix, of the file for a frame that is counted from 0."""
    return f"{frame + 1:06d}"


@dataclass(frozen=True)
class FrameImages:
    """Where the frames' images are, seen from a file that refers to them."""

    folder: str
    suffix: str

    def name(self, frame: int) -> str:
        return f"{self.folder}/{frame_stem(frame)}{self.suffix}"


def person_folder(person_id: int) -> str:
    return f"person_{person_id}"


def person_id_in(name: str) -> int | None:
    """The inverse of `person_folder`, and None for any other name."""
    return int(found[1]) if (found := _PERSON_FOLDER.fullmatch(name)) else None


def number_frames(path: Path, names: Sequence[str]) -> tuple[list[int], tuple[str, ...]]:
    """The frame that each file name stands for, and `Annotations.photos` if they are not all numbers."""
    stems = [PureWindowsPath(name).stem for name in names]  # this kind of path splits at both kinds of slash
    if not all(map(is_whole_number, stems)):
        photos = {stem: index for index, stem in enumerate(dict.fromkeys(stems))}
        if len(photos) < len(set(names)):
            twice = Counter(PureWindowsPath(name).stem for name in set(names)).most_common(1)[0][0]
            raise FormatError(f"{path}: two different files are named {twice!r}")
        return [photos[stem] for stem in stems], tuple(photos)
    frames = [int(stem) - 1 for stem in stems]
    if -1 in frames:
        raise FormatError(f"{path}: {names[frames.index(-1)]!r} is numbered 0, but the first frame must be number 1")
    return frames, ()


def entries(folder: Path) -> list[Path]:
    """What a folder holds, in order of name, without hidden files such as those that macOS leaves."""
    try:
        return sorted((entry for entry in folder.iterdir() if not is_hidden(entry.name)), key=str)
    except OSError as error:
        raise FormatError(f"{folder}: cannot be read: {error.strerror or error}") from error


def frame_files(folder: Path) -> list[tuple[Path, int]]:
    """The `.pts` and LJSON files of one video's folder, each with its person's id."""
    listed = entries(folder)
    files = [(entry, 0) for entry in listed if entry.suffix.lower() in FRAME_SUFFIXES]
    if files:
        return files
    for entry in listed:
        if (person_id := person_id_in(entry.name)) is not None and entry.is_dir():
            files += [(file, person_id) for file in entries(entry) if file.suffix.lower() in FRAME_SUFFIXES]
    inner = [entry for entry in listed if entry.name in (PTS_FOLDER, LJSON_FOLDER) and entry.is_dir()]
    if len(inner) > 1:
        raise FormatError(f"{folder}: it has both {PTS_FOLDER} and {LJSON_FOLDER}; name the one to read")
    return frame_files(inner[0]) if inner else files


def read_frame_files(path: Path, files: Sequence[tuple[Path, int]]) -> Annotations:
    """Read what `frame_files` found at `path`."""
    frames, photos = number_frames(path, [file.name for file, _ in files])
    collector, has_identities = Collector(path), True
    for (file, person_id), frame in zip(files, frames, strict=True):
        faces = _read_faces(file)
        has_identities &= len(faces) == 1
        for index, points in enumerate(faces):
            collector.add(frame, person_id + index, points)
    return replace(collector.annotations(), has_identities=has_identities, photos=photos)


def _read_faces(path: Path) -> Floats:
    return read_pts(path)[None] if path.suffix.lower() == ".pts" else read_ljson(path)
