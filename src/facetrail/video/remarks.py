"""What the user should know of a video before trusting its numbers."""

import numpy as np

from facetrail.runtime.arrays import Integers
from facetrail.runtime.wording import counted


def remarks_on(damage: str, guessed_fps: float | None, sizes: Integers, first_frame: int) -> str:
    """One line, usually empty. `sizes` is (frames, 2), from `first_frame` on."""
    said = [f"{damage}; the frames that decode are kept"] if damage else []
    if guessed_fps:
        said.append(f"it states no frame rate, so {guessed_fps:g} frames/s are assumed; give the true one with --fps")
    if len(changes := np.flatnonzero(np.diff(sizes, axis=0).any(1)) + 1):
        row = int(changes[0])
        before, after = (f"{width}x{height}" for width, height in sizes[row - 1 : row + 1].tolist())
        said.append(
            f"the size changes from {before} to {after} at frame {first_frame + row + 1}"
            + (f", and {counted(len(changes) - 1, 'more time')}" if len(changes) > 1 else "")
            + "; each frame's coordinates are in its own pixels"
        )
    return "; ".join(said)
