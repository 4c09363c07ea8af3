"""Whether a result's parts fit together. A checksum tells only that they are as some program wrote them.

Each check raises a `ValueError` that says what is wrong.
"""

from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from facetrail.edits.faces import NOTHING, Refit
from facetrail.edits.kinds import EVERY_FRAME
from facetrail.result import Person, Result, Step, VideoInfo
from facetrail.table import Column, Faces, Values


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
        require(_lie_in(person.frames, frames), "a face is outside the tracked frames")
        require((np.diff(person.frames) > 0).all(), f"the frames of person {person.id} do not rise")


def check_refit(refit: Refit, tracked: Result) -> None:
    require(_lie_in(refit.faces.frames, tracked.video.frames), "a face is outside the tracked frames")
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


def check_faces(faces: Faces) -> None:
    for name, column in faces.columns.items():
        check_column(column, faces[name], len(faces))


def check_column(column: Column, values: Values, count: int) -> None:
    kinds = "fiu" if np.dtype(column.type).kind == "f" else "iu"
    require(_is_table(values, (count, *column.shape), kinds), f"the array {column.name} has the wrong shape or type")
    if column.name == "steps":
        require(_lie_in(values, range(min(Step), max(Step) + 1)), "a face comes from an unknown step")


def _is_table(array: NDArray[Any], shape: tuple[int, ...], kinds: str) -> bool:
    return array.shape == shape and array.dtype.kind in kinds


def _lie_in(values: NDArray[Any], allowed: range) -> bool:
    return not len(values) or (int(values.min()) in allowed and int(values.max()) in allowed)
