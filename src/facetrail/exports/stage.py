"""An export is written in a hidden folder and moved into place when it is whole. It never replaces a user's work."""

import hashlib
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from facetrail.errors import OutputError
from facetrail.runtime.files import whole_file, writing
from facetrail.store.outputs import check_is_ours, check_output_folder, in_the_way

_DRAFT, _LOCK = ".export", ".lock"
_ANYTHING = re.compile(b"")


class Stage:
    """Gives out places to write at, once it is sure that what they will replace may be replaced."""

    def __init__(self, destination: Path, draft: Path) -> None:
        self._destination, self._new, self._old = destination, draft / "new", draft / "old"
        self._files: list[Path] = []
        self._folders: list[Path] = []

    def file(self, name: str | Path, beginning: re.Pattern[bytes] = _ANYTHING) -> Path:
        """Given the `beginning` that facetrail's own file has, no other is replaced."""
        check_is_ours(self._check_place(name), beginning)
        self._files.append(Path(name))
        return self._new / name

    def folder(self, name: str | Path) -> Path:
        """A folder that is already there may hold corrections or a data set's truth.

        So it is replaced only if it is empty, or exactly as an earlier export left it, which a hidden note tells.
        """
        _check_unchanged(self._check_place(name))
        self._folders.append(Path(name))
        (self._new / name).mkdir(parents=True)
        return self._new / name

    def final(self, path: Path) -> Path:
        """Where what was written at `path` ends up."""
        return self._destination / path.relative_to(self._new)

    def publish(self) -> None:
        for name in self._folders:
            _check_unchanged(self._destination / name)
        self._old.mkdir()
        for name in self._folders:
            with whole_file(_note(path := self._destination / name)) as note:
                note.write_bytes(_digest(self._new / name))
                if path.exists():
                    shutil.move(path, self._old)
                shutil.move(self._new / name, path)
        for name in self._files:
            with writing(path := self._destination / name):
                path.parent.mkdir(exist_ok=True)
                (self._new / name).replace(path)

    def _check_place(self, name: str | Path) -> Path:
        path = self._destination / name
        if path.parent.exists():
            check_output_folder(path.parent)
        return path


@contextmanager
def staging(folder: Path, needed_bytes: int) -> Iterator[Stage]:
    """If the block fails, `folder` stays as it was."""
    _clear_abandoned(folder)
    check_output_folder(folder, needed_bytes)
    draft = folder / f".{secrets.token_hex(6)}{_DRAFT}"
    with writing(folder), _holding(draft):
        draft.mkdir(0o700)
        stage = Stage(folder, draft)
        try:
            yield stage
        except OutputError as error:  # the user knows nothing of the draft
            raise OutputError(str(error).replace(str(draft / "new"), str(folder))) from error
        stage.publish()


@contextmanager
def _holding(draft: Path) -> Iterator[None]:
    """Lock a draft, and remove it afterwards. The lock comes first, so a draft without a held one is abandoned."""
    lock = FileLock(draft.with_suffix(_LOCK), timeout=0)
    lock.acquire()
    try:
        yield
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        lock.release()
        draft.with_suffix(_LOCK).unlink(missing_ok=True)


def _clear_abandoned(folder: Path) -> None:
    """Remove the drafts of exports that were killed: they may hold people's faces."""
    with suppress(OSError):
        for draft in folder.glob(f".{'[0-9a-f]' * 12}{_DRAFT}"):
            with suppress(OSError), _holding(draft):  # one that is still being written gives a TimeoutError
                pass


def _note(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.exported")


def _check_unchanged(folder: Path) -> None:
    note = _note(folder)
    with writing(folder):
        if folder.exists() and any(folder.iterdir()) and not (note.exists() and note.read_bytes() == _digest(folder)):
            raise in_the_way(folder, "holds files that facetrail did not write, or that have been changed since")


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
