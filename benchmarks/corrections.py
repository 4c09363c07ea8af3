"""What corrections are worth. It works on copies of existing results, so nothing is tracked again.

usage: python benchmarks/corrections.py sparse TRUTH RESULTS          true points for 1 frame in 50
       python benchmarks/corrections.py harm TRUTH RESULTS            what one correction does to the good frames
       python benchmarks/corrections.py queue TRUTH RESULTS PLOT      the queue against evenly spaced frames
       python benchmarks/corrections.py shift RESULT [PLOT]           a few points shifted in 5 frames of a real video
       python benchmarks/corrections.py speed RESULT... [--runs N]    the whole `refit` command, 1 frame in 50 corrected

TRUTH has NAME.npz for each NAME.facetrail in RESULTS. The one-person clips, talk_* and hard_*, are used.
"""

import argparse
import shutil
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from speed import measure

from facetrail.edits.kinds import Correct
from facetrail.evaluation.landmarks import LandmarkTally, tally_landmarks
from facetrail.evaluation.measures import pooled
from facetrail.evaluation.videos import result_source
from facetrail.formats.annotations import Annotations
from facetrail.formats.folders import frame_stem
from facetrail.formats.pts import pts_files
from facetrail.formats.readers import read_annotations
from facetrail.geometry.crop import face_axes
from facetrail.geometry.markup import eye_opening, eye_span, mouth_opening
from facetrail.geometry.plane import as_complex, as_points
from facetrail.refitting import refit
from facetrail.refitting.queue import frames_worth_a_look
from facetrail.result import Result
from facetrail.runtime.arrays import Floats, Integers
from facetrail.store import ResultFile, load_result

FACETRAIL = [sys.executable, "-m", "facetrail"]
LARGE_ERROR = 0.04  # of the eye span
COUNTS = (1, 2, 3, 5, 8, 12)
SHIFTS = {8: 0.08j, 30: 0.06, 48: -0.06, 54: 0.06}  # in eye spans, in the face's own frame


@contextmanager
def copy_of(stored: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as scratch:
        yield Path(shutil.copy(stored, scratch))


@contextmanager
def corrected_copy_of(stored: Path) -> Iterator[Path]:
    """One frame in 50 of the first person is moved by a pixel."""
    result = load_result(stored)
    person = result.people[0].take(result.people[0].has_points)
    given = zip(person.frames[25::50].tolist(), person.points[25::50] + 1, strict=True)
    with copy_of(stored) as copy:
        file = ResultFile(copy, result.video.path)
        file.remember_video()
        file.edit([Correct(person.id, frame, points) for frame, points in given])
        yield copy


def refit_with(copy: Path, faces: Mapping[int, Floats]) -> Result:
    (given := copy.parent / "given").mkdir(exist_ok=True)
    for frame, points in faces.items():
        (given / f"{frame_stem(frame)}.pts").write_bytes(pts_files(points[None])[0])
    return refit(copy, given)


def clips(truths: Path, results: Path) -> Iterator[tuple[str, Annotations, dict[int, Floats], Path]]:
    """Each clip's kind, its truth, the faces that a user could give, and its result."""
    for stored in sorted([*results.glob("talk_*.facetrail"), *results.glob("hard_*.facetrail")]):
        truth = read_annotations(truths / f"{stored.stem}.npz")
        seen = truth.take(truth.scored & truth.has_points)
        yield stored.stem.partition("_")[0], truth, dict(zip(seen.frames.tolist(), seen.points, strict=True)), stored


def tally(truth: Annotations, result: Result, left_out: Integers | tuple[()] = ()) -> LandmarkTally:
    truth = replace(truth, scored=truth.scored & ~np.isin(truth.frames, left_out))
    return tally_landmarks(truth, result_source(result).read({}), 68, "eyes", truth.frame_count)


def sparse(truths: Path, results: Path) -> None:
    tallies = defaultdict(list)
    for kind, truth, faces, stored in clips(truths, results):
        given = {frame: points for frame, points in faces.items() if frame % 50 == 25}
        with copy_of(stored) as copy:
            pair = [tally(truth, one, np.array(list(given))) for one in (load_result(copy), refit_with(copy, given))]
        tallies[kind].append(pair)
        tallies["both"].append(pair)
    for kind in ("talk", "hard", "both"):
        before, after = (pooled(side).scores(0.08) for side in zip(*tallies[kind], strict=True))
        errors = 100 * before["median_error"], 100 * after["median_error"]
        print(
            f"{kind}: median error {errors[0]:.2f}% to {errors[1]:.2f}% ({errors[1] / errors[0]:.2f} of it),"
            f" auc {before['auc']:.3f} to {after['auc']:.3f}, flicker {before['flicker']:.2f} to {after['flicker']:.2f}"
        )


def harm(truths: Path, results: Path) -> None:
    """The worst frame of each clip is put right, as users do first. Good frames are the better three quarters."""
    pairs = []
    for _, _, faces, stored in clips(truths, results):
        frames, true = np.array(list(faces)), np.array(list(faces.values()))
        with copy_of(stored) as copy:
            before = np.linalg.norm(load_result(copy).points(0)[frames] - true, axis=-1).mean(1) / eye_span(true)
            worst = int(frames[np.nanargmax(before)])
            points = refit_with(copy, {worst: faces[worst]}).points(0)[frames]
        after = np.linalg.norm(points - true, axis=-1).mean(1) / eye_span(true)
        pairs.append(np.c_[before, after][before <= np.nanquantile(before, 0.75)])
    before, after = 100 * np.concatenate(pairs).T
    print(
        f"{len(before):,} good frames: median error {np.median(before):.2f}% to {np.median(after):.2f}%;"
        f" {(after - before > 1).mean():.1%} are worse by over 1% of the eye span,"
        f" and at most by {max(after - before):.2f}%"
    )


def by_queue(stored: Path, faces: dict[int, Floats]) -> Iterator[Result]:
    """A user works down the queue, skips frames without a whole face, and refits at each of `COUNTS`."""
    given: dict[int, Floats] = {}
    with copy_of(stored) as copy:
        for count in COUNTS:
            queued = [look.frame for look in frames_worth_a_look(ResultFile(copy).read().state, 0)]
            for frame in [frame for frame in queued if frame in faces][: count - len(given)]:
                given[frame] = faces[frame]
            yield refit_with(copy, given)


def by_even_spacing(stored: Path, faces: dict[int, Floats]) -> Iterator[Result]:
    for count in COUNTS:
        frames = [int(stretch[len(stretch) // 2]) for stretch in np.array_split(list(faces), count)]
        with copy_of(stored) as copy:
            yield refit_with(copy, {frame: faces[frame] for frame in frames})


def queue(truths: Path, results: Path, plot: Path) -> None:
    figure = Figure(figsize=(8.5, 3.3), layout="constrained")
    left, right = figure.subplots(1, 2)
    print(f"{'corrections':22}", *(f"{count:6}" for count in COUNTS))
    for name, choose in (("queue", by_queue), ("evenly spaced", by_even_spacing)):
        runs = [
            [tally(truth, result).errors for result in choose(stored, faces)]
            for _, truth, faces, stored in clips(truths, results)
        ]
        errors = np.concatenate(runs, 1)
        for axes, label, values in (
            (left, "large", 100 * (errors > LARGE_ERROR).mean(1)),
            (right, "median", 100 * np.median(errors, 1)),
        ):
            axes.plot(COUNTS, values, marker="o", label=name)
            print(f"{name:15}{label:7}", *(f"{value:6.2f}" for value in values))
    for axes, label in ((left, f"frames with an error over {LARGE_ERROR:.0%} (%)"), (right, "median error (%)")):
        axes.set(xlabel="corrected frames in a clip", ylabel=label, xticks=COUNTS, ylim=(0, None))
        axes.grid(alpha=0.3)
    left.legend()
    figure.savefig(plot, dpi=110)


def shift(stored: Path, plot: Path | None) -> None:
    with copy_of(stored) as copy:
        person = load_result(copy).people[0]
        person = person.take(person.has_points)
        side = face_axes(person.points)[1]
        unit = (eye_span(person.points) * side / abs(side))[:, None]
        wanted = np.zeros(68, complex)
        wanted[list(SHIFTS)] = list(SHIFTS.values())
        rows = np.linspace(0, len(side), 11, dtype=int)[1::2]
        given = person.points[rows] + as_points(wanted * unit[rows])
        after = refit_with(copy, dict(zip(person.frames[rows].tolist(), given, strict=True))).person(person.id)
    points = after.points[np.isin(after.frames, person.frames)]
    moves = as_complex(points - person.points) / unit
    carried = (moves[:, list(SHIFTS)] / wanted[list(SHIFTS)]).real
    low, middle, high = np.percentile(carried.mean(1), [1, 50, 99])
    jitter = [np.median(abs(np.diff(as_complex(one), 2, axis=0)).mean(1)) for one in (person.points, points)]
    ranges = [np.polyfit(opening(person.points), opening(points), 1)[0] for opening in (eye_opening, mouth_opening)]
    print(f"share of the shift in {len(points):,} frames: median {middle:.2f}, 1% {low:.2f}, 99% {high:.2f}")
    print(f"the other points move by {np.median(abs(moves[:, wanted == 0]).mean(1)):.2%} of the eye span")
    print(
        f"jitter is {jitter[1] / jitter[0]:.2f} of what it was; eye and mouth movement {ranges[0]:.2f}, {ranges[1]:.2f}"
    )
    if plot:
        figure = Figure(figsize=(8.5, 2.6), layout="constrained")
        axes = figure.subplots()
        axes.plot(person.frames + 1, carried, linewidth=0.7, label=[f"point {point}" for point in SHIFTS])
        axes.plot(person.frames[rows] + 1, np.ones(len(rows)), "kD", label="corrected")
        axes.set(xlabel="frame", ylabel="share of the shift", ylim=(0, 1.5))
        axes.legend(ncols=5, loc="lower center")
        figure.savefig(plot, dpi=110)


def speed(stored: list[Path], runs: int) -> None:
    for path in stored:
        with corrected_copy_of(path) as copy:
            seconds, megabytes = np.median([measure([*FACETRAIL, "refit", str(copy)]) for _ in range(runs)], 0)
            frames = len(load_result(copy).video.frames)
        print(
            f"{f'{path.name}, {frames:,} frames':36}{seconds:7.2f} s{megabytes:6.0f} MB, the median of {runs}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    for run, names in (
        (sparse, "truths results"),
        (harm, "truths results"),
        (queue, "truths results plot"),
        (shift, "stored plot"),
    ):
        command = commands.add_parser(run.__name__)
        command.set_defaults(run=run)
        for name in names.split():
            command.add_argument(name, type=Path, nargs="?" if (run, name) == (shift, "plot") else None)
    timing = commands.add_parser("speed")
    timing.set_defaults(run=speed)
    timing.add_argument("stored", type=Path, nargs="+")
    timing.add_argument("--runs", type=int, default=3)
    arguments = vars(parser.parse_args())
    arguments.pop("run")(**arguments)


if __name__ == "__main__":
    main()
