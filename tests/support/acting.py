"""Results whose networks' readings are given, so that what is made of them can be checked exactly."""

from dataclasses import replace

import numpy as np

from facetrail.geometry.plane import bounding_box
from facetrail.measures import completed
from facetrail.measures.facs import UNITS
from facetrail.measures.kinds import Context
from facetrail.measures.pose import ANGLES
from facetrail.measures.readings import READINGS
from facetrail.result import Person, Step
from facetrail.table import Faces
from tests.edits.builders import SHAPE, result

OPEN = 0.1


def actor(frames, person_id=0, name="", opening=OPEN, gaze=(0, 0), x=320, scale=2, **values):
    """Somebody who faces us. Each value is a number or one for each frame; `values` are units, angles or columns."""
    faces = Faces(len(frames), [*READINGS.columns, *ANGLES.columns])
    faces.frames[:], faces.steps[:], faces.points[:] = frames, Step.GENERIC, scale * SHAPE + (x, 180)
    faces.boxes[:] = bounding_box(faces.points)
    for column in ("errors", "visibility", "point_confidence", "confidence", "read_seen"):
        faces[column][:] = 1
    for column in ("yaw", "pitch", "roll", "read_units"):
        faces[column][:] = 0
    faces.read_openings.T[:], faces.read_gaze_errors[:] = opening, 0.05
    faces.read_gazes.swapaxes(0, 1)[:] = gaze
    faces.read_irises[:] = faces.points[:, 36:48].reshape(-1, 2, 6, 2).mean(2)
    for key, value in values.items():
        (faces.read_units[..., list(UNITS).index(key)].T if key in UNITS else faces[key])[:] = value
    return Person(person_id, faces, name, b"portrait")


def acted(*people, count=None, fps=25, cuts=(), **options):
    made = result(frames=range(count or max(person.frames[-1] for person in people) + 1), **options)
    video = replace(made.video, fps=fps, timestamps=np.arange(len(made.video.frames)) / fps, cuts=cuts)
    measured = (replace(person, faces=completed(person.faces, Context(video, {}))) for person in people)
    return replace(made, video=video, people=tuple(measured))


def alone(count, fps=25, cuts=(), **values):
    return acted(actor(range(count), **values), fps=fps, cuts=cuts).people[0]


def lids(count, *blinks, fps=25, usual=OPEN):
    """Openings with a blink of a quarter of a second, deepest at each of these seconds."""
    times = np.arange(count) / fps
    closures = [np.interp(times - at, [-0.09, -0.02, 0.02, 0.16], [0, 0.95, 0.95, 0]) for at in blinks]
    return usual * (1 - np.max([np.zeros(count), *closures], 0))


def pulse(count, start, stop, height=1.0, rest=0.0):
    return np.where((np.arange(count) >= start) & (np.arange(count) < stop), height, rest)


def starts(flags):
    return np.flatnonzero(np.diff(np.nan_to_num(flags), prepend=0) > 0).tolist()
