"""Faces that tracking missed: fitting one in a box that the user drew, and following it from there."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from facetrail.geometry.crop import CROP_SIZE, face_window
from facetrail.geometry.markup import POINT_COUNT
from facetrail.geometry.plane import as_complex, as_points, bounding_box, box_overlap
from facetrail.refitting.completion import mean_face_in
from facetrail.runtime.arrays import Floats
from facetrail.settings import Settings
from facetrail.tracking import flow
from facetrail.tracking.first_pass.fitter import GenericFitter
from facetrail.tracking.first_pass.follower import FaceFollower
from facetrail.tracking.models import load_models
from facetrail.tracking.observations import Face
from facetrail.video.frame import Frame, grid_to_view, view_to_grid

_TRIES = [size * np.exp(1j * np.radians(roll)) for size in (1, 0.72) for roll in (0, 45, -45, 90, -90, 180)]
_LEAST_OVERLAP = 0.2  # of a fitted face and its box, which may well be drawn around the whole head
_AGREES = 0.12  # window sides between a generic fit and the correction, within which it is of the same face
_STILL_THE_FACE = 0.8  # correlation with the corrected frame
_FOLLOWED_ERROR = 2.5  # crop pixels, of points that were carried along and not fitted


def face_in_box(frame: Frame, box: Floats, models: Path | None = None) -> tuple[Floats, bool]:
    """The (68, 2) points of the face in an x, y, w, h box, and True; or the mean face in the box, and False."""
    guess = grid_to_view(mean_face_in(box), frame.pixel_aspect)
    fitter = load_models(Settings(models=models)).fitter
    window = fitter.landmarks.window_for(guess)
    fits = [fit for factor in _TRIES if (fit := fitter.fit_new(frame, window.scaled(factor)))]
    faces = [
        fit.face for fit in fits if box_overlap(bounding_box(fit.face.points), bounding_box(guess)) > _LEAST_OVERLAP
    ]
    points = min(faces, key=lambda face: face.expected_error).points if faces else guess
    return view_to_grid(points, frame.pixel_aspect), bool(faces)


def follow_face(first: Frame, points: Floats, fitter: GenericFitter) -> Callable[[Frame], Face | None]:
    """A function that moves the face with these points in `first` on to a neighbouring frame; None once it is lost.

    The generic models follow it if they can. Where they cannot, it lasts while it looks like the corrected face.
    """
    home = face_window(points)
    seed = face = Face(home, first.grey(home, CROP_SIZE), points, np.full(POINT_COUNT, _FOLLOWED_ERROR, np.float32))
    fit, follower = fitter.fit_near(first, points), None
    if fit is not None and face_window(fit.face.points).distance(home) < _AGREES:
        follower = FaceFollower.starting_at(fit)
        offsets = as_complex(points - fit.face.points) / face_window(fit.face.points).side

    def advance(frame: Frame) -> Face | None:
        nonlocal face, follower
        if follower is not None and follower.advance(frame, fitter) is not None:
            found = follower.fit.face
            moved = found.points + as_points(offsets * face_window(found.points).side)
            face = Face(found.window, found.crop, moved, found.errors)
        elif (alike := _look_alike(seed, face, frame)) is not None:
            face, follower = alike, None
        else:
            return None
        return face

    return advance


def _look_alike(seed: Face, last: Face, frame: Frame) -> Face | None:
    crop, window, moved, correlation = flow.locate(seed.crop, face_window(last.points), last.points, frame)
    points = flow.follow_points(seed.crop, seed.window, seed.points, crop, window, moved).apply(seed.points)
    face = Face(window, crop, points, seed.errors)
    return face if correlation > _STILL_THE_FACE and face.is_in_view(frame) else None
