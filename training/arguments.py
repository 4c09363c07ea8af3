"""The command line of the scripts that train a network on photos."""

import argparse
from pathlib import Path

from facetrail.networks.weights import WEIGHTS_FOLDER


def training_arguments(description: str, steps: int) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("stills", type=Path)
    parser.add_argument("--steps", type=int, default=steps)
    parser.add_argument("--output", type=Path, default=WEIGHTS_FOLDER)
    return parser.parse_args()
