"""Action units: how far each is above the person's own resting face, and whether it is present."""

from functools import cache

import numpy as np

from facetrail.measures.evidence import LOWER_UNITS, UPPER_UNITS, of_both_sides, side_weights
from facetrail.measures.facs import UNITS, UPPER_COUNT
from facetrail.measures.kinds import Context, PointMeasure
from facetrail.measures.timeline import Timeline
from facetrail.networks.weights import load_weights
from facetrail.runtime.arrays import Floats
from facetrail.table import Column, Faces

_POSED_PEAK = 3.5  # the intensity of a score of 1
_SOFTNESS = 0.15  # of the bend by which an intensity nears 0
_ONSET, _OFFSET = 1.25, 1.0  # an episode reaches the first intensity, and lasts while it is above the second
_SHORTEST_EPISODE = 0.1  # seconds
_STEADYING = 0.04  # seconds
_RESTING_SHARE = 0.3  # of the time, a unit is at or below its rest
_HALF_TRUST = 1.0  # seconds
# Readers of OpenFace's files, such as py-feat, fail without these columns.
_NEVER_MEASURED = [Column(name, "always empty") for name in ("AU10_r", "AU10_c", "AU28_c")]


def _units(faces: Faces, context: Context) -> list[Floats]:
    timeline = Timeline.of(faces.frames, context.video)
    upper = of_both_sides(faces.read_units[..., :UPPER_COUNT], side_weights(faces, UPPER_UNITS))
    lower = of_both_sides(faces.read_units[..., UPPER_COUNT:], side_weights(faces, LOWER_UNITS))
    # A blink pulls on the lids and brows for a moment. They keep the values that they have around it.
    blinking = np.any([faces.AU45_c[timeline.neighbours(offset)] == 1 for offset in (-1, 0, 1)], 0)
    held = np.stack([timeline.bridged(np.where(blinking, np.nan, unit), 1) for unit in upper.T], 1)
    scores = timeline.smoothed(np.c_[np.where(np.isfinite(held + upper), held, upper), lower], _STEADYING)
    intensities = [_intensity(unit, rest, timeline) for unit, rest in zip(scores.T, _rests(), strict=True)]
    presences = [_presence(intensity, timeline) for intensity in intensities]
    return [*intensities, *presences, *(column.blank(len(faces)) for column in _NEVER_MEASURED)]


@cache
def _rests() -> Floats:
    """(units, 2) the usual score of a resting face, and the highest that is still taken for somebody's rest."""
    return np.concatenate([load_weights(name)["rests"] for name in ("upper_face", "lower_face")])


def _intensity(scores: Floats, rests: Floats, timeline: Timeline) -> Floats:
    """The limit on the rest keeps somebody who smiles throughout smiling."""
    known, (usual, highest) = np.isfinite(scores), rests.tolist()
    own = float(np.clip(np.quantile(scores[known], _RESTING_SHARE), min(usual, 0), highest)) if known.any() else 0
    rest = usual + timeline.own_share(known, _HALF_TRUST) * (own - usual)
    raised = _POSED_PEAK * (scores - rest) / (1 - rest)
    bent = _SOFTNESS * np.logaddexp(0, np.nan_to_num(raised) / _SOFTNESS - 1)
    return np.where(known, np.minimum(bent, 5), np.nan)


def _presence(intensity: Floats, timeline: Timeline) -> Floats:
    bridged = timeline.bridged(intensity)
    episodes, reached = timeline.runs(bridged >= _OFFSET), np.r_[0, np.cumsum(bridged >= _ONSET)]
    # One that is cut short, as in a photo, may have lasted.
    lasts = (timeline.seconds(episodes) >= _SHORTEST_EPISODE) | ~timeline.is_enclosed(episodes, np.isfinite(bridged))
    present = timeline.within(episodes[lasts & (reached[episodes[:, 1]] > reached[episodes[:, 0]])])
    return np.where(np.isfinite(intensity), present, np.nan)


ACTION_UNITS = PointMeasure(
    name="action_units",
    version=1,
    columns=(
        *(Column(f"{unit}_r", "0 to 5") for unit in UNITS),
        *(Column(f"{unit}_c", "1 where present") for unit in UNITS),
        *_NEVER_MEASURED,
    ),
    title="Action units, 0 to 5",
    limits=(0, 5),
    plotted=lambda faces: {f"{unit} {name}": faces[f"{unit}_r"] for unit, name in UNITS.items()},
    whole_person=True,
    compute=_units,
)
