import av
import numpy as np
import pytest

from facetrail.video.source import open_video
from facetrail.video.writer import write_video
from tests.support.clips import encode, film, sway


def beep_span(path):
    """When the sound is loud, in seconds from the first picture."""
    with av.open(path) as file:
        start = float(file.streams.video[0].start_time * file.streams.video[0].time_base)
        frames = list(file.decode(audio=0))
    loud = np.flatnonzero(abs(np.concatenate([frame.to_ndarray()[0] for frame in frames])) > 0.1)
    return loud[[0, -1]] / frames[0].sample_rate + frames[0].time - start


def test_frames_keep_their_colours_and_times_and_the_file_suits_a_browser(tmp_path):
    images, times = list(film(sway(5), (321, 241))), [2.0, 2.04, 2.3, 2.31, 2.5]
    with write_video(tmp_path / "a %d.mp4", 25) as writer:
        for image, time in zip(images, times, strict=True):
            writer.write(image, time, pixel_aspect=1.5)
    frames = list(open_video(tmp_path / "a %d.mp4").frames())
    assert [frame.timestamp + 2 for frame in frames] == pytest.approx(times, abs=1e-4)
    assert (frames[0].grid, frames[0].pixel_aspect) == ((322, 242), 1.5)
    assert abs(frames[3].image()[:241, :321].astype(int) - images[3]).mean() < 3.5
    data = (tmp_path / "a %d.mp4").read_bytes()
    assert data.index(b"avc1") < data.index(b"mdat") > data.index(b"moov")


@pytest.mark.parametrize("size", [(2, 2), (70, 66), (200, 130)])
def test_strong_colours_come_back_in_their_places(tmp_path, size):
    for colour in ((255, 0, 0), (0, 255, 0), (40, 90, 255)):
        image = np.full((size[1], size[0], 3), colour, np.uint8)
        image[64:, 32:] = colour[::-1]
        with write_video(tmp_path / "a.mp4", 25, quality=5) as writer:
            writer.write(image, 0)
        with av.open(tmp_path / "a.mp4") as file:
            assert abs(next(file.decode()).to_ndarray(format="rgb24").astype(int) - image).mean() < 2.5


def test_a_frame_of_another_size_is_fitted_in(tmp_path):
    with write_video(tmp_path / "a.mp4", 25) as writer:
        writer.write(np.full((64, 128, 3), 200, np.uint8), 0)
        writer.write(np.full((200, 200, 3), 200, np.uint8), 0.04)
    row = list(open_video(tmp_path / "a.mp4").frames())[1].image()[32, :, 1]
    assert np.flatnonzero(row > 100).tolist() == list(range(32, 96))


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
@pytest.mark.parametrize("start", [0, 0.4])
def test_the_sound_stays_in_step(tmp_path, name, start):
    source = open_video(encode(tmp_path / name, film(sway(30), (64, 48)), tone=(0.6, 0.9)))
    with write_video(tmp_path / "copy.mp4", source.fps, sound=source) as writer:
        for frame in source.frames(start):
            writer.write(frame.image(), frame.timestamp)
    assert beep_span(tmp_path / "copy.mp4") == pytest.approx(beep_span(source.path) - start, abs=0.005)


def test_a_silent_source_gives_no_sound_track(tmp_path):
    source = open_video(encode(tmp_path / "a.mp4", film(sway(2))))
    with write_video(tmp_path / "copy.mp4", 25, sound=source) as writer:
        writer.write(next(source.frames()).image(), 0)
    with av.open(tmp_path / "copy.mp4") as file:
        assert [stream.type for stream in file.streams] == ["video"]


def test_an_interrupted_video_leaves_the_earlier_file_alone(tmp_path):
    (tmp_path / "a.mp4").write_bytes(b"earlier")
    with pytest.raises(KeyboardInterrupt), write_video(tmp_path / "a.mp4", 25) as writer:
        for index in range(60):
            writer.write(np.zeros((16, 16, 3), np.uint8), index / 25)
        raise KeyboardInterrupt
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]
