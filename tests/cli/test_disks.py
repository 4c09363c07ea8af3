"""Full disks and closed folders, as the kernel makes them: one line, and the earlier files stay as they were."""

import signal
import sys
from dataclasses import replace

import pytest

from facetrail.batch import track_files
from facetrail.report import write_report
from facetrail.store import load_result, save_result
from tests.support.capped import capped_command, capped_python
from tests.support.stretches import IN_SHORT_STRETCHES

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's caps and capabilities")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.fixture(scope="module")
def earlier(tmp_path_factory, solo_clip):
    folder = tmp_path_factory.mktemp("earlier")
    track_files(solo_clip.path, folder, overlay=True)
    write_report(load_result(folder / "solo.facetrail"), folder / "solo.report.html")
    return folder


@pytest.fixture
def refusal(earlier, solo_clip):
    """Run a command that writes into the folder of the earlier run, and give the line with which it fails."""

    def run(name, output=earlier, **caps):
        before = contents(earlier)
        source = solo_clip.path if name == "track" else earlier / "solo.facetrail"
        code, out, err = capped_command(name, source, "-o", output, **caps)
        assert (code, out, err.count("\n")) == (1, "", 1), err
        assert contents(earlier) == before
        return err

    return run


@pytest.mark.parametrize(("name", "file"), [("render", "solo.overlay.mp4"), ("report", "solo.report.html")])
def test_an_output_that_fills_the_disk(earlier, refusal, name, file):
    assert f"{earlier / file}: cannot be written: File too large" in refusal(name, file_bytes=5000)


def test_scratch_files_that_fill_the_disk(tmp_path, refusal):
    line = refusal("track", file_bytes=100_000, env={"FACETRAIL_SCRATCH": tmp_path})
    assert "cannot hold the scratch files: File too large; make room, or set FACETRAIL_SCRATCH" in line
    assert list(tmp_path.glob("*/*/*")) == []


def test_a_workers_scratch_files_that_fill_the_disk(tmp_path, long_clip):
    script = IN_SHORT_STRETCHES.format(processes=3) + "from facetrail.cli import program; program()"
    arguments = "track", long_clip.path, "-o", tmp_path / "out"
    code, _, err = capped_python(script, *arguments, file_bytes=900_000, env={"FACETRAIL_SCRATCH": tmp_path})
    assert code == 1 and "Traceback" not in err
    assert "cannot hold the scratch files: File too large" in err.splitlines()[-1]
    assert list(tmp_path.glob("*/*/*")) == list(tmp_path.glob("out/*")) == []


_STORE_ANOTHER_TRACKING = """
import sys
from pathlib import Path
from facetrail.batch.saving import ResultAndTable
from facetrail.outputs.coverage import Coverage
from facetrail.store import load_result
result = load_result(sys.argv[1])
ResultAndTable(Path(sys.argv[2]), Coverage.of(result)).save(result)
"""


@pytest.mark.parametrize("ending", [".csv", ".facetrail"])
def test_the_table_and_the_result_are_replaced_together_or_not_at_all(tmp_path, earlier, ending):
    stored, table, before = earlier / "solo.facetrail", earlier / "solo.csv", contents(earlier)
    result = load_result(stored)
    moved = tuple(replace(person, points=person.points + 1) for person in result.people)
    save_result(replace(result, people=moved), tmp_path / "other.facetrail")
    room = len(before["solo.csv"]) + (-1000 if ending == ".csv" else 1000)
    run = capped_python(_STORE_ANOTHER_TRACKING, tmp_path / "other.facetrail", stored, file_bytes=room)
    assert f"OutputError: {earlier / 'solo'}{ending}: cannot be written" in run.err.splitlines()[-1]
    assert (load_result(stored).points(0) == result.points(0)).all()
    assert table.read_bytes() == before["solo.csv"]
    assert contents(earlier).keys() == before.keys()


@pytest.mark.parametrize("name", ["track", "render", "report"])
def test_a_read_only_folder(earlier, refusal, name):
    earlier.chmod(0o555)
    try:
        line = refusal(name, unprivileged=True)
    finally:
        earlier.chmod(0o755)
    assert line.startswith(f"facetrail: {earlier}")
    assert "cannot be written: Permission denied" in line


def test_a_folder_that_may_not_be_entered(tmp_path, refusal):
    (tmp_path / "shut").mkdir(0)
    assert "Permission denied" in refusal("report", tmp_path / "shut/a.html", unprivileged=True)


_TERMINATED_WHILE_WRITING = f"""
import signal
from facetrail.cli import program, progress
progress.ProgressBar.__call__ = lambda self, stage, done, total: done == 29 and signal.raise_signal({signal.SIGTERM})
program()
"""


def test_a_terminated_command_leaves_no_draft(earlier):
    before = contents(earlier)
    assert capped_python(_TERMINATED_WHILE_WRITING, "render", earlier / "solo.facetrail").code == 130
    assert contents(earlier) == before
