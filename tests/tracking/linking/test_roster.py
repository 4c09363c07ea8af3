import shutil
import unicodedata

import numpy as np
import pytest
from PIL import Image

import facetrail
from facetrail.batch import State
from facetrail.demo.scene import backdrop
from facetrail.errors import InputError
from facetrail.settings import Settings
from tests.support.clips import collins, film_of, hopper, place


def photo(path, cast, size=(480, 270)):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(next(film_of({portrait: [where] for portrait, where in cast.items()}, size))).save(path)
    return path


@pytest.fixture
def roster(tmp_path):
    photo(tmp_path / "roster" / unicodedata.normalize("NFD", "Grâce") / "a.JPG", {hopper(): place(240, 130, 110, 5)})
    (tmp_path / "roster" / ".DS_Store").touch()
    return tmp_path / "roster"


@pytest.fixture
def pair(tmp_path):
    return photo(tmp_path / "pair.png", {hopper(): place(130, 135, 84), collins(): place(350, 135, 76)})


def names(result):
    return [person.name for person in sorted(result.people, key=lambda person: person.boxes[0, 0])]


def test_whoever_matches_is_named_and_a_stranger_is_not(roster, pair):
    assert names(facetrail.track(pair, roster=roster)) == ["Grâce", ""]
    assert names(facetrail.track(pair, roster=roster, person="Grâce")) == ["Grâce"]


def test_a_photo_of_two_people_is_passed_over_aloud(roster, pair, caplog):
    shutil.copy(pair, next(roster.glob("G*")))
    assert names(facetrail.track(pair, roster=roster)) == ["Grâce", ""]
    assert "2 faces" in caplog.text


def test_twins_in_one_frame_do_not_share_a_name(roster, tmp_path):
    image = next(film_of({hopper(): [place(120, 135, 84)]}, (240, 270)))
    Image.fromarray(np.hstack([image, image])).save(tmp_path / "twins.png")
    assert names(facetrail.track(tmp_path / "twins.png", roster=roster)) == ["", ""]


def test_a_participants_code_is_a_name_and_an_unknown_name_costs_no_tracking(roster, pair, tmp_path, command):
    photo(roster / "0" / "a.png", {collins(): place(240, 130, 100)})
    assert command("track", pair, "--roster", roster, "--person", "0", "-o", tmp_path / "out").code == 0
    assert names(facetrail.load_result(tmp_path / "out/pair.facetrail")) == ["0"]
    outcome = command("track", pair, "--roster", roster, "--person", "Ada", "-o", tmp_path / "none")
    assert outcome.code and "Ada" in outcome.err and not (tmp_path / "none").exists()


def test_a_changed_roster_is_applied_on_resuming_and_an_exported_one_works(roster, pair, tmp_path):
    def run():
        return facetrail.track_files(pair, tmp_path / "out", Settings(roster=roster), resume=True)[0].state

    assert [run(), run()] == [State.TRACKED, State.SKIPPED]
    photo(roster / "Eileen" / "a.png", {collins(): place(240, 130, 100)})
    assert run() == State.TRACKED
    facetrail.export(tmp_path / "out/pair.facetrail", "roster", tmp_path / "again")
    assert names(facetrail.track(pair, roster=tmp_path / "again")) == ["Grâce", "Eileen"]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda roster, pair: shutil.rmtree(roster), "cannot be read"),
        (lambda roster, pair: shutil.copy(pair, roster), "a folder for each person"),
        (lambda roster, pair: (roster / "Ada").mkdir(), "has no photo"),
        (lambda roster, pair: photo(roster / "Ada/a.png", {hopper(): None}), "one clear face"),
    ],
)
def test_a_bad_roster_is_refused_with_its_cause(roster, pair, spoil, cause):
    spoil(roster, pair)
    with pytest.raises(InputError, match=cause):
        facetrail.track(pair, roster=roster)


def test_unrelated_photos_in_a_folder_give_the_points_of_each_alone(tmp_path):
    (folder := tmp_path / "photos").mkdir()
    for number in range(14):  # enough of one person for a model of her own
        image = backdrop(240, 200, seed=number)
        (collins() if number == 3 else hopper()).draw(image, place(90 + number, 100, 50 + number, 14))
        Image.fromarray(image[:, :: (-1) ** number]).save(folder / f"{number}.png")
    together = facetrail.track(folder)
    assert together.video.cuts == tuple(range(1, 14))
    assert [len(person.frames) for person in together.people] == [13, 1]
    for number in (1, 7):
        assert together.points(0)[number] == pytest.approx(facetrail.track(folder / f"{number}.png").points(0)[0])
