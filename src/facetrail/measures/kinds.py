"""What a measure declares. Its kind says what it needs, and so when it is worked out again.

Each `compute` returns one array for each of the measure's columns, with NaN where it cannot tell.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from facetrail.result import VideoInfo
from facetrail.runtime.arrays import Floats, Integers, Pixels
from facetrail.table import Column, Faces, Values

if TYPE_CHECKING:
    from facetrail.video.frame import Frame


@dataclass(frozen=True, eq=False)
class Context:
    """What a measure may know besides the faces."""

    video: VideoInfo
    settings: Mapping[str, Any]
    models: Path | None = None
    """The folder of Google's networks, in place of the user's cache."""

    def rows(self, faces: Faces) -> Integers:
        """Each face's row in the video's `timestamps`, `sizes` and `pixel_aspects`."""
        return faces.frames - self.video.first_frame

    def view_points(self, faces: Faces) -> Floats:
        """(n, 68, 2) in the frames' view, where pixels are square."""
        from facetrail.video.frame import grid_to_view

        return grid_to_view(faces.points, self.video.pixel_aspects[self.rows(faces)])


@dataclass(frozen=True, eq=False, kw_only=True)
class Measure:
    name: str
    version: int
    """Raise it whenever the numbers change, so that one person's old and new numbers are not mixed."""
    columns: tuple[Column, ...]
    title: str
    """Of its plots, with the unit."""
    default: bool = True
    """Whether `track` measures it. Others are added by `facetrail measure --add`."""
    limits: tuple[float, float] = (float("-inf"), float("inf"))
    """A plot never reaches beyond these, so that a few wild values do not flatten the rest."""
    plotted: Callable[[Faces], dict[str, Floats]] | None = None
    """The series to plot, if they are not the CSV's."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "columns", tuple(replace(one, version=self.version) for one in self.columns))

    def is_in(self, faces: Faces) -> bool:
        return all(map(faces.has, self.columns))

    def is_current_in(self, faces: Faces) -> bool:
        return self.is_in(faces) and all(faces.columns[one.name].version == self.version for one in self.columns)

    def series(self, faces: Faces) -> dict[str, Floats]:
        """What the report and the editor plot: (n,) values under each name."""
        if self.plotted:
            return self.plotted(faces)
        return {
            header: faces.get(column).reshape(len(faces), len(column.headers))[:, index]
            for column in self.columns
            for index, header in enumerate(column.headers)
        }


@dataclass(frozen=True, eq=False, kw_only=True)
class PointMeasure(Measure):
    """From the table alone: its points, errors and visibility, and the columns of measures listed before this one.

    It follows every edit at once.
    """

    compute: Callable[[Faces, Context], Sequence[Values]]
    whole_person: bool = False
    """Whether a face's value depends on the person's other faces, as by a baseline, or on a measure that does.
    It then gets all of one person's faces, in order. Otherwise it gets any faces, in any order."""


@dataclass(frozen=True, eq=False, kw_only=True)
class CropMeasure(Measure):
    """From some faces with points, and their (n, 128, 128) grey crops, cut at the `face_window` of the view points.

    Tracking has these crops at hand, so the video is not decoded again. Two threads may call it at once.
    A corrected face is blank until a refit. Keep the value raw, and leave baselines and masking to a `PointMeasure`.
    """

    compute: Callable[[Faces, Context, Pixels], Sequence[Values]]


@dataclass(frozen=True, eq=False, kw_only=True)
class FrameMeasure(Measure):
    """From one face, which may have only a box, and its whole frame. A corrected face is blank until a refit.

    It needs the video decoded again, so `track` cannot afford it.
    """

    compute: Callable[[Faces, Context, Frame], Sequence[Values | float]]
    default: bool = False
