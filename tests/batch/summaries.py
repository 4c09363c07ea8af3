"""Reading a collection's summary."""

import csv


def summary_of(folder):
    with (folder / "summary.csv").open(newline="", encoding="utf-8") as file:
        return {row["name"]: row for row in csv.DictReader(file)}


def states_in(folder):
    return {name: row["state"] for name, row in summary_of(folder).items()}
