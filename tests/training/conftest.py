import sys

import cv2
import pytest


@pytest.fixture(autouse=True)
def process_left_as_it_was():
    """Training flushes tiny floats to zero, which Hypothesis refuses in the tests that follow."""
    threads = cv2.getNumThreads()
    yield
    cv2.setNumThreads(threads)
    if torch := sys.modules.get("torch"):
        torch.set_flush_denormal(False)
