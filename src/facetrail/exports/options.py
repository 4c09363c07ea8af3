"""The options of `export`."""

from dataclasses import dataclass
from numbers import Real
from os import PathLike
from pathlib import Path

from facetrail.errors import InputError

FORMATS = (
    "csv", "pts", "ljson", "dlib", "cvat", "coco", "mot", "pickle", "npz", "crops", "clips", "roster", "facetrail",
    "events", "elan",
)  # fmt: skip
IMAGE_FORMATS = ("jpg", "png")
CROP_SIZES = {"face": 224, "mouth": 96}
LJSON_VERSIONS = (3, 2)
SAMPLE_RATES = (48000, 44100, 32000, 24000, 22050, 16000, 12000, 11025, 8000)
_RANGES = {"min_seconds": (0, 86400), "min_size": (0, 32000), "max_yaw": (0, 180), "margin": (0, 4), "fps": (0.1, 1000)}
_CROP_SIZE_RANGE = range(16, 2049, 2)
_WITH_IMAGES = ("pts", "ljson", "dlib", "coco", "mot")
CHOICES: dict[str, tuple[object, ...]] = {
    "format": FORMATS,
    "image_format": IMAGE_FORMATS,
    "ljson_version": LJSON_VERSIONS,
    "region": tuple(CROP_SIZES),
    "sample_rate": SAMPLE_RATES,
}
ONLY_FOR = {
    "frames": _WITH_IMAGES,
    "image_format": _WITH_IMAGES,
    "point_confidence": ("csv",),
    "points_3d": ("csv",),
    "irises": ("csv",),
    "ljson_version": ("ljson",),
    "region": ("crops", "clips"),
    "size": ("crops", "clips"),
    **dict.fromkeys((*_RANGES, "sample_rate"), ("clips",)),
}


@dataclass(frozen=True)
class ExportOptions:
    format: str = "csv"
    person: int | str | None = None
    """Export this id alone, or whoever has this name."""
    frames: bool = False
    """Write the frames too, as images."""
    image_format: str = "jpg"
    point_confidence: bool = False
    points_3d: bool = False
    irises: bool = False
    """This decodes the video, and runs the mesh network on every face."""
    ljson_version: int = 3
    region: str = "face"
    size: int | None = None
    """The side of a crop in pixels; by default as in `CROP_SIZES`."""
    min_seconds: float = 1.0
    """Shorter appearances get no clip."""
    min_size: float = 0
    """A face that is fewer pixels wide ends a clip."""
    max_yaw: float | None = None
    """So does one that is turned by more degrees than this."""
    margin: float = 0.45
    """The room on each side of the face or mouth, in its own widths."""
    fps: float | None = None
    """The clips' even frame rate; by default the video's."""
    sample_rate: int = 48000
    video: str | PathLike[str] | None = None
    """Where the video is, if it has moved."""
    models: str | Path | None = None
    """The folder of Google's networks, in place of the user's cache."""
    overwrite: bool = False
    """Also replace files that were changed, that cover more, or that facetrail did not write."""

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) not in choices:
                raise InputError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}")
        for name, (least, most) in _RANGES.items():
            value, is_optional = getattr(self, name), getattr(ExportOptions, name) is None
            if not (value is None and is_optional) and not (isinstance(value, Real) and least <= float(value) <= most):
                raise InputError(f"{name} must be a number from {least} to {most}, not {value}")
        for name, formats in ONLY_FOR.items():
            if self.format not in formats and getattr(self, name) != getattr(ExportOptions, name):
                raise InputError(f"{name} is an option of {', '.join(formats)}, and not of {self.format}")
        if self.image_format != ExportOptions.image_format and not (self.frames or self.format in ("dlib", "coco")):
            raise InputError(f"image_format does not apply to {self.format} without frames")
        if self.models is not None and not self.irises:
            raise InputError("models applies only with irises, since no other export runs a network")
        if self.size is not None and self.size not in _CROP_SIZE_RANGE:
            raise InputError(f"size must be an even number from 16 to 2048, not {self.size}")
