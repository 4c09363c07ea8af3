"""Finding the frames that a result was made from."""

import os
from pathlib import Path

from facetrail.errors import InputError
from facetrail.result import Result
from facetrail.video.source import Video, reopen_video

_ADVICE = "point to the one that was tracked with --video PATH"


def open_footage(result: Result, path: str | os.PathLike[str] | None = None) -> Video:
    """Open the result's video, where the result says it is or at `path`, and check that it is the one tracked."""
    path = result.video.path if path is None else Path(path)
    if not path.exists():
        raise InputError(f"{path}: the video is not there; {_ADVICE}")
    video = reopen_video(path, result.video.fps, result.video.fingerprint)
    if video.fingerprint != result.video.fingerprint:
        raise InputError(f"{path}: the video has changed, or is another one; {_ADVICE}")
    return video
