"""The truth as a data set: its videos, their groups, and the frames that are left out."""

import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from facetrail.errors import InputError
from facetrail.evaluation.videos import Source, find_videos, own_name
from facetrail.formats.vw300 import CATEGORIES

_NOT_VIDEOS = ("readme", "license", "licence", "summary")


def true_videos(truth: Path, category: str | None, predictions: Sequence[Path]) -> dict[str, Source]:
    """Predictions that are kept below the truth's folder are no part of it."""
    found = find_videos(truth, without=predictions)
    videos = {
        name or own_name(truth): source
        for name, source in found.items()
        if PurePosixPath(name).name.lower() not in _NOT_VIDEOS
    }
    if category:
        wanted = set(CATEGORIES.values()) if category == "test" else {category}
        videos = {name: source for name, source in videos.items() if CATEGORIES.get(PurePosixPath(name).name) in wanted}
    if not videos:
        raise InputError(f"{truth}: it has no annotations" + (f" of 300-VW's category {category}" if category else ""))
    for name, source in videos.items():
        if source.rival:  # or a tracker might be scored against its own output
            raise InputError(
                f"{truth}: either {source.rival} or {source.path} may be the truth for {name}; "
                "move the other out of the folder"
            )
    return videos


def video_groups(videos: Sequence[str], patterns: Sequence[str]) -> dict[str, Sequence[str]]:
    groups: dict[str, Sequence[str]] = {"all": videos}
    names = [PurePosixPath(video).name for video in videos]
    if len(videos) > 1 and all(len(name) == 3 and name.isdecimal() for name in names):
        for category in sorted({CATEGORIES[name] for name in names if name in CATEGORIES}):
            members = [video for video, name in zip(videos, names, strict=True) if CATEGORIES.get(name) == category]
            groups[f"category {category}"] = members
    for pattern in [patterns] if isinstance(patterns, str) else patterns:
        groups[pattern] = [video for video in videos if fnmatchcase(video, pattern)]
        if not groups[pattern]:
            raise InputError(f"no video's name matches the group {pattern!r}; one of them is {videos[0]}")
    return groups


def exclusion_files(truth: Path, folder: str | os.PathLike[str] | None) -> dict[str, Path]:
    """300-VW's `ID.mat` files by id: below `folder` or, by default, below the truth and beside it."""
    if folder is None:
        name = own_name(truth)
        near = [place / f"{name}.mat" for place in truth.absolute().parents[:2]]
        found = [*filter(Path.is_file, near), *truth.rglob("*.mat")]
        return {path.stem: path for path in found if len(path.stem) == 3 and path.stem.isdecimal()}
    if not (files := {path.stem: path for path in Path(folder).rglob("*.mat")}):
        raise InputError(f"{folder}: it has no ID.mat files that list excluded frames")
    return files
