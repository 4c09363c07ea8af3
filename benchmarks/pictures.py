"""Time `render` and `report` on one result, and a jump to any frame of its video.

usage: python benchmarks/pictures.py RESULT
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from facetrail.footage import open_footage
from facetrail.overlay import render
from facetrail.report import write_report
from facetrail.store import load_result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("result", type=Path)
    result = load_result(parser.parse_args().result)
    frames = result.video.frames
    with tempfile.TemporaryDirectory() as scratch:
        for write, name in ((write_report, "report.html"), (render, "overlay.mp4")):
            began = time.perf_counter()
            size = write(result, Path(scratch, name)).stat().st_size
            seconds = time.perf_counter() - began
            print(f"{name:12}{seconds:8.2f} s {len(frames) / seconds:9.0f} frames/s {size / 1e6:8.2f} MB")
    with open_footage(result).reader(result.video.timestamps, frames.start) as reader:
        jumps = []
        for index in np.random.default_rng(0).integers(frames.start, frames.stop, 30).tolist():
            began = time.perf_counter()
            reader.frame(index)
            jumps.append(1000 * (time.perf_counter() - began))
    print(f"a jump: {np.median(jumps):.0f} ms at the median, {max(jumps):.0f} ms at most")


if __name__ == "__main__":
    main()
