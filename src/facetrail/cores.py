"""How much of the machine there is to use."""

import os

_sharers = 1


def usable_cores() -> int:
    """This process's share of the cores that it may run on; a cluster's job often has only some of the machine's."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(allowed // _sharers, 1)


def share_cores(processes: int) -> None:
    """Say that this process is one of several that work at once."""
    global _sharers
    _sharers = processes
