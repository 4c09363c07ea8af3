"""The rule for replacing files, as users meet it."""

import shutil
from pathlib import Path

import pytest
from PIL import Image

from facetrail import pipeline
from facetrail.errors import InTheWayError
from facetrail.outputs.notes import NOTES_FOLDER
from facetrail.store import load_result, save_result
from tests.formats.results import person, result, two_people
from tests.support.clips import film, sway
from tests.support.excel import open_in_excel
from tests.support.folders import listing


def contents(folder="out"):
    return {name: Path(folder, name).read_bytes() for name in listing(Path(folder))}


@pytest.fixture
def run(tmp_path, monkeypatch, command):
    """Runs a command line beside two small videos of one name."""
    monkeypatch.chdir(tmp_path)
    for index, image in enumerate(film(sway(6))):
        Path(f"day{1 + index // 3}/vid").mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(f"day{1 + index // 3}/vid/{index % 3 + 1}.jpg")
    return lambda line: command(*line.split())


@pytest.mark.parametrize(
    ("first", "second", "cause"),
    [
        ("track day1/vid", "track day2/vid", "vid.facetrail: was made from another input"),
        ("track day1/vid", "track day1/vid --end 0.05", "has frames that this run leaves out"),
        ("track day1/vid", "track day1/vid --start 0.03", "has frames that this run leaves out"),
        ("track day1/vid", "track day1/vid --person 0", "has people that this run leaves out"),
        ("nose day1/vid", "nose day2/vid", "vid.nose.csv: was made from another input"),
        ("quality day1/vid", "quality day2/vid", "vid.quality.csv: was made from another input"),
    ],
)
def test_less_replaces_more_only_on_request(run, monkeypatch, first, second, cause):
    assert run(f"{first} -o out").code == 0
    before = contents()
    with monkeypatch.context() as patch:
        patch.setattr(pipeline, "track", None)
        patch.setattr("facetrail.nose.follow_nose", None)
        code, _, err = run(f"{second} -o out")
    assert (code, err.count("\n"), contents()) == (1, 1, before)
    assert cause in err and "--overwrite" in err
    assert run(f"{second} -o out --overwrite").code == run(f"{second} -o out").code == 0
    assert contents() != before


def test_review_does_not_replace_another_videos_result(run, monkeypatch):
    monkeypatch.setattr("facetrail.review.serve", None)
    run("track day1/vid -o out")
    before = contents()
    assert "was made from another input" in run("review day2/vid -o out").err
    assert contents() == before


def test_more_replaces_less(run):
    assert run("track day1/vid -o out --end 0.05 --person 0 --overlay").code == 0
    assert run("track day1/vid -o out --overlay").code == 0
    assert len(Path("out/vid.csv").read_text().splitlines()) == 4


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("track day1/vid -o out", "vid.csv"),
        ("track day1/vid -o out --overlay", "vid.overlay.mp4"),
        ("export out/vid.facetrail", "vid.csv"),
        ("export out/vid.facetrail --format coco", "vid.coco.json"),
        ("render out/vid.facetrail", "vid.overlay.mp4"),
        ("report out/vid.facetrail", "vid.report.html"),
        ("evaluate out/vid.csv out/vid.facetrail -o out", "scores.md"),
    ],
)
def test_what_a_user_has_changed_stays(run, line, name):
    assert run("track day1/vid -o out").code == run(line).code == run(line).code == 0
    with Path("out", name).open("ab") as file:
        file.write(b"mine")
    before = contents()
    assert f"{name}: has been changed since" in run(line).err
    assert contents() == before
    assert run(f"{line} --overwrite").code == 0
    assert not contents()[name].endswith(b"mine")


@pytest.mark.parametrize("line", ["track day1/vid -o out", "export out/vid.facetrail"])
def test_a_csv_without_a_note_is_never_lost(run, line):
    run("track day1/vid -o out")
    shutil.rmtree(Path("out", NOTES_FOLDER))
    ours = Path("out/vid.csv").read_bytes()
    for theirs in (b"frame, face_id, timestamp, confidence, success\n", ours.replace(b"\n", b",mine\n")):
        Path("out/vid.csv").write_bytes(theirs)
        assert "vid.csv: is not known to be facetrail's own" in run(line).err
        assert contents()["vid.csv"] == theirs
    Path("out/vid.csv").write_bytes(ours + b"a row of mine\n")
    assert run(line).code == 0
    assert (contents()["vid.csv"], contents()["vid.csv.bak"]) == (ours, ours + b"a row of mine\n")


def test_the_work_is_kept_when_the_person_is_not_there(run):
    code, _, err = run("track day1/vid -o out --person 4")
    assert code == 1 and "there is no person 4" in err and "vid.everybody.facetrail" in err
    assert list(contents()) == ["vid.everybody.facetrail"]
    assert run("export out/vid.everybody.facetrail --person 0").code == 0


@pytest.mark.parametrize(("obstacle", "kept"), [("result", "vid.2.facetrail"), ("table", "vid.facetrail")])
def test_the_work_is_kept_when_something_comes_in_the_way_meanwhile(run, monkeypatch, obstacle, kept):
    def track(*arguments, track=pipeline.track):
        if obstacle == "result":
            save_result(two_people(), "out/vid.facetrail")
        else:
            Path("out/vid.csv").write_text("mine")
        return track(*arguments)

    monkeypatch.setattr(pipeline, "track", track)
    assert f"out/{kept}, and" in run("track day1/vid -o out").err
    assert len(load_result(f"out/{kept}").video.frames) == 3


def test_a_csv_that_is_open_in_excel_stops_track_before_the_work(run, monkeypatch):
    run("track day1/vid -o out")
    monkeypatch.setattr(pipeline, "track", None)
    with open_in_excel(Path("out/vid.csv").resolve()):
        assert "is open in another program" in run("track day1/vid -o out").err


def test_save_result_follows_the_rule(tmp_path):
    save_result(two_people(), path := tmp_path / "a.facetrail")
    with pytest.raises(InTheWayError, match="has frames that this run leaves out"):
        save_result(result(person(0, [0]), frames=2), path)
    assert len(load_result(path).people) == 2
    save_result(result(person(0, [0]), frames=2), path, overwrite=True)
    assert len(load_result(path).people) == 1
