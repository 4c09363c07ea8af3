"""Whether a result's parts fit together. A checksum tells only that they are as some program wrote them.

Each check raises a `ValueError` that says what is wrong.
"""

from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facetrail.edits.faces import NO_FACES, NOTHING, Refit
from facetrail.edits.kinds import EVERY_FRAME
from facetrail.result import ROW_ARRAYS, Person, Result, Step, VideoInfo


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise ValueError(otherwise)


def are_counts(values: Iterable[object]) -> bool:
    return all(isinstance(value, Integral) and int(value) in EVERY_FRAME for value in values)


def check_people(people: Sequence[Person], frames: range) -> None:
    ids = [person.id for person in people]
    require(are_counts(ids) and len(set(ids)) == len(ids), "the people need whole numbers as ids, each their own")
    for person in people:
        require(isinstance(person.name, str), "a name is not text")
        _check_faces(person, frames)
        require((np.diff(person.frames) > 0).all(), f"the frames of person {person.id} do not rise")


def check_refit(refit: Refit, tracked: Result) -> None:
    _check_faces(refit.faces, tracked.video.frames)
    tracked_faces = sum(len(person.frames) for person in tracked.people)
    for origins, stop in ((refit.replaces, tracked_faces), (refit.seeds, EVERY_FRAME.stop)):
        require(
            _is_table(origins, refit.faces.frames.shape, "i") and _lie_in(origins, range(NOTHING, stop)),
            "the refit is of other faces",
        )


def check_video(video: VideoInfo) -> None:
    count = len(video.timestamps)
    require(isinstance(video.fps, Real) and 0 < video.fps < np.inf, "the frame rate is not a positive number")
    require(are_counts([video.first_frame, *video.cuts]), "frames need whole numbers")
    require(all(isinstance(text, str) for text in (video.damage, *video.file_names)), "a file's name is not text")
    require(
        _is_table(video.timestamps, (count,), "fi")
        and _is_table(video.sizes, (count, 2), "fiu")
        and _is_table(video.pixel_aspects, (count,), "fi"),
        "each frame needs a time, a size and a pixel aspect",
    )


def _check_faces(faces: Person, frames: range) -> None:
    for name in ROW_ARRAYS:
        shape = (len(faces.frames), *getattr(NO_FACES, name).shape[1:])
        kinds = "iu" if name in ("frames", "steps") else "fiu"
        require(_is_table(getattr(faces, name), shape, kinds), f"the array {name} has the wrong shape or type")
    require(_lie_in(faces.frames, frames), "a face is outside the tracked frames")
    require(_lie_in(faces.steps, range(min(Step), max(Step) + 1)), "a face comes from an unknown step")


def _is_table(array: NDArray[Any], shape: tuple[int, ...], kinds: str) -> bool:
    return array.shape == shape and array.dtype.kind in kinds


def _lie_in(values: NDArray[Any], allowed: range) -> bool:
    return not len(values) or (int(values.min()) in allowed and int(values.max()) in allowed)
