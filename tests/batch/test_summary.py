import csv

import pytest

from facetrail.batch import Outcome, PlannedInput, State
from facetrail.batch.summary import SummaryFile
from tests.support.excel import open_in_excel


def summarise(folder, state=State.TRACKED, name="vid", inputs=("day1",), **options):
    summary = SummaryFile(inputs, folder, options.get("overwrite", False))
    summary.write([Outcome(PlannedInput(folder / name, (folder / name).relative_to(folder), 1), state)])
    return summary.path.name


def test_a_summary_that_is_open_in_excel_gives_way_until_it_is_closed(tmp_path, caplog):
    summarise(tmp_path, State.WAITING)
    with open_in_excel(tmp_path / "summary.csv"):
        assert summarise(tmp_path) == "summary.2.csv"
    assert "is open in another program" in caplog.text
    assert "tracked" in (tmp_path / "summary.2.csv").read_text()
    assert summarise(tmp_path) == "summary.csv"
    assert not (tmp_path / "summary.2.csv").exists()


@pytest.mark.parametrize("whose", ["another program's", "changed", "another collection's"])
def test_a_summary_that_would_be_lost_stays(tmp_path, whose):
    if whose != "another program's":
        summarise(tmp_path, inputs=["day1" if whose == "changed" else "day0"])
    if whose != "another collection's":
        with (tmp_path / "summary.csv").open("a") as file:
            file.write("participant,age\n")
    before = (tmp_path / "summary.csv").read_bytes()
    assert [summarise(tmp_path), summarise(tmp_path)] == ["summary.2.csv"] * 2
    assert (tmp_path / "summary.csv").read_bytes() == before
    assert summarise(tmp_path, overwrite=True) == "summary.csv"


def test_accents_are_marked_for_excel(tmp_path):
    summarise(tmp_path, name="Zoë")
    content = (tmp_path / "summary.csv").read_bytes()
    assert content.startswith(b"\xef\xbb\xbf")
    assert next(csv.DictReader(content.decode("utf-8-sig").splitlines()))["name"] == "Zoë"
