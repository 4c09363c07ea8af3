"""Track faces through recorded video: 68 landmarks, head pose and a lasting identity."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from facetrail.errors import FacetrailError as FacetrailError
    from facetrail.pipeline import track as track
    from facetrail.result import Person as Person
    from facetrail.result import Result as Result
    from facetrail.result import Step as Step
    from facetrail.settings import Settings as Settings
    from facetrail.settings import UserBox as UserBox
    from facetrail.store import load_result as load_result
    from facetrail.store import save_result as save_result

# Names load on first use, so that `facetrail --help` need not wait for the networks' libraries.
_HOMES = {
    "errors": ["FacetrailError"],
    "pipeline": ["track"],
    "result": ["Person", "Result", "Step"],
    "settings": ["Settings", "UserBox"],
    "store": ["load_result", "save_result"],
}
__all__ = sorted(name for names in _HOMES.values() for name in names)


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
