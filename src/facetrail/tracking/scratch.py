"""The private folder in which a video's faces wait while it is tracked, and from which a long job resumes."""

import hashlib
import logging
import os
import pickle
import secrets
import shutil
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, Timeout
from platformdirs import user_cache_path

from facetrail.errors import OutputError
from facetrail.runtime.files import whole_file
from facetrail.runtime.folders import make_private, spare_folder
from facetrail.runtime.locks import file_lock

FACE_FILE = "faces-{}"
_KEPT_SECONDS = 24 * 3600
_CHECKPOINT, _LOCK, _MACHINE = "checkpoint", "lock", "machine"
_KEPT = (
    "to resume from, pictures of the faces are kept in %s; "
    "the first run after %d hours removes them, or you can delete that folder now"
)


@dataclass(frozen=True)
class Scratch:
    folder: Path

    def save(self, state: object) -> None:
        """Pickling is safe here: only this user can write to the folder."""
        with blaming(self.folder.parent):
            for path in self.folder.glob(FACE_FILE.format("*")):
                with path.open("rb+") as faces:
                    os.fsync(faces.fileno())
        # If a backup program has the last checkpoint open, that one stays, and is as valid.
        with suppress(OutputError), whole_file(self.folder / _CHECKPOINT) as draft:
            draft.write_bytes(pickle.dumps(state))

    def restore(self) -> Any:
        """What an interrupted run of this job saved last, or None."""
        checkpoint = self.folder / _CHECKPOINT
        return pickle.loads(checkpoint.read_bytes()) if checkpoint.exists() else None


def scratch_root() -> Path:
    """The temporary folder is the last choice, since it is often held in memory."""
    if not os.environ.get("FACETRAIL_SCRATCH"):
        with suppress(OSError, RuntimeError, OutputError):  # the second if the user has no home at all
            cache = user_cache_path("facetrail", appauthor=False) / "scratch"
            if cache.is_absolute() and os.access(make_private(cache), os.W_OK):
                return cache
    return spare_folder()


@contextmanager
def scratch_for(job: str) -> Iterator[Scratch]:
    """The folder of a job. It is removed at the end, unless an interruption leaves something to resume from."""
    root = scratch_root()
    with blaming(root):
        make_private(root)
        folder, lock = _claim(root, hashlib.sha256(os.fsencode(job)).hexdigest()[:32])
    resumable = False
    try:
        yield Scratch(folder)
    except KeyboardInterrupt:
        if resumable := (folder / _CHECKPOINT).exists():
            logging.getLogger(__name__).warning(_KEPT, folder, _KEPT_SECONDS // 3600)
        raise
    finally:
        with blaming(root), file_lock(root / _LOCK):
            lock.release()
            if not resumable:
                shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def blaming(root: Path) -> Iterator[None]:
    """Name the scratch folder in the block's failures, which tells them from those of the video."""
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"{root}: cannot hold the scratch files: {error.strerror or error}; "
            "make room, or set FACETRAIL_SCRATCH to another folder"
        ) from error


def _claim(root: Path, name: str) -> tuple[Path, BaseFileLock]:
    """Lock the job's folder, and clear away those that crashed runs left behind."""
    with file_lock(root / _LOCK):
        running = {folder.name for folder in root.iterdir() if folder.is_dir() and not _clear_if_abandoned(folder)}
        folder = root / (secrets.token_hex(16) if name in running else name)
        folder.mkdir(0o700, exist_ok=True)
        lock = file_lock(folder / _LOCK)
        lock.acquire()
        (folder / _MACHINE).write_bytes(os.fsencode(socket.gethostname()))
        return folder, lock


def _clear_if_abandoned(folder: Path) -> bool:
    """Whether no run holds the folder. If none does, it stays only while its checkpoint is fresh."""
    # On some drives another machine's lock does not show, and on others it outlives its holder. Then only age tells.
    machine = folder / _MACHINE
    elsewhere = machine.exists() and machine.read_bytes() != os.fsencode(socket.gethostname())
    in_use = elsewhere and any(_is_fresh(path) for path in folder.iterdir() if path.name != _LOCK)
    if in_use or not elsewhere:
        try:
            file_lock(folder / _LOCK, timeout=0).acquire().lock.release()
        except Timeout:
            return False
    if not (in_use or _is_fresh(folder / _CHECKPOINT)):
        shutil.rmtree(folder, ignore_errors=True)
    return True


def _is_fresh(path: Path) -> bool:
    try:
        return time.time() - path.stat().st_mtime < _KEPT_SECONDS
    except FileNotFoundError:
        return False
