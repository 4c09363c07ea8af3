"""Fit 68 points to one face in one frame with the generic networks."""

import math
from typing import NamedTuple

from facetrail.geometry.crop import CROP_SIZE, face_window, mirrored, mirrored_points
from facetrail.geometry.markup import MIRRORED
from facetrail.geometry.plane import Window, as_complex
from facetrail.networks.interfaces import Detector, LandmarkNetwork
from facetrail.networks.refiner import Refiner
from facetrail.runtime.arrays import Complexes, Floats, Pixels
from facetrail.tracking.observations import Face
from facetrail.video.frame import Frame

_SURE = 6.0  # log-odds that a new face needs from the landmark network and the detector together
_BEYOND_DOUBT = 17.0  # log-odds from the landmark network above which the detector is not asked again
_DETECTOR_WEIGHT = 5.0
_MOST_ERROR = 4.5  # crop pixels of expected error, above which a fit is rejected


class Fit(NamedTuple):
    face: Face
    presence: float
    """The refiner's log-odds that the points lie on a face."""
    lead: Complexes
    """(68,) where the refiner's starting points lay, from its answer, in sides of the window.

    Starting there again in the next frame gives the refiner what the mesh knew, without running the mesh.
    """

    @property
    def is_sound(self) -> bool:
        return self.presence > 0 and self.face.expected_error < _MOST_ERROR


class GenericFitter:
    def __init__(self, detector: Detector, landmarks: LandmarkNetwork) -> None:
        self.detector, self.landmarks, self._refiner = detector, landmarks, Refiner()

    def fit_new(self, frame: Frame, window: Window) -> Fit | None:
        """The face in a detection's window, if the networks together are sure that there is one."""
        rough = self.landmarks.fit(frame, window, least_presence=-7)
        rough = rough and self.landmarks.fit(frame, rough.window, least_presence=0)
        rough = rough and self.landmarks.fit(frame, rough.window, least_presence=1)
        if rough is None:
            return None
        start = (rough.points + self._guess_in_mirror(frame, rough.window)) / 2
        fit = self.refine(frame, start, thorough=True)
        if not fit.is_sound or not fit.face.window.coincides(window):
            return None
        sure = rough.presence > _BEYOND_DOUBT or self._evidence(frame, fit.face.window, rough.presence) > _SURE
        return fit if sure else None

    def _guess_in_mirror(self, frame: Frame, window: Window) -> Floats:
        """The mesh errs in other ways on a mirror image, so the mean of both guesses is better than either."""
        rough = self.landmarks.fit(frame, window, flipped=True)
        assert rough
        return window.to_frame(mirrored_points(window.to_crop(rough.points, CROP_SIZE)), CROP_SIZE)

    def _evidence(self, frame: Frame, window: Window, presence: float) -> float:
        """Log-odds from the mesh and from a second, centred look by the detector; they are fooled by other things."""
        hits = self.detector.detect(frame, [window.scaled(3.5)], least_score=0.3)
        score = max((hit.score for hit in hits if hit.window.coincides(window)), default=0.01)
        return presence + _DETECTOR_WEIGHT * math.log(score / (1.001 - score))

    def fit_near(self, frame: Frame, points: Floats) -> Fit | None:
        """The face that is about where the points are, if the mesh sees one."""
        window = self.landmarks.window_for(points)
        rough = self.landmarks.fit(frame, window, least_presence=-3)
        if rough and (rough.presence < 0 or rough.window.distance(window) > 0.08):
            rough = self.landmarks.fit(frame, rough.window, least_presence=0)
        return self.refine(frame, rough.points) if rough else None

    def refine(self, frame: Frame, start: Floats, thorough: bool = False) -> Fit:
        window = face_window(start)
        return self.refine_in(frame.grey(window, CROP_SIZE), window, start, thorough)

    def refine_in(self, crop: Pixels, window: Window, start: Floats, thorough: bool = False) -> Fit:
        """Refine points within a crop. `thorough` averages with the mirror image, which costs a second pass."""
        inside = window.to_crop(start, CROP_SIZE)
        answer = self._refiner(crop, inside)
        points, errors = answer.points, answer.errors
        if thorough:
            other = self._refiner(*mirrored(crop, inside))
            points, errors = (points + mirrored_points(other.points)) / 2, (errors + other.errors[MIRRORED]) / 2
        face = Face(window, crop, window.to_frame(points, CROP_SIZE), errors)
        return Fit(face, answer.presence, as_complex(inside - points) / CROP_SIZE)
