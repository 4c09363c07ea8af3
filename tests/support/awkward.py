"""Inputs of the kinds that break other trackers. All show the same swaying face, so the truth is known."""

from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from PIL import Image

from facetrail.geometry.plane import Window
from tests.support.clips import encode, film, sway

COUNT = 20
PLACES = sway(COUNT, 140, 110)  # off the middle, so that a wrong turn shows
TIMES = np.arange(COUNT) / 25
BUILDERS = {}


class Case(NamedTuple):
    path: Path
    images: list
    """What each frame shows on the upright pixel grid."""
    places: list = PLACES
    """Where the face is when pixels are made square."""
    times: np.ndarray = TIMES
    pixel_aspect: float = 1.0


def case(builder):
    BUILDERS[builder.__name__] = builder
    return builder


def plain(name, file_name, *arguments, size=(320, 240), grey=False, **options):
    def build(folder):
        images = list(film(PLACES, size))
        if grey:
            images = [cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB) for image in images]
        return Case(encode(folder / file_name, images, *arguments, **options), images)

    BUILDERS[name] = build


_SHORT_GROUPS = {"g": "6", "bf": "2", "sc_threshold": "0"}
plain("h264", "a.mp4", options=_SHORT_GROUPS)
plain("h264_open_groups", "a.mkv", options={**_SHORT_GROUPS, "x264-params": "open-gop=1:b-adapt=0"})
plain("h264_in_avi", "a.avi", options=_SHORT_GROUPS)
plain("h264_in_mpeg_ts", "a.ts", options=_SHORT_GROUPS)
plain("h264_in_flv", "a.flv", options=_SHORT_GROUPS)
plain("h264_bare", "a.h264", options=_SHORT_GROUPS)
plain("grey", "a.mkv", "ffv1", "gray", grey=True)
plain("grey_h264", "a.mp4", "libx264", "gray", grey=True)
plain("ten_bit", "a.mp4", "libx264", "yuv420p10le")
plain("ten_bit_full_range", "a.mp4", "libx264", "yuv422p10le", full_range=True)
plain("chroma_422", "a.mp4", "libx264", "yuv422p")
plain("full_range", "a.mp4", full_range=True)
plain("odd_size", "a.webm", "libvpx-vp9", size=(321, 243))
plain("hevc", "a.mp4", "libx265", options={"g": "6"})
plain("vp9", "a.webm", "libvpx-vp9", options={"g": "6"})
plain("av1", "a.mp4", "libsvtav1")
plain("wmv", "a.wmv", "wmv2")
plain("mjpeg", "a.avi", "mjpeg", "yuvj422p")
plain("mpeg4_in_avi", "a.avi", "mpeg4", options={"g": "6", "bf": "2"})
plain("mpeg2_program_stream", "a.mpg", "mpeg2video", options={"g": "6", "bf": "2"})
plain("uncompressed_rgb", "a.avi", "rawvideo", "bgr24")
plain("awkward_name", "my vidéo 100%d 顔 [1]?#.mp4")
plain("starts_late", "a.ts", container_options={"output_ts_offset": "37"})
plain("starts_late_mp4", "a.mp4", container_options={"output_ts_offset": "3"}, options=_SHORT_GROUPS)


def turned(name, degrees, mirror=False):
    """Players turn the stored picture counter-clockwise by `degrees`, and then mirror it."""

    def build(folder):
        images = list(film(PLACES))
        stored = [np.rot90(image[:, ::-1] if mirror else image, -degrees // 90) for image in images]
        path = encode(folder / "a.mp4", stored, prepare=lambda video: video.set_display_rotation(degrees, hflip=mirror))
        return Case(path, images)

    BUILDERS[name] = build


for _degrees in (90, 180, 270):
    turned(f"rotated_{_degrees}", _degrees)
turned("mirrored", 0, mirror=True)
turned("mirrored_and_rotated", 90, mirror=True)


def _squeezed(width):
    return [cv2.resize(image, (width, 240), interpolation=cv2.INTER_AREA) for image in film(PLACES)]


@case
def wide_pixels(folder):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(8, 5)

    images = _squeezed(200)
    return Case(encode(folder / "a.mp4", images, prepare=prepare), images, pixel_aspect=1.6)


@case
def non_square_pixels_and_rotated(folder):
    def prepare(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(5, 8)
        stream.set_display_rotation(90)

    images = _squeezed(200)
    stored = [np.rot90(image, -1) for image in images]
    return Case(encode(folder / "a.mkv", stored, prepare=prepare), images, pixel_aspect=1.6)


@case
def variable_frame_rate(folder):
    images, times = list(film(PLACES)), np.cumsum([0, *np.resize([0.04, 0.017, 0.25, 0.033], COUNT - 1)])
    return Case(encode(folder / "a.mp4", images, times=times, options=_SHORT_GROUPS), images, times=times)


def miscounted(name, claim):
    def build(folder):
        images = list(film(PLACES))
        path = encode(folder / "a.avi", images, "mpeg4")
        data = bytearray(path.read_bytes())
        for offset in (data.index(b"avih") + 24, data.index(b"strh") + 40):
            assert int.from_bytes(data[offset : offset + 4], "little") == COUNT
            data[offset : offset + 4] = claim.to_bytes(4, "little")
        path.write_bytes(data)
        return Case(path, images)

    BUILDERS[name] = build


miscounted("header_claims_too_few", 7)
miscounted("header_claims_too_many", 2_000_000_000)


def remux(source, target, change=lambda number, packet: packet, **options):
    """Copy the packets for which `change` returns one."""
    with av.open(source) as old, av.open(target, "w", options=options) as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for number, packet in enumerate(packet for packet in old.demux(video=0) if packet.size):
            if change(number, packet) is not None:
                packet.stream = stream
                new.mux(packet)
    return target


@case
def starts_off_a_key_frame(folder):
    images = list(film(PLACES))
    whole = encode(folder / "whole.ts", images, options=_SHORT_GROUPS)
    path = remux(whole, folder / "a.ts", lambda number, packet: packet if number >= 2 else None)
    return Case(path, images[6:], PLACES[6:], TIMES[:-6])


@case
def trimmed_by_an_edit_list(folder):
    def earlier(number, packet):
        shift = round(Fraction(3, 25) / packet.time_base)
        packet.pts, packet.dts = packet.pts - shift, packet.dts - shift
        return packet

    images = list(film(PLACES))
    path = remux(encode(folder / "whole.mp4", images, options=_SHORT_GROUPS), folder / "a.mp4", earlier)
    return Case(path, images[3:], PLACES[3:], TIMES[:-3])


@case
def stamps_in_decoding_order(folder):
    def flatten(number, packet):
        packet.pts = packet.dts = round(Fraction(number, 25) / packet.time_base)
        return packet

    images = list(film(PLACES))
    whole = encode(folder / "whole.mp4", images, options={**_SHORT_GROUPS, "x264-params": "b-adapt=0"})
    return Case(remux(whole, folder / "a.mp4", flatten), images)


def interlaced(name, first_row):
    def build(folder):
        images = list(film(PLACES))
        later_fields = film([Window(where.centre + 7, where.side) for where in PLACES])
        woven = [image.copy() for image in images]
        for image, later in zip(woven, later_fields, strict=True):
            image[1 - first_row :: 2] = later[1 - first_row :: 2]
        options = {"x264-params": "bff=1" if first_row else "tff=1", "flags": "+ildct+ilme", "g": "6"}
        return Case(encode(folder / "a.ts", woven, "libx264", "yuv422p", options=options), images)

    BUILDERS[name] = build


interlaced("interlaced_bottom_field_first", 1)
interlaced("interlaced_top_field_first", 0)


@case
def resolution_changes(folder):
    """Two recordings joined end to end, so time also starts again."""
    places = PLACES[:10] + [Window(1.5 * where.centre, 1.5 * where.side) for where in PLACES[10:]]
    small, large = list(film(places[:10])), list(film(places[10:], (480, 360)))
    parts = [encode(folder / f"{number}.ts", images) for number, images in enumerate((small, large))]
    (folder / "a.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    return Case(folder / "a.ts", small + large, places)


@case
def gif(folder):
    images = list(film(PLACES))
    first, *others = (Image.fromarray(image).quantize(method=Image.Quantize.FASTOCTREE) for image in images)
    first.save(folder / "a.gif", save_all=True, append_images=others, duration=40)
    return Case(folder / "a.gif", images)


@case
def numbered_frames(folder):
    images, frames = list(film(PLACES)), folder / "tåke 100%"
    frames.mkdir()
    for number, image in enumerate(images, 1):
        Image.fromarray(image).save(frames / f"{number}.{'PNG' if number == 10 else 'png'}", compress_level=1)
    for stray in ("Thumbs.db", "._1.png", "notes.txt"):
        (frames / stray).write_bytes(b"not a frame")
    return Case(frames, images)


def photo(orientation, stored_from):
    def build(folder):
        image, exif = next(film(PLACES)), Image.Exif()
        exif[0x0112] = orientation
        Image.fromarray(stored_from(image)).save(folder / "a.jpg", exif=exif, quality=95)
        return Case(folder / "a.jpg", [image], PLACES[:1], TIMES[:1])

    BUILDERS[f"exif_orientation_{orientation}"] = build


photo(2, np.fliplr)
photo(3, lambda image: np.rot90(image, 2))
photo(6, np.rot90)
photo(8, lambda image: np.rot90(image, -1))


@case
def sixteen_bit_grey_photo(folder):
    grey = cv2.cvtColor(next(film(PLACES)), cv2.COLOR_RGB2GRAY)
    Image.fromarray(grey.astype(np.uint16) * 257).save(folder / "a.png")
    return Case(folder / "a.png", [np.dstack([grey] * 3)], PLACES[:1], TIMES[:1])
