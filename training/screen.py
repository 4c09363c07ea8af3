"""Train the small detector that proposes places: `python -m training.screen STILLS PUBLIC`."""

from training.arguments import public_arguments
from training.detector import train


def main() -> None:
    train("screen", public_arguments(__doc__, steps=20_000))


if __name__ == "__main__":
    main()
