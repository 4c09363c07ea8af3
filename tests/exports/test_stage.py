"""An export appears whole or not at all, and harms nothing that was there."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from facetrail.errors import OutputError
from facetrail.exports.api import export
from facetrail.exports.job import LEAST_BYTES_A_FACE
from facetrail.store import save_result
from tests.formats.results import person, result, two_people
from tests.support.capped import capped_python
from tests.support.folders import listing

KILLED = """
import os, sys, facetrail
facetrail.export(sys.argv[1], "pts", sys.argv[2], progress=lambda *_: os.kill(os.getpid(), 9))
"""
EXPORT_EACH = """
import sys
from facetrail.cli import main
for export in sys.argv[3:]:
    print(main(["export", sys.argv[1], "-o", sys.argv[2], "--format", *export.split()]))
"""


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_exporting_again_leaves_no_stale_frames(tmp_path):
    export(two_people(), "pts", tmp_path)
    export(result(person(0, [4])), "pts", tmp_path)
    assert listing(tmp_path) == ["clip/annot/000005.pts"]


@pytest.mark.parametrize("exported_before", [False, True])
@pytest.mark.parametrize(
    ("kind", "name"),
    [("pts", "clip/annot/person_0/000001.pts"), ("mot", "clip.txt"), ("dlib", "clip.dlib.xml"), ("npz", "clip.npz")],
)
def test_corrections_and_truth_are_never_replaced(tmp_path, kind, name, exported_before):
    for tracked in (result(), two_people(), two_people())[: 3 * exported_before]:
        export(tracked, kind, tmp_path)
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("57,21,31,45\n")
    before = contents(tmp_path)
    with pytest.raises(OutputError, match="has been changed since" if exported_before else "not known to be"):
        export(two_people(), kind, tmp_path)
    assert contents(tmp_path) == before


def test_frames_in_the_way_stop_the_export_before_its_points_are_replaced(tmp_path, filmed, solo_clip):
    export(filmed(solo_clip.path, person(0, [4])), "pts", tmp_path)
    (tmp_path / "solo/frames").mkdir()
    (tmp_path / "solo/frames/mine.jpg").touch()
    before = contents(tmp_path)
    with pytest.raises(OutputError, match="frames: is not known"):
        export(filmed(solo_clip.path, person(0, [5])), "pts", tmp_path, frames=True)
    assert contents(tmp_path) == before


def test_an_interrupted_export_leaves_the_earlier_one(tmp_path):
    def interrupt(stage, done, total):
        raise KeyboardInterrupt

    export(result(person(0, [4])), "ljson", tmp_path)
    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        export(two_people(), "ljson", tmp_path, progress=interrupt)
    assert contents(tmp_path) == before


def test_what_a_killed_export_leaves_has_the_folders_rights_and_the_next_one_clears_it(tmp_path):
    save_result(two_people(), tmp_path / "clip.facetrail")
    out = tmp_path / "out"
    assert capped_python(KILLED, tmp_path / "clip.facetrail", out).code == -9
    (draft,) = (path for path in out.iterdir() if path.is_dir())
    assert list(draft.rglob("*.pts")) and draft.stat().st_mode == out.stat().st_mode  # Windows would keep 700 as an ACL
    export(two_people(), "mot", out)
    assert listing(out) == ["clip.txt"] and not draft.exists()


def test_an_export_that_is_still_running_is_not_cleared(tmp_path):
    (folder,) = export(two_people(), "pts", tmp_path, progress=lambda *_: export(two_people(), "mot", tmp_path))
    assert len(list(folder.rglob("*.pts"))) == 7


@pytest.mark.parametrize("obstacle", ["size cap", "read-only"])
def test_a_failure_to_write_is_one_line_and_leaves_the_earlier_export(tmp_path, filmed, solo_clip, obstacle):
    exports, out = ["csv", "pts --frames", "ljson", "cvat", "npz", "crops"], tmp_path / "out"
    for words in exports:
        export(filmed(solo_clip.path, person(0, [4])), words.split()[0], out)
    save_result(filmed(solo_clip.path, person(0, range(30))), tmp_path / "solo.facetrail")
    before = contents(out)
    caps = {"file_bytes": 1500} if obstacle == "size cap" else {"unprivileged": True}
    out.chmod(0o755 if obstacle == "size cap" else 0o555)
    outcome = capped_python(EXPORT_EACH, tmp_path / "solo.facetrail", out, *exports, **caps)
    assert outcome.out.split() == ["1"] * len(exports)
    for line in outcome.err.splitlines():
        assert line.startswith(f"facetrail: {out}") and "cannot be written" in line and "/." not in line
    assert contents(out) == before


def test_a_disk_that_is_too_small_is_known_at_once(tmp_path, monkeypatch):
    usage = shutil.disk_usage(tmp_path)._replace(free=2_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    tracked = result(person(0, range(500)), frames=500)
    with pytest.raises(OutputError, match="the disk is full"):
        export(tracked, "cvat", tmp_path)
    assert export(tracked, "csv", tmp_path)[0].exists()


@pytest.mark.parametrize("kind", [kind for kind, size in LEAST_BYTES_A_FACE.items() if size])
def test_no_export_is_smaller_than_the_room_that_it_asks_for(tmp_path, kind):
    one = person(0, range(100))
    export(result(replace(one, points=np.zeros_like(one.points)), frames=100), kind, tmp_path)
    assert sum(len(content or b"") for content in contents(tmp_path).values()) >= 100 * LEAST_BYTES_A_FACE[kind]
