"""Build generic face models from your own photos and .pts files.

They replace the shipped shape and appearance bases of Step 3 when you pass them to `facetrail track --trained`.
"""

import argparse
from pathlib import Path

from facetrail.cli.options import add_overwrite_option


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="DIR", help="pictures with .pts files of the same names, or a pts export's frames"
    )
    parser.add_argument(
        "-o", "--output", type=Path, default=Path("trained.npz"), metavar="PATH", help="(default: %(default)s)"
    )
    add_overwrite_option(parser)


def run(arguments: argparse.Namespace) -> None:
    from facetrail.cli.progress import ProgressBar, say
    from facetrail.train import train

    output = arguments.output / "trained.npz" if arguments.output.is_dir() else arguments.output
    with ProgressBar() as progress:
        count = train(arguments.folder, output, progress, overwrite=arguments.overwrite)
    say(f"Learnt from {count:,} faces. To use the models: facetrail track --trained {output} ...")
