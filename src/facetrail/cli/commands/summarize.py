"""Sum up a study in one table, with a row for each person in each video.

It has the time seen, the blink rate, each action unit's share and mean, gaze and head movement. Each figure counts
only the time in which it could be measured. The videos are not needed.
"""

import argparse
from pathlib import Path

from facetrail.cli.options import add_overwrite_option
from facetrail.cli.progress import ProgressBar, say
from facetrail.runtime.wording import counted

_NAME = "study.csv"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "results", nargs="+", type=Path, metavar="RESULT", help="a .facetrail file, or a folder with some below it"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="PATH",
        help=f"a .csv file, or a folder (default: {_NAME} with the results)",
    )
    add_overwrite_option(parser)


def run(arguments: argparse.Namespace) -> None:
    from facetrail.study.summary import common_folder, summarize

    path = arguments.output or common_folder(arguments.results)
    if path.suffix.lower() != ".csv" or path.is_dir():
        path /= _NAME
    with ProgressBar() as progress:
        rows = summarize(arguments.results, path, overwrite=arguments.overwrite, progress=progress)
    say(f"Wrote {path}: {counted(len(rows), 'row')} for {counted(len({row['video'] for row in rows}), 'video')}")
