"""Locks between processes, also on the network drives of clusters, which often have none of their own."""

import errno
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from filelock import BaseFileLock, FileLock, SoftFileLease

_UNSUPPORTED = (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL)
_SECONDS_TO_WRITE = 60
_drives: dict[int, bool] = {}
_probing = threading.Lock()


def file_lock(path: Path, timeout: float = -1) -> BaseFileLock:
    """The drive's own kind of lock, or else a marker file, which expires half a minute after its holder dies."""
    if has_locks(path.parent):
        return FileLock(path, timeout=timeout)
    # Another name, since a machine that does have locks on this drive leaves an empty file, which never expires.
    marker = path.with_name(f"{path.name}-marker")
    with suppress(FileNotFoundError):  # so does a process that is killed just as it makes the marker
        if not (status := marker.stat()).st_size and time.time() - status.st_mtime > _SECONDS_TO_WRITE:
            marker.unlink()
    return SoftFileLease(marker, timeout=timeout)


def has_locks(place: Path) -> bool:
    """Whether the drive of a file, or of a writable folder, has both the kinds of lock that we and SQLite use."""
    drive = place.stat().st_dev
    with _probing:  # only once a drive, since closing a file would drop the locks that SQLite holds on it
        if drive not in _drives:
            _drives[drive] = _can_lock(place)
        return _drives[drive]


def _can_lock(place: Path) -> bool:
    if sys.platform == "win32":
        return True
    import fcntl

    with TemporaryFile(dir=place, prefix=".") if place.is_dir() else place.open("rb") as file:
        try:
            for lock in (fcntl.flock, fcntl.lockf):
                lock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return error.errno not in _UNSUPPORTED
    return True
