"""Moving pictures made from two public-domain portraits, for the demo and the tests."""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import cv2
import numpy as np

from facetrail.demo.eyes import move_eye
from facetrail.geometry.plane import Window, as_complex, as_points
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.video.images import read_image

_CUT_OUT = (1.25, 1.5)  # half the width and height of the oval that is kept, in face widths
_HOPPERS_EYES = [
    [(207, 192.6), (215.8, 185.8), (227, 185.5), (236.4, 192.3), (226.4, 195.5), (215.8, 196)],
    [(289.5, 191), (299.5, 182.6), (310, 182.3), (319.5, 186.8), (310, 191.4), (299.5, 192.3)],
]
_COLLINS_EYES = [
    [(93.4, 100.6), (99.1, 98.2), (105.9, 98.4), (112, 103), (105.6, 104.1), (98.8, 103)],
    [(137, 104.5), (143, 100.8), (150.2, 100.6), (156.6, 103.4), (150.2, 106.3), (143, 106.3)],
]


@dataclass(frozen=True, eq=False)
class Portrait:
    image: Pixels
    face: Window
    """The middle of the face, and its width from cheek to cheek."""
    eyes: Floats
    """(2, 6, 2) the outline of each."""

    def moved(self, points: Floats, place: Window) -> Floats:
        """Where (..., 2) points of the portrait are when its face is drawn at `place`."""
        return as_points((as_complex(points) - self.face.centre) * (place.side / self.face.side) + place.centre)

    def draw(self, canvas: Pixels, place: Window, closing: float = 0, glance: float = 0) -> None:
        """Paint the head and shoulders onto `canvas`, with the face at `place`. The rest is as in `move_eye`."""
        reach = max(_CUT_OUT) * abs(place.side)
        left, top = max(int(place.centre.real - reach), 0), max(int(place.centre.imag - reach), 0)
        part = canvas[top : max(int(place.centre.imag + reach), 0), left : max(int(place.centre.real + reach), 0)]
        if not part.size:
            return
        turn = place.side / self.face.side
        shift = place.centre - complex(left, top) - turn * self.face.centre
        matrix = np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])
        image = self.image
        if closing or glance:
            image = image.copy()
            for eye in self.eyes:
                move_eye(image, eye, closing, glance)
        image = image if abs(turn) > 0.7 else cv2.GaussianBlur(image, (0, 0), 0.4 / abs(turn))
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

    image = read_image(Path(get_data_path(), "sample_data", "grace_hopper.jpg"))
    return Portrait(image, Window(266 + 245j, 160), np.array(_HOPPERS_EYES))


@cache
def collins() -> Portrait:
    """Eileen Collins, by NASA: a part of scikit-image's `astronaut`."""
    return Portrait(
        read_image(Path(__file__).with_name("collins.jpg")), Window(125 + 133j, 87), np.array(_COLLINS_EYES)
    )


def backdrop(width: int, height: int, seed: int = 0) -> Pixels:
    """A softly mottled wall."""
    patches = np.random.default_rng(seed).integers(-22, 22, (9, 16, 1)) + np.array([104, 116, 126])
    return np.asarray(cv2.resize(patches.astype(np.uint8), (width, height), interpolation=cv2.INTER_CUBIC))
