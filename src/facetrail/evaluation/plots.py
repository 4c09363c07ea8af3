"""Curves as both papers draw them, with a panel for each group of videos."""

import math
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from facetrail.formats.cells import valid_unicode
from facetrail.runtime.arrays import Floats
from facetrail.runtime.files import whole_file

_COLUMNS = 2
_DASHES = ("-", "--", "-.", ":")  # so that the curves can be told apart without colour


def plot_curves(
    path: Path, axis: str, levels: Floats, panels: Mapping[str, Sequence[tuple[str, float | None, Floats]]]
) -> None:
    """Each panel has, for each tracker, its name, the score for the legend, and a share for each of `levels`."""
    columns = min(len(panels), _COLUMNS)
    rows = math.ceil(len(panels) / columns)
    figure = Figure((7 * columns, 5 * rows), layout="constrained")
    for place, (title, curves) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, place, xlim=(levels[0], levels[-1]), ylim=(0, 1.005))
        axes.set(xlabel=axis, ylabel="Share of faces")
        axes.set_title(valid_unicode(title), parse_math=False)
        axes.grid(alpha=0.3)
        lines, labels = [], []
        for index, (name, score, shares) in sorted(enumerate(curves), key=lambda item: -(item[1][1] or 0)):
            lines += axes.plot(levels, shares, color=f"C{index}", linestyle=_DASHES[index % len(_DASHES)])
            labels.append(valid_unicode(name) + ("" if score is None else f" [{score:.3f}]"))
        legend = axes.legend(lines, labels, loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, frameon=False)
        for text in legend.get_texts():
            text.set_parse_math(False)
    with whole_file(path) as draft, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(draft, format="png", dpi=110)
