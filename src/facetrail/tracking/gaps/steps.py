"""Steps 2 to 4 over the people of one video."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from facetrail.geometry.crop import CROP_SIZE, face_window
from facetrail.geometry.plane import as_complex, as_points
from facetrail.result import Step, VideoInfo
from facetrail.runtime.arrays import Floats
from facetrail.runtime.threads import side_by_side
from facetrail.settings import Progress
from facetrail.tracking import flow
from facetrail.tracking.gaps.order import PROBES, Gap, expected_window, gaps_of, is_leaving, search_gap, sparse_frames
from facetrail.tracking.models import GenericModels
from facetrail.tracking.observations import Face, FaceStore
from facetrail.tracking.people import People, TrackedPerson
from facetrail.tracking.personal.detector.mixture import Hit
from facetrail.tracking.personal.detector.training import update
from facetrail.tracking.personal.learning import (
    FEWEST_TO_LEARN,
    LIKE_ENOUGH,
    PersonalModel,
    doubtful_frames,
    learn_person,
    learnable_frames,
    refit_frames,
)
from facetrail.tracking.personal.search import (
    DETECTED,
    examples_of,
    scenes_around,
    search_everywhere,
    search_near,
    train_detector,
)
from facetrail.video.cache import FrameCache
from facetrail.video.frame import Frame

_WORTH_FITTING = -0.6  # the least score of the person's detector that is worth a fit, next to a known frame
_WORTH_FITTING_AFAR = -0.15  # the same farther into a gap
_LIKE_IN_A_CROWD = 0.72  # a stricter failure check, for a fit that a surer face overlaps
_RULED_OUT = -4.0  # log-odds
_FRAMES_A_PROBE = 200  # a person earns one search of a whole frame for so many frames on screen
_UPDATE_EXAMPLES = 24
_SECOND_PROBES = (1, 2, 4, 7)  # Step 4's distances from a known frame; 4 and 7 are ones that Step 2 skipped
_CLOSING_REACH = 9, 12  # frames outside and inside a gap that the head tracker looks at, even if it finds nothing

GapWork = Callable[[TrackedPerson, Gap], None]


@dataclass
class PersonalSteps:
    people: People
    video: VideoInfo
    frames: FrameCache
    store: FaceStore
    models: GenericModels
    progress: Progress

    def detect(self) -> None:
        """Step 2: train a detector for each person who has gaps, and search those."""
        learners = [
            person
            for person in self.people.established
            if len(person.track) < len(self.video.frames) and len(learnable_frames(person.track)) >= FEWEST_TO_LEARN
        ]
        self._sweep("Searching gaps", learners, [self._search_gap], reach=(0, PROBES[-1]))
        probes = [
            (index, person)
            for person in learners
            for index in sparse_frames(person.track, self.video, len(person.track) // _FRAMES_A_PROBE + 1)
        ]
        untrained = {person: [max(person.track)] for _, person in probes if not person.detector}
        self.frames.for_each(untrained, untrained.__getitem__, lambda one: self._first_training(one, untrained[one]))
        self.frames.for_each(probes, lambda probe: probe[:1], lambda probe: self._detect_anywhere(*probe))

    def fit(self) -> None:
        """Step 3: learn each person's landmark model, and refit their doubtful and newly detected faces."""
        people = self.people.established
        done, total = 0, sum(len(person.track) for person in people)
        models = side_by_side(lambda person: learn_person(person.track, self.store, self.models.bases), people)
        for person, model in zip(people, models, strict=True):
            person.model = model
            if model:
                self._refit(person, model)
            done += len(person.track)
            self.progress("Learning people", done, total)

    def update(self, retrain: bool) -> None:
        """Step 4: teach each detector the newly fitted faces."""
        for person in self.people.established:
            if person.detector and person.model and any(gaps_of(person.track, self.video)):
                if retrain:
                    self._train_detector(person)
                else:
                    fitted = [frame for frame, seen in sorted(person.track.items()) if seen.step == Step.MODEL]
                    examples = examples_of(person.track, fitted, _UPDATE_EXAMPLES, self.store)
                    update(person.detector, examples, person.scenes[::3])

    def search_again(self, person: TrackedPerson, gap: Gap) -> None:
        """The rest of Step 4: search and fit a gap that is still open."""
        if person.detector and person.model:
            search_gap(gap, partial(self._fit_near, person), _SECOND_PROBES)

    def close_gaps(self, *works: GapWork) -> None:
        """Give each gap to the first of the `works`, and what is left of it to the next."""
        self._sweep("Closing gaps", self.people.established, works, _CLOSING_REACH)

    def fit_from(self, person: TrackedPerson, frame: Frame, start: Floats, step: Step) -> bool:
        """Fit the person's model from rough points, and keep the face if it passes the failure check."""
        assert person.model
        face = self._model_fit(person.model, frame, start)
        return face is not None and self._keep(person, frame, face, step)

    def _refit(self, person: TrackedPerson, model: PersonalModel) -> None:
        """Refit doubtful faces. One that fails is dropped if only Step 2 found it, or if a surer face overlaps it."""
        for frame, correlation in refit_frames(person.track, doubtful_frames(person.track), model, self.store).items():
            seen = person.track[frame]
            if seen.step == Step.DETECTOR or (
                correlation < _LIKE_IN_A_CROWD and self.people.is_behind(frame, seen.window, seen.expected_error)
            ):
                del person.track[frame]

    def _sweep(self, stage: str, people: list[TrackedPerson], works: Sequence[GapWork], reach: tuple[int, int]) -> None:
        """Everybody's gaps in order of time, so that the video is decoded once at most."""
        stops = [
            (person, half, half.near_ends(*reach))
            for person in people
            for gap in gaps_of(person.track, self.video)
            for half in gap.halves()
        ]

        def work_on(stop: tuple[TrackedPerson, Gap, list[int]]) -> None:
            person, gap, needed = stop
            gap = gap.untouched(person.track)
            for work in works:
                for part in gap.open_parts(person.track):
                    work(person, part)
            reached = min(max(needed), self.video.frames.stop)
            self.progress(stage, reached - self.video.first_frame, len(self.video.frames))

        self.frames.for_each(stops, lambda stop: stop[2], work_on)

    def _first_training(self, person: TrackedPerson, known: list[int]) -> None:
        """Train a detector when it is first needed, with negatives from `known` frames that are already decoded."""
        person.scenes = scenes_around([(self.frames.get(at), person.track[at].window) for at in known])
        self._train_detector(person)

    def _train_detector(self, person: TrackedPerson) -> None:
        others = [other.track for other in self.people.established if other is not person]
        person.detector = train_detector(person.track, others, person.scenes, self.store)

    def _search_gap(self, person: TrackedPerson, gap: Gap) -> None:
        if not person.detector:
            self._first_training(person, [end for end, _ in gap.ends])
        search_gap(gap, partial(self._detect_near, person))

    def _detect_anywhere(self, index: int, person: TrackedPerson) -> None:
        assert person.detector
        frame, track = self.frames.get(index), person.track
        if index not in track and self._accept_hit(person, frame, search_everywhere(person.detector, frame, track)):
            for gap in list(gaps_of(track, self.video)):
                for way in (way for end, way in gap.ends if end == index):
                    self._search_gap(person, gap.seen_from(way))

    def _detect_near(self, person: TrackedPerson, index: int, known: int) -> bool:
        hit = self._search_near(person, index, known)
        return hit is not None and self._accept_hit(person, self.frames.get(index), hit)

    def _search_near(self, person: TrackedPerson, index: int, known: int) -> Hit | None:
        assert person.detector
        distance, way = abs(index - known), 1 if index > known else -1
        if distance > 2 and is_leaving(person.track, known, way, self.frames.get(known, way)):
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
        # The person's own models speak for the face, so the generic networks need only not rule it out.
        rough, evidence = self.models.fitter.judge(frame, face.window, off_centre=math.inf)
        if evidence < _RULED_OUT or not self.people.claim(frame.index, face.window):
            return False
        person.track[frame.index] = self.store.add(replace(face, visibility=rough.visibility), step)
        return True


def _carried(last: Face, frame: Frame) -> Floats:
    """The neighbouring frame's points, moved as the face has."""
    moved = flow.locate(last.crop, last.window, last.points, frame).moved
    return as_points((as_complex(last.points) - last.window.centre) * (moved.side / last.window.side) + moved.centre)
