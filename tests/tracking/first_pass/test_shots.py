import cv2
import numpy as np
import pytest

from facetrail.demo.scene import backdrop
from facetrail.tracking.first_pass.shots import ShotWatcher
from facetrail.video.frame import Frame
from tests.support.clips import collins, film, hopper, place, sway


def cuts(images):
    watcher = ShotWatcher()
    return [index for index, image in enumerate(images) if watcher.is_cut(Frame.from_rgb(np.ascontiguousarray(image)))]


def photo(number):
    """A portrait in the middle of a scene of its own."""
    image = backdrop(320, 240, seed=number)
    (hopper(), collins())[number % 2].draw(image, place(160, 120, 60))
    return image


def test_a_cut_during_a_shake_is_suspected():
    wall, watcher = backdrop(320, 240), ShotWatcher()
    assert not any(watcher.is_cut(Frame.from_rgb(np.roll(wall, shift, 1))) for shift in [0, 45] * 8)
    assert not watcher.may_be_cut
    watcher.is_cut(Frame.from_rgb(backdrop(320, 240, seed=5)))
    assert watcher.may_be_cut


def test_a_cut_is_found_but_not_a_jolt_or_a_change_of_light():
    images = list(film(sway(6, 100)))
    assert cuts(images + [backdrop(320, 240, seed=5)] * 3) == [6]
    assert cuts([*images, np.roll(images[-1], 40, 1)]) == []
    assert cuts([*images, images[-1] // 3]) == []


@pytest.mark.parametrize("length", [1, 2, 3])
def test_the_shortest_shots_are_shots(length):
    assert cuts([photo(number) for number in range(8) for _ in range(length)]) == list(
        range(length, 8 * length, length)
    )


def test_black_bars_do_not_join_unrelated_photos():
    assert cuts([cv2.copyMakeBorder(photo(number), 0, 0, 200, 200, cv2.BORDER_CONSTANT) for number in range(5)]) == [
        *range(1, 5)
    ]
