"""The weights that we trained, which ship in the package."""

from pathlib import Path

import numpy as np

from facetrail.runtime.arrays import Floats

WEIGHTS_FOLDER = Path(__file__).parent.parent / "weights"


def load_weights(name: str, folder: Path = WEIGHTS_FOLDER) -> dict[str, Floats]:
    """The arrays of `weights/NAME.npz`. Those stored in half precision come back as float32."""
    with np.load(folder / f"{name}.npz") as arrays:
        return {key: array.astype(np.float32) if array.dtype == np.float16 else array for key, array in arrays.items()}
