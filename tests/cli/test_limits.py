"""Input past a limit is refused in one line, within little memory and time."""

import struct
import zlib
from fractions import Fraction

import numpy as np
from PIL import Image

from facetrail.pipeline import track
from tests.support.capped import MB, capped_command
from tests.support.clips import encode, film, place, sway


def huge_png(path, width, height):
    Image.new("L", (1, 1)).save(path)
    data = bytearray(path.read_bytes())
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    path.write_bytes(data)
    return path


def huge_video(path):
    data = bytearray(encode(path, film(sway(1), (16, 16)), "rawvideo", "bgr24").read_bytes())
    struct.pack_into("<ii", data, data.index(b"strf") + 12, 12000, 12000)
    path.write_bytes(data)
    return path


def stretched_video(path):
    def stretch(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(120)

    return encode(path, film(sway(1)), prepare=stretch)


def test_tiny_files_that_declare_huge_pictures_are_refused(tmp_path):
    inputs = [
        huge_png(tmp_path / "large.png", 10_000, 10_000),
        huge_png(tmp_path / "vast.png", 100_000, 100_000),
        huge_png(tmp_path / "thin.png", 3, 5_000_000),
        huge_video(tmp_path / "raw.avi"),
        stretched_video(tmp_path / "stretched.mp4"),
    ]
    code, _, err = capped_command(
        "track", *inputs, "-o", tmp_path / "out", "--jobs", 1, memory=500 * MB, cpu_seconds=10
    )
    lines = [line for line in err.splitlines() if line.strip() and "done:" not in line]
    assert code == 1
    for path, line in zip(inputs, lines, strict=True):
        assert line.startswith(f"facetrail: {path}: ")
        assert "more than 80 million pixels, or a side of more than 32,000" in line
    assert list((tmp_path / "out").iterdir()) == []


def test_a_crowd_past_the_limit_is_refused(tmp_path, solo_clip):
    track(solo_clip.path, end=0.1)  # fetching and compiling must not count against the caps
    crowd = np.tile(next(film([place(50, 55, 56)], (100, 110))), (40, 50, 1))
    Image.fromarray(crowd).save(tmp_path / "crowd.bmp")
    code, out, err = capped_command("track", tmp_path / "crowd.bmp", "-o", tmp_path, "--min-face", 40, cpu_seconds=30)
    assert (code, out, err.count("\n")) == (1, "", 1)
    assert "crowd.bmp: a frame has more than 500 faces" in err
