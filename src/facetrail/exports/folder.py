"""Folders that appear whole or not at all, and that never replace a user's work."""

import hashlib
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from facetrail.errors import OutputError
from facetrail.files import whole_file


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    """Yield a hidden folder to fill; it replaces `path` only if the block succeeds.

    A folder that is already there may hold corrections or a data set's truth. So it is replaced only if it
    is empty, or exactly as an earlier export left it, which a hidden note beside it tells.
    """
    note, token = path.with_name(f".{path.name}.exported"), secrets.token_hex(6)
    draft, old = path.with_name(f".{token}.partial"), path.with_name(f".{token}.old")
    try:
        _check_replaceable(path, note)
        draft.mkdir(parents=True)
        try:
            yield draft
            _check_replaceable(path, note)
            with whole_file(note) as new_note:
                new_note.write_bytes(_digest(draft))
                if path.exists():
                    path.rename(old)
                draft.rename(path)
        finally:
            for leftover in (draft, old):
                shutil.rmtree(leftover, ignore_errors=True)
    except OSError as error:
        raise OutputError(f"{path}: cannot be written: {error.strerror or error}") from error


def _check_replaceable(path: Path, note: Path) -> None:
    if path.exists() and any(path.iterdir()) and not (note.exists() and note.read_bytes() == _digest(path)):
        raise OutputError(
            f"{path}: holds files that facetrail did not write, or that have been changed since; "
            "move it away, or choose another output folder"
        )


def _digest(folder: Path) -> bytes:
    """Changes with the name, size or time of any file below the folder."""
    total = 0
    with os.scandir(folder) as entries:
        for entry in entries:
            status = entry.stat(follow_symlinks=False)
            state = (
                _digest(Path(entry)) if entry.is_dir(follow_symlinks=False) else (status.st_size, status.st_mtime_ns)
            )
            total ^= int.from_bytes(hashlib.sha256(repr((entry.name, state)).encode()).digest())
    return b"%064x" % total
