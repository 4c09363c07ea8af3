"""The way in to every kind of input."""

import os
import stat

from facetrail.errors import InputError
from facetrail.video.base import FrameReader, Video
from facetrail.video.images import ImageVideo
from facetrail.video.names import absolute, images_in, is_image

__all__ = ["FrameReader", "Video", "open_video"]


def open_video(path: str | os.PathLike[str], fps: float | None = None) -> Video:
    """Open a video, a folder of numbered frames or a photo. `fps` is the frame rate of a folder."""
    path = absolute(path)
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

        return open_file(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror or error}") from error
