"""Scores of trackers against the truth."""
