import math

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facetrail.geometry.plane import box_centre
from facetrail.tracking.nose.quality import NEAR_PROFILE, Measures, Quality, QualityMeter, raw_measures
from facetrail.video.frame import Frame
from tests.support.clips import film, place
from tests.tracking.nose.scenes import nose_middle, window_of

PLACE = place(160, 120, 90)
EVEN = Measures(0.5, 0.5, 0.5, 0.5, 0.5)
BOX = np.array([0, 0, 5, 8])


@pytest.fixture(scope="module")
def meter():
    return QualityMeter()


def assess(meter, change=lambda image: image, where=PLACE):
    return meter(Frame.from_rgb(change(next(film([where])))), window_of(where))


def test_raw_measures_of_stripes():
    image = np.zeros((64, 64, 3), np.uint8)
    image[:, ::2] = 100
    assert raw_measures(image) == pytest.approx(Measures(50, 50, 200, 0, 50))


def test_raw_measures_of_a_ramp():
    measures = raw_measures(np.tile(np.arange(0, 128, 2, np.uint8)[None, :, None], (64, 1, 3)))
    assert measures.sharpness == pytest.approx(2 * 62 / 64)  # the mirrored border is flat
    assert measures.focus == pytest.approx(4 * 2 / 64)


def test_brightness_is_the_largest_channel_and_illumination_favours_the_middle():
    image = np.zeros((64, 64, 3), np.uint8)
    image[16:48, 16:48, 2] = 200
    assert raw_measures(image).brightness == 50
    image[16:48, 16:48] = 64
    assert raw_measures(image).illumination == 36


@pytest.mark.parametrize(
    ("change", "worse"),
    [
        (lambda image: cv2.GaussianBlur(image, (0, 0), 2), ["focus", "sharpness"]),
        (lambda image: image // 5, ["contrast", "brightness", "illumination"]),
        (lambda image: image // 4 + 96, ["contrast"]),
    ],
)
def test_trouble_lowers_its_measures_and_the_score(meter, change, worse):
    clean, troubled = assess(meter), assess(meter, change)
    assert all(getattr(troubled.measures, name) < 0.7 * getattr(clean.measures, name) for name in worse)
    assert 0 < troubled.score < clean.score <= 1


@given(width=st.floats(40, 130), roll=st.floats(-60, 60))
def test_the_nose_is_found_at_any_size_and_roll(meter, width, roll):
    where = place(160, 120, width, roll)
    quality = assess(meter, where=where)
    assert np.linalg.norm(box_centre(quality.nose) - nose_middle(where)) < 0.12 * width
    assert abs(quality.yaw) < math.radians(12)


def test_no_face_and_a_hidden_nose_score_zero(meter):
    empty = meter(Frame.from_rgb(next(film([None]))), window_of(PLACE))
    hidden = assess(meter, lambda image: cv2.circle(image, (160, 118), 28, (90, 90, 90), -1))
    for quality in (empty, hidden):
        assert quality.nose is None and math.isnan(quality.yaw) and quality.score == 0


def test_the_score_is_the_geometric_mean_unless_near_profile():
    measures = Measures(1, 1, 1, 0.5, 1 / 16)
    assert Quality(measures, BOX, 0.1).score == pytest.approx(0.5)
    assert Quality(measures, BOX, -NEAR_PROFILE).score == 0


def test_among_zero_scores_the_least_turned_ranks_highest():
    rising = [Quality(EVEN, None, math.nan), Quality(EVEN, BOX, 0.9), Quality(EVEN, BOX, -0.7), Quality(EVEN, BOX, 0.2)]
    ranks = [quality.rank for quality in rising]
    assert ranks == sorted(set(ranks))
