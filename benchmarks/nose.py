"""Measure the nose tracker and its parts.

  python -m benchmarks.nose targets CLIPS    `facetrail nose` with no manual start: precision, false reports, speed
  python -m benchmarks.nose stills STILLS    the nose detector and NosePose, on photos with .pts files
  python -m benchmarks.nose paper CLIPS      the experiment of Silva et al., from the true box, with its curves

CLIPS holds talk_*.mp4 and hard_*.mp4 of one person each, with true points in NAME.npz. For CSRT, give --csrt the
Python of an environment that has opencv-contrib-python-headless. Run it from the repository's root.
"""

import argparse
import json
import subprocess
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facetrail.evaluation.boxes import COEFFICIENTS, DISTANCES, BoxTally, centre_distance, intersection_coefficient
from facetrail.evaluation.measures import pooled
from facetrail.evaluation.plots import plot_curves
from facetrail.geometry.crop import face_window
from facetrail.geometry.plane import bounding_box, box_overlap
from facetrail.networks.detector import FaceDetector, pyramid
from facetrail.nose import follow_nose
from facetrail.runtime.arrays import Floats, Mask
from facetrail.tracking.nose.detector import nose_box
from facetrail.tracking.nose.quality import QualityMeter
from facetrail.tracking.nose.tracker import Tracker
from facetrail.video.frame import Frame
from facetrail.video.source import open_video
from training.stills import read_stills
from training.upright import line_of_sight_yaw

KINDS = ("talk", "hard")
REGIONS = {"nose": nose_box, "face": bounding_box}


@dataclass
class Clip:
    path: Path
    kind: str
    points: Floats
    scored: Mask

    def tally(self, boxes: Floats, region: str) -> BoxTally:
        true, absent = REGIONS[region](self.points), np.isnan(self.points[:, 0, 0])
        pair, reported = (boxes[self.scored], true[self.scored]), np.isfinite(boxes[absent, 0])
        return BoxTally(centre_distance(*pair), intersection_coefficient(*pair), absent.sum(), reported.sum())


def read_clips(folder: Path, every: int) -> list[Clip]:
    clips = []
    for kind in KINDS:
        for path in sorted(folder.glob(f"{kind}_*.mp4"))[::every]:
            with np.load(path.with_suffix(".npz")) as truth:
                points = truth["points"][:, 0]
                clips.append(Clip(path, kind, points, truth["scored"][:, 0] & np.isfinite(points[:, 0, 0])))
    return clips


def targets(arguments: argparse.Namespace) -> None:
    clips = read_clips(arguments.folder, arguments.every)
    follow_nose(clips[0].path)  # loads the networks
    tallies, seconds = defaultdict(list), defaultdict(float)
    for clip in clips:
        began = time.perf_counter()
        boxes = follow_nose(clip.path).boxes
        for group in (clip.kind, "all"):
            seconds[group] += (time.perf_counter() - began) / len(boxes)
            tallies[group].append(clip.tally(boxes, "nose"))
    print("| Clips | Within 20 px | Intersection | Reported when absent | Frames/s |\n|---|---|---|---|---|")
    for group in (*KINDS, "all"):
        scores = pooled(tallies[group]).scores()
        absent = "" if scores["reported_when_absent"] is None else f"{scores['reported_when_absent']:.1%}"
        speed = len(tallies[group]) / seconds[group]
        print(f"| {group} | {scores['precision']:.1%} | {scores['intersection_auc']:.3f} | {absent} | {speed:.0f} |")


def stills(arguments: argparse.Namespace) -> None:
    meter, detector, rows = QualityMeter(), FaceDetector(), defaultdict(list)
    photos = list(read_stills(arguments.folder))
    yaws = line_of_sight_yaw(np.array([photo.points for photo in photos]))
    for photo, yaw in zip(photos, yaws, strict=True):
        frame, true = Frame.from_rgb(photo.image), face_window(photo.points)
        detected = [hit.window for hit in detector.detect(frame, pyramid(frame, 40)) if hit.window.coincides(true)]
        for name, windows in (("true points", [true]), ("face detector", detected)):
            quality = meter(frame, windows[0]) if windows else None
            if quality and quality.nose is not None:
                rows[name].append((box_overlap(quality.nose, nose_box(photo.points)), abs(quality.yaw - yaw)))
    print(f"{len(photos)} photos; always answering 0 would miss the yaw by {np.degrees(abs(yaws).mean()):.1f} degrees")
    print("| Face window from | Nose found | IoU over 0.5 | Mean IoU | Yaw error, degrees |\n|---|---|---|---|---|")
    for name, found in rows.items():
        overlaps, errors = np.array(found).T
        shares = f"{len(found) / len(photos):.1%} | {(overlaps > 0.5).sum() / len(photos):.1%}"
        print(f"| {name} | {shares} | {overlaps.mean():.3f} | {np.degrees(errors.mean()):.1f} |")


def run_mdnet(frames: list[Frame], start: int, box: Floats) -> tuple[Floats, float]:
    """Algorithm 1 as published: a box in every frame, and no second start."""
    began, boxes = time.process_time(), np.tile(box, (len(frames), 1))
    tracker = Tracker(frames[start], box)
    for own, run in ((tracker.fork(), frames[:start][::-1]), (tracker, frames[start + 1 :])):
        for frame in run:
            boxes[frame.index] = own.step(frame).box
    return boxes, time.process_time() - began


def run_csrt(python: str, clip: Clip, start: int, box: Floats) -> tuple[Floats, float]:
    command = [python, Path(__file__).with_name("csrt.py"), clip.path, str(start), *map(str, box)]
    boxes, seconds = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return np.array(boxes), seconds


def paper(arguments: argparse.Namespace) -> None:
    meter, tallies, seconds = QualityMeter(), defaultdict(lambda: defaultdict(list)), defaultdict(float)
    clips = read_clips(arguments.folder, arguments.every)
    for clip in clips:
        frames, scored = list(open_video(clip.path).frames()), np.flatnonzero(clip.scored)
        best = max(scored, key=lambda index: meter(frames[index], face_window(clip.points[index])).rank)
        for region, true_boxes in REGIONS.items():
            for name, start in (("best", best), ("first", scored[0])):
                box = true_boxes(clip.points[start])
                runs = {"MDNet": run_mdnet(frames, start, box)}
                if arguments.csrt:
                    runs["CSRT"] = run_csrt(arguments.csrt, clip, start, box)
                for tracker, (boxes, spent) in runs.items():
                    label = f"{tracker}, {region}, {name} frame"
                    tallies[clip.kind][label].append(clip.tally(boxes, region))
                    seconds[label] += spent / len(frames)
    totals = {kind: {label: pooled(parts) for label, parts in runs.items()} for kind, runs in tallies.items()}
    columns = [(kind, score) for score in ("precision", "intersection_auc") for kind in KINDS]
    print("| Tracker", *(f"{score}, {kind}" for kind, score in columns), "Frames/s of CPU |", sep=" | ")
    print("|---" * (len(columns) + 2) + "|")
    for label in sorted(seconds):
        figures = [f"{totals[kind][label].scores()[score]:.3f}" for kind, score in columns]
        print(f"| {label}", *figures, f"{len(clips) / seconds[label]:.0f} |", sep=" | ")
    for name, axis, levels, score in (
        ("precision", "Distance between the centres in pixels [share within 20]", DISTANCES, "precision"),
        ("intersection", "Intersection coefficient exceeded [area]", COEFFICIENTS, "intersection_auc"),
    ):
        panels = {
            kind: [(label, one.scores()[score], getattr(one, f"{name}_curve")()) for label, one in runs.items()]
            for kind, runs in totals.items()
        }
        plot_curves(arguments.plots / f"nose-{name}.png", axis, levels, panels)


def main() -> None:
    measures = {measure.__name__: measure for measure in (targets, stills, paper)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use every Nth clip of each kind")
    parser.add_argument("--csrt", metavar="PYTHON")
    parser.add_argument("--plots", type=Path, default=Path("docs/images"), metavar="DIR")
    arguments = parser.parse_args()
    measures[arguments.measure](arguments)


if __name__ == "__main__":
    main()
