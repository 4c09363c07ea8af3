"""The options of `track`. One set of defaults serves every input."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral, Real
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from facetrail.errors import InputError
from facetrail.video.names import is_image

STEP_NAMES = ("generic", "detector", "model", "update", "nose")
SMALLEST_FACE = 12

Progress = Callable[[str, int, int | None], None]
"""Called with the name of a stage, the frames that it has done, and their expected total if known."""


def no_progress(stage: str, done: int, total: int | None) -> None:
    """The `Progress` that shows nothing."""


class UserBox(NamedTuple):
    """A face that the user points at. `frame` counts from 0."""

    frame: int
    x: float
    y: float
    width: float
    height: float


@dataclass(frozen=True)
class Settings:
    start: float | None = None
    """Seconds from the first frame at which to begin. Frames keep the numbers and times of the whole video."""
    end: float | None = None
    """Seconds from the first frame before which to stop."""
    fps: float | None = None
    """The frame rate of a folder of frames or a bare stream; 25 if neither this nor the stream says."""
    min_face: float | None = None
    """Width in pixels of the smallest face to look for. Halving it makes a search for new faces cost four times
    as much. The default is a thirty-sixth of the frame's shorter side, and at least 20."""
    until: str = STEP_NAMES[-1]
    """The last step to run, one of `STEP_NAMES`."""
    raw: bool = False
    """Skip the solve over time."""
    retrain: bool = False
    """In Step 4, train each detector anew. This is slower than the passive-aggressive update."""
    boxes: tuple[UserBox, ...] = ()
    """Faces that Step 1 does not find."""
    person: int | str | Path | None = None
    """Keep one person: an id, a photo of them, or a name from the roster."""
    trained: Path | None = None
    """Generic models made by `facetrail train`, in place of the shipped ones."""
    models: Path | None = None
    """The folder of Google's networks, in place of the user's cache."""
    fov: float | None = None
    """Degrees that the picture spans from left to right. Only the columns in camera coordinates depend on it."""
    roster: Path | None = None
    """A folder with a subfolder of photos for each participant. Whoever surely matches one gets its name."""

    def __post_init__(self) -> None:
        for name, least in (("start", 0), ("end", 0), ("fps", 1e-6), ("min_face", SMALLEST_FACE), ("fov", 1)):
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Real) and least <= float(value) < math.inf):
                raise InputError(f"{name} must be a number of at least {least}, not {value}")
            if value is not None:
                object.__setattr__(self, name, float(value))  # NumPy's numbers would be stored as text
        object.__setattr__(self, "boxes", tuple(map(_plain_box, self.boxes)))
        object.__setattr__(self, "person", _plain_person(self.person, has_names=self.roster is not None))
        object.__setattr__(self, "roster", None if self.roster is None else Path(self.roster))
        if self.end is not None and self.end <= (self.start or 0):
            raise InputError(f"end ({self.end:g} s) must come after start ({self.start or 0:g} s)")
        if self.fov is not None and self.fov >= 180:
            raise InputError(f"fov must be under 180 degrees, not {self.fov:g}")
        if self.until not in STEP_NAMES:
            raise InputError(f"until must be one of {', '.join(STEP_NAMES)}, not {self.until!r}")
        if self.retrain and not self.runs("update"):
            raise InputError(f"retrain applies to the step update, which until={self.until} leaves out")

    def runs(self, step: str) -> bool:
        return STEP_NAMES.index(step) <= STEP_NAMES.index(self.until)


def _plain_box(box: Any) -> UserBox:
    try:
        frame, *place = map(float, UserBox(*box))
    except TypeError, ValueError:
        raise InputError(f"a box is five numbers, the frame and x, y, w, h, not {box!r}") from None
    if not (frame.is_integer() and frame >= 0 and math.isfinite(sum(place))):
        raise InputError(f"a box needs a whole frame number from 0, and finite x, y, w, h, not {box!r}")
    return UserBox(int(frame), *place)


def _plain_person(person: object, has_names: bool) -> int | str | Path | None:
    if has_names and isinstance(person, str) and not is_image(Path(person)):
        return person
    if person is None or isinstance(person, str | PathLike):
        return None if person is None else Path(person)
    if isinstance(person, bool) or not isinstance(person, Integral) or int(person) < 0:
        raise InputError(f"person must be an id, which is a whole number from 0, a photo or a name, not {person!r}")
    return int(person)
