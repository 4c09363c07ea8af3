import numpy as np
import pytest

from facetrail import save_result
from tests.support.acting import acted, actor, lids, pulse


@pytest.fixture
def talk(tmp_path):
    """Twelve seconds. Zoë blinks three times and smiles once; her face is covered for the last two seconds.

    The other person comes at 2 s, is away from 4 s to 6 s, and turns steadily.
    """
    seen = pulse(300, 250, 300, 0, 1)[:, None, None]
    confidence = pulse(300, 250, 300, 0.3, 1)
    first = actor(
        range(300), 0, "=Zoë <&>", lids(300, 1, 3, 8), AU12=pulse(300, 100, 150), read_seen=seen, confidence=confidence
    )
    frames = np.r_[50:100, 150:300]
    second = actor(frames, 1, x=100, yaw=frames / 25 * 3)
    (tmp_path / "study" / "day 1").mkdir(parents=True)
    save_result(acted(first, second, path=tmp_path / "a talk.mp4"), path := tmp_path / "study/day 1/talk.facetrail")
    return path
