"""Several outputs that belong together are written in a hidden folder, and moved into place when all are whole."""

import re
import secrets
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from facetrail.errors import InTheWayError, OutputError
from facetrail.outputs import check_output_folder
from facetrail.outputs.coverage import Coverage
from facetrail.outputs.notes import read_note, write_note
from facetrail.outputs.place import Place
from facetrail.runtime.files import replace, writing
from facetrail.runtime.locks import file_lock

_DRAFT, _LOCK = ".export", ".lock"


class Series(NamedTuple):
    """The runs of one kind into one folder. Each clears away what earlier ones wrote and has gone stale."""

    name: str
    person: int | None = None
    """The only person that this run is for."""
    people: Collection[int] = ()
    """Everybody who still exists. What was written for one of the others alone stays."""


class Stage:
    """Gives out places to write at, once it is sure that what they will replace may be replaced."""

    def __init__(self, destination: Path, draft: Path, coverage: Coverage, series: Series, overwrite: bool) -> None:
        self.destination, self._new, self._old = destination, draft / "new", draft / "old"
        self._coverage, self._series, self._overwrite = coverage, series, overwrite
        self._places: dict[str, Place] = {}
        self._lasting: set[str] = set()

    def file(self, name: str | Path, lookalike: re.Pattern[bytes] | None = None) -> Path:
        path = self.destination / name
        if path.parent != self.destination and path.parent.exists():
            check_output_folder(path.parent)
        self._places[Path(name).as_posix()] = Place(path, self._coverage, self._overwrite, lookalike, self.destination)
        (self._new / name).parent.mkdir(parents=True, exist_ok=True)
        return self._new / name

    def folder(self, name: str | Path, lasting: bool = False) -> Path:
        """It is replaced as a whole. A `lasting` one does not go stale when a later run leaves it out."""
        self.file(name).mkdir()
        if lasting:
            self._lasting.add(Path(name).as_posix())
        return self._new / name

    def final(self, path: Path) -> Path:
        """Where what was written at `path` ends up."""
        return self.destination / path.relative_to(self._new)

    def publish(self) -> None:
        for place in self._places.values():
            place.check()
        for number, (name, place) in enumerate(self._places.items()):
            with writing(place.path):
                place.path.parent.mkdir(parents=True, exist_ok=True)
                place.make_way(new := self._new / name)
                if new.is_dir() and place.path.exists():
                    shutil.move(place.path, f"{self._old}{number}")
                replace(new, place.path)
        self._clear_stale()

    def _clear_stale(self) -> None:
        series, subject = self._series, f"/{self._series.name}"  # no file's name begins so
        listed = read_note(self.destination, subject)
        for name, person in list(listed.items()):
            is_stale = person == series.person or (person is not None and person not in series.people)
            if is_stale and name not in self._places and self._removed(self.destination / name):
                del listed[name]
        written = dict.fromkeys(self._places.keys() - self._lasting, series.person)
        write_note(self.destination, subject, listed | written)

    def _removed(self, path: Path) -> bool:
        """Removing is replacing by nothing, under the same rule, but nobody has asked for it to be forced."""
        try:
            Place(path, self._coverage, home=self.destination).remove()
        except InTheWayError, OSError:
            return False
        if path.parent != self.destination:
            with suppress(OSError):
                path.parent.rmdir()
        return True


@contextmanager
def staging(
    folder: Path, coverage: Coverage, series: Series, overwrite: bool = False, needed_bytes: int = 0
) -> Iterator[Stage]:
    """If the block fails, `folder` stays as it was."""
    _clear_abandoned(folder)
    check_output_folder(folder, needed_bytes)
    draft = folder / f".{secrets.token_hex(6)}{_DRAFT}"
    with writing(folder), _holding(draft):
        draft.mkdir()  # not private: on Windows the files would keep its owner-only rights when they move out
        stage = Stage(folder, draft, coverage, series, overwrite)
        try:
            yield stage
        except InTheWayError:
            raise
        except OutputError as error:  # the user knows nothing of the draft
            raise OutputError(str(error).replace(str(draft / "new"), str(folder))) from error
        stage.publish()


@contextmanager
def _holding(draft: Path) -> Iterator[None]:
    """Lock a draft, and remove it afterwards. The lock comes first, so a draft without a held one is abandoned."""
    lock = file_lock(draft.with_suffix(_LOCK), timeout=0)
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
