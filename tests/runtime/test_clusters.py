"""Containers with nowhere to write, caches that many jobs share, and drives without locks."""

import errno
import os
import platform
import shutil
import sys

import pytest

from facetrail.runtime import locks
from facetrail.runtime.code_cache import code_cache, remembered
from facetrail.tracking.scratch import scratch_for, scratch_root
from tests.support.capped import capped_python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="simulated with Linux's own means")

_ADDING = """
from facetrail.runtime.compiled import compiled

@compiled
def add(one, other):
    return one + other
"""


def test_a_read_only_install_with_no_home_compiles_once_and_has_scratch_space(tmp_path):
    (install := tmp_path / "install").mkdir()
    (install / "adding.py").write_text(_ADDING)
    install.chmod(0o555)
    script = """
import sys
sys.path.append(sys.argv[1])
from adding import add
from facetrail.tracking.scratch import scratch_for
with scratch_for("job") as scratch:
    print(add(1, 2), len(add.stats.cache_hits), scratch.folder.parents[1])
"""
    env = {
        "HOME": install,
        "TMPDIR": tmp_path,
        "XDG_CACHE_HOME": install,
        "FACETRAIL_SCRATCH": "",
        "NUMBA_CACHE_DIR": "",
    }
    for hits in (0, 1):
        assert capped_python(script, install, env=env, unprivileged=True) == (0, f"3 {hits} {tmp_path}\n", "")


def test_a_cache_that_cannot_be_written_costs_only_time(tmp_path):
    (tmp_path / "adding.py").write_text(_ADDING)
    script = "import sys; sys.path.append(sys.argv[1]); from adding import add; print(add(1, 2))"
    assert capped_python(script, tmp_path, file_bytes=100) == (0, "3\n", "")


def test_jobs_on_different_processors_never_get_each_others_code(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.core.config.CACHE_DIR", str(tmp_path))
    old, new = (((), processor, "") for processor in ("haswell", "icelake"))
    one, other = (code_cache(test_a_cache_that_cannot_be_written_costs_only_time)._cache_file for _ in range(2))
    one.save(old, "old code")
    indexes = {path: path.read_bytes() for path in tmp_path.rglob("*.nbi")}
    for path in indexes:  # the other job looks before the first has written its index, and writes before it too
        path.unlink()
    other.save(new, "new code")
    for path, content in indexes.items():
        path.write_bytes(content)
    assert (one.load(old), one.load(new)) == ("old code", "new code")


def test_a_marker_that_was_never_filled_in_blocks_nobody(tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "has_locks", lambda place: False)
    (tmp_path / "lock-marker").touch()
    os.utime(tmp_path / "lock-marker", (0, 0))
    with locks.file_lock(tmp_path / "lock", timeout=0), pytest.raises(TimeoutError):
        locks.file_lock(tmp_path / "lock", timeout=0).acquire()


def test_another_machines_scratch_stays_until_it_is_old(tmp_path, monkeypatch):
    """On some shared drives each machine sees only its own locks."""
    monkeypatch.setenv("FACETRAIL_SCRATCH", str(tmp_path))
    with monkeypatch.context() as patch:
        patch.setattr("socket.gethostname", lambda: "another node")
        with scratch_for("theirs") as scratch:
            theirs = shutil.copytree(scratch.folder, scratch_root() / "unlocked")
    with scratch_for("ours"):
        assert theirs.exists()
    for path in theirs.iterdir():
        os.utime(path, (0, 0))
    with scratch_for("ours"):
        assert not theirs.exists()


# The kernel answers `flock`, and `fcntl`'s F_GETLK, F_SETLK and F_SETLKW, with an error, as such a drive does.
_WITHOUT_LOCKS = """
import ctypes, struct, sys
LOAD, IF_EQUAL, IF_ABOVE, RETURN, FAIL, ALLOW = 0x20, 0x15, 0x25, 0x06, 0x50000, 0x7FFF0000
flock, fcntl, error = map(int, sys.argv[1:4])
rules = [
    (LOAD, 0, 0, 0), (IF_EQUAL, 4, 0, flock), (IF_EQUAL, 0, 4, fcntl),
    (LOAD, 0, 0, 24), (IF_ABOVE, 0, 2, 4), (IF_ABOVE, 1, 0, 7),
    (RETURN, 0, 0, FAIL | error), (RETURN, 0, 0, ALLOW),
]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
prctl, NO_NEW_PRIVILEGES, SECCOMP, FILTER = ctypes.CDLL(None).prctl, 38, 22, 2
assert prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0) == 0
assert prctl(SECCOMP, FILTER, struct.pack("HP", len(rules), ctypes.addressof(code)), 0, 0) == 0
"""
_WORK = """
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from facetrail.cli import main
from facetrail.edits.kinds import Rename
from facetrail.runtime.locks import has_locks
from facetrail.store import ResultFile

clip, out = sys.argv[4:]
assert not has_locks(Path(clip))
for _ in range(2):
    assert main(["track", clip, "-o", out, "--end", "0.2"]) == 0
result = f"{out}/solo.facetrail"
with ThreadPoolExecutor(4) as pool:
    list(pool.map(lambda number: ResultFile(result).edit([Rename(0, str(number))]), range(8)))
assert ResultFile(result).read().head.actions == 8
assert main(["export", result, "--format", "pts", "-o", f"{out}/pts"]) == 0
"""


@pytest.mark.parametrize("error", [errno.ENOSYS, errno.ENOLCK], ids=errno.errorcode.get)
def test_a_drive_without_locks_takes_results_edits_and_exports(tmp_path, solo_clip, error):
    calls = {"x86_64": (73, 72), "aarch64": (32, 25)}.get(platform.machine()) or pytest.skip("unknown system calls")
    with scratch_for("a job on a machine that has locks"):
        pass
    done = capped_python(_WITHOUT_LOCKS + _WORK, *calls, error, solo_clip.path, tmp_path, cpu_seconds=90, memory=None)
    assert done.code == 0, done.err
    assert "Warning" not in done.err
    assert not list(tmp_path.rglob("*.lock*"))


def test_a_remembered_model_is_made_anew_only_when_its_inputs_change(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.core.config.CACHE_DIR", str(tmp_path))
    made = []

    def write(content):
        made.append(content)
        return content

    asked = [("one", 1, b"a"), ("other", 1, b"b"), ("one", 1, b"c"), ("one", 2, b"d"), ("other", 1, b"e")]
    assert [remembered(write, *question) for question in asked] == [b"a", b"b", b"a", b"d", b"b"]
    assert made == [b"a", b"b", b"d"]
