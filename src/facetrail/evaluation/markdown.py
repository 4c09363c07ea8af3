"""Scores as a table in Markdown."""

from collections.abc import Sequence

from facetrail.evaluation.measures import Scores
from facetrail.formats.cells import valid_unicode

_PERCENTAGES = ("median_error", "failure_rate", "recall", "one_id", "precision", "reported", "reported_when_absent")


def markdown_table(title: str, rows: Sequence[tuple[tuple[str, str], Scores]]) -> str:
    """Markdown that also lines up in a terminal."""
    header = ["videos", "tracker", *(name.replace("_", " ") + " %" * (name in _PERCENTAGES) for name in rows[0][1])]
    cells = [[*map(plain_text, labels), *(_figure(*item) for item in scores.items())] for labels, scores in rows]
    widths = [max(map(len, column)) for column in zip(header, *cells, strict=True)]
    rule = ["-" * width if column < 2 else "-" * (width - 1) + ":" for column, width in enumerate(widths)]
    aligns = [str.ljust] * 2 + [str.rjust] * (len(widths) - 2)
    lines = [
        "| " + " | ".join(align(cell, width) for align, cell, width in zip(aligns, row, widths, strict=True)) + " |"
        for row in (header, rule, *cells)
    ]
    return "\n".join([title, "", *lines])


def plain_text(name: str) -> str:
    """A name that stays text in its cell."""
    return " ".join(valid_unicode(name).split()).replace("|", r"\|").replace("<", r"\<").replace("[", r"\[")


def _figure(name: str, value: float | None) -> str:
    if value is None:
        return "-"
    if isinstance(value, int):
        return str(value)
    return f"{100 * value:.2f}" if name in _PERCENTAGES else f"{value:.{3 if name.endswith('auc') else 2}f}"
