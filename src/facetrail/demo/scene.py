"""Moving pictures made from two public-domain portraits, for the demo and the tests."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import cv2
import numpy as np

from facetrail.geometry.plane import Window, as_complex, as_points
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.video.images import read_image

_CUT_OUT = (1.25, 1.5)  # half the width and height of the oval that is kept, in face widths


@dataclass(frozen=True, eq=False)
class Portrait:
    image: Pixels
    face: Window
    """The middle of the face, and its width from cheek to cheek."""

    def moved(self, points: Floats, place: Window) -> Floats:
        """Where (..., 2) points of the portrait are when its face is drawn at `place`."""
        return as_points((as_complex(points) - self.face.centre) * (place.side / self.face.side) + place.centre)

    def draw(self, canvas: Pixels, place: Window) -> None:
        """Paint the head and shoulders onto `canvas`, with the face at `place`."""
        reach = max(_CUT_OUT) * abs(place.side)
        left, top = max(int(place.centre.real - reach), 0), max(int(place.centre.imag - reach), 0)
        part = canvas[top : max(int(place.centre.imag + reach), 0), left : max(int(place.centre.real + reach), 0)]
        if not part.size:
            return
        turn = place.side / self.face.side
        shift = place.centre - complex(left, top) - turn * self.face.centre
        matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
        image = self.image if abs(turn) > 0.7 else cv2.GaussianBlur(self.image, (0, 0), 0.4 / abs(turn))
        colours, cover = (cv2.warpAffine(layer, matrix, part.shape[1::-1]) for layer in (image, self._cover))
        part[:] = cv2.blendLinear(colours, part, cover, 1 - cover)

    @cached_property
    def _cover(self) -> Floats:
        rows, columns = np.indices(self.image.shape[:2], np.float32)
        offset = (columns + 1j * rows - self.face.centre) / self.face.side
        radius = np.hypot(offset.real / _CUT_OUT[0], offset.imag / _CUT_OUT[1])
        return np.asarray(np.clip((1 - radius) * 8, 0, 1), np.float32)


@cache
def hopper() -> Portrait:
    """Grace Hopper, by James S. Davis for the US Navy, as Matplotlib ships it."""
    from matplotlib import get_data_path  # slow to import

    return Portrait(read_image(Path(get_data_path(), "sample_data", "grace_hopper.jpg")), Window(266 + 245j, 160))


@cache
def collins() -> Portrait:
    """Eileen Collins, by NASA: a part of scikit-image's `astronaut`."""
    return Portrait(read_image(Path(__file__).with_name("collins.jpg")), Window(125 + 133j, 87))


def backdrop(width: int, height: int, seed: int = 0) -> Pixels:
    """A softly mottled wall."""
    patches = np.random.default_rng(seed).integers(-22, 22, (9, 16, 1)) + np.array([104, 116, 126])
    return np.asarray(cv2.resize(patches.astype(np.uint8), (width, height), interpolation=cv2.INTER_CUBIC))
