"""The folder that holds Google's Face Mesh, ready to run."""

import os
import zipfile
from dataclasses import dataclass, fields
from pathlib import Path

from platformdirs import user_cache_path

from facetrail.errors import ModelError

ARCHIVE_NAME = "mediapipe-0.10.21-networks-1.zip"


@dataclass(frozen=True)
class GoogleNetworks:
    """TFLite models. The mesh is cut in two around its custom operators, whose settings are `mesh_regions`."""

    mesh_trunk: bytes
    mesh_heads: bytes
    mesh_regions: bytes


def models_folder(models: str | Path | None = None) -> Path:
    """`models` if given, else $FACETRAIL_MODELS, else the user's cache."""
    return Path(
        models or os.environ.get("FACETRAIL_MODELS") or user_cache_path("facetrail", appauthor=False) / "models"
    )


def load_google_networks(models: str | Path | None = None) -> GoogleNetworks:
    """Read the networks, after fetching them if the folder does not have them yet."""
    archive = models_folder(models) / ARCHIVE_NAME
    if not archive.exists():
        from facetrail.networks.fetch import fetch_networks  # slow to import, and needed once

        fetch_networks(archive)
    try:
        with zipfile.ZipFile(archive) as parts:
            return GoogleNetworks(*(parts.read(part.name) for part in fields(GoogleNetworks)))
    except (zipfile.BadZipFile, KeyError, OSError) as error:
        raise ModelError(f"{archive}: cannot be read ({error}); delete it and run `facetrail models`") from error
