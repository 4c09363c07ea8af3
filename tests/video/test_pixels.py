"""Colour tags, and pictures of more than 8 bits."""

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from facetrail.errors import InputError
from facetrail.video.source import open_video
from tests.support.clips import film, sway

PICTURE = next(film(sway(1, 40, 30, 30), (80, 60)))
GREY = cv2.cvtColor(PICTURE, cv2.COLOR_RGB2GRAY)


def lossless(path, pictures, pixels, **tags):
    with av.open(path, "w") as file:
        stream = file.add_stream("ffv1", 25, width=pictures[0].width, height=pictures[0].height, pix_fmt=pixels)
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
        for number, picture in enumerate(pictures):
            picture.pts = number
            file.mux(stream.encode(picture))
        file.mux(stream.encode(None))
    return path


def shown(path):
    return [frame.image().astype(float) for frame in open_video(path).frames()]


@pytest.mark.parametrize("pixels", ["yuv420p", "yuv420p10le", "yuv444p12le", "gray", "gray10le"])
def test_no_colour_tag_stops_a_video_or_changes_its_greys(tmp_path, pixels):
    levels = 2 if pixels.startswith("gray") else 1
    picture = av.VideoFrame.from_ndarray(np.dstack([GREY] * 3), "rgb24").reformat(format=pixels, dst_color_range=levels)
    for tag in (1, 2, *range(4, 18)):
        tags = {"colorspace": tag, "color_trc": tag, "color_primaries": min(tag, 12), "color_range": levels}
        assert abs(shown(lossless(tmp_path / "a.mkv", [picture], pixels, **tags))[0] - GREY[..., None]).mean() < 2, tag


def ycgco(red, green, blue):
    return (red + 2 * green + blue) / 4, (2 * green - red - blue) / 4, (red - blue) / 2


def ictcp(*rgb):
    """As ITU-R BT.2100 defines it, with a power for its curve."""
    cones = (np.array([[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]]) / 4096 @ np.power(rgb, 2.4)) ** (1 / 2.4)
    return np.array([[2048, 2048, 0], [6610, -13613, 7003], [17933, -17390, -543]]) / 4096 @ cones


@pytest.mark.parametrize(("tag", "convert", "error"), [(8, ycgco, 2), (14, ictcp, 6)])
def test_skin_keeps_its_colour_under_an_unusual_matrix(tmp_path, tag, convert, error):
    skin = np.array([200, 160, 140])
    planes = np.rint(np.add(convert(*skin), [0, 128, 128])).astype(np.uint8)[:, None, None].repeat(16, 1).repeat(16, 2)
    picture = av.VideoFrame.from_ndarray(planes, "yuv444p")
    path = lossless(tmp_path / "a.mkv", [picture], "yuv444p", colorspace=tag, color_range=2)
    assert shown(path)[0][8, 8] == pytest.approx(skin, abs=error)


@pytest.mark.parametrize("picture", [GREY, PICTURE], ids=["grey", "colour"])
@pytest.mark.parametrize(
    ("suffix", "kind", "black", "white"),
    [(suffix, "u2", 0, white) for suffix in (".png", ".tif") for white in (255, 1023, 4095, 65535)]
    + [(".tif", "f4", 0, white) for white in (1, 255, 65535)]
    + [(".tif", "f4", -1, 1), (".tif", "f8", 0, 1), (".tif", "i4", 0, 255), (".tif", "i2", -255, 255)],
)
def test_a_deep_photo_is_read_in_the_range_that_it_uses(tmp_path, picture, suffix, kind, black, white):
    samples = (black + picture / 255 * (white - black)).astype(kind)
    samples[0, 0] = np.nan if kind[0] == "f" else np.iinfo(kind).max  # a dead or a hot pixel
    assert cv2.imwrite(tmp_path / f"a{suffix}", samples if samples.ndim == 2 else samples[..., ::-1])
    assert abs(shown(tmp_path / f"a{suffix}")[0] - np.atleast_3d(picture)).mean() < 1.5


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_a_deep_photo_is_turned_upright(tmp_path, suffix):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(GREY).astype(np.uint16)).save(tmp_path / f"a{suffix}", exif=exif)
    assert abs(shown(tmp_path / f"a{suffix}")[0] - GREY[..., None]).max() < 1


def test_a_deep_stack_is_refused_like_any_other(tmp_path):
    cv2.imwritemulti(tmp_path / "a.tif", [PICTURE.astype(np.uint16)] * 2)
    with pytest.raises(InputError, match="several pictures"):
        shown(tmp_path / "a.tif")


def test_a_dark_frame_of_a_deep_video_stays_dark(tmp_path):
    frames = [GREY.astype(np.uint16) * gain for gain in (16, 2, 16)]
    for number, frame in enumerate(frames):
        Image.fromarray(frame).save(tmp_path / f"{number}.tif")
    video = lossless(tmp_path / "a.mkv", [av.VideoFrame.from_ndarray(one, "gray16le") for one in frames], "gray16le")
    for path in (tmp_path, video):
        assert [image.mean() / GREY.mean() for image in shown(path)] == pytest.approx([1, 1 / 8, 1], abs=0.02)
