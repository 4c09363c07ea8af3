"""Folders for this user alone, also where the home folder cannot be written, as in a cluster's containers."""

import os
import tempfile
from pathlib import Path

from facetrail.errors import OutputError


def spare_folder(ending: str = "") -> Path:
    """The user's place in $FACETRAIL_SCRATCH, or else in the temporary folder. Others may share either."""
    return Path(os.environ.get("FACETRAIL_SCRATCH") or tempfile.gettempdir(), f"facetrail-{_user()}{ending}")


def make_private(folder: Path) -> Path:
    """Make the folder if need be, and check that it is the user's own: what is kept in it gets unpickled."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if folder.lstat().st_uid != _user():
        raise OutputError(f"{folder}: belongs to another user; set FACETRAIL_SCRATCH to another folder")
    return folder


def _user() -> int:
    return os.getuid() if hasattr(os, "getuid") else 0
