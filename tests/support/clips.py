"""Clips with known face positions, in any container and codec.

places = sway(30)                                 # a Window for each frame: the face's middle, width and roll
path = encode(tmp_path / "a.mp4", film(places))
misfit(person.points, hopper(), places)           # each frame's error, in face widths
"""

import cmath
from fractions import Fraction

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from facetrail.demo.scene import backdrop, collins, hopper
from facetrail.geometry.markup import GROUPS
from facetrail.geometry.plane import Window

__all__ = ["SIZE", "collins", "encode", "features", "film", "film_of", "hopper", "misfit", "place", "sway"]

SIZE = (320, 240)

_QUICK_AND_GOOD = {
    "libx264": {"preset": "veryfast", "crf": "18"},
    "libx265": {"preset": "ultrafast", "crf": "18", "x265-params": "log-level=none:pools=none"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "crf": "20"},
    "libsvtav1": {"preset": "12", "crf": "20", "svtav1-params": "lp=1"},
}


def place(x, y, width, roll=0.0):
    """A face with its middle at x, y, rolled clockwise by `roll` degrees."""
    return Window(complex(x, y), cmath.rect(width, np.radians(roll)))


def sway(count, x=160, y=120, width=80, roll=0.0):
    """`count` places that drift and rock gently about one place."""
    phases = np.arange(count) / 8
    return [
        place(x + 0.2 * width * np.sin(t), y + 0.08 * width * np.sin(1.7 * t), width, roll + 6 * np.sin(0.8 * t))
        for t in phases
    ]


def film_of(cast, size=SIZE):
    """RGB frames of `cast`, which maps each portrait to its place in every frame, or None where it is absent."""
    wall = backdrop(*size)
    for places in zip(*cast.values(), strict=True):
        image = wall.copy()
        for portrait, where in zip(cast, places, strict=True):
            if where is not None:
                portrait.draw(image, where)
        yield image


def film(places, size=SIZE):
    """RGB frames of Grace Hopper alone."""
    return film_of({hopper(): places}, size)


def features(portrait, places):
    """(frames, 3, 2) true middles of the eyes, left one in the picture first, and of the mouth. Model-labelled."""
    marks = {hopper(): [(223, 191), (305, 187), (264, 279)], collins(): [(103, 101), (146, 103), (123, 145)]}
    return np.array([portrait.moved(np.array(marks[portrait]), where) for where in places])


def misfit(points, portrait, places):
    """For (frames, 68, 2) landmarks, each frame's largest error at `features`, in face widths. Good is under 0.06."""
    found = np.stack([points[:, GROUPS[group]].mean(1) for group in ("right_eye", "left_eye", "mouth")], 1)
    errors = np.linalg.norm(found - features(portrait, places), axis=-1).max(1)
    return errors / [abs(where.side) for where in places]


def encode(
    path,
    images,
    codec="libx264",
    pixels="yuv420p",
    *,
    fps=25,
    times=None,
    options=None,
    container=None,
    container_options=None,
    prepare=None,
    full_range=False,
    tone=None,
):
    """Write RGB `images` and return `path`.

    `times` are their timestamps in seconds. `prepare` is called with the stream before the first frame.
    `tone` is the (start, end) in seconds of a beep in a sound track that is otherwise silent.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    images = list(images)
    tick = Fraction(1, fps) if times is None else Fraction(1, 1000)
    stamps = range(len(images)) if times is None else [round(time / tick) for time in times]
    with av.open(f"file:{path}", "w", format=container, options=container_options) as file:
        stream = file.add_stream(codec, fps, {**_QUICK_AND_GOOD.get(codec, {}), **(options or {})}, time_base=tick)
        stream.codec_context.height, stream.codec_context.width = images[0].shape[:2]
        stream.codec_context.pix_fmt, stream.codec_context.thread_count = pixels, 1
        conversion = {}
        if pixels.startswith(("yuv", "gray")):
            wide = full_range or pixels.startswith(("yuvj", "gray"))
            stream.codec_context.color_range = ColorRange.JPEG if wide else ColorRange.MPEG
            stream.codec_context.colorspace = 6  # BT.601
            conversion = {"dst_color_range": stream.codec_context.color_range, "dst_colorspace": Colorspace.ITU601}
        if codec not in _QUICK_AND_GOOD:
            stream.codec_context.qmax = 3
        if prepare:
            prepare(stream)
        sound = file.add_stream("aac", 44100, layout="mono") if tone else None
        for image, stamp in zip(images, stamps, strict=True):
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "rgb24")
            picture = picture.reformat(format=pixels, threads=1, **conversion)
            picture.pts, picture.time_base = stamp, tick
            file.mux(stream.encode(picture))
        file.mux(stream.encode(None))
        if sound:
            _add_tone(file, sound, tone, max(float((stamps[-1] + 1) * tick), tone[1]))
    return path


def _add_tone(file, stream, tone, seconds):
    times = np.arange(round(seconds * stream.codec_context.rate)) / stream.codec_context.rate
    samples = 0.5 * np.sin(2 * np.pi * 440 * times) * (tone[0] <= times) * (times < tone[1])
    frame = av.AudioFrame.from_ndarray(samples[None].astype(np.float32), "fltp", "mono")
    frame.sample_rate, frame.pts = stream.codec_context.rate, 0
    file.mux([*stream.encode(frame), *stream.encode(None)])
