"""What the networks of `networks.parts` read in each face's pixels. The eye, gaze and unit measures start from these.

They are kept raw, so that baselines, limits and events follow every edit without the video. Each column has the
person's right side, and then the left.
"""

import numpy as np

from facetrail.measures.facs import UNITS
from facetrail.measures.kinds import Context, CropMeasure
from facetrail.runtime.arrays import Complexes, Floats, Integers, Pixels
from facetrail.table import Column, Faces

_SLOW_STEP = 0.1  # seconds; action units are read no farther apart than this


def _readings(faces: Faces, context: Context, crops: Pixels) -> list[Floats]:
    from facetrail.geometry.crop import CROP_SIZE, face_axes
    from facetrail.geometry.plane import as_complex, as_points
    from facetrail.networks.parts import LOWER_FACE, UPPER_FACE, read_eyes, read_part
    from facetrail.video.frame import view_to_grid

    in_view, rows = context.view_points(faces), context.rows(faces)
    axes = face_axes(in_view)
    centres, sides = (axis[:, None] for axis in axes)
    steps, middle = sides / CROP_SIZE, (CROP_SIZE - 1) * (0.5 + 0.5j)
    points = as_points((as_complex(in_view) - centres) / steps + middle)
    eyes = read_eyes(crops, points)
    irises = view_to_grid(as_points((eyes.irises - middle) * steps + centres), context.video.pixel_aspects[rows])

    times = context.video.timestamps[rows]
    read = _worth_reading(faces.frames, times, context.video.cuts, axes)
    upper, lower = (_between(read, read_part(part, crops[read], points[read])) for part in (UPPER_FACE, LOWER_FACE))
    seen = 1 / (1 + np.exp(-np.stack([eyes.seen, upper[..., 0], lower[..., 0]], 1).clip(-20, 20)))
    scores = np.concatenate([upper[..., 1:], lower[..., 1:]], 2)
    return [seen, eyes.openings, as_points(eyes.gazes * sides / abs(sides)), eyes.errors, irises, scores]


def _worth_reading(
    frames: Integers, times: Floats, cuts: tuple[int, ...], axes: tuple[Complexes, Complexes]
) -> Integers:
    """All rows but every second one of a face that runs on. A blink is quick, but no other movement is."""
    centres, sides = axes
    runs_on = (np.diff(frames) == 1) & ~np.isin(frames[1:], cuts) & (abs(np.diff(centres)) < 0.2 * abs(sides[1:]))
    skipped = np.zeros(len(frames), bool)
    skipped[1:-1] = runs_on[:-1] & runs_on[1:] & (frames[1:-1] % 2 == 1) & (times[2:] - times[:-2] <= _SLOW_STEP)
    return np.flatnonzero(~skipped)


def _between(read: Integers, values: Floats) -> Floats:
    """Values for all rows: a row that was not read has the mean of its neighbours."""
    rows = np.arange(read[-1] + 1)
    return np.asarray((values[np.searchsorted(read, rows)] + values[np.searchsorted(read, rows, "right") - 1]) / 2)


READINGS = CropMeasure(
    name="readings",
    version=1,
    columns=(
        Column("read_seen", "probability that the eye, the upper face and the lower face can be seen", (3, 2)),
        Column("read_openings", "eye spans", (2,)),
        Column("read_gazes", "x and y of a unit vector, across the line of sight", (2, 2)),
        Column("read_gaze_errors", "expected error of those", (2,)),
        Column("read_irises", "pixels", (2, 2)),
        Column("read_units", "about 0 at rest, and 1 at a posed peak", (2, len(UNITS))),
    ),
    title="",
    compute=_readings,
)
