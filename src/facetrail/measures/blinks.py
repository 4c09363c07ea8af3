"""Eye closure against the person's own open eyes, and blinks: closures of both eyes that are soon over."""

from functools import reduce

import numpy as np

from facetrail.measures.evidence import LIDS, is_calm, of_both_sides, side_weights
from facetrail.measures.kinds import Context, PointMeasure
from facetrail.measures.timeline import Timeline
from facetrail.runtime.arrays import Floats, Mask
from facetrail.table import Column, Faces

_USUAL_OPENING = 0.085  # eye spans; the median of the training faces
_LEAST_USUAL_OPENING = 0.05  # so that somebody who sleeps throughout still reads as closed
_OPEN = 0.85  # of the usual opening; wider than this is no closure
_LONGEST_BLINK = 0.5  # seconds
_LONGEST_FRAME = 0.105  # seconds; a slower video misses too many blinks
# A glance downwards lowers the lids as far as an incomplete blink does, but it has to rest there.
_LONGEST_INCOMPLETE = 0.21  # seconds at over half of its depth
# As shares of the opening before and after the blink:
_BEGUN, _INCOMPLETE, _COMPLETE, _REOPENED = 0.15, 0.22, 0.6, 0.3
_ABOVE_NOISE = 9  # times the usual change from frame to frame
_OTHER_EYE = 0.25  # it closes at least this share as far, or else it was a wink


def _blinks(faces: Faces, context: Context) -> list[Floats]:
    timeline = Timeline.of(faces.frames, context.video)
    weights = side_weights(faces, LIDS) * is_calm(faces, timeline)
    each = np.stack([one / _usual(one, timeline) for one in np.where(weights > 0, faces.read_openings, np.nan).T], 1)
    opening = of_both_sides(each, weights)
    closure = 5 * (1 - opening / _OPEN).clip(0, 1)

    bridged = timeline.bridged(opening)
    watched = timeline.runs(np.isfinite(bridged) & (timeline.durations <= _LONGEST_FRAME))
    can_tell = timeline.within(watched[timeline.seconds(watched) > _LONGEST_BLINK]) & np.isfinite(opening)
    return [closure, np.where(can_tell, _blinking(bridged, np.fmax(*each.T), timeline), np.nan)]


def _usual(opening: Floats, timeline: Timeline) -> float:
    known = np.isfinite(opening)
    own = max(float(np.quantile(opening[known], 0.6)), _LEAST_USUAL_OPENING) if known.any() else 0
    return _USUAL_OPENING + timeline.own_share(known, 0.5) * (own - _USUAL_OPENING)


def _blinking(opening: Floats, wider_eye: Floats, timeline: Timeline) -> Mask:
    """The rows of each blink, for openings as shares of the usual one."""
    depth, lesser_depth = _dips(opening, timeline), _dips(wider_eye, timeline)
    blinking, dips = np.zeros(len(opening), bool), timeline.runs(depth > _BEGUN)
    for start, stop in dips[timeline.is_enclosed(dips, np.isfinite(opening))].tolist():  # else it may have been long
        dip = depth[start:stop]
        # Two blinks in a row are two, though the lids may not open fully between them.
        floor = np.minimum(np.maximum.accumulate(dip), np.maximum.accumulate(dip[::-1])[::-1])
        blinking[start:stop] = floor - dip < _REOPENED

    changes, second = abs(np.diff(opening)), timeline.rows_in(1)
    for start, stop in timeline.runs(blinking).tolist():
        dip, around = depth[start:stop], changes[max(start - second, 0) : stop + second]
        is_quick = timeline.durations[start:stop][dip > dip.max() / 2].sum() <= _LONGEST_INCOMPLETE
        least = np.clip(_ABOVE_NOISE * np.nanmedian(around), _INCOMPLETE, _COMPLETE) if is_quick else _COMPLETE
        blinking[start:stop] = dip.max() >= least and np.fmax.reduce(lesser_depth[start:stop]) >= _OTHER_EYE * dip.max()
    return blinking


def _dips(opening: Floats, timeline: Timeline) -> Floats:
    """The share by which the lids are below their level.

    A morphological closing fills the dips that are narrower than its window, and follows all else. So it gives the
    level of the lids around a blink, while a look downwards or a long closure lowers the level itself.
    """
    reach = timeline.rows_in(_LONGEST_BLINK / 2) + 1
    offsets = range(-reach, reach + 1)
    widest = reduce(np.fmax, (opening[timeline.neighbours(offset)] for offset in offsets))
    level = reduce(np.fmin, (widest[timeline.neighbours(offset)] for offset in offsets))
    return np.asarray((level - opening) / np.maximum(level, 0.5))


BLINKS = PointMeasure(
    name="blinks",
    version=1,
    columns=(Column("AU45_r", "0, open, to 5, closed"), Column("AU45_c", "1 during a blink")),
    title="Eye closure, 0 to 5",
    limits=(0, 5),
    plotted=lambda faces: {"AU45": faces.AU45_r},
    whole_person=True,
    compute=_blinks,
)
