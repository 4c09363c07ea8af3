"""The colours of clothes and hair. Within one video they back up a face that looks only somewhat alike."""

import math

import numpy as np

from facetrail.geometry.plane import Window
from facetrail.networks.identity import unit
from facetrail.runtime.arrays import Floats, Pixels
from facetrail.runtime.compiled import compiled_briefly
from facetrail.video.frame import Frame

_SIZE = 24  # pixels of the small picture of a person, which reaches from above the hair down to the chest
_SIDE, _LOWERED = 2.2, 0.35  # in sides of the face's window
_CHEST, _HAIR = np.s_[15:24, 3:21], np.s_[2:5, 9:15]
_LEAST_IN_VIEW = 0.2
_PIXELS = np.indices((_SIZE, _SIZE), np.float32)[::-1].transpose(1, 2, 0).copy()
_STEPS = 5  # of the light, and of each of two hues
_LIGHT_STEP, _MIDDLE_LIGHT, _HUE_STEP = 0.6, 75, 0.2
_MOST_EVIDENCE = 3.5  # log-odds either way: people wear uniforms, and change their clothes

ATTIRE_SHAPE = (2, _STEPS**3)


def attire_of(frame: Frame, face: Window) -> Floats:
    """Soft histograms of the colours of the chest and of the hair. One that is out of view is zero."""
    upright = face.side if abs(np.angle(face.side)) > np.pi / 4 else abs(face.side)  # a head tilts more than a body
    window = Window(face.centre + 1j * _LOWERED * upright, _SIDE * complex(upright))
    image, in_view = frame.rgb(window, _SIZE), frame.holds(window.to_frame(_PIXELS, _SIZE))
    histograms = np.zeros(ATTIRE_SHAPE, np.float32)
    for histogram, region in zip(histograms, (_CHEST, _HAIR), strict=True):
        if len(colours := image[region][in_view[region]]) > _LEAST_IN_VIEW * in_view[region].size:
            _count_colours(colours, histogram)
    return histograms


@compiled_briefly
def _count_colours(colours: Pixels, histogram: Floats) -> None:
    """Hue is taken relative to the light, and the light in broad steps, so that a change of exposure does little."""
    shares, total = np.empty((3, _STEPS)), 0.0
    for colour in colours:
        red, green, blue = float(colour[0]), float(colour[1]), float(colour[2])
        luma = 0.299 * red + 0.587 * green + 0.114 * blue
        light, hue_step = math.log((luma + 16) / _MIDDLE_LIGHT) / _LIGHT_STEP, (luma + 30) * _HUE_STEP
        for axis, place in enumerate((light, (red - luma) / hue_step, (blue - luma) / hue_step)):
            for step in range(_STEPS):
                shares[axis, step] = math.exp(-1.5 * (min(max(place + _STEPS // 2, 0), _STEPS - 1) - step) ** 2)
        for i in range(_STEPS):
            for j in range(_STEPS):
                for k in range(_STEPS):
                    share = shares[0, i] * shares[1, j] * shares[2, k]
                    histogram[(i * _STEPS + j) * _STEPS + k] += share
                    total += share
    for at in range(len(histogram)):
        histogram[at] /= total


def attire_terms(these: Floats, those: Floats) -> Floats:
    """For n and m people's summed histograms, (2, 3, n, m) terms of the evidence from the chest and from the hair."""
    one, other = (unit(np.sqrt(people)).swapaxes(0, 1) for people in (these, those))
    overlap, in_view = one @ other.mT, one.sum(-1)[:, :, None] * other.sum(-1)[:, None] > 0
    sharp = np.square(np.square(overlap))
    return np.asarray(np.stack([np.ones_like(overlap), sharp, np.square(np.square(sharp))], 1) * in_view[:, None])


def attire_evidence(these: Floats, those: Floats, weights: Floats) -> Floats:
    """(n, m) log-likelihood ratios."""
    ratios = np.tensordot(weights, attire_terms(these, those), 2)
    return np.asarray(_MOST_EVIDENCE * np.tanh(ratios / _MOST_EVIDENCE))
