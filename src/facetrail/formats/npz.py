"""NumPy archives, in facetrail's own conventions."""

import io
import math
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from tokenize import TokenError

import numpy as np

from facetrail.errors import FormatError
from facetrail.formats.annotations import NO_POINTS, Annotations, checked_annotations
from facetrail.formats.limits import LARGEST_ARRAYS, check_count
from facetrail.formats.text import reading
from facetrail.measures import exported_columns
from facetrail.result import Result
from facetrail.runtime.arrays import Floats
from facetrail.runtime.files import whole_file
from facetrail.table import CORE

_DAMAGE = (zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError, SyntaxError, TokenError, TypeError)
_PACKINGS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # NumPy's two; `zipfile` unpacks the others without a bound
_HEADER_ROOM = 10_000


def write_npz(result: Result, path: Path) -> None:
    """A row for each face, person after person, and then the `video_` arrays with a row for each tracked frame."""
    people, video = result.people, result.video
    with whole_file(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        _write_joined(archive, "ids", [np.full(len(person.frames), person.id) for person in people], "<i8")
        tables = [person.faces for person in people]
        for column in (*CORE.values(), *exported_columns(tables)):
            dtype = "<f4" if np.dtype(column.type).kind == "f" else "<i8"
            _write_joined(archive, column.name, [faces.get(column) for faces in tables], dtype, column.shape)
        _write_joined(archive, "shot", [video.shots_of(person.frames) for person in people], "<i8")
        _write_joined(archive, "video_shots", [video.shots_of(np.array(video.frames))], "<i8")
        _write_joined(archive, "video_frames", [np.array(video.frames)], "<i8")
        _write_joined(archive, "video_timestamps", [video.timestamps], "<f8")
        _write_joined(archive, "video_sizes", [video.sizes], "<i8", (2,))


def read_npz(path: Path) -> Annotations:
    """Read what `write_npz` wrote, or `points` (frames, people, 68, 2). Both may say which faces are `scored`."""
    with reading(path):
        try:
            with zipfile.ZipFile(path) as archive:
                arrays = _Arrays(path, archive)
                return _read_rows(path, arrays) if "frames" in arrays else _read_grid(path, arrays)
        except _DAMAGE as error:
            raise FormatError(f"{path}: it is damaged, or not a NumPy archive of plain arrays") from error


def _read_rows(path: Path, arrays: _Arrays) -> Annotations:
    points = arrays.load("points", (None, *NO_POINTS.shape))
    frames, ids = (arrays.load(name, (len(points),), "iu") for name in ("frames", "ids"))
    boxes = arrays.load("boxes", (len(points), 4)) if "boxes" in arrays else None
    scored = arrays.load("scored", (len(points),), "biu") != 0 if "scored" in arrays else None
    tracked = arrays.load("video_frames", (None,), "iu") if "video_frames" in arrays else frames
    return checked_annotations(path, frames, ids, points, boxes, scored, int(tracked.max(initial=0)) + 1)


def _read_grid(path: Path, arrays: _Arrays) -> Annotations:
    points = arrays.load("points", (None, None, *NO_POINTS.shape))
    grid = points.shape[:2]
    scored = arrays.load("scored", grid, "biu").ravel() != 0 if "scored" in arrays else None
    frames, ids = np.indices(grid).reshape(2, -1)
    return checked_annotations(path, frames, ids, points.reshape(-1, *NO_POINTS.shape), None, scored, grid[0])


def _write_joined(
    archive: zipfile.ZipFile, name: str, parts: Sequence[Floats], dtype: str, row_shape: tuple[int, ...] = ()
) -> None:
    """Store the parts as one array, without joining them in memory."""
    header = {"descr": dtype, "fortran_order": False, "shape": (sum(map(len, parts)), *row_shape)}
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        np.lib.format.write_array_header_1_0(member, header)
        for part in parts:
            member.write(np.ascontiguousarray(part, dtype).reshape(-1).view(np.uint8).data)


class _Arrays:
    """An archive's arrays. Each is judged by its header first, since a small file can unpack to any size."""

    def __init__(self, path: Path, archive: zipfile.ZipFile) -> None:
        self._path, self._archive, self._room = path, archive, LARGEST_ARRAYS
        self._members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def load(self, name: str, wanted: tuple[int | None, ...], kinds: str = "fiu") -> Floats:
        """The array, if it has this shape, in which None is any length, and one of these kinds of number."""
        path = self._path
        if name not in self:
            raise FormatError(f"{path}: it has no array `{name}`")
        if self._members[name].compress_type not in _PACKINGS:
            raise FormatError(f"{path}: NumPy did not compress it; save it with numpy.savez_compressed")
        with self._archive.open(self._members[name]) as file:
            shape, dtype = _header(file.read(_HEADER_ROOM))
            fits = len(shape) == len(wanted) and all(one in (None, got) for one, got in zip(wanted, shape, strict=True))
            if not fits or dtype.kind not in kinds:
                expected = str(wanted).replace("None", "any")
                raise FormatError(f"{path}: `{name}` is {dtype.name} of shape {shape}, not numbers of shape {expected}")
            check_count(path, math.prod(max(size, 1) for size in shape[: wanted.count(None)]), f"places in `{name}`")
            self._room -= (size := math.prod(shape) * dtype.itemsize)
            if self._room < 0:
                raise FormatError(f"{path}: its arrays are larger than {LARGEST_ARRAYS // 10**9} GB")
            if not 0 <= size <= self._members[name].file_size:
                raise ValueError("cut short")
            file.seek(0)
            return np.lib.format.read_array(file)


def _header(start: bytes) -> tuple[tuple[int, ...], np.dtype[np.generic]]:
    file = io.BytesIO(start)
    first_version = np.lib.format.read_magic(file) == (1, 0)
    read = np.lib.format.read_array_header_1_0 if first_version else np.lib.format.read_array_header_2_0
    shape, _, dtype = read(file)
    return shape, dtype
