"""What each step adds, as in Figure 5 of Chrysos et al.: `python benchmarks/steps.py DATA SCORER OUT`.

Tracks DATA/clips and DATA/boxes with each `--until`, into OUT/STEP/, and prints SCORER's figures and the time.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

from facetrail.settings import STEP_NAMES

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("data", "scorer", "out"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    for kind in ("clips", "boxes"):
        for step in STEP_NAMES:
            truth, out, began = arguments.data / kind, arguments.out / step / kind, time.perf_counter()
            track = [
                sys.executable,
                "-m",
                "facetrail",
                "track",
                *sorted(truth.glob("*.mp4")),
                "--until",
                step,
                "-o",
                out,
            ]
            subprocess.run(track, check=True, capture_output=True)
            seconds = time.perf_counter() - began
            scores = json.loads(subprocess.check_output([sys.executable, arguments.scorer, truth, out, "--json"]))[
                "all"
            ]
            print(
                f"{kind} {step:9}",
                *(f"{name} {value:.3f}" for name, value in scores.items()),
                f"{seconds:.1f} s",
                flush=True,
            )
