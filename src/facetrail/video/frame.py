"""One decoded picture, kept in the decoder's planes. Only the crops that are asked for get converted."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from facetrail.geometry.plane import Window, bounding_box
from facetrail.runtime.arrays import Floats, Mask, Pixels

_LARGEST_STEP = 1.6  # source pixels for each crop pixel; beyond it, bilinear sampling aliases


def yuv_to_rgb_matrix(red: float, blue: float, full_range: bool) -> Floats:
    """The (3, 4) affine map from 8-bit Y, U, V to R, G, B, given the luma weights of red and blue."""
    green, from_u, from_v = 1 - red - blue, 2 * (1 - blue), 2 * (1 - red)
    linear = np.array([[1, 0, from_v], [1, -from_u * blue / green, -from_v * red / green], [1, from_u, 0]])
    return for_stored_range(linear, full_range)


def for_stored_range(linear: Floats, full_range: bool) -> Floats:
    """The (3, 4) map of stored 8-bit values, from the (3, 3) map of luma and of chroma about zero."""
    linear = linear * (1 if full_range else np.array([255 / 219, 255 / 224, 255 / 224]))
    return np.asarray(np.c_[linear, -linear @ [0 if full_range else 16, 128, 128]], np.float32)


JPEG_COLOURS = yuv_to_rgb_matrix(0.299, 0.114, full_range=True)


@dataclass(frozen=True, slots=True)
class Frame:
    """A picture, seen upright and with square pixels.

    Windows and points are in that *view*. It equals the upright pixel grid that results are given in,
    except that x is stretched by `pixel_aspect`.
    """

    index: int
    """Counted from 0 over the whole video."""
    timestamp: float
    planes: tuple[Pixels, Pixels, Pixels]
    """Y, U and V, as stored: not yet turned upright, and with chroma at any subsampling."""
    colours: Floats
    """See `yuv_to_rgb_matrix`."""
    to_stored: Floats
    """The (2, 3) affine map from the view to the pixels of the Y plane."""
    grid: tuple[int, int]
    """Width and height of the upright pixel grid."""
    pixel_aspect: float = 1.0
    """Width over height of a pixel of the upright grid."""

    @classmethod
    def from_rgb(cls, image: Pixels, index: int = 0, timestamp: float = 0.0) -> Frame:
        """Wrap an upright (height, width, 3) image."""
        y, v, u = cv2.split(cv2.cvtColor(image, cv2.COLOR_RGB2YCrCb))
        return cls(index, timestamp, (y, u, v), JPEG_COLOURS, np.eye(2, 3), (image.shape[1], image.shape[0]))

    @property
    def width(self) -> float:
        return self.grid[0] * self.pixel_aspect

    @property
    def height(self) -> float:
        return self.grid[1]

    @property
    def nbytes(self) -> int:
        return sum(plane.nbytes for plane in self.planes)

    def grey(self, window: Window, size: int) -> Pixels:
        """The window's luma, (size, size). Beyond the frame, the edge pixels repeat."""
        return _resample(self.planes[0], self.to_stored @ window.crop_map(size), (size, size), None)

    def rgb(self, window: Window, size: int, black_outside: bool = False) -> Pixels:
        """The window's colours, (size, size, 3)."""
        return self._colour(self.to_stored @ window.crop_map(size), (size, size), black_outside)

    def region(self, corner: complex, step: float, size: tuple[int, int]) -> Pixels:
        """The colours of an upright rectangle, a pixel for every `step` of the view's. Beyond the frame is black."""
        first = corner + (step - 1) * (0.5 + 0.5j)
        to_view = np.array([[step, 0, first.real], [0, step, first.imag], [0, 0, 1]])
        return self._colour(self.to_stored @ to_view, size, black_outside=True)

    def image(self) -> Pixels:
        """The whole picture on the upright pixel grid, (height, width, 3) RGB."""
        stretch = np.array([[self.pixel_aspect, 0, (self.pixel_aspect - 1) / 2], [0, 1, 0], [0, 0, 1]])
        return self._colour(self.to_stored @ stretch, self.grid, black_outside=False)

    def thumbnail(self, size: int, samples_a_side: int = 4) -> Pixels:
        """The whole picture's luma squeezed into (size, size), from sparse samples, so that it is quick at any size."""
        samples = samples_a_side * size
        across, down = self.width / samples, self.height / samples
        to_luma = self.to_stored @ np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        sparse = cv2.warpAffine(
            self.planes[0], to_luma, (samples, samples), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        return cv2.resize(sparse, (size, size), interpolation=cv2.INTER_AREA)

    def chroma_at(self, points: Floats) -> Floats:
        """(n, 2) U and V about zero, at the nearest samples to (n, 2) points inside the picture."""
        luma, u, v = self.planes
        stored = (points @ self.to_stored[:, :2].T + self.to_stored[:, 2] + 0.5)[:, ::-1] / luma.shape * u.shape
        rows, columns = np.clip(stored, 0, np.subtract(u.shape, 1)).astype(int).T
        return np.asarray(np.stack([u[rows, columns], v[rows, columns]], 1) - np.float32(128))

    def holds(self, points: Floats) -> Mask:
        """Which of (..., 2) points are inside the picture."""
        return np.asarray(((points > -0.5) & (points < (self.width - 0.5, self.height - 0.5))).all(-1))

    def _colour(self, to_luma: Floats, size: tuple[int, int], black_outside: bool) -> Pixels:
        luma, u, v = self.planes
        to_chroma = _shrunk(to_luma, round(luma.shape[1] / u.shape[1]), round(luma.shape[0] / u.shape[0]))
        channels = [
            _resample(plane, to_plane, size, black if black_outside else None)
            for plane, to_plane, black in ((luma, to_luma, 0), (u, to_chroma, 128), (v, to_chroma, 128))
        ]
        return cv2.transform(cv2.merge(channels), self.colours)


def view_to_grid(points: Floats, pixel_aspect: Floats | float) -> Floats:
    """Map (..., n, 2) points from a frame's view to its pixel grid; `pixel_aspect` is a number or (...)."""
    mapped = np.array(points, np.float32)
    aspect = np.asarray(pixel_aspect, np.float32)[..., None]
    mapped[..., 0] = mapped[..., 0] / aspect + (0.5 / aspect - 0.5)
    return mapped


def grid_to_view(points: Floats, pixel_aspect: Floats | float) -> Floats:
    """The inverse of `view_to_grid`."""
    return view_to_grid(points, 1 / pixel_aspect)


def map_boxes(mapping: Callable[[Floats, Floats], Floats], boxes: Floats, pixel_aspects: Floats) -> Floats:
    """(..., 4) boxes under `view_to_grid` or `grid_to_view`."""
    return bounding_box(mapping(np.stack([boxes[..., :2], boxes[..., :2] + boxes[..., 2:]], -2), pixel_aspects))


def _shrunk(to_plane: Floats, across: int, down: int, left: int = 0, top: int = 0) -> Floats:
    """The same map, onto a plane that begins at (left, top) and whose pixels each average `across` x `down` pixels."""
    (xx, xy, x0), (yx, yy, y0) = to_plane.tolist()
    x0, y0 = x0 - left - (across - 1) / 2, y0 - top - (down - 1) / 2
    return np.array([[xx / across, xy / across, x0 / across], [yx / down, yy / down, y0 / down]])


def _resample(plane: Pixels, to_plane: Floats, size: tuple[int, int], outside: int | None) -> Pixels:
    """Warp a plane without aliasing: halve the part that is needed until bilinear sampling will do."""
    (xx, xy, x0), (yx, yy, y0) = to_plane.tolist()
    step = abs(xx * yy - xy * yx) ** 0.5
    if step > _LARGEST_STEP:
        left, right = _extent(x0, xx * size[0], xy * size[1], step, plane.shape[1])
        top, bottom = _extent(y0, yx * size[0], yy * size[1], step, plane.shape[0])
        plane, factor = plane[top:bottom, left:right], 1
        while step > _LARGEST_STEP * factor and min(plane.shape) >= 2:
            height, width = plane.shape[0] // 2, plane.shape[1] // 2
            plane = cv2.resize(plane[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)
            factor *= 2
        to_plane = _shrunk(to_plane, factor, factor, left, top)
    border = cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(plane, to_plane, size, flags=flags, borderMode=border, borderValue=outside or 0)


def _extent(start: float, across: float, down: float, margin: float, limit: int) -> tuple[int, int]:
    """The pixels of one axis that a parallelogram touches; never empty."""
    low = min(max(int(start + min(across, 0) + min(down, 0) - 2 * margin), 0), limit - 1)
    return low, max(min(int(start + max(across, 0) + max(down, 0) + 2 * margin) + 1, limit), low + 1)
