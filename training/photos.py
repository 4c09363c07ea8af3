"""Photos with a box on every face, from which the detector learns."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import cv2
import numpy as np

from facetrail.geometry.plane import Window, as_complex
from facetrail.runtime.arrays import Complexes, Floats, Pixels

_USUAL_FACE = 56  # pixels; photos of larger faces are shrunk, so that all fit in memory
HELD_OUT_EVERY = 16


@dataclass(frozen=True)
class Photo:
    levels: list[Pixels]
    """RGB, each half the size of the one before."""
    centres: Complexes
    widths: Floats
    """The root of each box's area."""
    weights: Floats
    """How much each face counts. At 0 it is neither a face nor background."""
    roll: float = 0.0
    is_complete: bool = True
    """Whether every face has a box, so that the rest is background."""

    def crop(self, window: Window, size: int, border: int = cv2.BORDER_CONSTANT, fill: int = 0) -> Pixels:
        level = int(np.clip(np.log2(abs(window.side) / size) + 0.35, 0, len(self.levels) - 1))
        shrunk = Window((window.centre + 0.5 + 0.5j) / 2**level - 0.5 - 0.5j, window.side / 2**level)
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(
            self.levels[level], shrunk.crop_map(size)[:2], (size, size), None, flags, border, [fill] * 3
        )


def read_rgb(path: Path) -> Pixels:
    return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)


def boxes_by_photo(folder: Path) -> dict[Path, list[dict[str, str]]]:
    faces = defaultdict(list)
    with (folder / "boxes.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            faces[folder / row["file"]].append(row)
    return faces


def box_of(row: dict[str, str]) -> Floats:
    return np.array([row[part] for part in "xywh"], np.float32)


def boxed_photos(folder: Path, chosen: slice = slice(None)) -> Iterator[Photo]:
    """Those of WIDER FACE, or of the set of masks, which leaves some faces out."""
    for path, rows in list(boxes_by_photo(folder).items())[chosen]:
        boxes = np.array([box_of(row) for row in rows])
        widths = np.sqrt(abs(boxes[:, 2:].prod(1)))
        weights = np.array([_weight(row) for row in rows]) * (widths >= 11)
        centres = as_complex(boxes[:, :2] + boxes[:, 2:] / 2 - 0.5)
        yield _photo(read_rgb(path), centres, widths, weights, is_complete="mask" not in rows[0])


def portraits(stills: Path, public: Path) -> Iterator[Photo]:
    """Infants and full profiles, which WIDER FACE has few of. Their boxes are made from the landmarks."""
    for labels in chain(sorted(stills.glob("infanface/*.pts")), sorted(public.glob("cfp/*/*.pts"))):
        shape = as_complex(np.loadtxt(labels, skiprows=3, max_rows=68) - 1)
        is_infant = np.isfinite(shape).all()
        heading = np.exp(1j * np.angle(shape[45] - shape[36])) if is_infant else 1
        level = np.append(shape, shape[27] + (0.55 if is_infant else 0.45) * (shape[27] - shape[8])) / heading
        low, high = (complex(bound(level.real), bound(level.imag)) for bound in (np.nanmin, np.nanmax))
        centre, width = (low + high) / 2 * heading, np.sqrt((high - low).real * (high - low).imag)
        image = read_rgb(labels.with_suffix(".jpg"))
        yield _photo(image, np.array([centre]), np.array([width]), np.ones(1), float(np.angle(heading)), False)


def _weight(row: dict[str, str]) -> float:
    if row.get("invalid") == "1":
        return 0
    return (0.4 if row.get("occlusion") == "2" else 1) * (1.5 if row.get("pose") == "1" else 1)


def _photo(
    image: Pixels, centres: Complexes, widths: Floats, weights: Floats, roll: float = 0.0, is_complete: bool = True
) -> Photo:
    scale = float(np.clip(_USUAL_FACE / max(np.median(widths), 1), 0.5 if is_complete else 0.1, 1))
    levels = [cv2.resize(image, None, None, scale, scale, cv2.INTER_AREA)]
    while min(levels[-1].shape[:2]) > 40:
        levels.append(cv2.resize(levels[-1], None, None, 0.5, 0.5, cv2.INTER_AREA))
    return Photo(levels, (centres + 0.5 + 0.5j) * scale - 0.5 - 0.5j, widths * scale, weights, roll, is_complete)
