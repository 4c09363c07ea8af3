"""Follow one face from frame to frame, in either direction, with the least work that each frame allows.

Optical flow moves the points in every frame. The refiner checks them whenever flow leaves something
unexplained, and at least every few frames. The landmark network runs on key frames: every twelfth, and any in
which the expected error changes, as when something covers the face or leaves it.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from facetrail.geometry.crop import CROP_SIZE
from facetrail.geometry.markup import LOWER_INNER_LIP, UPPER_INNER_LIP, UPPER_LIDS
from facetrail.geometry.plane import Window, as_complex, as_points
from facetrail.runtime.arrays import Floats
from facetrail.tracking import flow
from facetrail.tracking.first_pass.fitter import WORTH_FOLLOWING, Fit, GenericFitter
from facetrail.tracking.observations import Face
from facetrail.video.frame import Frame

_KEY_EVERY = 12  # frames, at most, between two key frames
_MANY_KEYS = 8  # after so many, the face is beyond doubt, and calm key frames come half as often
_REFINE_EVERY = 3  # frames, at most, between two runs of the refiner
_ALIGNED = 0.8  # the correlation with the last frame's face above which flow is trusted
_CALM = 0.95  # below this correlation something may be coming before the face, and key frames come sooner
_UNEXPLAINED = 0.55  # crop pixels of flow error at a lid or lip that call for the refiner
_FINEST = 0.35  # pixels of the frame; in a small face, less than this is only noise
_LIVELY = UPPER_LIDS + UPPER_INNER_LIP + LOWER_INNER_LIP
_ERROR_CHANGE = 1.25  # the factor by which the expected error may differ from the last key frame's
_PATIENCE = 25  # frames for which a face is followed with the evidence against it


@dataclass(eq=False)
class FaceFollower:
    fit: Fit
    """The face in the last frame."""
    key_error: float
    since_key: int = 0
    since_refined: int = 0
    since_seen: int = 0
    """Frames since the networks last found the face `WORTH_FOLLOWING`."""
    keys: int = 0
    """The number of key frames so far."""
    looks: int = 0
    """How many of them were appraised."""
    least_error: float = math.inf
    """Of the faces that have been kept as portraits."""
    velocity: complex = 0
    correlation: float = 1.0
    """Of the face with the one in the frame before."""

    @classmethod
    def starting_at(cls, fit: Fit) -> FaceFollower:
        return cls(fit, fit.refiner_error)

    @property
    def window(self) -> Window:
        return self.fit.face.window

    def fork(self) -> FaceFollower:
        return replace(self)

    def advance(self, frame: Frame, fitter: GenericFitter) -> flow.Motion | None:
        """Move on to a neighbouring frame. Gives the motion, or None if the face is lost."""
        last = self.fit.face
        crop, window, moved, correlation = flow.locate(last.crop, last.window, last.points, frame, self.velocity)
        motion = flow.follow_points(last.crop, last.window, last.points, crop, window, moved, last.visibility)
        carried = Face(window, crop, motion.apply(last.points), last.errors, last.visibility, is_carried=True)
        fit = self._measure(frame, fitter, carried, correlation, motion.errors)
        self.since_seen = 0 if fit and fit.face.evidence > WORTH_FOLLOWING else self.since_seen + 1
        if fit is None or self.since_seen > _PATIENCE or not fit.face.is_in_view(frame):
            return None
        self.fit, self.velocity = fit, moved.centre - last.window.centre if correlation > _ALIGNED else 0
        self.correlation = correlation
        return motion

    def _measure(
        self, frame: Frame, fitter: GenericFitter, moved: Face, correlation: float, flow_errors: Floats
    ) -> Fit | None:
        self.since_key, self.since_refined = self.since_key + 1, self.since_refined + 1
        key_every = _KEY_EVERY * (1 if self.keys < _MANY_KEYS else 2)
        if self.since_key < (key_every if correlation > _CALM else _REFINE_EVERY) and correlation > _ALIGNED:
            if (
                self.since_refined < _REFINE_EVERY
                and correlation > flow.SMOOTH
                and flow_errors[_LIVELY].max() < max(_UNEXPLAINED, _FINEST * CROP_SIZE / abs(moved.window.side))
            ):
                return self.fit._replace(face=moved)
            start = as_points(as_complex(moved.points) + self.fit.lead * moved.window.side)
            fit = fitter.refine_in(moved.crop, moved.window, start, visibility=moved.visibility)
            if fit.is_sound and 1 / _ERROR_CHANGE < fit.refiner_error / self.key_error < _ERROR_CHANGE:
                self.since_refined = 0
                fit.face.errors = np.maximum(fit.face.errors, self.fit.least_errors)
                return self.fit._replace(face=fit.face)
        # The network errs in other ways on a mirror image, and the solve over time averages the two. In trouble
        # they can differ widely, and the points would jump to and fro.
        in_mirror = self.since_key == key_every and self.keys % 2 == 1
        # A face that flow cannot follow is blurred, and gains nothing from a second opinion.
        key = fitter.fit_near(frame, moved.points, in_mirror, hurried=correlation <= _ALIGNED)
        if key is None:
            return None
        self.since_key, self.since_refined, self.key_error = 0, 0, key.refiner_error
        self.keys += 1
        return key
