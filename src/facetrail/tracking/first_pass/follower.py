"""Follow one face from frame to frame, in either direction, with the least work that each frame allows.

Optical flow moves the points in every frame. The refiner checks them whenever flow leaves something
unexplained, and at least every few frames. The landmark network runs on key frames: every twelfth, and any in
which the expected error rises.
"""

from dataclasses import dataclass, replace

from facetrail.geometry.markup import LOWER_INNER_LIP, UPPER_INNER_LIP, UPPER_LIDS
from facetrail.geometry.plane import Window, as_complex, as_points
from facetrail.runtime.arrays import Floats
from facetrail.tracking import flow
from facetrail.tracking.first_pass.fitter import Fit, GenericFitter
from facetrail.tracking.observations import Face
from facetrail.video.frame import Frame

_MESH_EVERY = 12  # frames, at most, between two key frames
_REFINE_EVERY = 3  # frames, at most, between two runs of the refiner
_ALIGNED = 0.8  # the correlation with the last frame's face above which flow is trusted
_UNEXPLAINED = 0.55  # crop pixels of flow error at a lid or lip that call for the refiner
_LIVELY = UPPER_LIDS + UPPER_INNER_LIP + LOWER_INNER_LIP
_ERROR_RISE = 1.25  # an expected error of so many times the last key frame's calls for a new key frame


@dataclass(eq=False)
class FaceFollower:
    fit: Fit
    """The face in the last frame."""
    key_error: float
    since_mesh: int = 0
    since_refined: int = 0
    keys: int = 0
    """The number of key frames so far."""
    velocity: complex = 0
    correlation: float = 1.0
    """Of the face with the one in the frame before."""

    @classmethod
    def starting_at(cls, fit: Fit) -> "FaceFollower":
        return cls(fit, fit.face.expected_error)

    @property
    def window(self) -> Window:
        return self.fit.face.window

    def fork(self) -> "FaceFollower":
        return replace(self)

    def advance(self, frame: Frame, fitter: GenericFitter) -> flow.Motion | None:
        """Move on to a neighbouring frame. Gives the motion, or None if the face is lost."""
        last = self.fit.face
        crop, window, moved, correlation = flow.locate(last.crop, last.window, last.points, frame, self.velocity)
        motion = flow.follow_points(last.crop, last.window, last.points, crop, window, moved)
        points = motion.apply(last.points)
        fit = self._measure(frame, fitter, Face(window, crop, points, last.errors), correlation, motion.errors)
        if fit is None or not fit.face.is_in_view(frame):
            return None
        self.fit, self.velocity = fit, moved.centre - last.window.centre if correlation > _ALIGNED else 0
        self.correlation = correlation
        return motion

    def _measure(
        self, frame: Frame, fitter: GenericFitter, moved: Face, correlation: float, flow_errors: Floats
    ) -> Fit | None:
        self.since_mesh, self.since_refined = self.since_mesh + 1, self.since_refined + 1
        if self.since_mesh < _MESH_EVERY and correlation > _ALIGNED:
            if (
                self.since_refined < _REFINE_EVERY
                and correlation > flow.SMOOTH
                and flow_errors[_LIVELY].max() < _UNEXPLAINED
            ):
                return self.fit._replace(face=moved)
            start = as_points(as_complex(moved.points) + self.fit.lead * moved.window.side)
            fit = fitter.refine_in(moved.crop, moved.window, start)
            if fit.is_sound and fit.face.expected_error < _ERROR_RISE * self.key_error:
                self.since_refined = 0
                return fit._replace(lead=self.fit.lead)
        key = fitter.fit_near(frame, moved.points)
        if key is None or not key.is_sound:
            return None
        self.since_mesh, self.since_refined, self.key_error = 0, 0, key.face.expected_error
        self.keys += 1
        return key
