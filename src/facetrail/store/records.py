"""The SQLite file: one table of named, checksummed records. SQLite itself would not notice a changed byte."""

import json
import os
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from filelock import Timeout
from numpy.typing import NDArray

from facetrail.errors import InputError, OutputError, ResultError
from facetrail.runtime.files import is_file, whole_file
from facetrail.runtime.locks import file_lock, has_locks

FORMAT_VERSION = 2
APPLICATION_ID = int.from_bytes(b"FTRL")
_SCHEMA = "CREATE TABLE records (name TEXT, part INTEGER, data BLOB, checksum INTEGER, PRIMARY KEY (name, part))"
_PART_BYTES = 1 << 20
_LOCK_SECONDS = 60
_JOURNAL = "-journal"
_LONGEST_PATH = 512 - len(_JOURNAL)  # bytes; SQLite's own limit, far below the system's
_TOO_LONG = f"its whole path is longer than {_LONGEST_PATH} bytes; choose a folder nearer the top"
# A commit reaches the disk itself, also on macOS; a replaced portrait does not linger; damage is not written on.
_CARE = "PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON; PRAGMA secure_delete = FAST; PRAGMA cell_size_check = ON"
_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full",
    sqlite3.SQLITE_IOERR_WRITE: "the disk refused more, as when a quota or a limit on the size of files is reached",
    sqlite3.SQLITE_IOERR_LOCK: "its drive does not support file locking",
    sqlite3.SQLITE_IOERR_RDLOCK: "its drive does not support file locking",
    sqlite3.SQLITE_BUSY: "another program has kept it locked for a minute",
    sqlite3.SQLITE_READONLY_ROLLBACK: "a change was interrupted; it and its journal must be writable to undo that",
    sqlite3.SQLITE_TOOBIG: "one step holds more than 1 GB of edits; bring the corrections in parts",
}
_SIGNS_OF_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)


class Records:
    """The records of a file, within one transaction."""

    def __init__(self, connection: sqlite3.Connection, path: Path, version: int = FORMAT_VERSION) -> None:
        self._connection, self.path, self.version = connection, path, version

    def mark_current(self) -> None:
        self._connection.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        self.version = FORMAT_VERSION

    @contextmanager
    def decoding(self, what: str) -> Iterator[None]:
        """Whatever goes wrong in the block with values that were read, the file is at fault."""
        try:
            yield
        except (
            ArithmeticError,
            AttributeError,
            LookupError,
            TypeError,
            ValueError,
            RecursionError,
            InputError,
        ) as error:
            raise damaged(self.path, f"its records of {what} do not fit together") from error

    def get(self, name: str, part: int = 0) -> Any:
        """A JSON record."""
        return json.loads(self._read(name, part))

    def put(self, name: str, value: object, part: int = 0) -> None:
        self._write(name, part, json.dumps(value, separators=(",", ":"), default=str).encode())

    def get_array(self, name: str) -> NDArray[Any]:
        layout, data = self.get(name), bytearray()
        for part in range(layout["parts"]):
            data += self._read(name, part + 1)
        return np.frombuffer(data, layout["type"]).reshape(layout["shape"])

    def put_array(self, name: str, pieces: Iterable[NDArray[Any]], like: NDArray[Any]) -> None:
        """Store the pieces end to end, with the type and row shape of `like`, without joining them in memory."""
        self._connection.execute("DELETE FROM records WHERE name = ?", (name,))
        stored_type, parts, rows = like.dtype.newbyteorder("<"), 0, 0
        for piece in pieces:
            data = np.ascontiguousarray(piece, stored_type).reshape(-1).view(np.uint8)
            rows += len(piece)
            for start in range(0, len(data), _PART_BYTES):
                parts += 1
                self._write(name, parts, data[start : start + _PART_BYTES].tobytes())
        self.put(name, {"type": stored_type.str, "shape": [rows, *like.shape[1:]], "parts": parts})

    def remove(self, pattern: str, from_part: int = 0) -> None:
        self._connection.execute("DELETE FROM records WHERE name GLOB ? AND part >= ?", (pattern, from_part))

    def verify(self) -> None:
        """Check the whole file."""
        if self._connection.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise damaged(self.path, "SQLite finds faults in it")
        for name, part in self._connection.execute("SELECT name, part FROM records"):
            self._read(name, part)

    def _read(self, name: str, part: int) -> bytes:
        query = "SELECT data, checksum FROM records WHERE name = ? AND part = ?"
        data, checksum = self._connection.execute(query, (name, part)).fetchone() or (None, None)
        if not isinstance(data, bytes) or checksum != _checksum(name, part, data):
            raise damaged(self.path, f"its record {name!r} is missing or has changed")
        return data

    def _write(self, name: str, part: int, data: bytes) -> None:
        self._connection.execute(
            "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?)", (name, part, data, _checksum(name, part, data))
        )


def damaged(path: Path, cause: str) -> ResultError:
    return ResultError(f"{path}: the result file is damaged, or is not one: {cause}")


@contextmanager
def open_records(path: Path, write: bool = False) -> Iterator[Records]:
    """One transaction on an existing file. What it wrote is on disk when the block ends."""
    with _named_errors(path, write):
        if not is_file(path):
            raise ResultError(f"{path}: {'is a folder, not a result file' if path.is_dir() else 'no such result file'}")
        # Readers too need "rw": they roll back what a killed writer left. SQLite still opens a write-protected file.
        with _connection(path) as connection:
            connection.executescript(_CARE)
            _check_format(connection, path)
            # SQLite would say so only at the first change, after all the work. Its journal goes in the folder.
            if write and not all(os.access(place, os.W_OK) for place in (path, path.resolve().parent)):
                raise OutputError(f"{path}: cannot be written: the file or its folder is write-protected")
            connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield Records(connection, path, _check_format(connection, path))  # again, now that no one can upgrade it
            connection.execute("COMMIT")


@contextmanager
def create_records(path: Path) -> Iterator[Records]:
    """A new file, which appears when the block ends."""
    check_path(path)
    with (
        whole_file(path) as draft,
        _named_errors(path, write=True),
        closing(_connect(draft, "rwc", False)) as connection,
    ):
        # The journal of a result that was deleted would be played into this one.
        path.with_name(f"{path.name}{_JOURNAL}").unlink(missing_ok=True)
        connection.executescript(
            f"""PRAGMA page_size = 8192; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
            BEGIN; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION}; {_SCHEMA}"""
        )
        yield Records(connection, path)
        connection.execute("COMMIT")


def check_path(path: Path) -> None:
    if _is_too_long(path):
        raise OutputError(f"{path}: cannot be written: {_TOO_LONG}")


def _is_too_long(path: Path) -> bool:
    return len(os.fsencode(os.path.realpath(path))) > _LONGEST_PATH


@contextmanager
def _connection(path: Path) -> Iterator[sqlite3.Connection]:
    """On a drive without locks, a marker file beside the result makes programs take turns."""
    locks, real = has_locks(path), path.resolve()
    marks = not locks and os.access(real.parent, os.W_OK)
    turn = file_lock(real.with_name(f".{real.name}.lock"), _LOCK_SECONDS) if marks else nullcontext()
    with turn, closing(_connect(path, "rw", locks)) as connection:
        yield connection


def _connect(path: Path, mode: str, locks: bool) -> sqlite3.Connection:
    # With its slashes escaped too, no path looks like a host's name, which SQLite refuses, or like options.
    address = f"file:{quote(os.fsencode(path.absolute()), safe='')}?mode={mode}&nolock={not locks:d}"
    return sqlite3.connect(address, timeout=_LOCK_SECONDS, isolation_level=None, uri=True)


def _check_format(connection: sqlite3.Connection, path: Path) -> int:
    """Returns the format's version."""
    if connection.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
        raise damaged(path, "it lacks facetrail's mark")
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        raise ResultError(f"{path}: was written by a newer version of facetrail (format {version}); upgrade to open it")
    schema = connection.execute("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL").fetchall()
    if version < 1 or schema != [(_SCHEMA,)]:
        raise damaged(path, "its tables are not those of a result")
    return int(version)


@contextmanager
def _named_errors(path: Path, write: bool) -> Iterator[None]:
    kind, verb = (OutputError, "written") if write else (ResultError, "read")
    try:
        yield
    except (sqlite3.Error, UnicodeDecodeError) as error:  # the latter from a message that quotes damaged text
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
        if code & 0xFF in _SIGNS_OF_DAMAGE:
            raise damaged(path, "SQLite cannot read it") from error
        cause = _TOO_LONG if _is_too_long(path) else _CAUSES.get(code, error)
        raise kind(f"{path}: cannot be {verb}: {cause}") from error
    except Timeout as error:
        raise kind(f"{path}: cannot be {verb}: {_CAUSES[sqlite3.SQLITE_BUSY]}") from error
    except OSError as error:
        raise kind(f"{path}: cannot be {verb}: {error.strerror or error}") from error
    except MemoryError as error:
        raise kind(f"{path}: cannot be {verb}: it needs more memory than there is") from error


def _checksum(name: str, part: int, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(f"{name}:{part}".encode()))
