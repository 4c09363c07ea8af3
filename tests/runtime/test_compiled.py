import facetrail
from tests.support.capped import capped_command, capped_python


def test_the_run_that_compiles_gives_the_same_numbers_as_later_ones(tmp_path, command):
    command("demo", "-o", tmp_path)
    for name in ("compiling", "cached"):
        arguments = "track", tmp_path / "demo.mp4", "-o", tmp_path / name
        assert capped_command(*arguments, env={"NUMBA_CACHE_DIR": tmp_path / "cache"}, cpu_seconds=300).code == 0
    assert any((tmp_path / "cache").rglob("*.nbc"))
    assert (tmp_path / "compiling" / "demo.csv").read_bytes() == (tmp_path / "cached" / "demo.csv").read_bytes()


def test_tracking_does_not_load_scipys_linear_algebra_and_leaves_it_usable(solo_clip):
    source = """
import sys, facetrail
facetrail.track(sys.argv[1], end=0.2)
print("scipy.linalg" in sys.modules)
import scipy.linalg.cython_blas
"""
    facetrail.track(solo_clip.path, end=0.2)  # compile first
    assert capped_python(source, solo_clip.path)[:2] == (0, "False\n")
