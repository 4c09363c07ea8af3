"""Records that are whole but senseless, and disks that refuse: one line, and the file stays as it was."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetrail.edits.kinds import Rename
from facetrail.errors import InputError, OutputError, ResultError
from facetrail.store import ResultFile, check_replaceable, load_result, records, save_result
from facetrail.store.records import open_records
from tests.edits.builders import assert_same, person, result
from tests.support.capped import MB, capped_python

VERSION_1 = Path(__file__).with_name("version1.facetrail")
needs_caps = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's caps and capabilities")


def json_records():
    with closing(sqlite3.connect(f"{VERSION_1.as_uri()}?mode=ro", uri=True)) as connection:
        return connection.execute("SELECT name, part FROM records WHERE part = 0 OR name = 'actions'").fetchall()


def with_one_change(value, data):
    if isinstance(value, dict | list) and value and data.draw(st.integers(0, 5)):
        key = data.draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
        value[key] = with_one_change(value[key], data)
        return value
    odd = [None, -1, 0, 1, 3, 2.5, 10**12, 10**30, float("nan"), "", "<f8", "|u1", "O", "delete", [], {}, [0], [[1]]]
    return data.draw(st.sampled_from(odd))


@settings(max_examples=200)
@given(st.sampled_from(json_records()), st.data())
def test_any_record_with_a_right_checksum_gives_a_result_or_our_error(tmp_path_factory, record, data):
    path = shutil.copy(VERSION_1, tmp_path_factory.getbasetemp() / "forged")
    with open_records(path, write=True) as forged:
        forged.put(record[0], with_one_change(forged.get(*record), data), record[1])
    try:
        loaded = load_result(path)
    except ResultError as error:
        assert "is damaged" in str(error)
    else:
        for one in loaded.people:
            assert loaded.points(one.id).shape == (len(loaded.video.frames), 68, 2)
        assert 0 <= loaded.coverage <= 1


_TRY_EACH = """
import sys
from facetrail import FacetrailError, load_result
from facetrail.edits.kinds import Rename
from facetrail.store import ResultFile
for path in sys.argv[1:]:
    try:
        print(len(load_result(path).people), end=" ")
        ResultFile(path).edit([Rename(0, "Ada")])
    except FacetrailError as error:
        print(error)
"""


@needs_caps
def test_records_that_claim_or_need_too_much_are_refused_under_caps(tmp_path):
    claims = {
        "nested": ("tracked/people", b"[" * 10**6),
        "parts": ("tracked/faces/points", b'{"type": "<f4", "shape": [1, 68, 2], "parts": 1000000000000}'),
        "rows": ("tracked/video/timestamps", b'{"type": "<f8", "shape": [1000000000000, 0], "parts": 0}'),
        "actions": ("head", b'{"tracking": 1, "actions": 1000000000000}'),
        "swelling": ("tracked/people", b"[" + b"{}," * 4 * MB + b"{}]"),  # 25 times its size, once it is parsed
    }
    for name, (record, data) in claims.items():
        with open_records(shutil.copy(VERSION_1, tmp_path / name), write=True) as forged:
            forged._write(record, 0, data)
    outcome = capped_python(_TRY_EACH, *(tmp_path / name for name in claims), memory=250 * MB, cpu_seconds=5)
    *senseless, swelling = outcome.out.splitlines()
    assert ["is damaged" in line for line in senseless] == [True] * 4, outcome
    assert "needs more memory than there is" in swelling


@needs_caps
@pytest.mark.parametrize("cap", [1000, 40_000], ids=["in the journal", "in the file"])
def test_an_edit_that_the_disk_refuses_leaves_the_result_whole(tmp_path, cap):
    path = tmp_path / "r"
    before = save_result(result(person(0, 100), person(1, 300)), path)
    outcome = capped_python(_TRY_EACH, path, file_bytes=cap)
    assert outcome.out.startswith(f"2 {path}: cannot be written: the disk refused more"), outcome
    assert_same(load_result(path), before)
    assert ResultFile(path).edit([Rename(0, "Bo")]).head.actions == 1
    assert list(tmp_path.iterdir()) == [path]


@needs_caps
def test_a_write_protected_result_is_read_and_not_changed(tmp_path):
    paths = [tmp_path / name / "r" for name in ("file", "folder", "closed")]
    for path in paths:
        save_result(result(person(0, 100)), path)
    for place, mode in zip((paths[0], paths[1].parent, paths[2].parent), (0o444, 0o555, 0), strict=True):
        place.chmod(mode)
    outcome = capped_python(_TRY_EACH, *paths, unprivileged=True)
    paths[2].parent.chmod(0o700)
    assert outcome.out.splitlines() == [
        *(f"1 {path}: cannot be written: the file or its folder is write-protected" for path in paths[:2]),
        f"{paths[2]}: cannot be read: Permission denied",
    ]


def test_a_lock_that_is_never_released_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(records, "_LOCK_SECONDS", 0.01)
    save_result(result(person(0, 100)), tmp_path / "r")
    with open_records(tmp_path / "r", write=True), pytest.raises(OutputError, match="kept it locked"):
        ResultFile(tmp_path / "r").edit([Rename(0, "Ada")])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.parametrize("name", ["file:a?mode=ro/r", ":memory:", "\udcff%2F#/r", "/{here}/r"])
def test_no_path_is_taken_for_an_address(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    path = Path(name.format(here=tmp_path))
    save_result(result(person(0, 100)), path)
    ResultFile(path).edit([Rename(0, "Ada")])
    assert load_result(path).people[0].name == "Ada"
    assert [file.name for file in tmp_path.rglob("*") if file.is_file()] == [path.name]


def test_the_longest_path_works_and_a_longer_one_is_refused_early(tmp_path):
    folder = tmp_path.resolve() / ("a" * 200) / ("b" * 100)
    longest = folder / ("c" * (503 - len(os.fsencode(folder))))
    save_result(result(person(0, 100)), longest)
    ResultFile(longest).edit([Rename(0, "Ada")])
    with pytest.raises(OutputError, match="longer than 504 bytes"):
        check_replaceable(f"{longest}c", "abc")
    with pytest.raises(ResultError, match="longer than 504 bytes"):
        load_result(longest.rename(f"{longest}c"))


@pytest.mark.parametrize(
    ("people", "message"),
    [
        ([person(0, 100), person(0, 300)], "each their own"),
        ([person(0, 100, [5, 4])], "do not rise"),
        ([person(0, 100, [60])], "outside the tracked frames"),
        ([replace(person(0, 100), points=person(0, 100).points[:, :49])], "points has the wrong shape"),
    ],
)
def test_a_result_that_could_not_be_read_again_is_not_stored(tmp_path, people, message):
    path = shutil.copy(VERSION_1, tmp_path / "r")
    with pytest.raises(InputError, match=message):
        save_result(result(*people), path)
    assert path.read_bytes() == VERSION_1.read_bytes()
