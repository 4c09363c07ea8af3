"""How much of the machine there is to use."""

import os


def usable_cores() -> int:
    """The cores that this process may run on; a cluster's job often has only some of the machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
