"""How much of the machine there is to use."""

import os
import sys

_most = sys.maxsize


def usable_cores() -> int:
    """This process's share of the cores that it may run on; a cluster's job often has only some of the machine's."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(allowed, _most)


def limit_cores(count: int) -> None:
    """Set the share of a process that is one of several at work on this machine."""
    global _most
    _most = max(count, 1)
