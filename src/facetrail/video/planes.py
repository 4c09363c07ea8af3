"""From the decoder's picture to a `Frame`, without a copy where the pixel format allows."""

from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.video.frame import VideoFrame
from av.video.plane import VideoPlane
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter
from av.video.stream import VideoStream

from facetrail.errors import InputError
from facetrail.runtime.arrays import Floats, Integers, Pixels
from facetrail.video.depth import Samples, eight_bits, white_level
from facetrail.video.frame import JPEG_COLOURS, Frame, for_stored_range, yuv_to_rgb_matrix

_PLANAR = {f"yuv{jpeg}{chroma}p" for jpeg in ("", "j", "a") for chroma in (410, 411, 420, 422, 440, 444)}
_BT601, _BT709, _BT2020 = (0.299, 0.114), (0.2126, 0.0722), (0.2627, 0.0593)
# The luma weights of red and blue for each matrix number of ITU-T H.273.
_LUMA_WEIGHTS = {1: _BT709, 4: (0.30, 0.11), 5: _BT601, 6: _BT601, 7: (0.212, 0.087), 9: _BT2020, 10: _BT2020}
_YCGCO = np.array([[1, -1, 1], [1, 1, 0], [1, -1, -1]])
# ITU-R BT.2100's two matrices, without the curve between them. That is exact for greys, and near for skin.
_ICTCP = np.linalg.inv(
    np.array([[2048, 2048, 0], [6610, -13613, 7003], [17933, -17390, -543]])
    @ np.array([[1688, 2146, 262], [683, 2951, 462], [99, 309, 3688]])
    / 4096**2
)
_OTHER_MATRICES = {8: _YCGCO, 14: _ICTCP}
# FFmpeg refuses to convert pictures with a matrix that it does not know, even to the same matrix. So it is told none.
_SAME_MATRIX: dict[str, Any] = {"src_colorspace": Colorspace.ITU601, "dst_colorspace": Colorspace.ITU601}
_SIXTEEN_BITS = ("gray16", "rgb48", "bgr48", "rgba64", "bgra64", "gbrp16", "gbrap16")
_BOTTOM_FIELD_FIRST = (3, 5)  # AV_FIELD_BB and AV_FIELD_BT


class _Layout(NamedTuple):
    """What all the pictures of one size and format share."""

    conversion: dict[str, int | str]
    rows: slice
    colours: Floats
    to_stored: Floats
    grid: tuple[int, int]
    pixel_aspect: float


class FrameMaker:
    """Wraps the pictures of one stream. Of an interlaced picture it shows the earlier field, at the full height."""

    def __init__(self, path: Path, stream: VideoStream, first: VideoFrame) -> None:
        self._path = path
        self._white = white_level(_samples(first)) if first.format.name.startswith(_SIXTEEN_BITS) else None
        self._turn = _display_turn(first)
        self._aspects = {(first.width, first.height): float(stream.sample_aspect_ratio or 1)}
        codec = stream.codec_context
        self._first_row = int(codec.field_order in _BOTTOM_FIELD_FIRST or codec.name == "dvvideo")  # DV does not say
        self._layouts: dict[tuple[object, ...], _Layout] = {}

    def make(
        self, picture: VideoFrame, index: int, timestamp: float, stream: VideoStream, converter: VideoReformatter
    ) -> Frame:
        if self._white is not None and picture.format.name.startswith(_SIXTEEN_BITS):
            picture = VideoFrame.from_ndarray(eight_bits(_samples(picture), self._white), "rgb24")
        size = picture.width, picture.height
        kind = size, picture.format.name, picture.colorspace, picture.color_range, picture.interlaced_frame
        if kind not in self._layouts:
            aspect = self._aspects.setdefault(size, float(stream.codec_context.sample_aspect_ratio or 1))
            self._layouts[kind] = self._layout(picture, aspect)
        conversion, rows, colours, to_stored, grid, aspect = self._layouts[kind]
        if conversion:
            try:
                picture = converter.reformat(picture, threads=1, **conversion)  # type: ignore[arg-type]
            except av.FFmpegError as error:
                raise InputError(f"{self._path}: its pixel format, {picture.format.name}, cannot be read") from error
        y, u, v = (_view(plane)[rows] for plane in picture.planes[:3])
        return Frame(index, timestamp, (y, u, v), colours, to_stored, grid, aspect)

    def _layout(self, picture: VideoFrame, stored_aspect: float) -> _Layout:
        stored = np.array([picture.width, picture.height])
        width, height = (abs(self._turn) @ stored).tolist()
        aspect = stored_aspect if self._turn[0, 0] else 1 / stored_aspect
        linear = self._turn.T / [aspect, 1]
        to_stored = np.c_[linear, (stored - 1) / 2 - linear @ [(width * aspect - 1) / 2, (height - 1) / 2]]
        rows = slice(None)
        if picture.interlaced_frame and picture.height >= 8:
            rows = slice(self._first_row, None, 2)
            to_stored[1] = (to_stored[1] - [0, 0, self._first_row]) / 2
        conversion, colours = _colours(picture)
        return _Layout(conversion, rows, colours, to_stored, (width, height), aspect)


def _colours(picture: VideoFrame) -> tuple[dict[str, int | str], Floats]:
    """How to bring the picture to planar 8-bit YUV, and how to bring that to RGB."""
    pixels = picture.format
    if pixels.is_rgb or pixels.has_palette or len(pixels.components) < 3:
        return {"format": "yuv444p", "dst_color_range": ColorRange.JPEG, **_SAME_MATRIX}, JPEG_COLOURS
    high_definition = picture.width >= 1280 or picture.height > 576  # how players guess a missing tag
    weights = _LUMA_WEIGHTS.get(picture.colorspace, _BT709 if high_definition else _BT601)
    full_range = picture.color_range == ColorRange.JPEG or pixels.name.startswith("yuvj")
    other = _OTHER_MATRICES.get(picture.colorspace)
    colours = yuv_to_rgb_matrix(*weights, full_range) if other is None else for_stored_range(other, full_range)
    return {} if pixels.name in _PLANAR else {"format": "yuv420p", **_SAME_MATRIX}, colours


def _samples(picture: VideoFrame) -> Samples:
    return picture.to_ndarray(format="rgb48le" if picture.format.is_rgb else "gray16le", threads=1, **_SAME_MATRIX)


def _display_turn(picture: VideoFrame) -> Integers:
    """The (2, 2) quarter turn or mirror, from stored to upright directions, nearest to the display matrix."""
    tag = picture.side_data.get("DISPLAYMATRIX")
    if tag is None:
        return np.eye(2, dtype=int)
    matrix = np.frombuffer(bytes(tag), np.int32).reshape(3, 3)[:2, :2].T.astype(float)
    axes = np.eye(2, dtype=int)[:: -1 if abs(matrix[0, 1]) > abs(matrix[0, 0]) else 1]
    return np.asarray(np.where(matrix < 0, -axes, axes))


def _view(plane: VideoPlane) -> Pixels:
    rows = np.frombuffer(plane, np.uint8).reshape(plane.height, -1)[:, : plane.width]
    return np.asarray(rows if plane.line_size > 0 else rows[::-1])
