"""How many small faces are found: `python -m benchmarks.small_faces STILLS`.

Each face of the photos, with three face widths of its surroundings, is scaled down and laid out on a grey frame.
"""

import argparse
import tempfile
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image

import facetrail
from facetrail.geometry.crop import FACE_WIDTH_IN_SIDES, face_window
from facetrail.geometry.plane import Window, as_complex
from facetrail.video.frame import Frame
from training.stills import Still, read_stills

FRAMES = ((1280, 720), (1920, 1080), (3840, 2160))
TIMES_SMALLEST = (1, 1.33, 2, 3)
COLUMNS, ROWS, SURROUNDINGS = 3, 2, 3


def count_found(stills: list[Still], size: tuple[int, int], width: int, path: Path) -> int:
    image, side = np.full((size[1], size[0], 3), 110, np.uint8), SURROUNDINGS * width
    middles = []
    for still, (column, row) in zip(stills, product(range(COLUMNS), range(ROWS)), strict=False):
        face = face_window(still.points)
        around = Window(face.centre, complex(abs(face.side) * FACE_WIDTH_IN_SIDES * SURROUNDINGS))
        left, top = int((column + 0.5) * size[0] / COLUMNS - side / 2), int((row + 0.5) * size[1] / ROWS - side / 2)
        image[top : top + side, left : left + side] = Frame.from_rgb(still.image).rgb(around, side)
        middles.append(complex(left + side / 2, top + side / 2))
    Image.fromarray(image).save(path)
    found = [as_complex(person.points[0]).mean() for person in facetrail.track(path).people]
    return sum(any(abs(one - middle) < 0.4 * width for one in found) for middle in middles)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("stills", type=Path)
    stills, each = list(read_stills(parser.parse_args().stills)), COLUMNS * ROWS
    with tempfile.TemporaryDirectory() as folder:
        for size, times in product(FRAMES, TIMES_SMALLEST):
            width, path = round(times * size[1] / 36), Path(folder, "frame.bmp")
            found = sum(count_found(stills[at : at + each], size, width, path) for at in range(0, len(stills), each))
            print(f"{size[0]}x{size[1]}, faces of {width} px: {found / len(stills):.0%} of {len(stills)}", flush=True)
