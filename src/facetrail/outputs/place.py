"""The rule for replacing a file: facetrail wrote it, nobody has changed it since, and the new one covers as much."""

import logging
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count, takewhile
from os import PathLike
from pathlib import Path

from facetrail.errors import InTheWayError, OutputError
from facetrail.outputs.coverage import Coverage
from facetrail.outputs.notes import content_digest, forget, note_version, written_versions
from facetrail.runtime.files import whole_file, writing

_BEGINNING = 1 << 14  # bytes


class Place:
    """Where an output will go. Making one applies the rule, so make it before the work.

    A file that has no note, but begins as `lookalike` says, is probably from an older release or from a copied folder.
    Since that cannot be proved, it is kept as `NAME.bak`. The note is in the folder `home`, by default the file's own.
    """

    def __init__(
        self,
        path: str | PathLike[str],
        coverage: Coverage,
        overwrite: bool = False,
        lookalike: re.Pattern[bytes] | None = None,
        home: Path | None = None,
    ) -> None:
        self.path, self._coverage, self._overwrite, self._lookalike = Path(path), coverage, overwrite, lookalike
        home = home or self.path.parent
        self._note, self._set_aside = (home, self.path.relative_to(home).as_posix()), False
        self.check()

    def check(self) -> None:
        """Call this again just before replacing: the work may have taken hours."""
        with writing(self.path):
            _check_not_open(self.path)
            self._set_aside = False
            if self._overwrite or not (digest := content_digest(self.path)):
                return
            versions = written_versions(*self._note)
            if digest in versions:
                reason = self._coverage.shortfall(versions[digest])
            elif versions:
                reason = "has been changed since facetrail wrote it"
            else:
                self._set_aside = self._looks_alike()
                reason = "" if self._set_aside else "is not known to be facetrail's own"
        if reason:
            raise InTheWayError(self.path, reason)

    @contextmanager
    def draft(self, coverage: Coverage | None = None) -> Iterator[Path]:
        """As `whole_file`. Give the `coverage` if it is now known better than when the place was made."""
        with whole_file(self.path) as draft:
            try:
                yield draft
            except InTheWayError:
                raise
            except OutputError as error:  # the user knows nothing of the draft
                raise OutputError(str(error).replace(draft.name, self.path.name)) from error
            self.check()
            self.make_way(draft, coverage)

    def make_way(self, new: Path, coverage: Coverage | None = None) -> None:
        """Take note of the file or folder `new`, which the caller then moves here."""
        if self._set_aside:
            kept = self.path.rename(free_name(self.path.with_name(f"{self.path.name}.bak")))
            logging.getLogger(__name__).warning("%s: the earlier file is kept as %s", self.path, kept.name)
        note_version(*self._note, content_digest(new), coverage or self._coverage)

    def remove(self) -> None:
        if self.path.is_dir():
            shutil.rmtree(self.path)
        self.path.unlink(missing_ok=True)
        forget(*self._note)

    def _looks_alike(self) -> bool:
        if self._lookalike is None or not self.path.is_file():
            return False
        with self.path.open("rb") as file:
            return bool(self._lookalike.match(file.read(_BEGINNING)))


def write_first_free(
    names: Iterator[Path],
    coverage: Coverage,
    write: Callable[[Path], object],
    overwrite: bool = False,
    lookalike: re.Pattern[bytes] | None = None,
) -> tuple[Path, str]:
    """For a file that must be written whatever is in the way. Gives its path, and why that is not the first name."""
    reason = ""
    for path in names:
        try:
            with Place(path, coverage, overwrite and not reason, lookalike).draft() as draft:
                write(draft)
            break
        except InTheWayError as error:
            reason = reason or error.reason
    clear_stand_ins(names, coverage)
    return path, reason


def clear_stand_ins(names: Iterator[Path], coverage: Coverage) -> None:
    """Remove what `write_first_free` wrote under later names, at a time when the first was not free."""
    for stand_in in takewhile(Path.exists, names):
        with suppress(OutputError, OSError):
            Place(stand_in, coverage).remove()


def numbered_names(path: Path) -> Iterator[Path]:
    """`a.csv`, `a.2.csv`, `a.3.csv` and so on."""
    yield path
    yield from (path.with_name(f"{path.stem}.{number}{path.suffix}") for number in count(2))


def free_name(path: Path) -> Path:
    return next(name for name in numbered_names(path) if not name.exists())


def _check_not_open(path: Path) -> None:
    """Windows lets nobody write to, or replace, a file that Excel has open."""
    if path.is_file():
        try:
            path.open("r+b").close()
        except PermissionError:
            advice = "close it there, or choose another output folder"
            raise InTheWayError(path, "is open in another program, or is write-protected", advice) from None
