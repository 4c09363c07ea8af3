import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from facetrail.networks.detector import INPUT_SIZE, tile_levels
from facetrail.tracking.first_pass.scanner import Scanner
from facetrail.video.frame import Frame


@given(st.integers(16, 4000), st.integers(16, 4000), st.floats(20, 200), st.floats(0, 1), st.floats(0, 1))
def test_some_tile_shows_the_smallest_face_whole_and_large_enough(width, height, face, x, y):
    frame = Frame(0, 0, (), None, None, (width, height))
    centre = complex(x * max(width - face, 0) + min(face, width) / 2, y * max(height - face, 0) + min(face, height) / 2)
    tiles = tile_levels(frame, face)[-1]
    side = abs(tiles[0].side)
    assert face * INPUT_SIZE / side > 12
    reach = min(max(abs((centre - tile.centre).real), abs((centre - tile.centre).imag)) for tile in tiles)
    assert reach + min(face, side) / 2 <= side / 2 + 1


def test_a_change_brings_its_tile_forward():
    frames = [Frame(index, 0, (), None, None, (1280, 720)) for index in range(900)]
    thumbnail = np.zeros((32, 32), np.uint8)
    scanner = Scanner(frames[0], thumbnail, 20)
    for frame in frames[:800]:
        scanner.due(frame, thumbnail, [])
    changed = thumbnail.copy()
    changed[30, 30] = 200
    looked = [tile for frame in frames[800:830] for tile in scanner.due(frame, changed, [])]
    assert any(abs(tile.side) < 400 and abs(tile.centre - (1220 + 686j)) < 260 for tile in looked)
