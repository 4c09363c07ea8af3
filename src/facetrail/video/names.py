"""Which files are pictures and which are videos, by their names alone."""

import os
import re
from pathlib import Path

IMAGE_SUFFIXES = frozenset(".avif .bmp .jfif .jp2 .jpeg .jpg .pgm .png .ppm .tif .tiff .webp".split())  # noqa: SIM905
VIDEO_SUFFIXES = frozenset(
    ".264 .265 .3g2 .3gp .asf .avi .divx .dv .f4v .flv .gif .h264 .h265 .hevc .ivf .m2t .m2ts .m2v .m4v .mjpeg .mjpg "  # noqa: SIM905
    ".mkv .mod .mov .mp4 .mpeg .mpg .mts .mxf .nut .ogv .qt .rm .rmvb .tod .ts .vob .webm .wmv .y4m".split()
)


def absolute(path: str | os.PathLike[str]) -> Path:
    """Unlike `Path.resolve`, this keeps the name of a link, which is the name that the user knows."""
    path = Path(path).absolute()
    return Path(os.path.realpath(path)) if path.name == ".." else Path(os.path.realpath(path.parent), path.name)


def is_hidden(name: str) -> bool:
    """Also true of the `._NAME` companions that macOS leaves on shared drives."""
    return name.startswith(".")


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def natural_order(path: Path) -> tuple[list[str | int], str]:
    """A sort key that puts `2.png` before `10.PNG`."""
    parts = re.split(r"(\d+)", path.as_posix().casefold())
    return [int(part) if position % 2 else part for position, part in enumerate(parts)], str(path)


def images_in(folder: Path) -> list[Path]:
    """The pictures right inside a folder, in the order of their numbers."""
    images = (path for path in folder.iterdir() if is_image(path) and not is_hidden(path.name) and path.is_file())
    return sorted(images, key=natural_order)
