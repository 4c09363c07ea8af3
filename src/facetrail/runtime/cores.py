"""How much of the machine there is to use."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from facetrail.errors import InputError

_BYTES_A_PROCESS = 1 << 30
_share = ContextVar("share", default=sys.maxsize)


def usable_cores() -> int:
    """The caller's share of the cores that it may run on; a cluster's job often has only some of the machine's."""
    allowed = os.process_cpu_count() or 1
    chosen = os.environ.get("FACETRAIL_CORES", "").strip() or str(allowed)
    if not chosen.isdecimal() or int(chosen) < 1:
        raise InputError(f"FACETRAIL_CORES must be a whole number from 1, not {chosen!r}")
    return min(allowed, int(chosen), _share.get())


@contextmanager
def limited_cores(count: int) -> Iterator[None]:
    """Set the calling thread's share, as one of several at work on this machine."""
    before = _share.set(max(min(count, _share.get()), 1))
    try:
        yield
    finally:
        _share.reset(before)


def affordable_processes(wanted: int) -> int:
    """As many of those that are wanted as have a core each, and fit in the free memory."""
    if (count := min(wanted, usable_cores())) < 2:
        return 1
    import psutil  # a short input need not wait for it

    return max(min(count, int(psutil.virtual_memory().available) // _BYTES_A_PROCESS), 1)
