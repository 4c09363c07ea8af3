"""The private folder in which a video's faces wait while it is tracked, and from which a long job resumes."""

import hashlib
import os
import pickle
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from filelock import BaseFileLock, FileLock, Timeout
from platformdirs import user_cache_path

from facetrail.errors import OutputError
from facetrail.runtime.files import whole_file

_KEPT_SECONDS = 24 * 3600
_CHECKPOINT, _LOCK = "checkpoint", "lock"


@dataclass(frozen=True)
class Scratch:
    folder: Path
    faces: BinaryIO

    def save(self, state: object) -> None:
        """Pickling is safe here: only this user can write to the folder."""
        self.faces.flush()
        os.fsync(self.faces.fileno())
        with whole_file(self.folder / _CHECKPOINT) as draft:
            draft.write_bytes(pickle.dumps(state))

    def restore(self) -> Any:
        """What an interrupted run of this job saved last, or None."""
        checkpoint = self.folder / _CHECKPOINT
        return pickle.loads(checkpoint.read_bytes()) if checkpoint.exists() else None


def scratch_root() -> Path:
    """Not the temporary folder, which is often held in memory and shared with other users."""
    chosen = os.environ.get("FACETRAIL_SCRATCH")
    return Path(chosen, f"facetrail-{_user()}") if chosen else user_cache_path("facetrail", appauthor=False) / "scratch"


@contextmanager
def scratch_for(job: str) -> Iterator[Scratch]:
    """The folder of a job. It is removed at the end, unless an interruption leaves something to resume from."""
    root = scratch_root()
    try:
        root.mkdir(0o700, parents=True, exist_ok=True)
        if root.lstat().st_uid != _user():
            raise OutputError(f"{root}: belongs to another user; set FACETRAIL_SCRATCH to another folder")
        folder, lock = _claim(root, hashlib.sha256(os.fsencode(job)).hexdigest()[:32])
        resumable = False
        try:
            (folder / "faces").touch(0o600)
            with (folder / "faces").open("r+b") as faces:
                yield Scratch(folder, faces)
        except KeyboardInterrupt:
            resumable = (folder / _CHECKPOINT).exists()
            raise
        finally:
            with FileLock(root / _LOCK):
                lock.release()
                if not resumable:
                    shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        raise OutputError(
            f"{root}: cannot hold the scratch files: {error.strerror or error}; "
            "make room, or set FACETRAIL_SCRATCH to another folder"
        ) from error


def _claim(root: Path, name: str) -> tuple[Path, BaseFileLock]:
    """Lock the job's folder, and clear away those that crashed runs left behind."""
    with FileLock(root / _LOCK):
        running = {folder.name for folder in root.iterdir() if folder.is_dir() and not _clear_if_abandoned(folder)}
        folder = root / (secrets.token_hex(16) if name in running else name)
        folder.mkdir(0o700, exist_ok=True)
        lock = FileLock(folder / _LOCK)
        lock.acquire()
        return folder, lock


def _clear_if_abandoned(folder: Path) -> bool:
    """Whether no run holds the folder. If none does, it stays only while its checkpoint is fresh."""
    try:
        FileLock(folder / _LOCK, timeout=0).acquire().lock.release()
    except Timeout:
        return False
    with suppress(FileNotFoundError):
        if time.time() - (folder / _CHECKPOINT).stat().st_mtime < _KEPT_SECONDS:
            return True
    shutil.rmtree(folder, ignore_errors=True)
    return True


def _user() -> int:
    return os.getuid() if hasattr(os, "getuid") else 0
