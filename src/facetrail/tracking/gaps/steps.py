"""Steps 2 to 4 over the people of one stretch of a video."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from facetrail.geometry.crop import CROP_SIZE, face_window
from facetrail.geometry.plane import as_complex, as_points
from facetrail.result import Step, VideoInfo
from facetrail.runtime.arrays import Floats
from facetrail.tracking import flow
from facetrail.tracking.face_store import FaceStore
from facetrail.tracking.first_pass.fitter import WORTH_FOLLOWING
from facetrail.tracking.gaps.order import PROBES, Gap, expected_window, gaps_to_search, is_leaving, search_gap
from facetrail.tracking.models import GenericModels
from facetrail.tracking.observations import Face
from facetrail.tracking.people import People, TrackedPerson
from facetrail.tracking.personal.detector.mixture import Hit
from facetrail.tracking.personal.detector.training import update
from facetrail.tracking.personal.learning import (
    FEWEST_TO_LEARN,
    LIKE_ENOUGH,
    PersonalModel,
    doubtful_frames,
    refit_frames,
)
from facetrail.tracking.personal.search import (
    DETECTED,
    examples_of,
    scenes_around,
    search_near,
    train_detector,
)
from facetrail.video.cache import FrameCache
from facetrail.video.frame import Frame

_WORTH_FITTING = -0.6  # the least score of the person's detector that is worth a fit, next to a known frame
_WORTH_FITTING_AFAR = -0.15  # the same farther into a gap
_LIKE_IN_A_CROWD = 0.72  # a stricter failure check, for a fit that a surer face overlaps
_BESIDE, _UPDATE_EXAMPLES = 25, 8  # Step 4 learns from frames this near a gap, and from so many of them
_UPDATE_SCENES_EVERY = 4
_SECOND_PROBES = (1, 2, 4, 7)  # Step 4's distances from a known frame; 4 and 7 are ones that Step 2 skipped
_REACH = 9, PROBES[-1]  # frames outside and inside a gap that the steps look at, even if they find nothing

GapWork = Callable[[TrackedPerson, Gap], None]


@dataclass
class PersonalSteps:
    people: People
    stretch: range
    video: VideoInfo
    frames: FrameCache
    store: FaceStore
    models: GenericModels

    def refit(self) -> None:
        """Step 3: fit each person's own model to their doubtful faces."""
        for person in self.people.established:
            if person.model:
                self._refit(person, [at for at in doubtful_frames(person.track, person.model) if at in self.stretch])

    def close_gaps(self, works: Sequence[GapWork]) -> None:
        """Give each gap to the first of the `works`, and what is left of it to the next.

        Everybody's gaps come in order of time, so that frames need decoding again only where they overflow the cache.
        """

        def work_on(stop: tuple[TrackedPerson, Gap]) -> None:
            person, gap = stop[0], stop[1].untouched(stop[0].track)
            for work in works:
                for part in gap.open_parts(person.track):
                    work(person, part)

        people = self.people.established
        stops = [(person, gap) for person in people for gap in gaps_to_search(person.track, self.video, self.stretch)]
        self.frames.for_each(stops, lambda stop: stop[1].near_ends(*_REACH), work_on)

    def detect(self, person: TrackedPerson, gap: Gap) -> None:
        """Step 2: search a gap with the person's own detector. Their model, if they have one, checks what it finds."""
        if not person.detector and len(person.sample) >= FEWEST_TO_LEARN:
            # The negatives come from the frames beside the gap, which are decoded anyway.
            person.scenes = scenes_around([(self.frames.get(end), person.track[end].window) for end, _ in gap.ends])
            self._train_detector(person)
        if person.detector:
            search_gap(gap, partial(self._detect_near, person))
            self._refit(person, [frame for frame in gap.frames if frame in person.track])

    def update(self, person: TrackedPerson, gap: Gap, retrain: bool) -> None:
        """Step 4: teach the detector the faces that Step 3 has fitted beside a gap, and search and fit it again."""
        if not (person.detector and person.model):
            return
        beside = sorted({frame for frame in gap.near_ends(_BESIDE, 0) if frame in person.track})
        fitted = [frame for frame in beside if person.track[frame].step == Step.MODEL]
        if fitted and retrain:
            self._train_detector(person)
        elif fitted:
            examples = examples_of(person.track, fitted, _UPDATE_EXAMPLES, self.store)
            update(person.detector, examples, person.scenes[::_UPDATE_SCENES_EVERY])
        search_gap(gap, partial(self._fit_near, person), _SECOND_PROBES)

    def fit_from(self, person: TrackedPerson, frame: Frame, start: Floats, step: Step) -> bool:
        """Fit the person's model from rough points, and keep the face if it passes the failure check."""
        assert person.model
        face = self._model_fit(person.model, frame, start)
        return face is not None and self._keep(person, frame, face, step)

    def _refit(self, person: TrackedPerson, frames: list[int]) -> None:
        """A face that fails the model's check is dropped if only Step 2 found it, or if a surer face overlaps it."""
        correlations = refit_frames(person.track, frames, person.model, self.store) if person.model else {}
        for frame, correlation in correlations.items():
            seen = person.track[frame]
            if seen.step == Step.DETECTOR or (
                correlation < _LIKE_IN_A_CROWD and self.people.is_behind(frame, seen.window, seen.expected_error)
            ):
                del person.track[frame]

    def _train_detector(self, person: TrackedPerson) -> None:
        others = [other.sample for other in self.people.established if other is not person]
        person.detector = train_detector(person.sample | person.track, others, person.scenes, self.store)

    def _detect_near(self, person: TrackedPerson, index: int, known: int) -> bool:
        hit = self._search_near(person, index, known)
        return hit is not None and self._accept_hit(person, self.frames.get(index), hit)

    def _search_near(self, person: TrackedPerson, index: int, known: int) -> Hit | None:
        assert person.detector
        distance, way = abs(index - known), 1 if index > known else -1
        if distance > 2 and is_leaving(person.track, known, way, self.video):
            return None
        expected = expected_window(person.track, known, index)
        return search_near(person.detector, self.frames.get(index, way), expected, distance)

    def _accept_hit(self, person: TrackedPerson, frame: Frame, hit: Hit | None) -> bool:
        if hit is None or hit.score < DETECTED:
            return False
        fit = self.models.fitter.refine(frame, self.models.fitter.refine(frame, hit.points).face.points)
        return fit.is_sound and self._keep(person, frame, fit.face, Step.DETECTOR)

    def _fit_near(self, person: TrackedPerson, index: int, known: int) -> bool:
        frame, last = self.frames.get(index, index - known), person.track[known]
        is_neighbour = abs(index - known) == 1 and last.has_points
        if is_neighbour and self.fit_from(person, frame, _carried(self.store.face(last.slot), frame), Step.UPDATE):
            return True
        hit, least = self._search_near(person, index, known), _WORTH_FITTING if is_neighbour else _WORTH_FITTING_AFAR
        return hit is not None and hit.score > least and self.fit_from(person, frame, hit.points, Step.UPDATE)

    def _model_fit(self, model: PersonalModel, frame: Frame, points: Floats) -> Face | None:
        for _ in range(2):  # the second time in a crop that the first has aligned
            window = face_window(points)
            face, correlation = model.refit(
                Face(window, frame.grey(window, CROP_SIZE), points, model.usual_errors), measured=False
            )
            points = face.points
        # The model explains a plain patch as well as a face; the refiner, which was trained on such patches, does not.
        least = (
            _LIKE_IN_A_CROWD if self.people.is_behind(frame.index, face.window, face.expected_error) else LIKE_ENOUGH
        )
        passes = correlation > least and self.models.fitter.refine_in(face.crop, face.window, points).is_sound
        return face if passes else None

    def _keep(self, person: TrackedPerson, frame: Frame, face: Face, step: Step) -> bool:
        if not face.is_in_view(frame) or not person.could_be(frame.index, face.window):
            return False
        # The person's own models also fit coats and bottles, so the generic networks must find a face likely there.
        rough, evidence = self.models.fitter.judge(frame, face.window, off_centre=math.inf)
        if evidence < WORTH_FOLLOWING or not self.people.claim(frame.index, face.window):
            return False
        person.track[frame.index] = self.store.add(replace(face, visibility=rough.visibility), step)
        return True


def _carried(last: Face, frame: Frame) -> Floats:
    """The neighbouring frame's points, moved as the face has."""
    moved = flow.locate(last.crop, last.window, last.points, frame).moved
    return as_points((as_complex(last.points) - last.window.centre) * (moved.side / last.window.side) + moved.centre)
