"""The colours of clothes and hair. Within one video they back up a face that looks only somewhat alike."""

import numpy as np

from facetrail.geometry.plane import Window
from facetrail.networks.identity import unit
from facetrail.runtime.arrays import Floats
from facetrail.video.frame import Frame

_SIZE = 24  # pixels of the small picture of a person, which reaches from above the hair down to the chest
_SIDE, _LOWERED = 2.2, 0.35  # in sides of the face's window
_CHEST, _HAIR = np.s_[15:24, 3:21], np.s_[2:5, 9:15]
_LEAST_IN_VIEW = 0.2
_STEPS = np.arange(5, dtype=np.float32) - 2
_LIGHT_STEP, _MIDDLE_LIGHT, _HUE_STEP = 0.6, 75, 0.2
_TO_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_MOST_EVIDENCE = 3.5  # log-odds either way: people wear uniforms, and change their clothes

ATTIRE_SHAPE = (2, len(_STEPS) ** 3)


def attire_of(frame: Frame, face: Window) -> Floats:
    """Soft histograms of the colours of the chest and of the hair. One that is out of view is zero."""
    upright = face.side if abs(np.angle(face.side)) > np.pi / 4 else abs(face.side)  # a head tilts more than a body
    window = Window(face.centre + 1j * _LOWERED * upright, _SIDE * complex(upright))
    image = frame.rgb(window, _SIZE).astype(np.float32)
    in_view = frame.holds(window.to_frame(np.indices((_SIZE, _SIZE), np.float32)[::-1].transpose(1, 2, 0), _SIZE))
    histograms = np.zeros(ATTIRE_SHAPE, np.float32)
    for histogram, region in zip(histograms, (_CHEST, _HAIR), strict=True):
        if in_view[region].mean() > _LEAST_IN_VIEW:
            histogram[:] = _histogram(image[region][in_view[region]])
    return histograms


def _histogram(colours: Floats) -> Floats:
    """Hue is taken relative to the light, and the light in broad steps, so that a change of exposure does little."""
    luma = colours @ _TO_LUMA
    light = np.log((luma + 16) / _MIDDLE_LIGHT) / _LIGHT_STEP
    hues = (colours[:, [0, 2]].T - luma) / (luma + 30) / _HUE_STEP
    shares = np.exp(-1.5 * (np.vstack([light, hues]).clip(-2, 2)[..., None] - _STEPS) ** 2)
    counts = shares[0].T @ (shares[1][:, :, None] * shares[2][:, None]).reshape(len(colours), -1)
    return np.asarray(counts.ravel() / counts.sum())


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
