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


class _Correct(_OfPerson):
    kind: Literal["correct"]
    frame: Number
    points: Points
    pinned: PointNumbers
    hidden: PointNumbers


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


class Change(Message):
    revision: Number
    """The revision that the page was showing."""


class Editing(Change):
    edit: Annotated[_Correct | _AtFrame | _Absent | _Delete | _Rename | _Merge, Field(discriminator="kind")]


class Completing(_OfPerson):
    start: Points
    points: Points
    pinned: PointNumbers


class Finding(Message):
    frame: Number
    box: tuple[Coordinate, Coordinate, Length, Length]


class Exporting(Message):
    format: str
    person: Number | None = None
    frames: bool = False
