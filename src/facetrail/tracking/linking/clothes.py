"""The colour of what a person wears: within one video, it backs up a face that looks only somewhat alike."""

from collections.abc import Sequence

import numpy as np

from facetrail.geometry.plane import Window, as_points
from facetrail.runtime.arrays import Complexes, Floats
from facetrail.video.frame import Frame

_CHEST = np.add.outer(np.linspace(-0.5, 0.5, 7), 1j * np.linspace(0.65, 1.1, 4)).ravel()  # in sides of the window
_VIVID = 10.0  # levels of chroma; grey, black and white say nothing, since so many wear them
_SAME_COLOUR = 0.4  # two colours match if they differ by less than this share of their chroma
_SKIN = -1 + 1j  # the hue of skin of any tone, as U + iV; a bare chest tells nobody apart


def clothes_colour(frame: Frame, face: Window) -> complex:
    """The median chroma below the face, as U + iV about zero. Zero if that is out of view."""
    points = as_points(face.centre + abs(face.side) * _CHEST)
    points = points[frame.holds(points)]
    return complex(*np.median(frame.chroma_at(points), 0)) if 2 * len(points) >= len(_CHEST) else 0j


def usual_colour(colours: Sequence[complex]) -> complex:
    """Of one person's frames; zero unless it is distinctive."""
    seen = np.array([colour for colour in colours if colour] or [0j])
    colour = complex(np.median(seen.real), np.median(seen.imag))
    return colour if abs(colour) > _VIVID and abs(np.angle(colour / _SKIN)) > 0.35 else 0j


def dressed_alike(colours: Complexes, colour: complex) -> Floats:
    """From 0 to 1, for each of `colours`."""
    if not colour:
        return np.zeros(len(colours))
    return np.asarray(np.exp(-((abs(colours - colour) / (_SAME_COLOUR * abs(colour))) ** 4)))
