"""Errors that a user can act on. Each message is one line that names the file and the cause."""

from pathlib import Path
from typing import Any


class FacetrailError(Exception):
    """Base of every error that facetrail raises on purpose."""


class InputError(FacetrailError):
    """A video, photo, folder or option cannot be used."""


class PersonNotFoundError(InputError):
    """The person to keep is not in the video, which is known only when all is tracked."""

    everybody: Any
    """The `Result` with all the people who were found."""


class ModelError(FacetrailError):
    """The networks cannot be fetched or read."""


class ResultError(FacetrailError):
    """A result file is missing, damaged, or from a newer version."""


class FormatError(FacetrailError):
    """An annotation file cannot be read, or a result cannot be put in a format."""


class OutputError(FacetrailError):
    """An output or scratch file cannot be written."""


class InTheWayError(OutputError):
    """An output would replace a file that may not be lost."""

    def __init__(
        self, path: Path, reason: str, advice: str = "choose another output folder, or replace it with --overwrite"
    ) -> None:
        super().__init__(path, reason, advice)
        self.path, self.reason, self.advice = path, reason, advice

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}; {self.advice}"
