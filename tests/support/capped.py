"""Run a command or a snippet in a process of its own, under caps that the kernel enforces.

capped_command("track", video, "-o", folder, file_bytes=20_000)      # as on a full disk
capped_python("import sys; print(sys.argv[1])", path, memory=500 * MB, cpu_seconds=5)
"""

import os
import subprocess
import sys
from typing import NamedTuple

MB = 1 << 20

# The child caps itself, since `preexec_fn` is unsafe beside threads. A write past the size cap then fails with
# EFBIG, because Python ignores SIGXFSZ. RLIMIT_DATA leaves out address space that is only reserved.
_CAPS = """\
import resource
for kind, cap in {caps}.items():
    if cap is not None:
        resource.setrlimit(getattr(resource, kind), (cap, cap))
"""
# Permissions bind the superuser too, once the process has given up Linux's capabilities.
_WITHOUT_PRIVILEGES = """\
import ctypes, struct
assert ctypes.CDLL(None).capset(ctypes.create_string_buffer(struct.pack("Ii", 0x20080522, 0)), bytes(24)) == 0
"""
_WAIT_FACTOR = 10  # a busy machine may give the process only a part of a core


class Outcome(NamedTuple):
    code: int
    """Negative if a signal ended it, as when the CPU time ran out."""
    out: str
    err: str


def capped_python(source, *arguments, memory=1500 * MB, cpu_seconds=20, file_bytes=None, env=None, unprivileged=False):
    """Run `source` with `arguments` in `sys.argv[1:]`. `env` adds to the environment."""
    caps = {"RLIMIT_DATA": memory, "RLIMIT_CPU": cpu_seconds, "RLIMIT_FSIZE": file_bytes, "RLIMIT_CORE": 0}
    # Each BLAS thread takes buffers, which would make the memory depend on the number of cores.
    added = {"OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": "1", **(env or {})}
    start = _CAPS.format(caps=caps) + (_WITHOUT_PRIVILEGES if unprivileged and os.geteuid() == 0 else "")
    done = subprocess.run(
        [sys.executable, "-c", start + source, *map(str, arguments)],
        env={**os.environ, **{name: str(value) for name, value in added.items()}},
        capture_output=True,
        text=True,
        timeout=_WAIT_FACTOR * cpu_seconds,
    )
    return Outcome(done.returncode, done.stdout, done.stderr)


def capped_command(*arguments, **caps):
    """Run `facetrail` with these arguments; `caps` are those of `capped_python`."""
    return capped_python("from facetrail.cli import program; program()", *arguments, **caps)
