import pytest

from facetrail.batch.plan import make_plan
from facetrail.errors import InputError


def lay_out(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


def names_in(plan):
    return [entry.name.as_posix() for entry in plan.entries]


def test_a_collection_is_mirrored_without_strays_or_our_own_outputs(tmp_path):
    videos = ("10/vid.avi", "2/vid.AVI", "a.b.mp4")
    strays = ("2/._vid.avi", ".trash/old.mp4", "2/annot/1.pts", "cover.jpg", "a.b.overlay.mp4", "out/a.face.mp4")
    plan = make_plan([lay_out(tmp_path, *videos, *strays)], tmp_path / "out")
    assert names_in(plan) == ["2/vid", "10/vid", "a.b"]
    assert plan.is_collection


def test_a_folder_of_pictures_stays_one_video_beside_its_overlay(tmp_path):
    plan = make_plan([lay_out(tmp_path / "take", "1.png", "2.png", "take.overlay.mp4")], tmp_path / "take")
    assert (names_in(plan), plan.is_collection) == (["take"], False)


def test_links_are_followed_under_their_own_names_but_never_in_circles(tmp_path):
    lay_out(tmp_path, "store/a.mp4", "videos/b.mp4")
    (tmp_path / "videos/linked").symlink_to(tmp_path / "store")
    (tmp_path / "videos/c.mp4").symlink_to(tmp_path / "store/a.mp4")
    (tmp_path / "store/back").symlink_to(tmp_path / "videos")
    (tmp_path / "videos/up").symlink_to(tmp_path)
    assert names_in(make_plan([tmp_path / "videos"], tmp_path / "out")) == ["b", "c", "linked/a"]


def test_a_file_named_twice_is_tracked_once(tmp_path, monkeypatch):
    monkeypatch.chdir(lay_out(tmp_path, "a.mp4"))
    assert names_in(make_plan(["a.mp4", tmp_path / "a.mp4", tmp_path], tmp_path / "out")) == ["a"]


@pytest.mark.parametrize("names", [("x/a.mp4", "x/a.avi"), ("summary.mp4",), ("caf\u00e9.mp4", "cafe\u0301.mov")])
def test_outputs_that_would_still_collide_are_refused(tmp_path, names):
    with pytest.raises(InputError, match="would both be written"):
        make_plan([lay_out(tmp_path, *names)], tmp_path / "out")
