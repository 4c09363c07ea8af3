"""Fetch Google's Face Mesh now, and say where it is. The other networks are part of facetrail.

For a machine with no network, run this with --models DIR elsewhere, copy DIR over, and pass --models DIR there.
"""

import argparse

from facetrail.cli.options import add_models_option
from facetrail.cli.progress import say


def configure(parser: argparse.ArgumentParser) -> None:
    add_models_option(parser)


def run(arguments: argparse.Namespace) -> None:
    from facetrail.networks.cache import load_google_networks, models_folder

    load_google_networks(arguments.models)
    say(f"The networks are ready in {models_folder(arguments.models)}")
