"""What `facetrail track` says while it works, and when it is done."""

import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from facetrail.batch import Outcome, Plan, PlannedInput, State, Watcher
from facetrail.cli.progress import ProgressBar, complain, open_bar, say, say_remarks
from facetrail.outputs import CSV_ENDING, OVERLAY_ENDING, RESULT_ENDING
from facetrail.runtime.wording import counted, duration

_FIRST_STAGE_SHARE = 0.7  # roughly, of a video's time
_OVERALL = "{desc}: {percentage:3.0f}%|{bar}| [{elapsed}<{remaining}]"


class Console(Watcher):
    """One input gets a bar for each stage. Several get one bar, on which each weighs as much as its file."""

    def __init__(self) -> None:
        self._began = time.perf_counter()
        self._stages = ProgressBar()
        self._overall: Any = None
        self._credit: dict[PlannedInput, tuple[str, float]] = {}
        self._done = self._count = 0
        self._summary: Path | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self._stages.close()
        if self._overall is not None:
            self._overall.close()

    def planned(self, plan: Plan) -> None:
        for path, is_collection, files in plan.folders:
            seen = (
                f"a collection of {counted(files, 'video')}"
                if is_collection
                else f"one video of {counted(files, 'frame')}"
            )
            say(f"{path}: {seen}")
        self._count = len(plan.entries)
        if self._count > 1 or plan.is_collection:
            total = sum(map(_weight, plan.entries))
            self._overall = open_bar(f"0 of {self._count} done", total, bar_format=_OVERALL, miniters=0)

    def progressed(self, entry: PlannedInput, stage: str, done: int, total: int | None) -> None:
        if self._overall is None:
            self._stages(stage, done, total)
            return
        first_stage, credit = self._credit.setdefault(entry, (stage, 0))
        earned = (
            round(_weight(entry) * _FIRST_STAGE_SHARE * min(done / total, 1)) if total and stage == first_stage else 0
        )
        self._credit[entry] = first_stage, max(earned, credit)
        self._overall.update(max(earned - credit, 0))

    def finished(self, outcome: Outcome) -> None:
        self._stages.close()
        if self._overall is not None:
            self._done += 1
            rest = _weight(outcome.entry) - self._credit.pop(outcome.entry, ("", 0))[1]
            self._overall.set_description_str(f"{self._done} of {self._count} done", refresh=False)
            if outcome.state != State.TRACKED:  # it took no time, and must not shorten the estimate
                self._overall.total, rest = max(self._overall.total - rest, 1), 0
            self._overall.update(rest)
        if outcome.message:
            if self._overall is not None and sys.stderr.isatty():
                self._overall.clear()
            if outcome.state == State.FAILED:
                complain(outcome.message)
            else:
                say_remarks(outcome.entry.source, outcome.message)

    def summarised(self, path: Path) -> None:
        self._summary = path

    def conclude(self, outcomes: Sequence[Outcome], output: Path, overlay: bool) -> None:
        done = [outcome for outcome in outcomes if outcome.state != State.FAILED]
        if len(outcomes) > 1 or outcomes[0].state == State.SKIPPED:
            states = Counter(outcome.state for outcome in outcomes)
            say(f"Inputs:   {', '.join(f'{states[state]:,} {state}' for state in State if states[state])}")
        if done:
            frames = sum(outcome.frames or 0 for outcome in done)
            covered = sum((outcome.frames or 0) * (outcome.coverage or 0) for outcome in done)
            tracked = sum(outcome.frames or 0 for outcome in done if outcome.state == State.TRACKED)
            seconds = time.perf_counter() - self._began
            endings = [CSV_ENDING, RESULT_ENDING] + [OVERLAY_ENDING] * overlay
            files = ", ".join(f"{output / done[0].entry.name}{ending}" for ending in endings)
            say(f"People:   {sum(outcome.people or 0 for outcome in done):,}")
            say(f"Covered:  {covered / frames:.1%} of {counted(frames, 'frame')}")
            say(f"Time:     {duration(seconds)}" + (f", {tracked / seconds:.0f} frames/s" if tracked > 1 else ""))
            say(f"Files:    {files if len(outcomes) == 1 else output}")
        if self._summary:
            say(f"Summary:  {output / self._summary.name}")


def _weight(entry: PlannedInput) -> int:
    return max(entry.size, 1)
