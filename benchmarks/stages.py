"""The share of a `track` call's time in each stage: `python benchmarks/stages.py INPUT...`."""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from facetrail import pipeline
from facetrail.tracking.first_pass import run
from facetrail.tracking.gaps import steps as personal_steps

STAGES = {
    "Step 1, with decoding": (run, "_run"),
    "linking": (pipeline.Linker, "link"),
    "Step 2": (pipeline.PersonalSteps, "detect"),
    "Step 3": (pipeline.PersonalSteps, "fit"),
    "Step 4, the update": (pipeline.PersonalSteps, "update"),
    "Step 4 in gaps, and heads": (pipeline.PersonalSteps, "close_gaps"),
    "solve and pose": (pipeline, "assemble_people"),
    "measures": (pipeline, "measure_tracks"),
    "(training detectors, in Step 2)": (personal_steps, "train_detector"),
}
seconds, calls = Counter[str](), Counter[str]()


def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def run(*arguments: Any) -> Any:
        began = time.perf_counter()
        answer = function(*arguments)
        seconds[stage] += time.perf_counter() - began
        calls[stage] += 1
        return answer

    return run


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="+", type=Path)
    inputs = parser.parse_args().inputs
    pipeline.track(inputs[0], end=2)  # load the networks and the compiled code
    for stage, (owner, name) in STAGES.items():
        setattr(owner, name, timed(stage, getattr(owner, name)))
    for path in inputs:
        timed("all", pipeline.track)(path)
    for stage in (*STAGES, "all"):
        print(f"{stage:32}{seconds[stage]:8.2f} s {seconds[stage] / seconds['all']:6.1%} {calls[stage]:5} calls")
