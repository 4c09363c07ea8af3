"""Tables for statistics: what happened when, and a row for each person in each video."""
