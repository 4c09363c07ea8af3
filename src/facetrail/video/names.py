"""Which files are pictures and which are videos, by their names alone."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

from facetrail.runtime.files import is_file

IMAGE_SUFFIXES = frozenset(".avif .bmp .jfif .jp2 .jpeg .jpg .pgm .png .ppm .tif .tiff .webp".split())  # noqa: SIM905
VIDEO_SUFFIXES = frozenset(
    ".264 .265 .3g2 .3gp .asf .avi .divx .dv .f4v .flv .gif .h264 .h265 .hevc .ivf .m2t .m2ts .m2v .m4v .mjpeg .mjpg "  # noqa: SIM905
    ".mkv .mod .mov .mp4 .mpeg .mpg .mts .mxf .nut .ogv .qt .rm .rmvb .tod .ts .vob .webm .wmv .y4m".split()
)

_TWO_NUMBERS = re.compile(r"(?<!\d)(?<!\d[.,])\d+[.,](\d+)(?![.,]?\d)")  # "1.05", but not a part of "1.2.10"
_MINUS = re.compile(r"(?:^|(?<=[_ =]))-(?=\d)")  # "t_-2", but not "frame-2"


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
    images = (path for path in folder.iterdir() if is_image(path) and not is_hidden(path.name) and is_file(path))
    return _in_frame_order(sorted(images, key=natural_order))


def _in_frame_order(paths: list[Path]) -> list[Path]:
    """Names may be times, with decimals or a minus. Only the whole folder tells, since `1.10` may also follow `1.9`."""
    stems = [path.stem.casefold() for path in paths]
    decimals, signed = _have_decimals(stems), 0 < sum(bool(_MINUS.search(stem)) for stem in stems) < len(stems)
    if not (decimals or signed):
        return paths
    sign = f"(?:{_MINUS.pattern})?" if signed else ""
    number = re.compile(rf"({sign}\d+(?:[.,]\d+)?)" if decimals else rf"({sign}\d+)")

    def order(path: Path) -> list[str | Decimal]:
        parts = number.split(path.stem.casefold())
        return [Decimal(part.replace(",", ".")) if position % 2 else part for position, part in enumerate(parts)]

    return sorted(paths, key=order)


def _have_decimals(stems: Sequence[str]) -> bool:
    """Whether the digits after a point are a fraction and not a counter. If all are as long, it does not matter."""
    groups = defaultdict(set)
    for stem in stems:
        for match in _TWO_NUMBERS.finditer(stem):
            groups[stem[: match.start(1)]].add(match[1])
    every = set().union(*groups.values())
    if not every or len(set(map(len, every))) == 1:
        return bool(every)
    if any(len(digits) > 1 and digits.endswith("0") for digits in every):
        return False  # fractions of varying length have had their last zeros dropped
    as_fractions = [sorted(float(f"0.{digits}") for digits in group) for group in groups.values()]
    as_counters = [sorted(map(float, group)) for group in groups.values()]
    return _unevenness(as_fractions) <= _unevenness(as_counters)


def _unevenness(runs: Sequence[Sequence[float]]) -> float:
    """How much the steps between rising numbers differ. Frames come at a steady pace."""
    steps = [later - earlier for run in runs for earlier, later in pairwise(run)]
    total = sum(steps)
    return sum(abs(step - total / len(steps)) for step in steps) / total if total else 0.0
