import numpy as np
import pytest

from facetrail.result import Result, VideoInfo
from facetrail.video.source import open_video


@pytest.fixture(scope="session")
def filmed():
    """Make a result that says these people are in this video."""

    def make(path, *people):
        video = open_video(path)
        timestamps, sizes, aspects = zip(*((f.timestamp, f.grid, f.pixel_aspect) for f in video.frames()), strict=True)
        arrays = np.array(timestamps), np.array(sizes), np.float32(aspects)
        return Result(VideoInfo(video.path, video.fingerprint, video.fps, 0, *arrays), people)

    return make
