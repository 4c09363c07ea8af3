"""Any bytes give annotations that keep their promises, or a one-line error of facetrail's own."""

import os
import random
import re
import zipfile

import numpy as np
import pytest
from scipy.io import savemat

from facetrail.errors import FormatError
from facetrail.exports.api import export
from facetrail.formats.readers import read_annotations
from facetrail.formats.vw300 import read_excluded_frames
from tests.formats.results import person, result

pytestmark = pytest.mark.filterwarnings("error")

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 150))
TOKENS = [
    *(b"", b"-1", b"0", b"1e39", b"nan", b"inf", b"9" * 30, b"9" * 5000, b"null", b"true", b"\0", b"\xff", b"\r"),
    *(b'"', b"'", b",", b";", b"\n", b"[", b"{}", b"<", b"&"),
    *(b"<image>", b"</track>", b"points", b"box", "²٣".encode()),
]
SAMPLES = {
    "otb": "57,21,31,45\n58,22,31,43\n",
    "nose": "frame;success;x;y;w;h\n1;1;57,5;21;31;45\n2;0;;;;\n",
    "cvat images": f"""<annotations><image name="frame_2"><box xtl="1" ytl="2" xbr="9" ybr="8"/></image>
        <image name="frame_3"><points points="{";".join(["8,9"] * 68)}"/></image></annotations>""",
}


def mutations(sample):
    dice, words = random.Random(1), [match.span() for match in re.finditer(rb"[\w.]+", sample)]
    for _ in range(ROUNDS):
        data = sample
        for _ in range(dice.randint(1, 3)):
            start, stop = words[int(len(words) * dice.random() ** 2)]
            somewhere = dice.randrange(len(data) + 1)
            data = dice.choice(
                [
                    data[:start] + dice.choice(TOKENS) + data[stop:],
                    data[:start] + sample[slice(*dice.choice(words))] + data[stop:],
                    data[:somewhere] + dice.randbytes(1) + data[somewhere + 1 :],
                    data[:somewhere] + data[dice.randrange(len(data) + 1) :],
                ]
            )
        yield dice.choice([data] * 20 + [dice.randbytes(200)])


def survivors(path, read):
    """What `read` gives for each mutation of the file that it does not refuse."""
    refused = 0
    for data in mutations(path.read_bytes()):
        path.write_bytes(data)
        try:
            yield read(path)
        except FormatError as error:
            assert str(error).startswith(str(path)) and "\n" not in str(error) and len(str(error)) < 400
            refused += 1
    assert refused


@pytest.mark.parametrize("kind", ["csv", "pts", "ljson", "dlib", "cvat", "npz", "grid", *SAMPLES])
def test_annotations(tmp_path, kind):
    if kind in SAMPLES:
        (path := tmp_path / ("a.xml" if "cvat" in kind else "a.txt")).write_text(SAMPLES[kind])
    elif kind == "grid":
        np.savez_compressed(path := tmp_path / "a.npz", points=np.ones((2, 1, 68, 2)), scored=[[1], [0]])
    else:
        path = export(result(person(0, [0, 1], box_only=[1]), frames=3), kind, tmp_path)[0]
    for faces in survivors(path / f"000001.{kind}" if path.is_dir() else path, read_annotations):
        assert faces.points.shape == (len(faces.frames), 68, 2)
        assert not np.isinf(faces.points).any() and not np.isinf(faces.boxes).any()
        assert (np.diff([0, *faces.frames, faces.frame_count]) >= 0).all()


def test_the_header_of_an_array_in_a_sound_archive(tmp_path):
    def read(path):
        with zipfile.ZipFile(archive := path.with_suffix(".npy.npz"), "w") as file:
            file.write(path, "points.npy")
        return read_annotations(archive)

    np.save(tmp_path / "a.npy", np.ones((1, 1, 68, 2), np.uint8))
    for faces in survivors(tmp_path / "a.npy", read):
        assert faces.points.shape == (len(faces.frames), 68, 2)


@pytest.mark.parametrize("compressed", [False, True])
def test_excluded_frames(tmp_path, compressed):
    savemat(tmp_path / "1.mat", {"other": "text", "error": np.array([[3.0, 1, 40]])}, do_compression=compressed)
    assert read_excluded_frames(tmp_path / "1.mat").tolist() == [0, 2, 39]
    for frames in survivors(tmp_path / "1.mat", read_excluded_frames):
        assert (frames >= 0).all()
