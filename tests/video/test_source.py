import os
import shutil

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from facetrail.errors import InputError
from facetrail.geometry.plane import Window
from facetrail.video.decoder import Decoder
from facetrail.video.source import open_video
from tests.support.clips import encode, film, sway


def test_frames_show_the_upright_picture_at_the_right_time(awkward, threads):
    video = open_video(awkward.path)
    frames = list(video.frames())
    assert [frame.index for frame in frames] == list(range(len(awkward.images)))
    assert [frame.timestamp for frame in frames] == pytest.approx(awkward.times, abs=1e-3)
    assert video.damage == ""
    for frame, image in zip(frames, awkward.images, strict=True):
        assert frame.grid == image.shape[1::-1]
        assert frame.pixel_aspect == pytest.approx(awkward.pixel_aspect)
        error = cv2.blur(frame.image().astype(np.float32) - image, (5, 5))
        assert abs(error).mean() < (4 if awkward.path.suffix == ".gif" else 2)


def test_a_window_cuts_out_the_face_to_a_fraction_of_a_pixel(awkward):
    frame, place = next(open_video(awkward.path).frames()), awkward.places[0]
    expected = next(film([Window(31.5 + 31.5j, 64)], (64, 64)))
    pair = [cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY).astype(np.float32) for crop in (frame.rgb(place, 64), expected)]
    likeness, shift = cv2.findTransformECC(*pair, np.eye(2, 3, dtype=np.float32), cv2.MOTION_TRANSLATION)
    assert likeness > 0.97
    assert abs(shift[:, 2]).max() < 0.15


def same_pixels(one, other):
    return (one.index, one.timestamp) == (other.index, other.timestamp) and all(
        map(np.array_equal, one.planes, other.planes, strict=True)
    )


def test_the_reader_gives_any_frame_again_exactly(awkward):
    frames = list(open_video(awkward.path).frames())
    first = len(frames) // 4
    with open_video(awkward.path).reader(np.array([frame.timestamp for frame in frames[first:]]), first) as reader:
        for start in [len(frames) - 1, *np.random.default_rng(0).permutation(range(first, len(frames))).tolist()]:
            again = list(reader.read(start, start + 2))
            assert len(again) == len(frames[start : start + 2])
            assert all(map(same_pixels, again, frames[start:], strict=False))


def test_a_span_keeps_the_numbers_and_times_of_the_whole(awkward):
    video = open_video(awkward.path)
    frames = list(video.frames())
    for first in range(0, len(frames) - 3, 4):
        span = list(video.frames(frames[first].timestamp, frames[first + 3].timestamp))
        assert len(span) == 3
        assert all(map(same_pixels, span, frames[first:], strict=False))
    with pytest.raises(InputError, match="no frame between 99 s and the end"):
        next(video.frames(99))


@pytest.fixture
def decoded(monkeypatch):
    """The packets that reach a decoder."""
    packets, decode = [], Decoder._decode
    monkeypatch.setattr(Decoder, "_decode", lambda self, packet: packets.append(packet) or decode(self, packet))
    return packets


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_the_reader_seeks_only_when_that_saves_work(tmp_path, name, decoded):
    images = [np.full((32, 32, 3), shade, np.uint8) for shade in range(250)]
    video = open_video(encode(tmp_path / name, images, options={"g": "50", "sc_threshold": "0"}))
    with video.reader(np.array([frame.timestamp for frame in video.frames()]), 0) as reader:
        for index, most in ((210, 16), (240, 32), (241, 2), (60, 16), (155, 12)):
            decoded.clear()
            assert reader.frame(index).index == index
            assert len(decoded) <= most


def test_a_late_start_does_not_decode_what_comes_before(tmp_path, decoded):
    images = [np.full((32, 32, 3), shade, np.uint8) for shade in range(250)]
    video = open_video(encode(tmp_path / "a.mp4", images, options={"g": "50", "sc_threshold": "0"}))
    decoded.clear()
    assert next(video.frames(start=8.2)).index == 205
    assert len(decoded) < 12


def test_the_rate_is_measured_where_the_header_gives_the_clocks(tmp_path):
    times = np.arange(31) / 30
    path = encode(tmp_path / "a.webm", np.zeros((31, 16, 16, 3), np.uint8), "libvpx-vp9", fps=1000, times=times)
    assert open_video(path).fps == pytest.approx(30)


def test_planes_are_the_decoders_own(solo_clip):
    for plane in next(open_video(solo_clip.path).frames()).planes:
        owner = plane.base.base
        assert isinstance(owner.obj if isinstance(owner, memoryview) else owner, av.video.plane.VideoPlane)


@pytest.mark.parametrize(("matrix", "weights"), [(1, (0.2126, 0.0722)), (6, (0.299, 0.114)), (9, (0.2627, 0.0593))])
def test_the_colour_matrix_is_the_streams(tmp_path, matrix, weights):
    red, green, blue = colour = np.array([200, 60, 90]) / 255
    luma = weights[0] * red + (1 - sum(weights)) * green + weights[1] * blue
    yuv = [16 + 219 * luma, 128 + 112 * (blue - luma) / (1 - weights[1]), 128 + 112 * (red - luma) / (1 - weights[0])]
    with av.open(tmp_path / "a.mkv", "w") as file:
        stream = file.add_stream("ffv1", 25, width=16, height=16, pix_fmt="yuv444p", colorspace=matrix)
        planes = np.rint(yuv).astype(np.uint8)[:, None, None] * np.ones((16, 16), np.uint8)
        file.mux([*stream.encode(av.VideoFrame.from_ndarray(planes, "yuv444p")), *stream.encode(None)])
    assert next(open_video(tmp_path / "a.mkv").frames()).image()[8, 8] == pytest.approx(255 * colour, abs=1.5)


def test_a_folder_has_its_file_names_and_the_given_rate(tmp_path):
    for name in ("10.PNG", "2.png", "1.jpg"):
        Image.new("RGB", (8, 8)).save(tmp_path / name)
    video = open_video(tmp_path, fps=10)
    assert video.file_names == ("1.jpg", "2.png", "10.PNG")
    assert [frame.timestamp for frame in video.frames()] == [0, 0.1, 0.2]


def test_the_fingerprint_follows_the_content_and_not_the_name(tmp_path, solo_clip):
    copy = shutil.copy(solo_clip.path, tmp_path / "copy.mp4")
    assert open_video(copy).fingerprint == open_video(solo_clip.path).fingerprint
    data = bytearray(copy.read_bytes())
    data[len(data) // 2] ^= 1
    copy.write_bytes(data)
    assert open_video(copy).fingerprint != open_video(solo_clip.path).fingerprint


def test_a_name_need_not_be_unicode(tmp_path):
    path = encode(tmp_path / "a.mp4", film(sway(2))).rename(tmp_path / os.fsdecode(b"caf\xe9.mp4"))
    assert len(list(open_video(path).frames())) == 2
