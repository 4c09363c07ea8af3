"""The hidden notes by which facetrail knows its own files again.

Each file has a note of its own, so that runs which share a folder need no lock. A note that is lost or unreadable only
makes its file count as somebody else's.
"""

import hashlib
import json
import os
import secrets
import unicodedata
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from facetrail.outputs.coverage import Coverage
from facetrail.runtime.files import replace

NOTES_FOLDER = ".facetrail-notes"
_VERSIONS = 3  # a note is written before its file, so after a crash or a race the file may be an earlier version
_LITTER = (".DS_Store", "._", "Thumbs.db", "desktop.ini")  # left by merely looking at a folder


def content_digest(path: Path) -> str:
    """Of a file's bytes, or of the names and bytes below a folder. Empty if there is nothing to lose."""
    if path.is_dir():
        names = sorted(child.name for child in path.iterdir() if not child.name.startswith(_LITTER))
        listed = [(unicodedata.normalize("NFC", name), content_digest(path / name)) for name in names]
        return hashlib.sha256(ascii(listed).encode()).hexdigest() if listed else ""
    if not path.exists():
        return ""
    if not path.is_file():
        return "special"
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
        return digest.hexdigest() if file.tell() else ""


def written_versions(folder: Path, name: str) -> dict[str, Coverage]:
    """What facetrail last wrote under this name, by content digest."""
    try:
        return {digest: _coverage(**plain) for digest, plain in read_note(folder, name).items()}
    except TypeError:
        return {}


def note_version(folder: Path, name: str, digest: str, coverage: Coverage) -> None:
    earlier = [(other, of) for other, of in read_note(folder, name).items() if other != digest]
    write_note(folder, name, dict([*earlier, (digest, asdict(coverage))][-_VERSIONS:]))


def read_note(folder: Path, subject: str) -> dict[str, Any]:
    try:
        return dict(json.loads(_note_path(folder, subject).read_bytes()))
    except OSError, ValueError, TypeError:
        return {}


def write_note(folder: Path, subject: str, note: dict[str, Any]) -> None:
    path = _note_path(folder, subject)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(secrets.token_hex(6))  # not `whole_file`: a note is not worth waiting for the disk
    try:
        draft.write_text(json.dumps(note), encoding="ascii")
        replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def forget(folder: Path, name: str) -> None:
    with suppress(OSError):
        (note := _note_path(folder, name)).unlink()
        note.parent.rmdir()


def _coverage(source: str, parts: list[str] | None, frames: Any, seconds: Any, **_: object) -> Coverage:
    return Coverage(source, None if parts is None else tuple(parts), frames and tuple(frames), tuple(seconds))


def _note_path(folder: Path, subject: str) -> Path:
    name = os.fsencode(unicodedata.normalize("NFC", subject))
    return folder / NOTES_FOLDER / hashlib.sha256(name).hexdigest()[:24]
