"""The command line of the scripts that train a network on photos."""

import argparse
from pathlib import Path

from facetrail.networks.weights import WEIGHTS_FOLDER


def training_arguments(description: str, steps: int) -> argparse.Namespace:
    return _parser(description, steps).parse_args()


def public_arguments(description: str, steps: int) -> argparse.Namespace:
    """For those that also read the public data sets, and keep labels and checkpoints in a working folder."""
    parser = _parser(description, steps)
    parser.add_argument("public", type=Path)
    parser.add_argument("--work", type=Path, default=Path("build/training"))
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    return arguments


def _parser(description: str, steps: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("stills", type=Path)
    parser.add_argument("--steps", type=int, default=steps)
    parser.add_argument("--output", type=Path, default=WEIGHTS_FOLDER)
    return parser
