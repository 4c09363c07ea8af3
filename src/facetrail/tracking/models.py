"""The generic models, loaded once for each process."""

import zipfile
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from facetrail.errors import ModelError
from facetrail.geometry.plane import Window
from facetrail.networks.cache import load_google_networks, models_folder
from facetrail.networks.detector import FaceDetector
from facetrail.networks.face_embedding import EmbeddingNetwork
from facetrail.networks.identity import SamePersonMeasure
from facetrail.networks.landmarks import LandmarkNetwork
from facetrail.networks.mapping import MeshMapping
from facetrail.networks.mesh import MeshNetwork
from facetrail.networks.second_opinion import SecondOpinion
from facetrail.networks.weights import load_weights
from facetrail.settings import Settings
from facetrail.tracking.first_pass.fitter import GenericFitter
from facetrail.tracking.linking.looks import Look, look_at
from facetrail.tracking.nose.quality import QualityMeter
from facetrail.tracking.personal.generic_bases import GenericBases
from facetrail.video.frame import Frame


@dataclass(frozen=True)
class GenericModels:
    fitter: GenericFitter
    embedding: EmbeddingNetwork
    identity: SamePersonMeasure
    bases: GenericBases
    meter: QualityMeter
    settings: Settings
    """The paths that they were loaded from. A worker loads its own from there."""

    def __reduce__(self) -> tuple[object, ...]:
        return load_models, (self.settings,)

    def look_at(self, frame: Frame, face: Window, earlier: int = 0) -> Look:
        return look_at(frame, face, self.embedding, earlier)


def load_models(settings: Settings) -> GenericModels:
    models = _shipped(models_folder(settings.models).absolute())
    if not settings.trained:
        return models
    trained = Path(settings.trained)
    return replace(models, bases=_trained(trained), settings=replace(models.settings, trained=trained.absolute()))


@lru_cache(maxsize=2)
def _shipped(models: Path) -> GenericModels:
    mesh = SecondOpinion(MeshNetwork(load_google_networks(models)), MeshMapping(**load_weights("mapping")))
    fitter = GenericFitter(FaceDetector(), LandmarkNetwork(), mesh)
    embedding, measure = EmbeddingNetwork(), SamePersonMeasure(load_weights("identity"))
    bases = GenericBases.from_arrays(load_weights("bases"))
    return GenericModels(fitter, embedding, measure, bases, QualityMeter(), Settings(models=models))


def _trained(path: Path) -> GenericBases:
    try:
        with np.load(path) as arrays:
            return GenericBases.from_arrays(arrays)
    except OSError as error:
        raise ModelError(f"{path}: cannot be read: {error.strerror or error}") from error
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise ModelError(f"{path}: is not a file that `facetrail train` wrote") from error
