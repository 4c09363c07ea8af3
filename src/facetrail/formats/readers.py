"""One way in for every format that facetrail reads."""

import os
from pathlib import Path

from facetrail.errors import FormatError
from facetrail.formats.annotations import Annotations
from facetrail.formats.cvat_reader import read_cvat
from facetrail.formats.elements import root_tag
from facetrail.formats.folders import NO_NAMES, FrameNames
from facetrail.formats.frame_files import FRAME_SUFFIXES, FrameFile, frame_files, read_frame_files
from facetrail.formats.imglab import read_imglab
from facetrail.formats.npz import read_npz
from facetrail.formats.otb import read_otb
from facetrail.formats.tables import has_header, read_table
from facetrail.formats.text import check_repeats, is_whole_number, quoted, reading

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")
_SUFFIXES = (*FRAME_SUFFIXES, ".npz", ".xml", *_TEXT_SUFFIXES)
_XML_READERS = {"dataset": read_imglab, "annotations": read_cvat}
_LINE_ENDS = {b"\n": "lines", b"\r": "lines"}
_XML_ITEMS = {b"<image ": "images", b"<box ": "boxes", b"<skeleton ": "skeletons"}


def read_annotations(
    path: str | os.PathLike[str], photos: bool = False, frame_names: FrameNames = NO_NAMES
) -> Annotations:
    """Read one video's annotations: a file, or a folder of `000001.pts` or LJSON files.

    Files and images must be named by their frame's number, unless `photos` allows a set of separate photos.
    For a folder of frames, `frame_names` has each frame's file name, and files are paired with these by name.
    """
    path = Path(path)
    try:
        annotations = _read(path, frame_names)
    except MemoryError:
        raise FormatError(f"{path}: there is not enough memory to read it") from None
    if annotations.photos and not photos:
        name = next(name for name in annotations.photos if not is_whole_number(name))
        raise FormatError(
            f"{path}: {quoted(name)} does not say which frame it is; name it by the frame's number, as 000021"
        )
    return annotations


def _read(path: Path, frame_names: FrameNames) -> Annotations:
    if path.is_dir():
        if files := frame_files(path):
            return read_frame_files(path, files, frame_names)
        raise FormatError(f"{path}: the folder has no .pts or .ljson files")
    suffix = path.suffix.lower()
    if suffix in FRAME_SUFFIXES:
        return read_frame_files(path, [FrameFile(path.parent, path.name, 0)], frame_names)
    if suffix in _TEXT_SUFFIXES:
        check_repeats(path, _LINE_ENDS)
        return read_otb(path) if suffix == ".txt" and not has_header(path) else read_table(path)
    if suffix == ".npz":
        return read_npz(path)
    if suffix == ".xml":
        if (root := root_tag(path)) not in _XML_READERS:
            raise FormatError(f"{path}: it begins with <{root:.40}>, so it is neither dlib's XML nor CVAT's")
        check_repeats(path, _XML_ITEMS)
        return _XML_READERS[root](path, frame_names)
    with reading(path):
        raise FormatError(f"{path}: facetrail reads annotations from files that end in {', '.join(_SUFFIXES)}")
