"""The way in to every kind of input."""

import math
import os
import stat
from pathlib import Path

from facetrail.errors import InputError
from facetrail.video.base import FrameReader, Video
from facetrail.video.images import ImageVideo
from facetrail.video.names import absolute, images_in, is_image, natural_order

__all__ = ["FrameReader", "Video", "open_video", "reopen_video"]


def open_video(path: str | os.PathLike[str], fps: float | None = None) -> Video:
    """Open a video, a folder of numbered frames or a photo. `fps` times frames that have no times of their own."""
    video = _open(absolute(path), None)
    if fps is None:
        return video
    if not video.has_times:
        return _open(video.path, fps)
    if not math.isclose(fps, video.fps, rel_tol=1e-4):
        raise InputError(
            f"{video.path}: its frames have their own times, at {video.fps:g} frames/s, so --fps {fps:g} cannot apply;"
            " leave it out"
        )
    return video


def reopen_video(path: str | os.PathLike[str], fps: float, fingerprint: str) -> Video:
    """Open a video as it was read when it was tracked, so that a stored result meets the same frames."""
    video = _open(absolute(path), fps)
    if video.file_names and video.fingerprint != fingerprint:  # before 0.3.0, names had only whole numbers
        return ImageVideo(video.path, sorted(images_in(video.path), key=natural_order), fps)
    return video


def _open(path: Path, fps: float | None) -> Video:
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            if not (files := images_in(path)):
                raise InputError(f"{path}: the folder holds no pictures")
            return ImageVideo(path, files, fps)
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path}: is a pipe or a device; only a recorded file can be read more than once")
        if not status.st_size:
            raise InputError(f"{path}: the file is empty")
        if is_image(path):
            return ImageVideo(path, [path], fps)
        from facetrail.video.file import open_file  # a photo need not wait for FFmpeg to load

        return open_file(path, fps)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}") from error
