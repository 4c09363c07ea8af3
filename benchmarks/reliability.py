"""Check and plot how often faces of each confidence fit well: `python benchmarks/reliability.py PLOT TRUTH:CSVS...`.

Each TRUTH is a folder of `.pts` files, and CSVS has the CSV that `facetrail track` wrote for each photo.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas
from matplotlib.figure import Figure

GOOD_FIT = 0.06  # mean error, as a share of the root of the area of the true points' box
_ANOTHER_FACE = 0.5
_BINS = [0, 0.3, 0.6, 0.8, 0.9, 0.95, 0.98, 1]


def outcomes(truth: Path, csvs: Path) -> list[tuple[float, bool]]:
    found = []
    for path in sorted(truth.glob("*.pts")):
        true = np.loadtxt(path, skiprows=3, max_rows=68) - 1
        faces = pandas.read_csv(csvs / f"{path.name.split('.')[0]}.csv").query("success == 1")
        points = np.stack([faces[[f"{axis}_{k}" for k in range(68)]] for axis in "xy"], -1)
        size = (np.nanmax(true, 0) - np.nanmin(true, 0)).prod() ** 0.5
        errors = np.nanmean(np.linalg.norm(points - true, axis=-1), 1) / size
        if errors.min(initial=np.inf) < _ANOTHER_FACE:
            found.append((faces["confidence"].iloc[errors.argmin()], errors.min() < GOOD_FIT))
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plot", type=Path)
    parser.add_argument("sets", nargs="+")
    arguments = parser.parse_args()
    rows = [row for pair in arguments.sets for row in outcomes(*map(Path, pair.split(":")))]
    table = pandas.DataFrame(rows, columns=["confidence", "good"])
    bins = table.groupby(pandas.cut(table["confidence"], _BINS), observed=True)
    table = bins.agg(confidence=("confidence", "mean"), good=("good", "mean"), faces=("good", "size"))
    print(table.round(3))
    figure = Figure(figsize=(4.2, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="0.7", linewidth=1)
    margins = np.sqrt(table["good"] * (1 - table["good"]) / table["faces"])
    axes.errorbar(table["confidence"], table["good"], margins, marker="o", markersize=4, capsize=2)
    axes.set(
        xlabel="Confidence", ylabel="Share that fits well, with its standard error", xlim=(0, 1.02), ylim=(0, 1.02)
    )
    figure.savefig(arguments.plot, dpi=110)
