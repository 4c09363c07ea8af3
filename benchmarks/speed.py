"""Time whole `facetrail track` commands beside MediaPipe and beside decoding alone, with their peak memory.

usage: python benchmarks/speed.py [--peer NAME=COMMAND]... [--runs N] INPUT[:FACES]...

A folder stands for all its videos, in one command. A peer's COMMAND is followed by an output folder, the input and
`--faces FACES`. Each figure is the best of its runs, which take turns, so that a change in the machine's pace falls on
all alike. Memory is that of the largest process.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DECODE = """
import sys, av
for path in sys.argv[1:]:
    with av.open(path) as file:
        file.streams.video[0].codec_context.thread_type = "AUTO"
        print(sum(1 for _ in file.decode(video=0)))
"""


def measure(command: list[str]) -> tuple[float, float]:
    """Seconds, and peak resident megabytes."""
    began = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"failed: {shlex.join(command)}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("inputs", nargs="+")
    parser.add_argument("--peer", action="append", default=[])
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    peers = {name: shlex.split(command) for name, _, command in (peer.partition("=") for peer in arguments.peer)}
    for wanted in arguments.inputs:
        path, _, faces = wanted.partition(":")
        files = sorted(str(one) for one in Path(path).glob("*") if one.suffix in (".mp4", ".avi", ".mkv")) or [path]
        decode = [sys.executable, "-c", DECODE, *files]
        frames = sum(map(int, subprocess.check_output(decode).split()))
        with tempfile.TemporaryDirectory() as out:
            commands = {
                "facetrail": [sys.executable, "-m", "facetrail", "track", *files, "-o", out, "--no-resume"],
                "decoding alone": decode,
            }
            for name, peer in peers.items():
                commands[name] = [*peer, f"{out}/{name}", *files, "--faces", faces or "1"]
            runs = [{name: measure(command) for name, command in commands.items()} for _ in range(arguments.runs)]
        best = {name: min(run[name] for run in runs) for name in commands}
        print(f"{Path(path).name}, {frames} frames")
        for name, (seconds, megabytes) in best.items():
            ratio = seconds / best["facetrail"][0]
            print(
                f"  {name:16}{seconds:8.2f} s {frames / seconds:7.0f} frames/s {megabytes:6.0f} MB {ratio:5.2f}x",
                flush=True,
            )


if __name__ == "__main__":
    main()
