"""Settings for a process that runs nothing but facetrail: the command, or a worker. A library may not make them."""

import ctypes
import gc
import os
import signal
from contextlib import suppress

# The options of glibc's `mallopt`, and their values.
_TRIM_THRESHOLD, _MMAP_THRESHOLD = (-1, 1 << 30), (-3, 32 << 20)


def take_over_process() -> None:
    """Call it before NumPy is imported."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin
    gc.set_threshold(200_000)  # Numba's import makes a million objects, and no garbage
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # unwind, so that scratch files and drafts go
    # Keep one decoder's frames for the next, in place of giving them back to the system and asking again page by page.
    with suppress(AttributeError, OSError, TypeError):  # other systems have no such function
        for option in (_TRIM_THRESHOLD, _MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(*option)
