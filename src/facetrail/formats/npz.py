"""NumPy archives, in facetrail's own conventions."""

import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from tokenize import TokenError

import numpy as np

from facetrail.arrays import Floats
from facetrail.errors import FormatError
from facetrail.files import whole_file
from facetrail.formats.annotations import NO_POINTS, Annotations, checked_annotations
from facetrail.formats.rows import MEASURE_SHAPES
from facetrail.formats.text import reading
from facetrail.result import Result

_LARGEST_UNPACKED = 4_000_000_000
_READ = ("points", "scored", "frames", "ids", "boxes", "video_frames")
_DAMAGE = (zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError, MemoryError, SyntaxError, TokenError)


def write_npz(result: Result, path: Path) -> None:
    """A row for each face, person after person, and then the `video_` arrays with a row for each tracked frame."""
    people, video = result.people, result.video
    with whole_file(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        _write_joined(archive, "ids", [np.full(len(person.frames), person.id) for person in people], "<i8")
        for name in ("frames", "steps"):
            _write_joined(archive, name, [getattr(person, name) for person in people], "<i8")
        for name, shape in MEASURE_SHAPES.items():
            _write_joined(archive, name, [getattr(person, name) for person in people], "<f4", shape)
        _write_joined(archive, "video_frames", [np.array(video.frames)], "<i8")
        _write_joined(archive, "video_timestamps", [video.timestamps], "<f8")
        _write_joined(archive, "video_sizes", [video.sizes], "<i8", (2,))


def read_npz(path: Path) -> Annotations:
    """Read what `write_npz` wrote, or `points` (frames, people, 68, 2) with an optional `scored` (frames, people)."""
    arrays = _load(path)
    if "frames" in arrays:
        points = _checked(path, arrays, "points", (None, *NO_POINTS.shape))
        frames, ids = (_checked(path, arrays, name, (len(points),), "iu") for name in ("frames", "ids"))
        boxes = _checked(path, arrays, "boxes", (len(points), 4)) if "boxes" in arrays else None
        tracked = _checked(path, arrays, "video_frames", (None,), "iu") if "video_frames" in arrays else frames
        return checked_annotations(path, frames, ids, points, boxes, frame_count=int(tracked.max(initial=0)) + 1)
    points = _checked(path, arrays, "points", (None, None, *NO_POINTS.shape))
    here = np.asarray(np.any(np.isfinite(points).all(3), 2))
    scored = _checked(path, arrays, "scored", here.shape, "biu") != 0 if "scored" in arrays else here
    frames, ids = np.nonzero(here)
    return checked_annotations(path, frames, ids, points[here], None, scored[here], len(points))


def _write_joined(
    archive: zipfile.ZipFile, name: str, parts: Sequence[Floats], dtype: str, row_shape: tuple[int, ...] = ()
) -> None:
    """Store the parts as one array, without joining them in memory."""
    header = {"descr": dtype, "fortran_order": False, "shape": (sum(map(len, parts)), *row_shape)}
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        np.lib.format.write_array_header_1_0(member, header)
        for part in parts:
            member.write(np.ascontiguousarray(part, dtype).reshape(-1).view(np.uint8).data)


def _load(path: Path) -> dict[str, Floats]:
    arrays = {}
    with reading(path):
        try:
            with zipfile.ZipFile(path) as archive:
                wanted = [member for member in archive.infolist() if member.filename.removesuffix(".npy") in _READ]
                if sum(member.file_size for member in wanted) > _LARGEST_UNPACKED:
                    raise FormatError(f"{path}: its arrays are larger than {_LARGEST_UNPACKED // 10**9} GB")
                for member in wanted:
                    with archive.open(member) as file:
                        arrays[member.filename.removesuffix(".npy")] = np.lib.format.read_array(file)
        except _DAMAGE as error:
            raise FormatError(f"{path}: it is damaged, or not a NumPy archive of plain arrays") from error
    return arrays


def _checked(
    path: Path, arrays: Mapping[str, Floats], name: str, shape: tuple[int | None, ...], kinds: str = "fiu"
) -> Floats:
    """The named array, if it has this shape, in which None is any length, and one of these kinds of number."""
    if name not in arrays:
        raise FormatError(f"{path}: it has no array `{name}`")
    array = arrays[name]
    fits = array.ndim == len(shape) and all(want in (None, got) for want, got in zip(shape, array.shape, strict=True))
    if not fits or array.dtype.kind not in kinds:
        wanted = str(shape).replace("None", "any")
        raise FormatError(f"{path}: `{name}` is {array.dtype} of shape {array.shape}, not numbers of shape {wanted}")
    return array
