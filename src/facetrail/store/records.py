"""The SQLite file: one table of named, checksummed records. SQLite itself would not notice a changed byte."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facetrail.errors import FacetrailError, OutputError, ResultError
from facetrail.files import whole_file

FORMAT_VERSION = 1
APPLICATION_ID = int.from_bytes(b"FTRL")
_SCHEMA = "CREATE TABLE records (name TEXT, part INTEGER, data BLOB, checksum INTEGER, PRIMARY KEY (name, part))"
_PART_BYTES = 1 << 20
_LOCK_SECONDS = 60
_SIGNS_OF_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT)


class Records:
    """The records of a file, within one transaction."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection, self.path = connection, path

    def get(self, name: str, part: int = 0) -> Any:
        """A JSON record."""
        data = self._read(name, part)
        try:
            return json.loads(data)
        except (ValueError, RecursionError) as error:
            raise damaged(self.path, f"its record {name} is not JSON") from error

    def put(self, name: str, value: object, part: int = 0) -> None:
        self._write(name, part, json.dumps(value, separators=(",", ":"), default=str).encode())

    def get_array(self, name: str) -> NDArray[Any]:
        layout, data = self.get(name), bytearray()
        for part in range(layout["parts"]):
            data += self._read(name, part + 1)
        return np.frombuffer(data, layout["type"]).reshape(layout["shape"])

    def put_array(self, name: str, pieces: Iterable[NDArray[Any]], like: NDArray[Any]) -> None:
        """Store the pieces end to end, with the type and row shape of `like`, without joining them in memory."""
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
    if not path.is_file():
        raise ResultError(f"{path}: {'is a folder, not a result file' if path.is_dir() else 'no such result file'}")
    # Readers too need "rw": they roll back what a killed writer left. SQLite still opens a write-protected file.
    address = f"{path.absolute().as_uri()}?mode=rw"
    with _named_errors(path, write), closing(_connect(address, uri=True)) as connection:
        connection.execute("PRAGMA synchronous = EXTRA")
        connection.execute("PRAGMA secure_delete = FAST")  # a replaced portrait must not linger in a page
        _check_format(connection, path)
        connection.execute("BEGIN IMMEDIATE" if write else "BEGIN")
        yield Records(connection, path)
        connection.execute("COMMIT")


@contextmanager
def create_records(path: Path) -> Iterator[Records]:
    """A new file, which appears when the block ends."""
    with whole_file(path) as draft, _named_errors(path, write=True), closing(_connect(str(draft))) as connection:
        # The journal of a result that was deleted would be played into this one.
        path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
        connection.executescript(
            f"""PRAGMA page_size = 8192; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
            BEGIN; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION}; {_SCHEMA}"""
        )
        yield Records(connection, path)
        connection.execute("COMMIT")


def _connect(address: str, uri: bool = False) -> sqlite3.Connection:
    return sqlite3.connect(address, timeout=_LOCK_SECONDS, isolation_level=None, uri=uri)


def _check_format(connection: sqlite3.Connection, path: Path) -> None:
    if connection.execute("PRAGMA application_id").fetchone() != (APPLICATION_ID,):
        raise damaged(path, "it lacks facetrail's mark")
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > FORMAT_VERSION:
        raise ResultError(f"{path}: was written by a newer version of facetrail (format {version}); upgrade to open it")
    schema = connection.execute("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL").fetchall()
    if version != FORMAT_VERSION or schema != [(_SCHEMA,)]:
        raise damaged(path, "its tables are not those of a result")


@contextmanager
def _named_errors(path: Path, write: bool) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise _name_error(error, path, write) from error
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise damaged(path, "its records do not fit together") from error


def _name_error(error: sqlite3.Error, path: Path, write: bool) -> FacetrailError:
    code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
    if code in _SIGNS_OF_DAMAGE:
        return damaged(path, "SQLite cannot read it")
    if write:
        return OutputError(f"{path}: cannot be written: {error}")
    return ResultError(f"{path}: cannot be read: {error}")


def _checksum(name: str, part: int, data: bytes) -> int:
    return zlib.crc32(data, zlib.crc32(f"{name}:{part}".encode()))
