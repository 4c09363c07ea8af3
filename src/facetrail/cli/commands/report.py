"""Describe a result on one self-contained web page.

It shows who is on screen, the frames that need a look, and each person's portrait and measures.
The video is not needed.
"""

import argparse

from facetrail.cli.options import add_output_file_option, add_result_argument, output_file
from facetrail.cli.progress import say
from facetrail.outputs import REPORT_ENDING


def configure(parser: argparse.ArgumentParser) -> None:
    add_result_argument(parser)
    add_output_file_option(parser, REPORT_ENDING)


def run(arguments: argparse.Namespace) -> None:
    from facetrail.report import write_report
    from facetrail.store import load_result

    path = output_file(arguments, REPORT_ENDING)
    say(f"Wrote {write_report(load_result(arguments.result), path, overwrite=arguments.overwrite)}")
