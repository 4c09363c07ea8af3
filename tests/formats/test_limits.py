"""Files past each limit are refused, and large ones below it are read, under real caps on memory and time."""

import io
import os
import re
import zipfile
from functools import partial

import numpy as np
import pytest
from scipy.io import savemat

from tests.formats.results import face
from tests.support.annotations import write_pts
from tests.support.capped import MB, capped_command, capped_python

READ_EACH = """
import sys
from pathlib import Path
from facetrail.errors import FormatError
from facetrail.formats.readers import read_annotations
from facetrail.formats.vw300 import read_excluded_frames
for path in map(Path, sys.argv[1:]):
    try:
        print(read_excluded_frames(path) if path.suffix == ".mat" else len(read_annotations(path).frames))
    except FormatError as error:
        print(error)
"""
TOO_MANY = 5_000_001
HEADER, BOX = "frame,face_id,x,y,w,h\n", "<box top='1' left='1' width='5' height='5'/>"


def text(start, repeated="", times=0, end=""):
    return lambda path: path.write_text(start + repeated * times + end)


def hollow(size, path):
    path.touch()
    os.truncate(path, size)


def archive(shape, dtype="u1", zeros=0, packing=zipfile.ZIP_DEFLATED):
    """An archive whose `points` claim a shape, and are followed by so many megabytes of zeros."""

    def write(path):
        header = io.BytesIO()
        np.lib.format.write_array_header_1_0(header, {"descr": dtype, "fortran_order": False, "shape": shape})
        with zipfile.ZipFile(path, "w", packing, compresslevel=1) as file:
            file.writestr("points.npy", header.getvalue() + bytes(zeros * MB))

    return write


def matrices(count, length):
    variables = {f"a{index}": np.zeros(length, np.uint8) for index in range(count)}
    return partial(savemat, mdict=variables | {"error": [1]}, do_compression=True)


def far_frame(path):
    write_pts(face(), path / "100000001.pts")


PAST_A_LIMIT = {
    **{f"large.{kind}": (partial(hollow, 8_000_000_001), "than the 8,000 MB") for kind in ("csv", "xml", "npz")},
    **{f"large.{kind}": (partial(hollow, 1_000_001), "than the 1 MB") for kind in ("pts", "ljson", "mat")},
    "one line.csv": (partial(hollow, 400 * MB), "a line is longer than 100,000"),
    "lines.txt": (text("", "1,1,5,5\n", TOO_MANY), "more than 5,000,000 lines"),
    "lines.csv": (text(HEADER, "\r", TOO_MANY), "more than 5,000,000 lines"),
    "frame.csv": (text(HEADER + "100000001,0,1,1,5,5"), "beyond 100,000,000"),
    "id.csv": (text(HEADER + "1,1e18,1,1,5,5"), "face_id: '1e18' is not a whole number"),
    "coordinate.csv": (text(HEADER + "1,0,1000001,1,5,5"), "beyond 1,000,000 pixels"),
    "deep.ljson": (text("", "[", 999_999), "nested too deeply"),
    "deep.xml": (text("<dataset>", "<a>", 1_000_000), "nested more than 32 deep"),
    "tag.xml": (text("<dataset a='", "a", 5_000_000), "a tag is longer than 1,000,000"),
    "entity.xml": (text('<!DOCTYPE a [<!ENTITY a "aa">]><dataset>', "&a;", 1000), "it has a DOCTYPE"),
    "boxes.xml": (text("<dataset>", "<box />", TOO_MANY), "more than 5,000,000 boxes"),
    "crowd.xml": (text("<dataset><image file='1'>", BOX, 1001, "</image></dataset>"), "more than 1,000 faces"),
    "frame.xml": (text(f"<annotations><stop_frame>{10**14}</stop_frame></annotations>"), "beyond 100,000,000"),
    "places.npz": (archive((10**6, 6, 68, 2), zeros=10), "more than 5,000,000 places"),
    "bytes.npz": (archive((4 * 10**6, 1, 68, 2), "<f8", zeros=10), "larger than 4 GB"),
    "claim.npz": (archive((4 * 10**6, 1, 68, 2), "<f4"), "it is damaged"),
    "bzip2.npz": (archive((1, 1, 68, 2), zeros=1, packing=zipfile.ZIP_BZIP2), "NumPy did not compress it"),
    "unpacked.mat": (matrices(1, 10**7), "unpacked, it is larger than 1 MB"),
    "many.mat": (matrices(10, 900_000), "unpacked, it is larger than 1 MB"),
    "folder": (far_frame, "beyond 100,000,000"),
}


def read_capped(folder, makers):
    """What is printed for each file, by a process that could not hold any of the large ones."""
    for name, make in makers.items():
        make(folder / name)
    outcome = capped_python(READ_EACH, *(folder / name for name in makers), memory=200 * MB, cpu_seconds=10)
    assert (outcome.code, outcome.err) == (0, "")
    return dict(zip(makers, outcome.out.splitlines(), strict=True))


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    return read_capped(tmp_path_factory.mktemp("limits"), {name: make for name, (make, _) in PAST_A_LIMIT.items()})


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_in_one_line(refusals, name):
    assert re.search(f"{name}: .*{PAST_A_LIMIT[name][1]}", refusals[name])


def test_boxes_need_no_room_for_points_and_a_lack_of_memory_is_named(tmp_path):
    makers = {"boxes.txt": text("", "1,1,5,5\n", 150_000), "zeros.npz": archive((380_000, 1, 68, 2), zeros=50)}
    boxes, zeros = read_capped(tmp_path, makers).values()
    assert boxes == "150000"
    assert zeros.endswith("there is not enough memory to read it")


def test_a_folder_of_too_many_files_is_refused_before_they_are_read(tmp_path):
    for frame in range(1, 5):
        (tmp_path / f"{frame}.pts").touch()
    fewer = "import facetrail.formats.limits as limits; limits.MOST_ITEMS = 3"
    assert "it has more than 3 files" in capped_python(fewer + READ_EACH, tmp_path).out


def test_the_largest_frame_numbers_and_ids_size_no_array_and_a_loop_of_links_ends(tmp_path):
    points = ",".join(map(str, face().T.ravel()))
    header = ",".join(["frame", "face_id", *(f"{axis}_{point}" for axis in "xy" for point in range(68))])
    (path := tmp_path / "far.csv").write_text(f"{header}\n1,0,{points}\n100000000,{10**15},{points}\n")
    score = "import sys, facetrail; print(facetrail.evaluate(sys.argv[1], sys.argv[1]).scores('far.csv')['one_id'])"
    assert capped_python(score, path, memory=400 * MB).out == "1.0\n"
    (tmp_path / "loop").symlink_to(tmp_path)
    assert "nested more than 16 deep" in capped_command("evaluate", tmp_path, path, "-o", tmp_path / "scores").err
