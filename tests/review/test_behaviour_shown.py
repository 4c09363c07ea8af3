"""Blinks and action units in the editor and the report."""

from bs4 import BeautifulSoup

from facetrail import save_result, write_report
from facetrail.measures.facs import UNITS
from facetrail.review import views
from facetrail.store import ResultFile
from tests.support.acting import acted, actor, lids, pulse


def made():
    return acted(actor(range(100), opening=lids(100, 1, 3), AU12=pulse(100, 50, 100)))


def test_the_timeline_marks_blinks_and_plots_one_unit_at_a_time(tmp_path):
    save_result(made(), tmp_path / "r")
    snapshot = ResultFile(tmp_path / "r").read()
    assert views.overview(snapshot)["people"][0]["blinks"] == [[24, 29], [74, 79]]
    ((name, ((_, letters),)),) = views.describe_series(snapshot.state, 0, "action_units.7")["series"]
    assert (name, letters[10], letters[90] > "t") == ("AU12 lip corner puller", "a", True)


def test_the_report_marks_blinks_and_plots_every_unit(tmp_path):
    page = BeautifulSoup(write_report(made(), tmp_path / "r.html").read_text(encoding="utf-8"), "html.parser")
    assert page.select_one(".timeline .blink")["d"].count("M") == 2
    assert {path["data-name"][:4] for path in page.select("[data-name^=AU]")} == {*UNITS, "AU45"}
