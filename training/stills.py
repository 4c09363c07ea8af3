"""Read a folder of face photos with `.pts` files."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from facetrail.arrays import Floats, Pixels
from facetrail.shape.markup import MIRRORED


@dataclass(frozen=True)
class Still:
    path: Path
    image: Pixels
    points: Floats

    def mirrored(self) -> "Still":
        points = self.points[MIRRORED] * np.float32([-1, 1]) + np.float32([self.image.shape[1] - 1, 0])
        return Still(self.path, np.ascontiguousarray(self.image[:, ::-1]), points)


def read_stills(folder: Path) -> Iterator[Still]:
    for labels in sorted(folder.rglob("*.pts")):
        points = np.loadtxt(labels, np.float32, skiprows=3, max_rows=68) - 1
        yield Still(labels, np.asarray(Image.open(labels.with_suffix(".jpg")).convert("RGB")), points)
