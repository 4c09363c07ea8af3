"""The generic models, loaded once for each process."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from facetrail.generic.detector import FaceDetector
from facetrail.generic.fitter import GenericFitter
from facetrail.generic.mapping import MeshMapping
from facetrail.networks.cache import load_google_networks, models_folder
from facetrail.networks.weights import load_weights
from facetrail.settings import Settings
from facetrail.shape.geometry import Window
from facetrail.video.frame import Frame


@dataclass(frozen=True)
class Toolkit:
    detector: FaceDetector
    fitter: GenericFitter

    def quality(self, frame: Frame, window: Window) -> float:
        return 0.0


def load_toolkit(settings: Settings) -> Toolkit:
    return _load(models_folder(settings.models).absolute())


@lru_cache(maxsize=2)
def _load(models: Path) -> Toolkit:
    networks = load_google_networks(models)
    return Toolkit(FaceDetector(networks), GenericFitter(networks, MeshMapping(**load_weights("mapping"))))
