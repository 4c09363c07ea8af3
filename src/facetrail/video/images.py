"""A photo, or a folder of numbered frames, as a video."""

import math
import struct
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from facetrail.errors import InputError
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.video.base import FrameReader, Video, check_size, fingerprint, modification_mark, spread, too_large
from facetrail.video.depth import Samples, eight_bits, white_level
from facetrail.video.frame import Frame

DEFAULT_FPS = 25.0

# Naming them keeps out the formats that Pillow hands to other programs, such as PostScript.
_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "GIF", "TIFF", "WEBP", "AVIF", "JPEG2000")


def read_image(path: Path) -> Pixels:
    """A picture as (height, width, 3) RGB, turned upright as its EXIF data says."""
    samples = _read_samples(path)
    return np.asarray(samples, np.uint8) if samples.dtype == np.uint8 else eight_bits(samples)


def _read_samples(path: Path) -> Samples:
    """RGB if it has 8 bits; else grey or RGB, in the type that the file has."""
    try:
        with warnings.catch_warnings(action="ignore"):
            if _is_deep_tiff(path):
                return _read_deep(path)
            with Image.open(path, formats=_FORMATS) as image:
                check_size(path, *image.size)
                if getattr(image, "is_animated", False) and image.format != "MPO":  # MPO: a JPEG with previews
                    raise _several_pictures(path)
                if image.format == "PNG" and ";16" in str(image.tile[0].args):
                    return _read_deep(path)
                ImageOps.exif_transpose(image, in_place=True)
                return np.asarray(image if image.mode.startswith(("I", "F")) else image.convert("RGB"))
    except Image.DecompressionBombError as error:
        raise too_large(path) from error
    except UnidentifiedImageError as error:
        raise InputError(f"{path}: is not a picture in a format that facetrail reads") from error
    except (OSError, SyntaxError, ValueError, EOFError, TypeError, IndexError, struct.error, cv2.error) as error:
        raise InputError(f"{path}: the picture cannot be read: {' '.join(str(error).split())}") from error


def _is_deep_tiff(path: Path) -> bool:
    """Of more than 8 bits, in a form that Pillow would cut to 8 or not open. It is checked like any other picture."""
    with path.open("rb") as file:
        header = file.read(8)
        if not header.startswith((b"II*\0", b"MM\0*")):
            return False
        from PIL import TiffImagePlugin  # slow to import, and few inputs need it

        tags = TiffImagePlugin.ImageFileDirectory_v2(header)
        file.seek(tags.next)
        tags.load(file)
        bits = tags.get(TiffImagePlugin.BITSPERSAMPLE, (1,))
        is_rgb = tags.get(TiffImagePlugin.PHOTOMETRIC_INTERPRETATION) == 2
        if bits[0] <= (8 if is_rgb else 32):
            return False
        check_size(path, tags.get(TiffImagePlugin.IMAGEWIDTH, 0), tags.get(TiffImagePlugin.IMAGELENGTH, 0))
    if tags.next:
        raise _several_pictures(path)
    return True


def _read_deep(path: Path) -> Samples:
    samples = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if samples is None:
        raise ValueError("it is damaged, or stores its numbers in an unusual way")
    return samples if samples.ndim == 2 else samples[..., 2::-1]


def _several_pictures(path: Path) -> InputError:
    return InputError(f"{path}: holds several pictures; save them as a video or as a folder of frames")


class ImageVideo(Video):
    """In a folder, a file that cannot be read becomes a blank frame, so that the later ones keep their numbers."""

    def __init__(self, path: Path, files: Sequence[Path], fps: float | None) -> None:
        self.path = path
        self.fps = fps or DEFAULT_FPS
        self.expected_frames = len(files)
        self.fingerprint, self.modified = fingerprint(files), modification_mark(files)
        self.file_names = tuple(file.name for file in files) if path.is_dir() else ()
        self._files = files

    def _frames(self, start: float, end: float, first: int | None) -> Iterator[Frame]:
        stop = math.ceil(min(end * self.fps, len(self._files)))
        indices = range(max(math.ceil(min(start * self.fps, stop)), 0), stop)
        faults = []
        for index in indices:
            image, fault = self.picture(index)
            if fault:
                faults.append(f"frame {index + 1}: {fault}")
                self.damage = faults[0] + (f"; {len(faults)} frames in all are unreadable" if faults[1:] else "")
            yield Frame.from_rgb(image, index, index / self.fps)

    @contextmanager
    def entrances(self) -> Iterator[Callable[[float], float | None]]:
        yield lambda seconds: math.ceil(seconds * self.fps) / self.fps

    def picture(self, index: int) -> tuple[Pixels, str]:
        """A frame's pixels, and what is wrong with its file, if anything."""
        try:
            samples = _read_samples(self._files[index])
        except InputError as error:
            if self._blank is None:
                raise
            return self._blank, str(error)
        if samples.dtype == np.uint8:
            return np.asarray(samples, np.uint8), ""
        return eight_bits(samples, self._whites.get((samples.shape, samples.dtype), 0)), ""

    @cached_property
    def _whites(self) -> dict[object, float]:
        """One white for all the deep frames of a size and type, so that the video does not flicker."""
        whites: dict[object, float] = {}
        for file in spread(self._files):
            with suppress(InputError):
                samples = _read_samples(file)
                kind = samples.shape, samples.dtype
                whites[kind] = max(white_level(samples), whites.get(kind, 0))
        return whites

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
