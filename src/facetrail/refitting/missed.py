"""Faces that tracking missed: fitting one in a box that the user drew, and following it from there."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facetrail.geometry.crop import CROP_SIZE, face_window
from facetrail.geometry.markup import POINT_COUNT
from facetrail.geometry.plane import bounding_box, box_overlap
from facetrail.refitting.completion import mean_face_in
from facetrail.runtime.arrays import Floats
from facetrail.settings import Settings
from facetrail.tracking import flow
from facetrail.tracking.first_pass.fitter import WORTH_FOLLOWING, Fit, GenericFitter
from facetrail.tracking.first_pass.follower import FaceFollower
from facetrail.tracking.models import load_models
from facetrail.tracking.observations import Face
from facetrail.video.frame import Frame, grid_to_view, view_to_grid

_TRIES = [size * np.exp(1j * np.radians(roll)) for size in (1, 0.72) for roll in (0, 60, -60, 120, -120, 180)]
_LEAST_OVERLAP = 0.2  # of a fitted face and its box, which may well be drawn around the whole head
_AGREES = 0.12  # window sides between a generic fit and the correction, within which it is of the same face
_STILL_THE_FACE = 0.8  # correlation with the corrected frame
UNCHECKED_ERROR = 6.0
"""Crop pixels, of points that were carried along and that no network has checked. It makes a face doubtful."""


class Followed(NamedTuple):
    points: Floats
    errors: Floats
    visibility: Floats
    fitted: bool
    """Whether the generic fitter placed the points. Otherwise they are the corrected ones, carried along."""


def face_in_box(frame: Frame, box: Floats, models: Path | None = None) -> tuple[Floats, bool]:
    """The (68, 2) points of the face in an x, y, w, h box, and True; or the mean face in the box, and False."""
    guess = grid_to_view(mean_face_in(box), frame.pixel_aspect)
    fitter = load_models(Settings(models=models)).fitter
    window = face_window(guess)
    fits = [fit for factor in _TRIES if (fit := fitter.fit_new(frame, window.scaled(factor)))]
    faces = [
        fit.face for fit in fits if box_overlap(bounding_box(fit.face.points), bounding_box(guess)) > _LEAST_OVERLAP
    ]
    if not faces and (near := confirm(frame, guess, fitter)):
        faces = [near.face]
    points = min(faces, key=lambda face: face.expected_error).points if faces else guess
    return view_to_grid(points, frame.pixel_aspect), bool(faces)


def confirm(frame: Frame, points: Floats, fitter: GenericFitter, least: float = WORTH_FOLLOWING) -> Fit | None:
    """The generic fitter's own fit, if it sees a face where these points have one, with the `least` log-odds."""
    fit = fitter.fit_near(frame, points)
    if fit is None or not fit.is_sound or fit.face.evidence < least:
        return None
    return fit if face_window(fit.face.points).distance(face_window(points)) < _AGREES else None


def follow_face(
    first: Frame, points: Floats, fit: Fit | None, fitter: GenericFitter
) -> Callable[[Frame], Followed | None]:
    """A function that moves the face with these points in `first` on to a neighbouring frame; None once it is lost.

    The generic models follow it from their `fit`. Where they cannot, it lasts while it looks like the corrected face.
    """
    home = face_window(points)
    seed = face = Face(home, first.grey(home, CROP_SIZE), points, np.full(POINT_COUNT, UNCHECKED_ERROR, np.float32))
    follower = FaceFollower.starting_at(fit) if fit else None

    def advance(frame: Frame) -> Followed | None:
        nonlocal face, follower
        moved = follower is not None and follower.advance(frame, fitter) is not None
        # Tracking judges a face by its whole track. Here each frame must bear it out.
        if follower and moved and fitter.judge(frame, follower.window)[1] > WORTH_FOLLOWING:
            face = follower.fit.face
        elif (alike := _look_alike(seed, face, frame)) is not None:
            face, follower = alike, None
        else:
            return None
        return Followed(face.points, face.errors, face.visibility, fitted=follower is not None)

    return advance


def _look_alike(seed: Face, last: Face, frame: Frame) -> Face | None:
    crop, window, moved, correlation = flow.locate(seed.crop, face_window(last.points), last.points, frame)
    points = flow.follow_points(seed.crop, seed.window, seed.points, crop, window, moved).apply(seed.points)
    face = Face(window, crop, points, seed.errors)
    return face if correlation > _STILL_THE_FACE and face.is_in_view(frame) else None
