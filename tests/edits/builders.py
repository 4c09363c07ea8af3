"""Results made up of one face shape that stands at chosen places."""

from pathlib import Path

import numpy as np

from facetrail.geometry.plane import bounding_box
from facetrail.measures.pose import POSE
from facetrail.measures.readings import READINGS
from facetrail.networks.weights import load_weights
from facetrail.result import Person, Result, Step, VideoInfo
from facetrail.table import Faces

FRAMES = 60
SHAPE = load_weights("head")["mean"][:, :2] / 2


def face(x, frame=0):
    """A face about 70 px wide, which drifts down by a fifth of a pixel a frame."""
    return np.add(SHAPE, [x, 100 + frame / 5]).astype(np.float32)


def person(person_id, x, frames=range(FRAMES)):
    faces = Faces(len(frames), [*POSE.columns, *READINGS.columns])
    faces.frames[:], faces.errors[:], faces.visibility[:] = frames, 3.5, 1
    faces.points[:] = [face(x, frame) for frame in frames]
    faces.boxes[:] = bounding_box(faces.points)
    faces.point_confidence[:], faces.confidence[:], faces.pose[:], faces.steps[:] = 0.75, 0.75, 0.5, Step.GENERIC
    return Person(person_id, faces, portrait=b"portrait at %d" % x)


def result(*people, frames=range(FRAMES), path=Path("/nowhere/clip.mp4"), fingerprint="abc", **settings):
    count = len(frames)
    video = VideoInfo(
        path, fingerprint, 25.0, frames.start, np.array(frames) / 25, np.tile([640, 360], (count, 1)), np.ones(count)
    )
    return Result(video, people, settings)


def assert_same(these, those):
    for name, value in vars(these.video).items():
        np.testing.assert_array_equal(getattr(those.video, name), value)
    assert (these.settings, these.release) == (those.settings, those.release)
    assert [(p.id, p.name, p.portrait) for p in these.people] == [(p.id, p.name, p.portrait) for p in those.people]
    for this, that in zip(these.people, those.people, strict=True):
        for name in this.columns.keys() & that.columns.keys():
            np.testing.assert_array_equal(getattr(this, name), getattr(that, name))
