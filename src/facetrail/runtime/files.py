"""Files that appear whole or not at all."""

import errno
import os
import secrets
import stat
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from facetrail.errors import OutputError

_PAUSES = (0.01, 0.05, 0.2, 0.7)  # seconds


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn the block's failures to write into an `OutputError` that names `path`."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"{path}: cannot be written: {error.strerror or error}") from error


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Yield a hidden path beside `path` to write to; it replaces `path` only if the block succeeds."""
    draft = path.with_name(f".{secrets.token_hex(6)}.partial")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)


def replace(draft: Path, path: Path) -> None:
    """Windows refuses while any program has either file open, as a virus scanner has for a moment."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(pause)
    try:
        draft.replace(path)
    except PermissionError as error:
        raise OutputError(f"{path}: cannot be written: it is open in another program, or write-protected") from error


def is_file(path: Path) -> bool:
    """Unlike `Path.is_file`, this raises if a folder may not be entered, so that its files do not pass for absent."""
    try:
        return stat.S_ISREG(path.stat().st_mode)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
            return False
        raise
