"""Frame rates, frame numbers and the order of frames."""

import re
from fractions import Fraction

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from facetrail.errors import InputError
from facetrail.video.images import ImageVideo
from facetrail.video.names import images_in, natural_order
from facetrail.video.source import open_video, reopen_video
from tests.support.awkward import remux
from tests.support.clips import encode


def ramp(count, first=0):
    """Frames that move, and whose shade tells their number."""
    images = [np.full((64, 64, 3), 20 + 3 * number, np.uint8) for number in range(first, first + count)]
    for number, image in enumerate(images):
        image[:8, number % 56 :][:, :8] = 255
    return images


def numbers(frames):
    return [round((frame.image()[32:].mean() - 20) / 3) for frame in frames]


def times(video):
    return [frame.timestamp for frame in video.frames()]


@pytest.mark.parametrize(
    ("name", "codec", "container"),
    [
        ("a.h264", "libx264", None),
        ("a.hevc", "libx265", None),
        ("a.m2v", "mpeg2video", None),
        ("a.m4v", "mpeg4", "m4v"),
    ],
)
def test_a_bare_stream_has_the_rate_that_its_codec_states(tmp_path, name, codec, container):
    video = open_video(encode(tmp_path / name, ramp(12), codec, fps=30, container=container))
    assert (video.fps, video.rate_is_guessed) == (30, False)
    assert times(video) == pytest.approx(np.arange(12) / 30)


@pytest.mark.parametrize("name", ["a.h264", "a.mjpeg"])
def test_a_given_rate_times_a_stream_without_times(tmp_path, name):
    path = encode(tmp_path / name, ramp(12), *(("mjpeg", "yuvj420p") if name == "a.mjpeg" else ()), fps=30)
    assert open_video(path).rate_is_guessed == (name == "a.mjpeg")
    video = open_video(path, 60)
    assert (video.fps, video.rate_is_guessed) == (60, False)
    assert times(video) == pytest.approx(np.arange(12) / 60)
    assert [frame.index for frame in video.frames(0.1, 0.15)] == [6, 7, 8]
    with reopen_video(path, 60, video.fingerprint).reader(np.arange(12) / 60, 0) as reader:
        assert numbers(map(reader.frame, (9, 2))) == [9, 2]


def test_a_given_rate_is_refused_if_the_frames_have_other_times(tmp_path):
    path = encode(tmp_path / "a.mp4", ramp(3), fps=30)
    assert open_video(path, 30).fps == 30
    with pytest.raises(InputError, match="own times, at 30 frames/s, so --fps 25 cannot apply"):
        open_video(path, 25)


@pytest.fixture
def half_empty_avi(tmp_path):
    """As `ffmpeg -i a.mp4 -c copy a.avi` writes it: 50 slots a second, of which 25 hold a frame."""
    with av.open(encode(tmp_path / "a.ts", ramp(12))) as old, av.open(tmp_path / "a.avi", "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        stream.time_base = Fraction(1, 50)
        for number, packet in enumerate(packet for packet in old.demux(video=0) if packet.size):
            packet.stream, packet.time_base = stream, Fraction(1, 50)
            packet.pts, packet.dts, packet.duration = 2 * number, 2 * number, 2
            new.mux(packet)
    with av.open(tmp_path / "a.avi") as file:
        assert file.streams.video[0].average_rate == 50
    return tmp_path / "a.avi"


def test_empty_slots_of_an_avi_are_not_frames(half_empty_avi):
    video = open_video(half_empty_avi)
    assert (video.fps, video.expected_frames) == (25, 12)
    assert times(video) == pytest.approx(np.arange(12) / 25)


def test_results_of_0_2_still_meet_their_frames(tmp_path, half_empty_avi):
    bare = encode(tmp_path / "a.h264", ramp(12), fps=30)
    for path, fps, stored in ((bare, 25, np.arange(12) / 25), (half_empty_avi, 50, [*np.arange(10) / 25, 0.38, 0.4])):
        with reopen_video(path, fps, "").reader(np.array(stored), 0) as reader:
            assert numbers(reader.read(0, 12)) == list(range(12))
    for name, image in zip(("1.0", "1.05", "1.1"), ramp(3), strict=True):
        Image.fromarray(image).save(tmp_path / f"{name}.png")
    then = ImageVideo(tmp_path, sorted(tmp_path.glob("*.png"), key=natural_order), 25).fingerprint
    assert numbers(reopen_video(tmp_path, 25, then).frames()) == [0, 2, 1]
    assert numbers(reopen_video(tmp_path, 25, open_video(tmp_path).fingerprint).frames()) == [0, 1, 2]


def assert_late_starts_agree(path):
    video = open_video(path)
    whole = list(video.frames())
    for frame in whole[5::7]:
        late = next(video.frames(frame.timestamp))
        assert (late.index, late.timestamp) == (frame.index, frame.timestamp)


_OPEN_GROUPS = {
    "libx264": {"x264-params": "open-gop=1:keyint=12:scenecut=0:b-adapt=0"},
    "libx265": {"x265-params": "log-level=none:pools=none:open-gop=1:keyint=12:min-keyint=12:scenecut=0:b-adapt=0"},
}


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
@pytest.mark.parametrize("codec", _OPEN_GROUPS)
def test_a_late_start_in_a_cut_video_counts_only_frames_that_decode(tmp_path, codec, name):
    whole = encode(tmp_path / "whole.mp4", ramp(60), codec, options=_OPEN_GROUPS[codec])
    with av.open(whole) as file:
        packets = [packet for packet in file.demux(video=0) if packet.size]
    key = next(number for number, packet in enumerate(packets) if number and packet.is_keyframe)
    assert packets[key + 1].pts < packets[key].pts  # it needs a frame from before the cut

    for first in (key, key - 3):

        def cut(number, packet, first=first):
            packet.pts, packet.dts = packet.pts - packets[key].pts, packet.dts - packets[key].pts
            return packet if number >= first else None

        for negative in ("disabled", "make_zero"):
            assert_late_starts_agree(remux(whole, tmp_path / name, cut, avoid_negative_ts=negative))


def test_a_late_start_after_a_splice_counts_only_frames_that_decode(tmp_path):
    whole = encode(tmp_path / "whole.mp4", ramp(60), "libx265", options=_OPEN_GROUPS["libx265"])
    with av.open(whole) as one, av.open(whole) as other, av.open(tmp_path / "a.mp4", "w") as new:
        stream = new.add_stream_from_template(one.streams.video[0])
        head, tail = ([packet for packet in file.demux(video=0) if packet.size] for file in (one, other))
        keys = [number for number, packet in enumerate(tail) if packet.is_keyframe]
        head, tail = head[: keys[2] + 5], tail[keys[2] :]
        shift = round(6.5 / 25 / head[0].time_base)
        for packet in tail:
            packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
        for packet in head + tail:
            packet.stream = stream
            new.mux(packet)
    assert len(times(open_video(tmp_path / "a.mp4"))) < len(head + tail)
    assert_late_starts_agree(tmp_path / "a.mp4")


@pytest.mark.parametrize("codec", _OPEN_GROUPS)
def test_a_late_start_does_not_count_a_ruined_frame(tmp_path, codec):
    path = encode(tmp_path / "a.mp4", ramp(40), codec, options=_OPEN_GROUPS[codec])
    with av.open(path) as file:
        start, size = [(packet.pos, packet.size) for packet in file.demux(video=0)][7]
    data = path.read_bytes()
    path.write_bytes(data[:start] + b"\xa5" * size + data[start + size :])
    assert len(times(open_video(path))) < 40
    assert_late_starts_agree(path)


def joined(folder, *options):
    parts = [
        encode(folder / "part.ts", ramp(20, 20 * number), container_options=own).read_bytes()
        for number, own in enumerate(options)
    ]
    (folder / "a.ts").write_bytes(b"".join(parts))
    return open_video(folder / "a.ts")


def test_joined_recordings_with_other_stream_ids_are_one_video(tmp_path):
    video = joined(tmp_path, {}, {"mpegts_start_pid": "300"}, {"mpegts_start_pid": "400"})
    shown = numbers(video.frames())
    assert shown == sorted(set(shown) & set(range(60)))
    assert (len(shown), video.damage) == (58, "2 frames lost where recordings were joined")
    with video.reader(np.array(times(video)), 0) as reader:
        assert numbers(map(reader.frame, (50, 25, 3))) == [shown[50], shown[25], 3]


def test_a_joined_recording_of_another_programme_is_not_left_out_in_silence(tmp_path):
    video = joined(tmp_path, {}, {"mpegts_start_pid": "300", "mpegts_service_id": "7", "mpegts_pmt_start_pid": "99"})
    assert len(times(video)) == 20
    assert re.search(r"about (19|20) frames of another programme", video.damage)


def order_of(folder, stems):
    for stem in stems:
        (folder / f"{stem}.png").touch()
    return [path.stem for path in images_in(folder)]


@pytest.mark.parametrize(
    "names",
    [
        "1.0 1.05 1.1 1.15 1.2",
        "t=0.75s t=1s t=1.25s t=1.5s t=10s",
        "0,25 0,5 0,75 1",
        "1700000000.96671 1700000001.000132 1700000001.0335 1700000001.066702",
        "take1.8 take1.9 take1.10 take1.11 take2.1",
        "cam1.1 cam1.6 cam1.11 cam1.16",
        "1.2.9 1.2.11 1.10.1",
        "img_-0010 img_-0002 img_0000 img_0001",
        "-1.5 -0.25 0 0.25",
        "frame-1 frame-2 frame-10",
        "a_-1 a_-2 a_-10",
    ],
)
def test_frames_are_in_the_order_that_their_names_mean(tmp_path, names):
    assert order_of(tmp_path, names.split()) == names.split()


@settings(max_examples=40, derandomize=True)
@given(st.integers(0, 300), st.integers(1, 12), st.integers(8, 40), st.sampled_from([None, 8, 20, 25, 30, 29.97]))
def test_steady_counters_and_times_keep_their_order(tmp_path_factory, first, step, count, fps):
    frames = range(first, first + step * count, step)
    stems = [f"v1.{frame}" if fps is None else f"v_{round(frame / fps, 4)}" for frame in frames]
    assert order_of(tmp_path_factory.mktemp("names"), stems) == stems
