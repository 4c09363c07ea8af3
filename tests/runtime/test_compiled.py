from tests.support.capped import capped_command, capped_python


def test_the_run_that_compiles_gives_the_same_numbers_as_later_ones(tmp_path, command):
    command("demo", "-o", tmp_path)
    for name in ("compiling", "cached"):
        arguments = "track", tmp_path / "demo.mp4", "-o", tmp_path / name
        assert capped_command(*arguments, env={"NUMBA_CACHE_DIR": tmp_path / "cache"}, cpu_seconds=300).code == 0
    assert any((tmp_path / "cache").rglob("*.nbc"))
    assert (tmp_path / "compiling" / "demo.csv").read_bytes() == (tmp_path / "cached" / "demo.csv").read_bytes()


def test_cached_code_loads_without_scipy_which_would_delay_every_start(tmp_path, duo_clip):
    script = "import sys, facetrail; facetrail.track(sys.argv[1]); print('scipy.linalg' in sys.modules)"
    runs = [capped_python(script, duo_clip.path, cpu_seconds=300) for _ in ("may compile", "cached")]
    assert runs[1] == (0, "False\n", "")
