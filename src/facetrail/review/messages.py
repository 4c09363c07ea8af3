"""What the page may send."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from facetrail.edits.kinds import FARTHEST_POINT
from facetrail.geometry.markup import POINT_COUNT

Number = Annotated[int, Field(ge=0, lt=1 << 31)]
Coordinate = Annotated[float, Field(gt=-FARTHEST_POINT, lt=FARTHEST_POINT)]
Points = Annotated[list[tuple[Coordinate, Coordinate]], Field(min_length=POINT_COUNT, max_length=POINT_COUNT)]
PointNumbers = Annotated[tuple[Annotated[int, Field(ge=0, lt=POINT_COUNT)], ...], Field(max_length=POINT_COUNT)]
Length = Annotated[float, Field(ge=4, lt=FARTHEST_POINT)]


class Message(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class _OfPerson(Message):
    person: Number


class Marks(Message):
    points: Points
    pinned: PointNumbers
    hidden: PointNumbers


class FaceChange(_OfPerson, Marks):
    kind: Literal["correct"]
    frame: Number
    seen: Marks
    """The face as it was on screen when the change began."""
    spared: PointNumbers = ()
    """The points that are to stay as someone else has put them."""


class Drawing(Message):
    kind: Literal["draw"]
    person: Number | None
    """None for a new one."""
    frame: Number
    points: Points


class _AtFrame(_OfPerson):
    kind: Literal["uncorrect", "split"]
    frame: Number


class _Absent(_OfPerson):
    kind: Literal["absent"]
    start: Number
    stop: Number


class _Delete(_OfPerson):
    kind: Literal["delete"]


class _Rename(_OfPerson):
    kind: Literal["rename"]
    name: str


class _Merge(_OfPerson):
    kind: Literal["merge"]
    into: Number


class Basis(Message):
    """The state of the result that the page was showing."""

    tracking: str
    revision: Number
    last: Number
    """The key of the last edit that was in force."""


class Change(Message):
    basis: Basis


class Editing(Change):
    edit: Annotated[FaceChange | Drawing | _AtFrame | _Absent | _Delete | _Rename | _Merge, Field(discriminator="kind")]


class Completing(_OfPerson):
    start: Points
    points: Points
    pinned: PointNumbers


class Finding(Message):
    frame: Number
    box: tuple[Coordinate, Coordinate, Length, Length]


class _ExportOptions(Message):
    frames: bool | None = None
    image_format: str | None = None
    point_confidence: bool | None = None
    points_3d: bool | None = None
    irises: bool | None = None
    ljson_version: int | None = None
    region: str | None = None
    size: int | None = None
    min_seconds: float | None = None
    min_size: float | None = None
    max_yaw: float | None = None
    margin: float | None = None
    fps: float | None = None
    sample_rate: int | None = None
    overwrite: bool | None = None


class Exporting(Message):
    format: str
    folder: Annotated[str, Field(pattern=r"^[^\x00]+$")]
    person: Number | None = None
    options: _ExportOptions = _ExportOptions()
