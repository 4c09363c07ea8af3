"""Build a short clip with trouble in it, and track it.

Two people move, shake, are hidden, leave and return. A folder gets the clip, its CSV, overlay and report.
"""

import argparse
import shlex
from pathlib import Path

from facetrail.cli.options import add_models_option, add_overwrite_option
from facetrail.cli.progress import ProgressBar, say
from facetrail.runtime.wording import counted


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("facetrail-demo"), metavar="DIR", help="default: %(default)s"
    )
    add_overwrite_option(parser)
    add_models_option(parser)


def run(arguments: argparse.Namespace) -> None:
    from facetrail.demo.run import run_demo

    with ProgressBar() as progress:
        demo = run_demo(arguments.output, arguments.models, progress, overwrite=arguments.overwrite)
    people, frames = counted(len(demo.result.people), "person", "people"), len(demo.result.video.frames)
    say(f"Found {people}, with landmarks in {demo.result.coverage:.0%} of {counted(frames, 'frame')}.")
    say(f"Watch:    {demo.overlay}")
    say(f"Report:   {demo.report}")
    say(f"Numbers:  {demo.table}")
    say(f"Correct:  facetrail review {shlex.quote(str(demo.stored))}")
