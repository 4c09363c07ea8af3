"""The options of `evaluate`."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike

from facetrail.errors import InputError

CHOICES: dict[str, tuple[object, ...]] = {
    "points": (68, 49),
    "normaliser": ("eyes", "size", "diagonal"),
    "region": ("face", "nose"),
    "category": ("A", "B", "C", "test"),
}


@dataclass(frozen=True)
class EvaluationOptions:
    points: int = 68
    """49 leaves out the jaw and the inner corners of the mouth."""
    normaliser: str = "eyes"
    """Errors are divided by the distance of the outer eye corners, by (w + h) / 2, or by the box's diagonal."""
    threshold: float = 0.08
    """A larger error is a failure, and the area under the curve is taken up to here."""
    region: str | Sequence[str] = ()
    """The box to score, `face` or `nose`, for all trackers or for each. By default the nose for `NAME.nose.csv`."""
    category: str | None = None
    """Score only this category of 300-VW's test videos, or with `test` all three."""
    excluded: str | PathLike[str] | None = None
    """The folder of 300-VW's `ID.mat` files, if they are not with the truth."""
    groups: Sequence[str] = ()
    """Patterns such as `talk_*`. The videos whose names match one are also scored together."""
    sparse: bool = False
    """Only some frames have truth, so that a frame without any says nothing about false positives."""

    def __post_init__(self) -> None:
        chosen = [("points", self.points), ("normaliser", self.normaliser), *(("region", one) for one in self.regions)]
        for name, value in chosen + [("category", self.category)] * (self.category is not None):
            if value not in CHOICES[name]:
                raise InputError(f"{name} must be one of {', '.join(map(str, CHOICES[name]))}, not {value!r}")
        if not 1e-6 <= self.threshold <= 0.5:
            raise InputError(f"threshold must be above 0 and at most 0.5, as 0.08 is, not {self.threshold}")

    @property
    def regions(self) -> Sequence[str]:
        return [self.region] if isinstance(self.region, str) else self.region
