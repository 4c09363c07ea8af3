import csv
import math

import pytest

from facetrail import export, save_result, summarize
from facetrail.edits.kinds import Absent
from facetrail.store import ResultFile
from tests.support.acting import acted, actor


def test_rates_count_only_the_time_in_which_they_could_be_measured(talk):
    first, second = summarize(talk)
    wanted = {"seconds_seen": 12, "blink_seconds": 10, "blinks": 3, "blinks_per_minute": 18, "AU12_share": 0.2}
    assert {name: first[name] for name in wanted} == pytest.approx(wanted, abs=0.01)
    assert (first["AU12_mean"], first["head_speed"]) == pytest.approx((0.7, 0), abs=0.05)
    assert (second["seconds_seen"], second["blinks"], second["head_speed"]) == pytest.approx((8, 0, 3), abs=0.01)


def test_it_follows_edits(talk):
    ResultFile(talk).edit([Absent(0, 0, 49)])
    assert summarize(talk)[0]["blinks"] == 2


def test_what_was_never_seen_has_no_figure_and_roll_wraps_around(tmp_path):
    save_result(acted(actor(range(50), read_seen=0, roll=[178, -178] * 25)), tmp_path / "a.facetrail")
    (row,) = summarize(tmp_path)
    assert all(math.isnan(row[name]) for name in ("blinks", "blinks_per_minute", "AU12_share", "gaze_yaw_mean"))
    assert (abs(row["roll_mean"]), row["roll_sd"]) == pytest.approx((180, 2), abs=0.01)


def test_a_collection_gives_one_table_with_every_video_once(command, talk):
    study = talk.parent.parent
    save_result(acted(count=50), study / "empty.facetrail")
    export(talk, "facetrail", talk.parent)
    save_result(acted(actor(range(50))), talk.with_suffix(".everybody.facetrail"))
    assert "3 rows for 2 videos" in command("summarize", study, talk).out
    with (study / "study.csv").open(encoding="utf-8-sig") as file:
        rows = [(row["video"], row["person"], row["name"], row["blinks"]) for row in csv.DictReader(file)]
    assert rows == [("day 1/talk", "0", "'=Zoë <&>", "3"), ("day 1/talk", "1", "", "0"), ("empty", "", "", "")]

    assert command("summarize", study).code == 0
    assert "leaves out" in command("summarize", talk, "-o", study).err
    assert command("summarize", talk, "-o", study, "--overwrite").code == 0


def test_a_missing_or_broken_result_is_named(command, talk, tmp_path):
    (tmp_path / "none").mkdir()
    assert "no .facetrail file" in command("summarize", tmp_path / "none").err
    talk.with_name("broken.facetrail").write_text("not a result")
    assert "broken.facetrail" in command("summarize", talk.parent).err
    assert not list(tmp_path.rglob("study.csv"))
