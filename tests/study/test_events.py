import csv
from urllib.parse import unquote

import pytest

from facetrail import export, save_result
from facetrail.errors import InTheWayError
from facetrail.study.events import find_events
from tests.edits.builders import person, result
from tests.support.acting import acted, actor, lids, pulse


def events_of(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_the_table_has_each_event_with_its_times(command, talk):
    assert command("export", talk, "--format", "events").code == 0
    rows = events_of(talk.with_name("talk.events.csv"))
    assert [(row["person"], row["event"], row["onset"], row["offset"], row["complete"]) for row in rows] == [
        ("0", "on_screen", "0.000", "12.000", "0"),
        ("0", "blink", "0.960", "1.160", "1"),
        ("1", "on_screen", "2.000", "4.000", "1"),
        ("0", "blink", "2.960", "3.160", "1"),
        ("0", "AU12", "4.000", "6.000", "1"),
        ("1", "on_screen", "6.000", "12.000", "0"),
        ("0", "blink", "7.960", "8.160", "1"),
        ("0", "doubtful", "10.000", "12.000", "0"),
    ]
    blink = rows[1]
    assert (blink["peak"], blink["peak_frame"], blink["name"], blink["video"]) == ("1.000", "26", "'=Zoë <&>", "talk")
    assert float(rows[4]["peak_value"]) == pytest.approx(3.4, abs=0.2)


def test_a_frame_without_values_does_not_split_an_event():
    seen = pulse(100, 51, 52, 0, 1)[:, None, None]
    made = acted(actor(range(100), opening=lids(100, 2), AU12=pulse(100, 40, 60), read_seen=seen))
    assert [event.event for event in find_events(made)] == ["on_screen", "AU12", "blink"]


def test_elan_reads_the_same_events_and_finds_the_video(talk, tmp_path):
    pympi = pytest.importorskip("pympi")
    (path,) = export(talk, "elan", tmp_path / "out")
    document = pympi.Elan.Eaf(str(path))
    tiers = {name: document.get_annotation_data_for_tier(name) for name in document.get_tier_names()}
    assert tiers["blink@0 =Zoë <&>"] == [(960, 1160, "blink"), (2960, 3160, "blink"), (7960, 8160, "blink")]
    assert tiers["on_screen@person 1"] == [(2000, 4000, "on_screen"), (6000, 12000, "on_screen")]
    assert sum(map(len, tiers.values())) == len(events_of(export(talk, "events", tmp_path / "out")[0]))
    (media,) = document.get_linked_files()
    assert media["MEDIA_URL"] == (tmp_path / "a talk.mp4").as_uri()
    assert (unquote(media["RELATIVE_MEDIA_URL"]), media["MIME_TYPE"]) == ("../a talk.mp4", "video/mp4")


@pytest.mark.parametrize("format", ["events", "elan"])
def test_a_file_that_was_worked_on_is_not_replaced(talk, format):
    (path,) = export(talk, format, talk.parent)
    export(talk, format, talk.parent)
    path.write_bytes(changed := path.read_bytes().replace(b"blink", b"wink"))
    with pytest.raises(InTheWayError):
        export(talk, format, talk.parent)
    assert path.read_bytes() == changed


def test_an_older_result_is_not_passed_off_as_one_without_blinks(tmp_path, caplog):
    save_result(result(person(0, 100)), tmp_path / "old.facetrail")
    export(tmp_path / "old.facetrail", "events", tmp_path)
    assert "`facetrail measure` adds them" in caplog.text
