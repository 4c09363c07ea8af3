"""What holds for the arguments of every command."""

import argparse
import glob
import os
from pathlib import Path
from typing import Any

from facetrail.errors import InputError


class Parser(argparse.ArgumentParser):
    """Refuses a second value for an option that takes one, and expands the patterns that Windows' shells leave."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.register("action", None, _Store)


class _Store(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, given: Any, value: Any, option: str | None = None) -> None:
        earlier = vars(given).setdefault("stated", {})
        if earlier.setdefault(self.dest, value) != value:
            parser.error(f"{option} is given twice, and only one can apply")
        if option is None and self.type is Path:
            if self.nargs:
                value = [path for pattern in value for path in _expanded(pattern)]
            elif len(found := _expanded(value)) == 1:
                value = found[0]
            else:
                parser.error(f"{value} matches {len(found)} files, and this command takes one")
        setattr(given, self.dest, value)


def refuse_options(arguments: argparse.Namespace, names: str, reason: str) -> None:
    """Stop if the user stated one of these options, which could not be applied."""
    for name in names.split():
        if name in getattr(arguments, "stated", ()) or getattr(arguments, name) is True:
            raise InputError(f"--{name.replace('_', '-')} does not apply {reason}")


def _expanded(path: Path) -> list[Path]:
    """As on Windows, only `*` and `?` are wild: brackets are common in the names of videos."""
    if os.path.lexists(path):
        return [path]
    return sorted(map(Path, glob.glob(str(path).replace("[", "[[]")))) or [path]  # noqa: PTH207 - it may be absolute
