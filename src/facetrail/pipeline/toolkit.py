"""The generic models, loaded once for each process."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from facetrail.generic.fitter import GenericFitter
from facetrail.generic.mapping import MeshMapping
from facetrail.networks.cache import load_google_networks, models_folder
from facetrail.networks.weights import load_weights
from facetrail.nose.quality import QualityMeter
from facetrail.personal.generic_bases import GenericBases
from facetrail.settings import Settings
from facetrail.shape.geometry import Window
from facetrail.video.frame import Frame


@dataclass(frozen=True)
class Toolkit:
    fitter: GenericFitter
    bases: GenericBases
    meter: QualityMeter

    def quality(self, frame: Frame, window: Window) -> float:
        return self.meter(frame, window).score


def load_toolkit(settings: Settings) -> Toolkit:
    return _load(models_folder(settings.models).absolute())


@lru_cache(maxsize=2)
def _load(models: Path) -> Toolkit:
    networks = load_google_networks(models)
    return Toolkit(
        GenericFitter(networks, MeshMapping(**load_weights("mapping"))),
        GenericBases.from_arrays(load_weights("bases")),
        QualityMeter(),
    )
