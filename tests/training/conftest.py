import os
import sys

import cv2
import pytest

os.environ["HF_HUB_ETAG_TIMEOUT"] = "300"  # the client overflows on one that is set to years


@pytest.fixture(autouse=True)
def process_left_as_it_was():
    """Training flushes tiny floats to zero, which Hypothesis refuses in the tests that follow."""
    threads = cv2.getNumThreads()
    yield
    cv2.setNumThreads(threads)
    if torch := sys.modules.get("torch"):
        torch.set_flush_denormal(False)
