"""Portraits for people who have none from tracking, as after a split."""

import cv2
import numpy as np

from facetrail.geometry.plane import Window, box_centre
from facetrail.runtime.arrays import Floats
from facetrail.video.frame import Frame, grid_to_view

_SIZE, _MARGIN = 192, 1.6


def portrait_in(frame: Frame, box: Floats) -> bytes:
    """A JPEG of the face in an x, y, w, h box."""
    middle = complex(*grid_to_view(box_centre(box[np.newaxis]), frame.pixel_aspect)[0])
    image = frame.rgb(Window(middle, _MARGIN * complex(box[3])), _SIZE, black_outside=True)
    return cv2.imencode(".jpg", image[..., ::-1])[1].tobytes()
