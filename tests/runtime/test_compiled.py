from tests.support.capped import capped_command


def test_the_run_that_compiles_gives_the_same_numbers_as_later_ones(tmp_path, command):
    command("demo", "-o", tmp_path)
    for name in ("compiling", "cached"):
        arguments = "track", tmp_path / "demo.mp4", "-o", tmp_path / name
        assert capped_command(*arguments, env={"NUMBA_CACHE_DIR": tmp_path / "cache"}, cpu_seconds=300).code == 0
    assert any((tmp_path / "cache").rglob("*.nbc"))
    assert (tmp_path / "compiling" / "demo.csv").read_bytes() == (tmp_path / "cached" / "demo.csv").read_bytes()
