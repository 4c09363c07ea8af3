"""The editor's address, and how a tab that is still open finds it again after a restart.

Each run has a token of its own, which is a signature of its port and of a random, public `run` name. The key that
signs is kept in a file that only this user can read, and in the memory of the tabs that were let in. Such a tab
works out the next run's token by itself. It never sends the key, so a program that takes the port between two runs
learns only tokens that no run has.
"""

import hashlib
import hmac
import os
import secrets
import socket
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from platformdirs import user_state_path

from facetrail.errors import InputError, OutputError
from facetrail.runtime.files import whole_file

LOOPBACK = "127.0.0.1"
_KEPT_SECONDS = 7 * 24 * 3600


def _secret() -> str:
    return secrets.token_urlsafe(24)


@dataclass(frozen=True)
class Access:
    port: int
    key: str = field(default_factory=_secret)
    run: str = field(default_factory=_secret)
    ticket: str = field(default_factory=_secret)
    """Leads to the token once. The browser is started with it, since other users can read a command line."""

    @property
    def token(self) -> str:
        return hmac.digest(self.key.encode(), f"{self.port} {self.run}".encode(), "sha256")[:16].hex()


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except (OSError, OverflowError) as error:
        reason = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
        raise InputError(f"port {port} cannot be used: {reason}") from error


def open_access(subject: str, port: int) -> tuple[socket.socket, Access]:
    """Listen for the editor of `subject`. Port 0 is the one that it had last, or else any free one."""
    folder = user_state_path("facetrail", appauthor=False) / "editors"
    record = folder / hashlib.sha256(os.fsencode(subject)).hexdigest()[:32]
    last = _recall(record)
    try:
        listener = listen(port or last.port)
    except InputError:
        listener = listen(port)
    access = Access(listener.getsockname()[1], last.key)
    with suppress(OSError, OutputError):  # without a home to write to, only a restart needs a new tab
        folder.mkdir(0o700, parents=True, exist_ok=True)
        with whole_file(record) as draft:
            draft.touch(0o600)
            draft.write_text(f"{access.port} {access.key}")
    return listener, access


def _recall(record: Path) -> Access:
    with suppress(OSError, ValueError):
        for other in record.parent.iterdir():
            if time.time() - other.stat().st_mtime > _KEPT_SECONDS:
                other.unlink()
        port, key = record.read_text().split()
        return Access(int(port), key)
    return Access(0)
