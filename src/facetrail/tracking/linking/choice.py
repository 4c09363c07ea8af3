"""Keep one person, chosen by id, by name or by a photo."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from facetrail.errors import InputError, PersonNotFoundError
from facetrail.networks.identity import by_pose
from facetrail.runtime.arrays import Floats
from facetrail.tracking.linking.likeness import Describer
from facetrail.tracking.linking.roster import photo_signature
from facetrail.tracking.models import GenericModels
from facetrail.tracking.observations import Track

Wanted = int | str | Floats
_LIKE_THE_PHOTO = 1.5  # the log-likelihood ratio that is enough, given that the user says the person is there


def wanted_person(person: int | str | Path, models: GenericModels) -> Wanted:
    """A photo is looked at before the work, so that a bad one costs no time."""
    if not isinstance(person, Path):
        return person
    if (signature := photo_signature(person, models, by_size_alone=True)) is None:
        raise InputError(f"{person}: no face was found in this photo")
    return by_pose(signature[None])


def chosen_id(wanted: Wanted, people: Sequence[tuple[Track, str]], describer: Describer, video: Path) -> int:
    """`people` are the tracks and their names, in order of id."""
    if isinstance(wanted, int):
        if not 0 <= wanted < len(people):
            raise PersonNotFoundError(
                f"{video}: there is no person {wanted}; ids count from 0, and {len(people)} were found"
            )
        return wanted
    if isinstance(wanted, str):
        if (name := unicodedata.normalize("NFC", wanted)) not in (names := [name for _, name in people]):
            raise PersonNotFoundError(f"{video}: nobody looks surely like {wanted}")
        return names.index(name)
    faces = describer.likenesses([track for track, _ in people]).faces
    evidence = describer.measure.evidence(faces, wanted[None], "elsewhere")
    if evidence.max(initial=0) < _LIKE_THE_PHOTO:
        raise PersonNotFoundError(f"{video}: nobody looks like the person in the photo")
    return int(np.argmax(evidence))
