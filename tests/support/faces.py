"""Fitted faces of the two portraits, for tests of the steps that come after Step 1."""

import weakref
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from facetrail.geometry.crop import CROP_SIZE, face_window
from facetrail.result import Step
from facetrail.settings import Settings
from facetrail.tracking.face_store import FaceStore
from facetrail.tracking.models import load_models
from facetrail.tracking.observations import Face
from facetrail.video.frame import Frame
from tests.support.clips import SIZE, film_of, hopper


def generic_bases():
    return load_models(Settings()).bases


@cache
def landmarks(portrait):
    """The 68 points in the portrait's own pixels. Model-labelled."""
    return (
        load_models(Settings()).fitter.fit_new(Frame.from_rgb(portrait.image), portrait.face.scaled(1.45)).face.points
    )


def shots(places, portrait=None, size=SIZE):
    """For each place, a frame with the portrait there and its exact face."""
    portrait = portrait or hopper()
    for index, (image, where) in enumerate(zip(film_of({portrait: places}, size), places, strict=True)):
        frame, points = Frame.from_rgb(image, index), portrait.moved(landmarks(portrait), where)
        window = face_window(points)
        yield frame, Face(window, frame.grey(window, CROP_SIZE), points, np.full(68, 1.5, np.float32))


def new_store():
    folder = TemporaryDirectory(ignore_cleanup_errors=True)
    store = FaceStore(Path(folder.name))
    weakref.finalize(store, folder.cleanup)
    return store


def stored(faces, store, first=0):
    """A track of these faces, from frame `first` on."""
    return {frame: store.add(face, Step.GENERIC) for frame, face in enumerate(faces, first)}


def distance(points, truth):
    return np.linalg.norm(points - truth, axis=-1).mean(-1)
