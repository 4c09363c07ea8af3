"""Finding the videos that a file or a tree of folders describes, under names that truth and predictions share."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath

import numpy as np

from facetrail.errors import FormatError
from facetrail.formats.annotations import Annotations, checked_annotations
from facetrail.formats.folders import LJSON_FOLDER, PTS_FOLDER, FrameNames, frame_names_of, stem_of
from facetrail.formats.frame_files import FRAME_SUFFIXES, entries, frame_files
from facetrail.formats.limits import DEEPEST_FOLDER
from facetrail.formats.readers import read_annotations
from facetrail.formats.tables import read_frame_names
from facetrail.formats.text import is_whole_number
from facetrail.outputs import CSV_ENDING, RESULT_ENDING
from facetrail.result import Person, Result
from facetrail.store import load_result
from facetrail.table import Faces

_NOSE = ".nose.csv"
_TRACKED = (RESULT_ENDING, CSV_ENDING)
# Where a video is there in several forms, the first of these is read. "" is a folder with a file for each frame.
_ENDINGS = (*_TRACKED, ".npz", "", *FRAME_SUFFIXES, ".cvat.xml", ".dlib.xml", ".xml", ".tsv", ".txt", _NOSE)
# 300-VW and OTB name a video by its folder, and give every video's files the same names.
_UNNAMED = (PTS_FOLDER, LJSON_FOLDER, "vid", "img", "groundtruth_rect", "groundtruth")
_DERIVED = re.compile(r"(\.(person_\d+|shared|everybody|events|quality|current(\.\d+)?))+$|(?<=summary)\.\d+$")
"""What facetrail adds to a video's name, for a part or a copy of its files."""


@dataclass(frozen=True)
class Source:
    """One video's, or one photo's, annotations, not yet read."""

    path: Path
    read: Callable[[FrameNames], Annotations]
    frame_names: Callable[[], FrameNames] = dict
    """If this is a tracking of a folder of frames, its pictures' names, by which other files are paired with it."""
    rival: Path | None = None
    """If this is a result or its CSV: annotations of another kind that the same video has."""

    @property
    def is_nose(self) -> bool:
        return _ending(self.path) == _NOSE


def find_videos(path: Path, nose_first: bool = False, without: Sequence[Path] = ()) -> dict[str, Source]:
    """What is at or below `path`, by name, `without` some parts. If it is itself one video, the name is empty."""
    if not path.is_dir():
        return _in_file(path)
    candidates = defaultdict(list)
    for found in _walk(path, 0, {os.path.realpath(part) for part in without}):
        ending = _ending(found)
        relative = found.relative_to(path).as_posix()
        candidates[_video_name(relative[: len(relative) - len(ending)])].append(found)
    stems, videos = Counter(_DERIVED.sub("", name) for name in candidates), {}
    for name, forms in sorted(candidates.items()):
        stem = _DERIVED.sub("", name)
        if name == stem or stem not in candidates:  # a part or a copy counts only in place of the whole
            videos[stem if stems[stem] == 1 else name] = _chosen(forms, nose_first)
    return videos


def own_name(path: Path) -> str:
    """The name of the one video that `path` describes."""
    whole = path.absolute().as_posix()
    return PurePosixPath(_video_name(whole[: len(whole) - len(_ending(path))])).name


def result_source(result: Result) -> Source:
    return Source(result.video.path, lambda _: _annotations_of(result), lambda: frame_names_of(result.video))


def _chosen(forms: Sequence[Path], nose_first: bool) -> Source:
    best = min(forms, key=partial(_rank, nose_first))
    rivals = [form for form in forms if _ending(best) in _TRACKED and _ending(form) not in (*_TRACKED, _NOSE)]
    return replace(_source(best), rival=rivals[0] if rivals else None)


def _rank(nose_first: bool, path: Path) -> tuple[int, float]:
    """Of a result and its CSV the newer comes first, since either may have been corrected."""
    ending = _ending(path)
    if ending in _TRACKED and path.exists():
        return 0, -path.stat().st_mtime
    return -1 if nose_first and ending == _NOSE else _ENDINGS.index(ending), 0


def _in_file(path: Path) -> dict[str, Source]:
    if _ending(path) in (*_TRACKED, *FRAME_SUFFIXES):
        return {"": _source(path)}
    faces = read_annotations(path, photos=True)
    if len(faces.photos) < 2:
        return {"": Source(path, lambda names: read_annotations(path, True, names) if names else faces)}
    return {name: Source(path, partial(_photo, faces, index)) for index, name in enumerate(faces.photos)}


def _photo(faces: Annotations, index: int, _: FrameNames) -> Annotations:
    own = faces.take(slice(*np.searchsorted(faces.frames, [index, index + 1])))
    return replace(own, frames=own.frames - index, frame_count=1, photos=faces.photos[index : index + 1])


def _source(path: Path) -> Source:
    if _ending(path) == RESULT_ENDING:
        return Source(
            path, lambda _: _annotations_of(load_result(path)), lambda: frame_names_of(load_result(path).video)
        )
    read = partial(read_annotations, path, _ending(path) in FRAME_SUFFIXES)
    return Source(path, read, partial(read_frame_names, path) if _ending(path) == CSV_ENDING else dict)


def _annotations_of(result: Result) -> Annotations:
    people = (Person(0, Faces(0)), *result.people)
    ids = np.repeat([person.id for person in people], [len(person.frames) for person in people])
    frames, points, boxes = (
        np.concatenate([getattr(one, name) for one in people]) for name in ("frames", "points", "boxes")
    )
    return checked_annotations(result.video.path, frames, ids, points, boxes, frame_count=result.video.frames.stop)


def _walk(folder: Path, depth: int, without: Container[str]) -> Iterator[Path]:
    """The annotation files below a folder, and the folders that have one for each frame."""
    if depth > DEEPEST_FOLDER:
        raise FormatError(f"{folder}: folders are nested more than {DEEPEST_FOLDER} deep; does a link point back up?")
    listed = entries(folder)
    has_own_folder = PTS_FOLDER in listed or LJSON_FOLDER in listed
    if not has_own_folder and any(is_whole_number(stem_of(file.name)) for file in frame_files(folder)[:1]):
        yield folder
        return
    for entry in map(folder.joinpath, listed):
        if entry.is_dir():
            if os.path.realpath(entry) not in without:
                yield from _walk(entry, depth + 1, without)
        elif _ending(entry) and os.path.realpath(entry) not in without:
            yield entry


def _ending(path: Path) -> str:
    name = path.name.lower()
    return "" if path.is_dir() else max((ending for ending in _ENDINGS if name.endswith(ending)), key=len)


def _video_name(path: str) -> str:
    parts = list(PurePosixPath(path).parts)
    while parts and parts[-1] in _UNNAMED:
        parts.pop()
    return "/".join(parts)
