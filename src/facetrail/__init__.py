"""Track faces through recorded video: 68 landmarks, head pose and a lasting identity."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facetrail.batch import track_files as track_files
    from facetrail.drawing.overlay import render as render
    from facetrail.errors import FacetrailError as FacetrailError
    from facetrail.evaluation.scores import Evaluation as Evaluation
    from facetrail.evaluation.scoring import evaluate as evaluate
    from facetrail.exports.api import export as export
    from facetrail.exports.api import to_dataframe as to_dataframe
    from facetrail.formats.annotations import Annotations as Annotations
    from facetrail.formats.readers import read_annotations as read_annotations
    from facetrail.measuring import measure as measure
    from facetrail.nose import NoseTrail as NoseTrail
    from facetrail.nose import follow_nose as follow_nose
    from facetrail.pipeline import track as track
    from facetrail.quality import FaceQualities as FaceQualities
    from facetrail.quality import assess_quality as assess_quality
    from facetrail.refitting import refit as refit
    from facetrail.report import write_report as write_report
    from facetrail.result import Person as Person
    from facetrail.result import Result as Result
    from facetrail.result import Step as Step
    from facetrail.settings import Settings as Settings
    from facetrail.settings import UserBox as UserBox
    from facetrail.store import load_result as load_result
    from facetrail.store import save_result as save_result
    from facetrail.study.summary import summarize as summarize

# Names load on first use, so that `facetrail --help` need not wait for the networks' libraries.
_HOMES = {
    "batch": ["track_files"],
    "errors": ["FacetrailError"],
    "evaluation.scores": ["Evaluation"],
    "evaluation.scoring": ["evaluate"],
    "exports.api": ["export", "to_dataframe"],
    "nose": ["NoseTrail", "follow_nose"],
    "formats.annotations": ["Annotations"],
    "formats.readers": ["read_annotations"],
    "drawing.overlay": ["render"],
    "measuring": ["measure"],
    "pipeline": ["track"],
    "quality": ["FaceQualities", "assess_quality"],
    "refitting": ["refit"],
    "report": ["write_report"],
    "result": ["Person", "Result", "Step"],
    "settings": ["Settings", "UserBox"],
    "store": ["load_result", "save_result"],
    "study.summary": ["summarize"],
}
__all__ = sorted(name for names in _HOMES.values() for name in names)


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
