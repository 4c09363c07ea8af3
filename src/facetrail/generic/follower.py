"""Follow one face from frame to frame, in either direction, with the least work that each frame allows.

Optical flow moves the points in every frame. The refiner checks them whenever flow leaves something
unexplained, and at least every few frames. The mesh runs on key frames, blinks and doubt.
"""

from dataclasses import dataclass

import numpy as np

from facetrail import flow
from facetrail.arrays import Floats, Pixels
from facetrail.faces import Face
from facetrail.generic.fitter import Fit, GenericFitter
from facetrail.shape.crop import CROP_SIZE, face_window
from facetrail.shape.geometry import Window, as_complex, as_points
from facetrail.shape.markup import LOWER_INNER_LIP, UPPER_INNER_LIP, UPPER_LIDS
from facetrail.video.frame import Frame

_MESH_EVERY = 12
_REFINE_EVERY = 2
_ALIGNED = 0.8  # correlation with the last frame's face
_SMOOTH = 0.93
_UNEXPLAINED = 0.55  # crop pixels of flow error at a lid or lip
_LIVELY = UPPER_LIDS + UPPER_INNER_LIP + LOWER_INNER_LIP
_DOUBT_RISE = 1.25  # over the doubt at the last key frame
_MOST_DOUBT = 6.0  # crop pixels
_LEAST_IN_FRAME = 0.5


@dataclass
class Follower:
    fit: Fit
    """The face in the last frame."""
    key_doubt: float
    since_mesh: int = 0
    since_refined: int = 0
    velocity: complex = 0

    @classmethod
    def starting_at(cls, fit: Fit) -> "Follower":
        return cls(fit, fit.face.doubt)

    def advance(self, frame: Frame, fitter: GenericFitter) -> flow.Motion | None:
        """Move on to a neighbouring frame. Gives the motion, or None if the face is lost."""
        last = self.fit.face
        crop, window, moved, likeness = self._locate(frame)
        motion = flow.follow_points(last.crop, last.window, last.points, crop, window, moved)
        points = motion.apply(last.points)
        fit = self._measure(frame, fitter, Face(window, crop, points, last.errors), likeness, motion.errors)
        if fit is None or np.count_nonzero(frame.holds(fit.face.points)) < _LEAST_IN_FRAME * len(points):
            return None
        self.fit, self.velocity = fit, moved.centre - last.window.centre if likeness > _ALIGNED else 0
        return motion

    def _locate(self, frame: Frame) -> tuple[Pixels, Window, Window, float]:
        """The new crop and its window, where the last crop's window has moved, and how alike the two are."""
        last = self.fit.face
        ideal = face_window(last.points)

        def look(guess: Window) -> tuple[Pixels, Window, Window, float]:
            window = ideal.carried(last.window, guess)
            crop = frame.grey(window, CROP_SIZE)
            return crop, window, *flow.align(last.crop, crop, window, guess)

        guess = Window(last.window.centre + self.velocity, last.window.side)
        found = look(guess)
        if found[3] < _SMOOTH:
            found = max(
                found,
                look(flow.search(last.crop, frame, last.window)),
                key=lambda option: option[3] - 0.03 * (option is not found),
            )
        _, window, moved, likeness = found
        if likeness < _ALIGNED - 0.2 or moved.distance(Window(moved.centre, last.window.side)) > 0.06:
            return *look(last.window)[:2], last.window, 0.0
        return look(moved) if ideal.carried(last.window, moved).distance(window) > 0.025 else found

    def _measure(
        self, frame: Frame, fitter: GenericFitter, moved: Face, likeness: float, flow_errors: Floats
    ) -> Fit | None:
        self.since_mesh, self.since_refined = self.since_mesh + 1, self.since_refined + 1
        if self.since_mesh < _MESH_EVERY and likeness > _ALIGNED:
            if self.since_refined < _REFINE_EVERY and likeness > _SMOOTH and flow_errors[_LIVELY].max() < _UNEXPLAINED:
                return self.fit._replace(face=moved)
            start = as_points(as_complex(moved.points) + self.fit.lead * moved.window.side)
            fit = fitter.refine_in(moved.crop, moved.window, start)
            if fit.presence > 0 and fit.face.doubt < _DOUBT_RISE * self.key_doubt:
                self.since_refined = 0
                return fit._replace(lead=self.fit.lead)
        key = fitter.fit_near(frame, moved.points)
        if key is None or key.presence < 0 or key.face.doubt > _MOST_DOUBT:
            return None
        self.since_mesh, self.since_refined, self.key_doubt = 0, 0, key.face.doubt
        return key
