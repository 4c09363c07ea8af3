import os
import re
import select
import shutil
import socket
import wave
from pathlib import Path

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from facetrail.errors import InputError
from facetrail.video.source import open_video
from tests.support.clips import encode, film, sway


def sound_only(path):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(16000))


def without_index(path):
    data = encode(path, film(sway(5))).read_bytes()
    path.write_bytes(data[: data.index(b"moov") - 4])


def half_a_photo(path):
    Image.fromarray(next(film(sway(1)))).save(path)
    path.write_bytes(path.read_bytes()[:3000])


def stack(path):
    Image.new("L", (8, 8)).save(path, save_all=True, append_images=[Image.new("L", (8, 8), 9)])


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("gone.mp4", lambda path: None, "No such file"),
        ("empty.mp4", lambda path: path.touch(), "is empty"),
        ("sound.wav", sound_only, "sound but no video"),
        ("words.mp4", lambda path: path.write_text("hello\n" * 999), "not a video"),
        ("words.txt", lambda path: path.write_text("hello\n" * 999), "not a video"),
        ("words.jpg", lambda path: path.write_text("hello\n" * 999), "not a picture"),
        ("cut.mp4", without_index, "lost its header or index"),
        ("cut.jpg", half_a_photo, "truncated"),
        ("stack.tif", stack, "several pictures"),
        ("tiles.heic", lambda path: shutil.copy(Path(__file__).with_name("tiles.heic"), path), "save it as JPEG"),
        ("pipe.mp4", os.mkfifo, "pipe"),
        ("folder", lambda path: path.mkdir(), "no (pictures|videos)"),
    ],
)
def test_an_unusable_input_gets_one_line_with_its_name_and_the_cause(tmp_path, command, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(InputError, match=cause):
        list(open_video(tmp_path / name).frames())
    code, out, err = command("track", tmp_path / name, "-o", tmp_path / "out")
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert str(tmp_path / name) in err
    assert not list((tmp_path / "out").glob("*"))


@pytest.mark.parametrize("suffix", [".m3u8", ".mp4", ".ffconcat", ".mpd"])
def test_a_playlist_leads_neither_to_a_file_nor_to_an_address(tmp_path, suffix):
    encode(tmp_path / "other.ts", film(sway(3)))
    with socket.create_server(("127.0.0.1", 0)) as server:
        for target in ("other.ts", f"http://127.0.0.1:{server.getsockname()[1]}/other.ts"):
            for text in (
                f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{target}\n#EXT-X-ENDLIST\n",
                f"ffconcat version 1.0\nfile {target}\n",
            ):
                (tmp_path / f"list{suffix}").write_text(text)
                with pytest.raises(InputError, match="playlists are never followed"):
                    open_video(tmp_path / f"list{suffix}")
        assert select.select([server], [], [], 0)[0] == []


@pytest.mark.parametrize("name", ["concat:other.mp4", "pipe:0", "file:other.mp4", "%d.mp4", "*.mp4", "-.mp4"])
def test_a_name_is_only_ever_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    shutil.copy(encode(tmp_path / "other.mp4", film(sway(5))), "1.mp4")
    with pytest.raises(InputError, match="No such file"):
        open_video(name)
    encode(tmp_path / name, film(sway(2)), container="mp4")
    assert len(list(open_video(name).frames())) == 2


@pytest.fixture(scope="module")
def whole_files(tmp_path_factory):
    folder, images = tmp_path_factory.mktemp("whole"), list(film(sway(50, 80, 60, 40), (160, 120)))
    groups = {"g": "10", "bf": "0"}
    return {
        "a.mp4": encode(folder / "a.mp4", images, options=groups, container_options={"movflags": "faststart"}),
        "a.mkv": encode(folder / "a.mkv", images, options=groups),
        "a.ts": encode(folder / "a.ts", images, options=groups),
        "a.avi": encode(folder / "a.avi", images, "mpeg4", options=groups),
    }


def packet_spans(path):
    with av.open(path) as file:
        return [(packet.pos, packet.size) for packet in file.demux(video=0) if packet.size]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi"])
def test_a_truncated_video_keeps_its_frames_and_says_where_it_broke(tmp_path, whole_files, name, threads):
    start, size = packet_spans(whole_files[name])[30]
    (tmp_path / name).write_bytes(whole_files[name].read_bytes()[: start + size // 2])
    video = open_video(tmp_path / name)
    frames = list(video.frames())
    assert len(frames) in (30, 31)
    assert f"frame {len(frames)} ({frames[-1].timestamp:.2f} s)" in video.damage
    for frame, whole in zip(frames[:30], open_video(whole_files[name]).frames(), strict=False):
        assert np.array_equal(frame.planes[0], whole.planes[0])


@pytest.mark.parametrize("name", ["a.mp4", "a.avi"])
def test_damage_in_the_middle_is_named_and_the_rest_is_kept(tmp_path, whole_files, name, threads):
    start, size = packet_spans(whole_files[name])[24]
    data = bytearray(whole_files[name].read_bytes())
    data[start : start + size] = b"\xa5" * size
    (tmp_path / name).write_bytes(data)
    video = open_video(tmp_path / name)
    frames = list(video.frames())
    assert len(frames) >= 49
    assert frames[-1].timestamp == pytest.approx(49 / 25)
    assert re.match(r"damaged near frame 2[45] ", video.damage)
    with video.reader(np.array([frame.timestamp for frame in frames]), 0) as reader:
        for index in (45, 27, 24, 5):
            assert np.array_equal(reader.frame(index).planes[0], frames[index].planes[0])


@pytest.mark.parametrize("packet", [1, 27, 28, 29])
def test_damage_at_either_end_costs_only_the_damaged_frame(tmp_path, threads, packet):
    images, options = film(sway(30, 40, 30, 20), (80, 60)), {"g": "10", "bf": "3"}
    path = encode(tmp_path / "a.mp4", images, options=options)
    (start, size), data = packet_spans(path)[packet], bytearray(path.read_bytes())
    data[start : start + size] = b"\xa5" * size
    path.write_bytes(data)
    video = open_video(path)
    assert len(list(video.frames())) == 29
    assert "damaged" in video.damage


def test_sound_that_outlasts_the_picture_is_no_damage(tmp_path):
    video = open_video(encode(tmp_path / "a.mkv", film(sway(5)), tone=(0, 2)))
    assert (len(list(video.frames())), video.damage) == (5, "")


def test_an_unreadable_frame_of_a_folder_keeps_its_place(tmp_path):
    for number in (1, 3):
        Image.new("RGB", (8, 8), "white").save(tmp_path / f"{number}.png")
    (tmp_path / "2.png").touch()
    video = open_video(tmp_path)
    assert [frame.image().mean() for frame in video.frames()] == [255, 0, 255]
    assert video.damage.startswith("frame 2: ")
    assert "2.png" in video.damage


def test_an_unreadable_first_frame_has_the_size_of_the_others(tmp_path):
    (tmp_path / "1.png").touch()
    Image.new("RGB", (12, 8)).save(tmp_path / "2.png")
    assert [frame.grid for frame in open_video(tmp_path).frames()] == [(12, 8), (12, 8)]


def test_tags_need_not_be_unicode(tmp_path):
    path = encode(
        tmp_path / "a.avi", film(sway(2)), "mpeg4", prepare=lambda stream: stream.metadata.update(title="cafe")
    )
    data = path.read_bytes()
    assert b"cafe" in data
    path.write_bytes(data.replace(b"cafe", b"caf\xe9"))
    assert len(list(open_video(path).frames())) == 2


def test_streams_that_begin_in_the_middle_of_a_broadcast_are_followed(tmp_path):
    def part(first_pid):
        numbers = {"mpegts_start_pid": str(first_pid)}
        images = np.zeros((100, 16, 16, 3), np.uint8)
        return encode(tmp_path / "a.ts", images, fps=5, container_options=numbers).read_bytes()

    own, others = part(100), b"".join(part(pid) for pid in range(200, 210))
    padding = (b"\x47\x1f\xff\x10" + bytes(184)) * 2000  # on opening, FFmpeg also reads the end of the file
    (tmp_path / "a.ts").write_bytes(own + others + padding + own)
    with av.open(tmp_path / "a.ts") as file:
        assert len(file.streams) == 1
    assert len(list(open_video(tmp_path / "a.ts").frames())) >= 1200 - 11  # at most one is lost at a join


@settings(max_examples=60)
@given(
    st.sampled_from(["a.mp4", "a.mkv", "a.ts", "a.avi"]),
    st.lists(st.tuples(st.floats(0, 1), st.binary(min_size=1, max_size=40)), min_size=1, max_size=6),
)
def test_any_damage_gives_frames_in_order_or_our_own_error(tmp_path_factory, whole_files, name, changes):
    data = bytearray(whole_files[name].read_bytes())
    for share, patch in changes:
        start = int(share**3 * len(data))  # mostly near the header
        data[start : start + len(patch)] = patch
    path = tmp_path_factory.getbasetemp() / f"fuzzed-{name}"
    path.write_bytes(data)
    try:
        times = [frame.timestamp for frame in open_video(path).frames()]
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert times[0] >= 0
        assert (np.diff(times) > 0).all()
