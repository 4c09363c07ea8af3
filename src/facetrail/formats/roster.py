"""A roster on disk: a folder for each participant, named as they are to be called, with photos of them."""

import hashlib
import re
import unicodedata
from pathlib import Path
from urllib.parse import unquote

from facetrail.errors import InputError
from facetrail.runtime.files import is_file
from facetrail.settings import Settings
from facetrail.video.names import is_hidden, is_image, natural_order

# What some file system refuses in a folder's name, or would hide or drop, and the names that Windows keeps for devices.
_UNFIT = re.compile(
    r'[\x00-\x1f<>:"/\\|?*]|%(?=[0-9A-F]{2})|^[. ]|[. ]\Z|^(?=(?i:con|prn|aux|nul|com\d|lpt\d)(\.|\Z)).'
)
_UNREAD_PHOTOS = (".heic", ".heif")


def folder_for(name: str) -> str:
    """The name, with what a folder's name cannot hold written as in a web address: `A/B` becomes `A%2FB`."""
    return _UNFIT.sub(lambda unfit: f"%{ord(unfit[0]):02X}", name)


def name_of(folder: str) -> str:
    name = unquote(folder)
    return unicodedata.normalize("NFC", name if folder_for(name) == folder else folder)  # macOS splits accents off


def read_roster(folder: Path) -> dict[str, list[Path]]:
    """The photos of each name."""
    roster: dict[str, list[Path]] = {}
    try:
        for entry in _visible_in(folder):
            if entry.is_dir():
                roster.setdefault(name_of(entry.name), []).extend(_photos_in(entry))
            elif is_image(entry):
                raise InputError(f"{entry}: a roster's photos go in a folder for each person, named as they are called")
    except OSError as error:
        raise InputError(f"{error.filename}: cannot be read as a roster: {error.strerror}") from error
    if not roster:
        raise InputError(f"{folder}: a roster has a folder of photos for each person, and this has none")
    return roster


def roster_of(settings: Settings) -> dict[str, list[Path]]:
    """The roster of these settings, which must hold the person to keep if they are given by name."""
    roster = read_roster(settings.roster) if settings.roster else {}
    if isinstance(settings.person, str) and unicodedata.normalize("NFC", settings.person) not in roster:
        raise InputError(f"{settings.roster}: has no folder named {settings.person!r}")
    return roster


def roster_version(settings: Settings) -> dict[str, str]:
    """An entry for `Result.release`, by which a collection notices that its roster has changed."""
    if not (roster := roster_of(settings)):
        return {}
    listed = [(name, [photo.stat().st_size for photo in photos]) for name, photos in roster.items()]
    return {"roster": hashlib.sha256(ascii(listed).encode()).hexdigest()[:12]}


def _photos_in(folder: Path) -> list[Path]:
    files = _visible_in(folder)
    if not (photos := [path for path in files if is_image(path) and is_file(path)]):
        advice = "; save its HEIC photos as JPEG" * any(path.suffix.lower() in _UNREAD_PHOTOS for path in files)
        raise InputError(f"{folder}: this folder of the roster has no photo{advice}")
    return photos


def _visible_in(folder: Path) -> list[Path]:
    entries = (path for path in folder.iterdir() if not is_hidden(path.name) and path.name != "__MACOSX")
    return sorted(entries, key=natural_order)
