"""Read a folder of face photos with `.pts` files."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from facetrail.formats.pts import read_pts
from facetrail.geometry.markup import MIRRORED
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.train import labelled_photos


@dataclass(frozen=True)
class Still:
    path: Path
    image: Pixels
    points: Floats

    def mirrored(self) -> Still:
        points = self.points[MIRRORED] * np.float32([-1, 1]) + np.float32([self.image.shape[1] - 1, 0])
        return Still(self.path, np.ascontiguousarray(self.image[:, ::-1]), points)


def read_stills(folder: Path) -> Iterator[Still]:
    for photo, labels in labelled_photos(folder):
        yield Still(labels, np.asarray(Image.open(photo).convert("RGB")), read_pts(labels))
