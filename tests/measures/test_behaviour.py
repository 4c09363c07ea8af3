"""From the networks' readings to blinks, gaze and action units."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetrail import to_dataframe
from facetrail.measures.facs import UNITS
from tests.support.acting import OPEN, acted, actor, alone, lids, pulse, starts

UPPER, LOWER, EYES = ["AU01_r", "AU04_c"], ["AU12_r", "AU25_c"], ["AU45_r", "AU45_c", "gaze_yaw", "eye_left_opening"]


@settings(max_examples=40)
@given(
    st.sets(st.integers(1, 11), max_size=6),
    st.sampled_from([15, 25, 30, 60, 120]),
    st.floats(0.06, 0.14),
    st.integers(0, 9),
)
def test_each_blink_is_found_once_at_any_frame_rate_and_in_any_eyes(moments, fps, usual, seed):
    times = 0.5 * np.array(sorted(moments))
    noise = np.random.default_rng(seed).normal(1, 0.03, 6 * fps)
    one = alone(6 * fps, fps, opening=lids(6 * fps, *times, fps=fps, usual=usual) * noise)
    np.testing.assert_allclose(np.array(starts(one.AU45_c)) / fps, times - 0.05, atol=0.07)
    assert np.median(one.AU45_r) == 0
    assert (one.AU45_r[np.rint(times * fps).astype(int)] > 3.5).all()


@pytest.mark.parametrize(
    "opening",
    [
        pulse(150, 40, 65, 0.002, OPEN),  # closed for a second
        pulse(150, 40, 100, 0.4 * OPEN, OPEN),  # reading
        pulse(150, 40, 48, 0.6 * OPEN, OPEN),  # a glance downwards
        [lids(150, 2), np.full(150, OPEN)],  # a wink
        np.random.default_rng(0).uniform(0, 0.008, 150),  # asleep
    ],
)
def test_what_is_not_a_blink(opening):
    assert set(alone(150, opening=opening).AU45_c) == {0}


def test_two_quick_blinks_are_two_and_one_that_ends_in_a_look_downwards_is_one():
    assert len(starts(alone(100, opening=lids(100, 2, 2.2)).AU45_c)) == 2
    assert starts(alone(100, opening=np.minimum(lids(100, 2), pulse(100, 50, 100, 0.6 * OPEN, OPEN))).AU45_c) == [49]


def test_closed_eyes_read_as_closed_even_throughout_and_have_no_gaze():
    for count in (1, 500):
        one = alone(count, opening=0.002)
        assert (one.AU45_r > 4.5).all()
        assert np.isnan(one.gaze_yaw).all()


def test_blinks_are_not_told_from_a_photo_a_slow_video_or_across_a_cut():
    assert np.isnan(alone(1).AU45_c).all()
    assert np.isnan(alone(50, fps=5).AU45_c).all()
    assert set(alone(100, cuts=(50,), opening=pulse(100, 50, 55, 0, OPEN)).AU45_c) == {0}


def test_gaze_is_steady_in_a_fixation_and_jumps_with_a_saccade():
    truth, noise = pulse(100, 50, 100, 12.0), np.random.default_rng(0).normal(0, 1.2, (100, 2))
    one = alone(100, gaze=np.sin(np.radians(np.c_[-truth, 0 * truth] + noise)))
    assert (one.gaze_yaw - truth).std() < 0.6
    assert one.gaze_yaw[49:51] == pytest.approx([0, 12], abs=1.5)


def test_openfaces_gaze_is_in_the_cameras_axes():
    (middle,), (aside,) = (acted(actor([0], x=x, gaze=gaze)).people for x, gaze in ((320, (0.5, 0)), (560, (0, 0))))
    assert (middle.gaze_yaw[0], np.degrees(middle.gaze_angle[0, 0])) == pytest.approx((-30, 30), abs=1)
    assert aside.gaze_yaw[0] == 0  # into the lens, which from the picture's right is leftwards
    assert aside.gaze_angle[0, 0] == pytest.approx(-np.arctan(240 / 437.5), abs=0.01)
    assert np.linalg.norm(aside.gaze_0[0]) == pytest.approx(1)
    assert aside.gaze_1[0, 2] < 0


def test_a_unit_is_measured_from_the_persons_own_rest():
    frown = pulse(1000, 500, 550, 0.7)
    smooth, furrowed = (alone(1000, AU04=rest + (1 - rest) * frown) for rest in (0, 0.2))
    np.testing.assert_allclose(smooth.AU04_r, furrowed.AU04_r, atol=0.05)
    assert starts(furrowed.AU04_c) == [500]
    assert alone(1, AU04=0.2).AU04_r[0] > 2 * furrowed.AU04_r[0]  # a photo has the general baseline


def test_somebody_who_smiles_throughout_still_smiles():
    one = alone(2000, AU12=0.8)
    assert one.AU12_c.all()
    assert one.AU12_r.min() > 2


def test_a_stray_frame_and_a_blink_set_off_no_unit():
    opening = lids(100, 2)
    one = alone(100, opening=opening, AU07=1 - opening / OPEN, AU20=pulse(100, 20, 21, 0.9))
    assert not one.AU07_c.any()
    assert not one.AU20_c.any()


def hiding(points):
    return np.where(np.isin(np.arange(68), points), 0, 1)


@pytest.mark.parametrize(
    ("values", "empty"),
    [
        ({}, []),
        ({"visibility": np.nan}, []),
        ({"visibility": hiding(range(48, 68))}, LOWER),
        ({"visibility": hiding(range(17, 48))}, UPPER + EYES),
        ({"visibility": hiding(range(42, 48))}, ["eye_left_opening"]),
        ({"read_seen": [[1], [1], [0.2]]}, LOWER),
        ({"yaw": 75}, UPPER + LOWER + EYES),
        ({"pitch": -50}, UPPER + LOWER + EYES),
        ({"pitch": 42, "roll": 90}, ["eye_left_opening"]),  # a turn to the side, filmed on its side
        ({"scale": 0.3}, UPPER + LOWER + EYES),
    ],
)
def test_no_number_without_evidence(values, empty):
    one = alone(30, **values)
    assert [name for name in UPPER + LOWER + EYES if np.isnan(one.faces[name]).any()] == empty


def test_the_mouths_opening_is_unmoved_by_a_turn():
    front, turned = actor([0]), actor([0], yaw=40, pitch=20)
    for one in (front, turned):
        one.points[0, [65, 66, 67], 1] += 20
    turned.points[0] *= np.cos(np.radians([40, 20]))
    front, turned = (acted(one).people[0].mouth_opening for one in (front, turned))
    assert turned == pytest.approx(front, rel=0.05)


def test_the_csv_has_openfaces_names():
    columns = list(to_dataframe(acted(actor(range(3)))))
    assert {f"{unit}_{kind}" for unit in [*UNITS, "AU45"] for kind in "rc"} < set(columns)
    assert {"gaze_0_x", "gaze_1_z", "gaze_angle_x", "gaze_angle_y"} < set(columns)
    assert not [name for name in columns if name.startswith("read_")]
