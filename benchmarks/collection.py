"""Time one `facetrail track` command on a collection of short clips, then its resumption, and a peer on the same clips.

usage: python benchmarks/collection.py CLIP... [--count 200] [--jobs N...] [--peer COMMAND]

The collection is made of copies of the given clips. The peer's COMMAND is followed by an output folder and every clip.
"""

import argparse
import csv
import itertools
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def timed(command: list[str | Path]) -> float:
    began = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--jobs", nargs="*", default=[], help="also time these numbers of worker processes")
    parser.add_argument("--peer", type=shlex.split)
    arguments = parser.parse_args()
    track = [sys.executable, "-m", "facetrail", "track"]
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = Path(scratch, "clips"), Path(scratch, "out")
        folder.mkdir()
        sources = itertools.islice(itertools.cycle(arguments.clips), arguments.count)
        clips = [shutil.copyfile(clip, folder / f"{number}{clip.suffix}") for number, clip in enumerate(sources)]
        timed([*track, *clips[: len(arguments.clips)][-3:], "-o", Path(scratch, "warm")])  # fetch and compile first

        times = {"facetrail": timed([*track, folder, "-o", out])}
        with (out / "summary.csv").open(newline="", encoding="utf-8") as summary:
            frames = sum(int(row["frames"]) for row in csv.DictReader(summary))
        times["facetrail, resuming"] = timed([*track, folder, "-o", out])
        for jobs in arguments.jobs:
            times[f"facetrail --jobs {jobs}"] = timed([*track, folder, "-o", out, "--no-resume", "--jobs", jobs])
        if arguments.peer:
            times["peer"] = timed([*arguments.peer, Path(scratch, "peer"), *clips])

    print(f"{len(clips)} clips, {frames} frames")
    for name, seconds in times.items():
        ratio = f"  {times['peer'] / seconds:6.2f}x the peer" if arguments.peer else ""
        print(f"{name:24}{seconds:8.1f} s {frames / seconds:9.0f} frames/s{ratio}")


if __name__ == "__main__":
    main()
