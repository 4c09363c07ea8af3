"""One way in for every format that facetrail reads."""

import os
from pathlib import Path

from facetrail.errors import FormatError
from facetrail.formats.annotations import Annotations
from facetrail.formats.folders import FRAME_SUFFIXES, frame_files, read_frame_files


def read_annotations(path: str | os.PathLike[str], photos: bool = False) -> Annotations:
    """Read one video's annotations: a file, or a folder of `000001.pts` or LJSON files.

    Files and images must be named by their frame's number, unless `photos` allows a set of separate photos.
    """
    path = Path(path)
    annotations = _read(path)
    if annotations.photos and not photos:
        name = next(name for name in annotations.photos if not name.isdecimal())
        raise FormatError(f"{path}: {name!r} does not say which frame it is; name it by the frame's number, as 000021")
    return annotations


def _read(path: Path) -> Annotations:
    if path.is_dir():
        if files := frame_files(path):
            return read_frame_files(path, files)
        raise FormatError(f"{path}: the folder has no .pts or .ljson files")
    if path.suffix.lower() in FRAME_SUFFIXES:
        return read_frame_files(path, [(path, 0)])
    raise FormatError(f"{path}: it is not a kind of annotation file that facetrail reads")
