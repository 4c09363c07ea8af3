"""Containers with nowhere to write, caches that many jobs share, and drives without locks."""

import os
import shutil
import sys

import pytest

from facetrail.runtime.code_cache import code_cache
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
