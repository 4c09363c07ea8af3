import re
from base64 import b64decode
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from bs4 import BeautifulSoup

from facetrail import load_result, track
from facetrail.edits.kinds import Split
from facetrail.geometry.markup import LOWER_LIDS, UPPER_LIDS
from facetrail.report import write_report
from facetrail.store import ResultFile, save_result
from tests.formats.results import person, result, two_people


def page_of(tracked, folder):
    return BeautifulSoup(write_report(tracked, folder / "page.html").read_text("utf-8"), "html.parser")


def facing_us(one):
    """These made-up points would give any pose."""
    return replace(one, **dict.fromkeys(("yaw", "pitch", "roll"), np.where(one.has_points, 0, np.nan)))


def bands(path):
    """Each band's ends, as shares of the chart's width."""
    return [(int(left) / 5000, int(right) / 5000) for left, right in re.findall(r"M(\d+) 0V\d+H(\d+)", path["d"])]


def test_the_timeline_shows_who_is_there_and_the_cards_their_portraits(tmp_path):
    first, second = two_people().people
    page = page_of(result(replace(facing_us(first), portrait=b"jpeg"), second), tmp_path)
    assert [bands(path) for path in page.select(".timeline .present")] == [
        [(0, 0.4), (0.8, 1)],
        [(0.2, 0.2), (0.8, 0.8)],
    ]
    assert [bands(path) for path in page.select(".timeline .followed")] == [[], [(0.4, 0.4)]]
    assert [b64decode(image["src"].partition(",")[2]) for image in page.select("#person-0 img")] == [b"jpeg"]
    for series in (".confidence", *(f"[data-name={name}]" for name in ("pitch", "eye_left_opening", "mouth_opening"))):
        assert page.select_one(f"#person-0 {series}")["d"].count("M") == 2  # broken where the person is away
    assert page.select_one("#person-1 .present")["d"] == page.select(".timeline .present")[1]["d"]  # one axis for all


def test_it_marks_and_lists_where_to_look(tmp_path):
    lost = person(0, [*range(50), *range(51, 2001)], box_only=range(70, 80))
    lost.confidence[[10, 11, 12, 30]] = 0.4
    page = page_of(result(lost, frames=2001), tmp_path)
    listed = {term.text: term.find_next("dd").text for term in page.select(".looks dt")}
    assert listed == {"Doubtful": "11\u201313 0:00 31 0:01", "Head only": "71\u201380 0:03", "No face": "51 0:02"}
    assert bands(page.select_one(".timeline .doubtful")) == [(0.005, 0.006), (0.015, 0.015)]
    assert "100" not in "".join(value.text for value in page.select("dd"))


def test_a_photo_has_values_in_place_of_plots(tmp_path):
    page = page_of(result(person(0, [0]), frames=1), tmp_path)
    assert not page.select("figure, .timeline")
    assert re.search(r"yaw -?\d.*, pitch -?\d", page.text)


def test_both_sides_of_a_split_get_a_portrait_of_their_own(solo_clip, tmp_path):
    tracked = save_result(track(solo_clip.path), tmp_path / "r")
    ResultFile(tmp_path / "r").edit([Split(0, 15)])
    pictures = {image["src"] for image in page_of(load_result(tmp_path / "r"), tmp_path).select(".person img")}
    assert len({b64decode(picture.partition(",")[2]) for picture in pictures} - {tracked.person(0).portrait}) == 2
    assert (
        len(page_of(load_result(tmp_path / "r", tmp_path / "gone.mp4"), tmp_path).select(".person svg.portrait")) == 2
    )


def test_a_long_timeline_repeats_its_axis_and_shows_each_face(tmp_path):
    page = page_of(result(*(replace(person(number, [0, 1]), portrait=b"jpeg") for number in range(40))), tmp_path)
    assert (len(page.select(".timeline img")), len(page.select(".timeline .ticks"))) == (40, 3)


def test_names_stay_text_and_nothing_is_loaded(tmp_path):
    trap = '"><img src=x onerror=alert(1)><script>'
    tracked = result(person(0, [0, 1], name=trap), path=Path(f"/videos/{trap}.mp4"))
    page = page_of(replace(tracked, video=replace(tracked.video, damage=trap)), tmp_path)
    assert not page.select("script, link, [src], [href]:not([href^='#'])")
    assert all(trap in page.select_one(place).text for place in ("title", "h1", ".warning", "#person-0 h2"))


def test_an_hour_stays_small_and_still_shows_one_blink(tmp_path):
    long = facing_us(person(0, range(90_000)))
    long.points[:, UPPER_LIDS] = long.points[:, LOWER_LIDS] - [0, 4]
    long.points[45_001, UPPER_LIDS] = long.points[45_001, LOWER_LIDS]
    long.pose[:, 3:] = np.random.default_rng(0).normal(0, 0.3, (90_000, 3))
    page = page_of(result(long, frames=90_000), tmp_path)
    assert (tmp_path / "page.html").stat().st_size < 70_000
    outline = (
        np.array(re.findall(r"-?\d+", page.select_one("[data-name=eye_left_opening]")["d"]), int)
        .reshape(-1, 2)
        .cumsum(0)
    )
    assert outline[outline[:, 1] == 200, 0] == pytest.approx([2500], abs=8)


@pytest.mark.parametrize(
    ("tracked", "words"),
    [
        (result(), "No face was found"),
        (result(person(0, [0, 1]), frames=2), "2 frames, 100%"),
        (result(person(0, [7, 8], box_only=[7, 8]), first_frame=5), "2 frames, 33.3%"),
    ],
)
def test_the_command_reports_on_any_result_without_its_video(tmp_path, command, tracked, words):
    save_result(tracked, tmp_path / "clip.facetrail")
    assert command("report", tmp_path / "clip.facetrail", "-o", tmp_path / "pages").code == 0
    text = (tmp_path / "pages/clip.report.html").read_text("utf-8")
    assert words in text
    assert not re.search(r"\bnan\b", text)


def test_the_timeline_shows_the_cuts(tmp_path):
    tracked = two_people()
    assert not page_of(tracked, tmp_path).select(".cut")
    page = page_of(replace(tracked, video=replace(tracked.video, cuts=(1, 4))), tmp_path)
    assert re.findall(r"M(\d+)", page.select_one(".timeline .cut")["d"]) == ["1000", "4000"]
