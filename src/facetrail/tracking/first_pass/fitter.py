"""Fit 68 points to one face in one frame with the generic networks, and weigh the evidence that it is a face."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facetrail.geometry.crop import CROP_SIZE, face_window, mirrored, mirrored_points
from facetrail.geometry.markup import MIRRORED
from facetrail.geometry.plane import Window, as_complex
from facetrail.networks.calibration import CONVINCING, shipped_calibration
from facetrail.networks.detector import Tile
from facetrail.networks.interfaces import Detector, Landmarker
from facetrail.networks.landmarks import RoughFace
from facetrail.networks.refiner import Refiner
from facetrail.networks.second_opinion import SecondOpinion
from facetrail.runtime.arrays import Complexes, Floats, Pixels
from facetrail.tracking.observations import ALL_VISIBLE, Face
from facetrail.video.frame import Frame

WORTH_FOLLOWING = 0.0
"""The log-odds from which a new face is followed. Whether it is reported is decided by its whole track."""
LOST = -2.5
"""The log-odds below which a face that was there a frame ago is taken to be gone."""
_CLOSER = 0.9  # a new face is also fitted in a window this much tighter; averaging the fits evens out their errors
_ERROR_LEFT = 0.9  # the share of the landmark network's error that the refiner leaves, at the least
_LARGE = 64  # pixels of a window's side, beyond which size says nothing more
_HOPELESS = -2.0  # a new candidate whose first fit has less presence (log-odds) is dropped, to save time
_OFF_CENTRE = 0.08  # sides; the landmark network looks again if the face was farther than this from its window


class Fit(NamedTuple):
    face: Face
    is_sound: bool
    """Whether the refiner takes the points to lie on a face."""
    lead: Complexes
    """(68,) where the refiner's starting points lay, from its answer, in sides of the window.

    Starting there again in the next frame gives the refiner what the landmark network knew, without running it.
    """
    refiner_error: float
    """The mean error that the refiner alone expects. It changes when the face's look does."""
    least_errors: Floats | float = 0.0
    """A floor under the points' errors, from the landmark network. The refiner alone is too sure of a covered face."""


class GenericFitter:
    def __init__(self, detector: Detector, landmarks: Landmarker, second_opinion: SecondOpinion) -> None:
        self.detector, self.landmarks, self._refiner = detector, landmarks, Refiner()
        self.second_opinion, self._calibration = second_opinion, shipped_calibration()

    def faces_in(self, frame: Frame, tiles: list[Tile]) -> list[Face]:
        """The faces that one frame alone gives evidence of."""
        fits = (self.fit_new(frame, hit.window, score=hit.score) for hit in self.detector.detect(frame, tiles))
        return [fit.face for fit in fits if fit and fit.face.evidence > CONVINCING]

    def fit_new(
        self,
        frame: Frame,
        window: Window,
        least: float = WORTH_FOLLOWING,
        score: float | None = None,
        thorough: bool = True,
    ) -> Fit | None:
        """The face in a window. `score` is the detector's, if it found it.

        `thorough` averages several fits. In a track, the solve over time does that.
        """
        first = self.landmarks(frame, window)
        if first.presence < least + _HOPELESS:
            return None
        rough, evidence = self.judge(frame, first.window, off_centre=math.inf)
        evidence = evidence if score is None else self._calibration.evidence_of_detection(evidence, score)
        if evidence < least or not rough.window.coincides(window):
            return None
        if not thorough:
            return _judged(self.refine(frame, self.second_opinion(frame, rough).points), evidence, rough)
        looks = [self.landmarks(frame, rough.window.scaled(_CLOSER), way) for way in (False, True)]
        looks = [rough, self.landmarks(frame, rough.window, True), *looks]
        points, visibility = (np.mean([getattr(look, part) for look in looks], 0) for part in ("points", "visibility"))
        rough = replace(rough, points=points, visibility=visibility)
        points = np.mean([self.second_opinion(frame, rough, way).points for way in (False, True)], 0)
        return _judged(self.refine(frame, points, thorough=True), evidence, rough)

    def fit_near(self, frame: Frame, points: Floats, in_mirror: bool = False, hurried: bool = False) -> Fit | None:
        """The face that is about where the points are, unless it is `LOST`. A `hurried` fit has no second opinion."""
        rough, evidence = self.judge(frame, face_window(points), in_mirror=in_mirror)
        if evidence <= LOST:
            return None
        start = rough if hurried else self.second_opinion(frame, rough, in_mirror)
        return _judged(self.refine(frame, start.points), evidence, rough)

    def judge(
        self, frame: Frame, window: Window, off_centre: float = _OFF_CENTRE, in_mirror: bool = False
    ) -> tuple[RoughFace, float]:
        """What the landmark network makes of a window, and the log-odds of a face there by both networks."""
        rough = self.landmarks(frame, window, in_mirror)
        if rough.window.distance(window) > off_centre:
            rough = self.landmarks(frame, rough.window, in_mirror)
        return rough, self._calibration.evidence(self.signs(frame, rough))

    def signs(self, frame: Frame, rough: RoughFace) -> list[float]:
        """What speaks for or against a face. Its size does too, as specks pass for faces most easily."""
        size = math.log(min(abs(rough.window.side), _LARGE))
        return [self.detector.score(frame, rough.window), rough.presence, math.log(rough.errors.mean()), size]

    def refine(self, frame: Frame, start: Floats, thorough: bool = False) -> Fit:
        window = face_window(start)
        return self.refine_in(frame.grey(window, CROP_SIZE), window, start, thorough)

    def refine_in(
        self, crop: Pixels, window: Window, start: Floats, thorough: bool = False, visibility: Floats = ALL_VISIBLE
    ) -> Fit:
        """Refine points within a crop. `thorough` averages with the mirror image, which costs a second pass."""
        inside = window.to_crop(start, CROP_SIZE)
        answer = self._refiner(crop, inside)
        points, errors = answer.points, answer.errors
        if thorough:
            other = self._refiner(*mirrored(crop, inside))
            points, errors = (points + mirrored_points(other.points)) / 2, (errors + other.errors[MIRRORED]) / 2
        face = Face(window, crop, window.to_frame(points, CROP_SIZE), errors, visibility, math.nan)
        return Fit(
            face, answer.presence > 0, as_complex(inside - points) / CROP_SIZE, float(errors.sum()) / len(errors)
        )


def _judged(fit: Fit, evidence: float, rough: RoughFace) -> Fit:
    least = _ERROR_LEFT * rough.errors
    face = replace(fit.face, errors=np.maximum(fit.face.errors, least), visibility=rough.visibility, evidence=evidence)
    return fit._replace(face=face, least_errors=least)
