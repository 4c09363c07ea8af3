import numpy as np
import pytest

from facetrail.geometry.plane import Window
from facetrail.tracking.linking.clothes import clothes_colour, dressed_alike, usual_colour
from facetrail.video.frame import Frame

TEAL, RED = (40, 170, 180), (150, 30, 70)


def worn(colour, face_y=60):
    image = np.full((240, 320, 3), 120, np.uint8)
    image[110:] = colour
    return usual_colour([clothes_colour(Frame.from_rgb(image), Window(complex(160, face_y), 100 + 0j))])


def test_the_same_vivid_colour_matches_and_another_does_not():
    assert dressed_alike(np.array([worn((45, 160, 172)), worn(RED), 0]), worn(TEAL)) == pytest.approx(
        [1, 0, 0], abs=0.05
    )


@pytest.mark.parametrize("colour", [(20, 20, 24), (240, 240, 240), (200, 150, 120)])
def test_black_white_and_skin_say_nothing(colour):
    assert not dressed_alike(np.array([worn(colour)]), worn(colour)).any()


def test_clothes_out_of_view_say_nothing():
    assert worn(TEAL, face_y=200) == 0
