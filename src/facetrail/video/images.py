"""A photo, or a folder of numbered frames, as a video."""

import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from facetrail.errors import InputError
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.video.base import FrameReader, Video, check_size, fingerprint, too_large
from facetrail.video.frame import Frame

DEFAULT_FPS = 25.0

# Naming them keeps out the formats that Pillow hands to other programs, such as PostScript.
_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "GIF", "TIFF", "WEBP", "AVIF", "JPEG2000")


def read_image(path: Path) -> Pixels:
    """A picture as (height, width, 3) RGB, turned upright as its EXIF data says."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            check_size(path, *image.size)
            if getattr(image, "is_animated", False) and image.format != "MPO":  # MPO: a JPEG with previews
                raise InputError(f"{path}: holds several pictures; save them as a video or as a folder of frames")
            ImageOps.exif_transpose(image, in_place=True)
            if image.mode.startswith("I"):  # 16-bit grey, which `convert` would clip
                return np.repeat((np.asarray(image) >> 8).astype(np.uint8)[..., None], 3, -1)
            return np.asarray(image.convert("RGB"))
    except Image.DecompressionBombError as error:
        raise too_large(path) from error
    except UnidentifiedImageError as error:
        raise InputError(f"{path}: is not a picture in a format that facetrail reads") from error
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        raise InputError(f"{path}: the picture cannot be read: {error}") from error


class ImageVideo(Video):
    """In a folder, a file that cannot be read becomes a blank frame, so that the later ones keep their numbers."""

    def __init__(self, path: Path, files: Sequence[Path], fps: float | None) -> None:
        self.path = path
        self.fps = fps or DEFAULT_FPS
        self.expected_frames = len(files)
        self.fingerprint = fingerprint(files)
        self.file_names = tuple(file.name for file in files) if path.is_dir() else ()
        self._files = files

    def _frames(self, start: float, end: float) -> Iterator[Frame]:
        stop = math.ceil(min(end * self.fps, len(self._files)))
        indices = range(max(math.ceil(min(start * self.fps, stop)), 0), stop)
        faults = []
        for index in indices:
            image, fault = self.picture(index)
            if fault:
                faults.append(f"frame {index + 1}: {fault}")
                self.damage = faults[0] + (f"; {len(faults)} frames in all are unreadable" if faults[1:] else "")
            yield Frame.from_rgb(image, index, index / self.fps)

    def picture(self, index: int) -> tuple[Pixels, str]:
        """A frame's pixels, and what is wrong with its file, if anything."""
        try:
            return read_image(self._files[index]), ""
        except InputError as error:
            if self._blank is None:
                raise
            return self._blank, str(error)

    @cached_property
    def _blank(self) -> Pixels | None:
        """Of the first readable frame's size, since an overlay takes its size from the frame that begins it."""
        for file in self._files:
            with suppress(InputError):
                return np.zeros_like(read_image(file))
        return None

    def reader(self, timestamps: Floats, first_frame: int) -> FrameReader:
        return _ImageReader(self, timestamps, first_frame)


class _ImageReader(FrameReader):
    def __init__(self, video: ImageVideo, timestamps: Floats, first_frame: int) -> None:
        super().__init__(timestamps, first_frame)
        self._video = video

    def frame(self, index: int) -> Frame:
        return Frame.from_rgb(self._video.picture(index)[0], index, float(self.timestamps[index - self.known.start]))
