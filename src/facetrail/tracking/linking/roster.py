"""Know people by photos from elsewhere: name them from a roster, or find the one in a photo."""

import logging
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from facetrail.errors import InputError
from facetrail.networks.detector import default_min_face, pyramid
from facetrail.networks.face_embedding import head_crop
from facetrail.networks.identity import Views, by_pose
from facetrail.runtime.arrays import Floats
from facetrail.settings import Settings
from facetrail.tracking.linking.likeness import Describer
from facetrail.tracking.models import GenericModels, load_models
from facetrail.tracking.observations import Face, Track
from facetrail.video.frame import Frame
from facetrail.video.source import open_video

SURE_OF_A_NAME = 0.85
_FAR_LIKELIER = 0.9
_LEAST_STRANGERS = 10  # with a short roster, a passer-by must not be named just for want of anybody else
_SMALLEST = 1.5  # times the smallest face that tracking looks for; a smaller one is of no use as a reference
_CLEARLY_LARGER, _CENTRED = 1.5, 0.1  # times as wide as any other face; off the middle, in sides of the photo


class Roster(NamedTuple):
    names: tuple[str, ...]
    faces: Floats
    """For each name, its photos' signatures `by_pose`."""


def learn_roster(photos: dict[str, list[Path]], models: GenericModels) -> Roster:
    faces = []
    for name, paths in photos.items():
        signatures = [photo_signature(path, models, by_size_alone=False) for path in paths]
        if not (found := [signature for signature in signatures if signature is not None]):
            raise InputError(f"{paths[0].parent}: no photo of {name} shows one clear face; crop or replace them")
        faces.append(by_pose(np.array(found)))
    return Roster(tuple(photos), np.array(faces))


def name_chances(evidence: Floats) -> Floats:
    """From (people, names) log-likelihood ratios, the probability of each name. A person may also be a stranger."""
    people, names = evidence.shape
    strangers = np.full((people, 1), np.log(max(names / 2, people - names, _LEAST_STRANGERS)))
    return np.asarray(np.exp(evidence - np.logaddexp.reduce(np.c_[evidence, strangers], 1, keepdims=True)))


def name_people(tracks: Sequence[Track], describer: Describer, roster: Roster) -> list[tuple[Track, str]]:
    """Each person with their name or "", the longest on screen first. Those who get one name become one person."""
    evidence = describer.measure.evidence(describer.likenesses(tracks).faces, roster.faces, "elsewhere")
    chances, nameless = name_chances(evidence), dict(enumerate(tracks))
    people = []
    for column, name in enumerate(roster.names):
        claims = np.flatnonzero(chances[:, column] > SURE_OF_A_NAME).tolist()
        joined = Track()
        for claim in claims:
            # Of two in one frame, only one can be the person, and has to be far the likelier.
            rivals = [
                other for other in claims if other != claim and not tracks[other].keys().isdisjoint(tracks[claim])
            ]
            share = np.exp(evidence[claim, column] - np.logaddexp.reduce(evidence[[claim, *rivals], column]))
            if share > _FAR_LIKELIER:
                joined |= nameless.pop(claim)
        people += [(joined, name)] * bool(joined)
    people += [(track, "") for track in nameless.values()]
    return sorted(people, key=lambda person: (-len(person[0]), min(person[0])))


def photo_signature(photo: Path, models: GenericModels, by_size_alone: bool) -> Floats | None:
    """Of the main face in a photo, or None if it has no such face."""
    return _photo_signature(photo, open_video(photo).modified, models.settings.models, by_size_alone)


@lru_cache(maxsize=20_000)  # each video of a collection asks for the same ones
def _photo_signature(photo: Path, modified: str, folder: Path | None, by_size_alone: bool) -> Floats | None:
    frame, models = next(iter(open_video(photo).frames())), load_models(Settings(models=folder))
    faces = models.fitter.faces_in(frame, pyramid(frame, _SMALLEST * default_min_face(frame)))
    if not (face := _main_face(photo, frame, faces, by_size_alone)):
        return None
    embedding = models.embedding(head_crop(frame, face.window))
    views = Views.of([embedding], [face.aligned()], [abs(face.window.side)], [face.expected_error])
    return np.asarray(models.identity.signatures(views)[0])


def _main_face(photo: Path, frame: Frame, faces: list[Face], by_size_alone: bool) -> Face | None:
    faces = sorted(faces, key=lambda face: -abs(face.window.side))
    if by_size_alone:
        return faces[0] if faces else None
    large = [face for face in faces if _CLEARLY_LARGER * abs(face.window.side) > abs(faces[0].window.side)]
    middle, reach = complex(frame.width, frame.height) / 2, _CENTRED * min(frame.width, frame.height)
    for choice in (large, [face for face in large if abs(face.window.centre - middle) < reach]):
        if choice and all(face.window.coincides(choice[0].window) for face in choice):  # one face may be found twice
            return choice[0]
    cause = f"it shows {len(large)} faces of about one size" if large else "no face was found in it"
    logging.getLogger(__name__).warning("%s: this photo of the roster is passed over: %s", photo, cause)
    return None
