import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from facetrail.networks.detector import pyramid
from facetrail.tracking.first_pass.scanner import Scanner
from facetrail.video.frame import Frame


@given(st.integers(16, 4000), st.integers(16, 4000), st.floats(20, 200), st.floats(0, 1), st.floats(0, 1))
def test_tiles_cover_the_frame_at_a_size_that_shows_the_smallest_face_and_the_largest(width, height, face, x, y):
    tiles, centre = pyramid(Frame(0, 0, (), None, None, (width, height)), face), complex(x * width, y * height)
    steps = [tile.step for tile in tiles if holds(tile, centre)]
    assert face / min(steps) >= 15 and min(width, height) / max(steps) < 90


def holds(tile, point):
    inside = point - tile.corner
    return -0.01 <= inside.real <= tile.extent.real + 0.01 and -0.01 <= inside.imag <= tile.extent.imag + 0.01


def test_a_change_brings_its_tile_forward_and_a_still_picture_is_seldom_searched():
    frames = [Frame(index, 0, (), None, None, (1280, 720)) for index in range(900)]
    thumbnail = np.zeros((32, 32), np.uint8)
    scanner = Scanner(frames[0], thumbnail, 20)
    assert len([tile for frame in frames[:800] for tile in scanner.due(frame, thumbnail, [])]) < 7 * len(scanner.tiles)
    changed = thumbnail.copy()
    changed[29:31, 30] = 200
    looked = [tile for frame in frames[800:818] for tile in scanner.due(frame, changed, []) if tile.step < 2]
    assert any(holds(tile, 1220 + 686j) for tile in looked) and len(looked) < 4
