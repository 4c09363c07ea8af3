"""Recordings that a crash or a full card ended."""

import av
import numpy as np
import pytest

from facetrail.errors import InputError
from facetrail.video.source import open_video
from tests.support.clips import encode

NOISE = np.random.default_rng(0).integers(0, 256, (30, 32, 32, 3), np.uint8)
KINDS = {
    "a.mkv": {},
    "live.mkv": {"live": "1", "cluster_time_limit": "200"},
    "a.mp4": {"movflags": "faststart"},
    "fragments.mp4": {"movflags": "frag_keyframe+empty_moov"},
    "a.avi": {},
    "a.flv": {},
    "a.ts": {},
    "a.m2ts": {},
}


def damage(path):
    video = open_video(path)
    return len(list(video.frames())), video.damage


@pytest.mark.parametrize("name", KINDS)
def test_a_cut_is_said_wherever_it_falls(tmp_path, name):
    path = encode(tmp_path / name, NOISE, options={"g": "5"}, container_options=KINDS[name])
    assert damage(path) == (30, "")
    data = path.read_bytes()
    for size in range(len(data) // 2, len(data), len(data) // 37):
        path.write_bytes(data[:size])
        try:
            count, said = damage(path)
        except InputError as error:  # the cut is in the index of a fragment
            assert name == "fragments.mp4"
            count, said = 0, str(error)
        assert said or count == 30, size


@pytest.mark.parametrize("name", ["a.mkv", "a.avi"])
def test_a_recording_that_was_never_closed_is_said(tmp_path, name):
    options = {"flush_packets": "1"} | ({"cluster_time_limit": "200"} if name == "a.mkv" else {})
    with av.open(tmp_path / name, "w", container_options=options) as file:
        stream = file.add_stream("mpeg4", 25, width=32, height=32)
        for image in NOISE:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(image, "rgb24")))
        (tmp_path / f"crashed-{name}").write_bytes((tmp_path / name).read_bytes())
    assert damage(tmp_path / name)[1] == ""
    assert damage(tmp_path / f"crashed-{name}")[1].endswith("the recording was never finished")


def test_programmes_side_by_side_are_no_damage(tmp_path):
    with av.open(tmp_path / "a.ts", "w") as file:
        streams = [file.add_stream("mpeg2video", 25, width=32, height=32) for _ in range(10)]
        for image in [*NOISE, None]:
            for stream in streams:
                file.mux(stream.encode(None if image is None else av.VideoFrame.from_ndarray(image, "rgb24")))
    assert damage(tmp_path / "a.ts") == (30, "")
