"""What is measured on a finished track: one file for each thing, and its line in `MEASURES`.

Reading a result imports these files, so each imports its networks and decoders only when it computes.
"""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from facetrail.errors import InputError
from facetrail.measures import blinks, gaze, irises, openings, pose, quality, readings, units, visibility
from facetrail.measures.kinds import Context, Measure, PointMeasure
from facetrail.table import CORE, Column, Faces, Values, columns_of

MEASURES: list[Measure] = [
    irises.IRISES,
    pose.ANGLES,
    pose.POSE,
    readings.READINGS,
    visibility.VISIBILITY,
    openings.EYE_OPENING,
    openings.MOUTH_OPENING,
    blinks.BLINKS,
    gaze.GAZE_DIRECTION,
    units.ACTION_UNITS,
    quality.QUALITY,
]
"""In the order of the CSV. A measure may use the columns of those before it."""


def measures_of(tables: Sequence[Faces] = (), also: Iterable[str] = ()) -> list[Measure]:
    """The default measures, those that any of the tables has, and those that are named."""
    names, known = set(also), [measure.name for measure in MEASURES]
    if unknown := names.difference(known):
        raise InputError(f"there is no measure {min(unknown)!r}; the measures are: {', '.join(known)}")
    return [one for one in MEASURES if one.default or one.name in names or any(map(one.is_in, tables))]


def exported_columns(tables: Sequence[Faces], also: Iterable[str] = ()) -> list[Column]:
    """The columns of `measures_of`, and then any that another release stored."""
    known = {column.name: column for measure in measures_of(tables, also) for column in measure.columns}
    others = [column for name, column in columns_of(tables).items() if name not in known and name not in CORE]
    return [column for column in (*known.values(), *others) if column.headers]


def with_measures(faces: Faces, measures: Iterable[Measure], context: Context) -> Faces:
    """The table with these measures anew: worked out on first use if they come from points, and otherwise blank."""
    for measure in measures:
        faces = _with_measure(faces, measure, context)
    return faces


def completed(faces: Faces, context: Context) -> Faces:
    """One person's table, with the default measures that it lacks."""
    return with_measures(faces, [measure for measure in measures_of() if not measure.is_in(faces)], context)


def is_of_whole_person(measure: Measure) -> bool:
    return isinstance(measure, PointMeasure) and measure.whole_person


def without_whole_person(faces: Faces) -> Faces:
    """For a refit's table, which mixes people. Those measures are worked out once the edits say who is who."""
    names = {column.name for measure in filter(is_of_whole_person, MEASURES) for column in measure.columns}
    kept = [column for name, column in faces.columns.items() if name not in names]
    return Faces(len(faces), kept, lambda column: faces[column.name])


def _with_measure(faces: Faces, measure: Measure, context: Context) -> Faces:
    if not isinstance(measure, PointMeasure) or not len(faces):
        return faces.adding(measure.columns, lambda column: column.blank(len(faces)))

    @cache
    def computed() -> dict[str, Values]:
        pairs = zip(measure.columns, measure.compute(faces, context), strict=True)
        return {column.name: np.asarray(values, column.type) for column, values in pairs}

    return faces.adding(measure.columns, lambda column: computed()[column.name])
