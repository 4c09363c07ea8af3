"""Have a short clip cut into stretches, and tracked in so many processes whatever the machine has."""

from facetrail.tracking.first_pass import plan, run

IN_SHORT_STRETCHES = """
from facetrail.tracking.first_pass import plan, run
plan.SHORTEST, plan.LONGEST, run.CHECKPOINT_SECONDS = 20, 20, 0
run.affordable_processes = lambda wanted: min(wanted, {processes})
"""
"""The same as `in_short_stretches`, for the start of a script."""


def in_short_stretches(monkeypatch, processes):
    monkeypatch.setattr(plan, "SHORTEST", 20)
    monkeypatch.setattr(plan, "LONGEST", 20)
    monkeypatch.setattr(run, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(run, "affordable_processes", lambda wanted: min(wanted, processes))
