"""Where a `track` command's time goes on one core, and the share that more cores cannot shorten.

usage: python benchmarks/stages.py INPUT...

The start of the process is left out: it takes the same time whatever the input.
"""

import argparse
import os
import pickle
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from facetrail import pipeline, track_files
from facetrail.batch.saving import ResultAndTable
from facetrail.runtime.workers import Workers
from facetrail.tracking.first_pass import run

STAGES = {
    "Step 1, with decoding": (run._Spans, "track"),
    "linking": (pipeline.Linker, "link"),
    "learning the people": (pipeline, "learn_people"),
    "Steps 2 to 4, and heads": (pipeline, "in_each_stretch"),
    "smoothing and measures": (pipeline, "tables_of"),
    "writing the files": (ResultAndTable, "save"),
}
seconds = Counter[str]()


def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
    def run(*arguments: Any) -> Any:
        began = time.perf_counter()
        answer = function(*arguments)
        seconds[stage] += time.perf_counter() - began
        return answer

    return run


def as_if_sent(run: Callable[..., None]) -> Callable[..., None]:
    """Time the work that workers would do, and add what the caller would spend on sending and receiving it."""

    def run_and_count(workers: Workers, work: Callable[..., None], items: list[Any], hear: Callable[..., None]) -> None:
        def receive(number: int, message: object) -> None:
            began = time.perf_counter()
            sent = pickle.dumps(message)
            seconds["only for this benchmark"] += time.perf_counter() - began
            hear(number, pickle.loads(sent))
            seconds["shared"] -= time.perf_counter() - began

        for item in items:
            pickle.dumps(item)
        run(workers, timed("shared", work), items, receive)

    return run_and_count


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("inputs", nargs="+", type=Path)
    inputs = parser.parse_args().inputs
    os.environ["FACETRAIL_CORES"] = "1"
    pipeline.track(inputs[0], end=4)  # load the networks and the compiled code
    for stage, (owner, name) in STAGES.items():
        setattr(owner, name, timed(stage, getattr(owner, name)))
    Workers.run = as_if_sent(Workers.run)
    for path in inputs:
        with tempfile.TemporaryDirectory() as out:
            timed("all", track_files)(path, out)
    seconds["all"] -= seconds["only for this benchmark"]
    seconds["serial"] = seconds["all"] - seconds["shared"]
    for stage in (*STAGES, "serial", "all"):
        print(f"{stage:28}{seconds[stage]:8.2f} s {seconds[stage] / seconds['all']:6.1%}")
