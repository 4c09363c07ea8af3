"""Errors that a user can act on. Each message is one line that names the file and the cause."""


class FacetrailError(Exception):
    """Base of every error that facetrail raises on purpose."""


class InputError(FacetrailError):
    """A video, photo, folder or option cannot be used."""


class ModelError(FacetrailError):
    """The networks cannot be fetched or read."""


class ResultError(FacetrailError):
    """A result file is missing, damaged, or from a newer version."""


class FormatError(FacetrailError):
    """An annotation file cannot be read, or a result cannot be put in a format."""


class OutputError(FacetrailError):
    """An output or scratch file cannot be written."""
