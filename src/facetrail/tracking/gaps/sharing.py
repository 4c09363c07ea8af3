"""Share out Steps 2 to 4: first the people, to learn their models, and then the stretches of the video."""

import pickle
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple, cast

from facetrail.runtime.workers import Workers
from facetrail.settings import Progress
from facetrail.tracking.face_store import FaceStore
from facetrail.tracking.gaps.order import AROUND
from facetrail.tracking.models import GenericModels
from facetrail.tracking.observations import Observation, Track
from facetrail.tracking.people import People, TrackedPerson
from facetrail.tracking.personal.learning import PersonalModel, learn_person, learnable_frames, spread

_MOST_TO_CHOOSE_FROM = 1000  # frames of a person; a longer track is thinned before it is sent to a worker
_SAMPLE = 32  # good frames of each person that every stretch gets, to train their detector on

Changes = list[dict[int, Observation | None]]
"""For each person, the frames that are new or different; None for one that is gone."""


class Part(NamedTuple):
    """What a worker needs of the people to work on one stretch."""

    frames: range
    people: list[TrackedPerson]


def learn_people(people: People, store: FaceStore, models: GenericModels, workers: Workers, progress: Progress) -> None:
    """Give each person their landmark model."""
    learners = people.established
    tracks = [dict(sorted(one.track.items())[:: len(one.track) // _MOST_TO_CHOOSE_FROM + 1]) for one in learners]
    learnt = workers.map(partial(_learn, store, models), tracks, lambda done: progress("Learning", done, len(tracks)))
    for person, slot in zip(learners, learnt, strict=True):
        person.load_model = partial(_load, store, slot)


def _learn(store: FaceStore, models: GenericModels, track: Track) -> int:
    return store.add_bytes(pickle.dumps(learn_person(track, store, models.bases)))


def _load(store: FaceStore, slot: int) -> PersonalModel | None:
    return cast(PersonalModel | None, pickle.loads(store.bytes_at(slot)))


def in_each_stretch(
    work: Callable[[People, range], None], people: People, stretches: list[range], workers: Workers, progress: Progress
) -> None:
    """Do the work on a copy of the people around each stretch, and bring its changes back in order of time.

    So what one stretch finds does not depend on which others were done before it.
    """
    present = _people_around(people, stretches)
    parts = [Part(stretch, list(copies.values())) for stretch, copies in present.items()]
    changes = workers.map_in_turn(
        partial(_changes, work), parts, lambda done: progress("Closing gaps", done, len(parts))
    )
    for (stretch, copies), own in zip(present.items(), changes, strict=True):
        _apply(own, People(list(copies)), stretch)


def _people_around(people: People, stretches: list[range]) -> dict[range, dict[TrackedPerson, TrackedPerson]]:
    """For each stretch, those who are seen in it or near it, each with a copy that has only those frames."""
    present = {stretch: dict[TrackedPerson, TrackedPerson]() for stretch in stretches}
    for person in people.everyone:
        frames, track = sorted(person.track), person.track
        sample = {frame: track[frame] for frame in spread(learnable_frames(track), track, _SAMPLE)}
        for stretch, copies in present.items():
            near = frames[bisect_left(frames, stretch.start - AROUND) : bisect_left(frames, stretch.stop + AROUND)]
            if near:
                copies[person] = replace(person, track={frame: track[frame] for frame in near}, sample=sample)
    return present


def _changes(work: Callable[[People, range], None], part: Part) -> Changes:
    """The work gets copies, so that the models and detectors that they gather go when it is done."""
    copies = [replace(person, track=dict(person.track)) for person in part.people]
    work(People(copies), part.frames)
    return [
        dict.fromkeys(earlier.track.keys() - person.track.keys())
        | {frame: seen for frame, seen in person.track.items() if earlier.track.get(frame) is not seen}
        for person, earlier in zip(copies, part.people, strict=True)
    ]


def _apply(changes: Changes, people: People, own: range) -> None:
    """A new face is added unless the work on another stretch has given it to somebody."""
    changed = [(person, *item) for person, one in zip(people.everyone, changes, strict=True) for item in one.items()]
    for person, frame, seen in changed:
        if seen is None:
            person.track.pop(frame, None)
    for person, frame, seen in changed:
        if seen and (frame in own if frame in person.track else people.claim(frame, seen.window)):
            person.track[frame] = seen
