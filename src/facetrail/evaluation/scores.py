"""What an evaluation gives, as figures, as a table and as JSON."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from facetrail.evaluation.boxes import COEFFICIENTS, DISTANCES, PRECISE_WITHIN, BoxTally
from facetrail.evaluation.landmarks import LandmarkTally, error_levels
from facetrail.evaluation.markdown import markdown_table, plain_text
from facetrail.evaluation.measures import Scores
from facetrail.evaluation.options import EvaluationOptions
from facetrail.outputs.coverage import Coverage
from facetrail.outputs.staging import Series, Stage, staging

_NORMALISER_NAMES = {"eyes": "outer eye corners", "size": "face size", "diagonal": "box diagonal"}
_LISTED_VIDEOS = 5
WRITTEN_FILES = ("scores.md", "scores.json", "errors.png", "precision.png", "intersection.png")
_OVERLAP_AXIS = "Intersection coefficient exceeded [area]"


@dataclass(frozen=True, eq=False)
class Tracker:
    """One prediction's tallies, for each group and for each video. It has none of landmarks without points."""

    region: str
    files: Mapping[str, Path]
    """What was read for each video."""
    missing: tuple[str, ...]
    """The videos for which there was nothing."""
    landmarks: Mapping[str, LandmarkTally]
    video_landmarks: Mapping[str, LandmarkTally]
    boxes: Mapping[str, BoxTally]
    video_boxes: Mapping[str, BoxTally]


@dataclass(frozen=True, eq=False)
class Evaluation:
    options: EvaluationOptions
    groups: tuple[str, ...]
    """`all`, then 300-VW's categories, then the patterns that were asked for."""
    videos: tuple[str, ...]
    trackers: Mapping[str, Tracker]
    excluded_frames: int
    coverage: Coverage

    def scores(self, tracker: str, group: str = "all") -> Scores:
        """The figures of landmarks, if there are any, and of boxes. Shares run from 0 to 1."""
        tallies = self.trackers[tracker]
        landmarks = tallies.landmarks[group].scores(self.options.threshold) if tallies.landmarks else {}
        return tallies.boxes[group].scores() | landmarks

    def table(self) -> str:
        options, trackers = self.options, self.trackers.items()
        landmarks = [
            ((group, name), tracker.landmarks[group].scores(options.threshold))
            for group in self.groups
            for name, tracker in trackers
            if tracker.landmarks
        ]
        boxes = [
            ((group, f"{name} ({tracker.region})"), tracker.boxes[group].scores())
            for group in self.groups
            for name, tracker in trackers
        ]
        title = f"Landmarks: {options.points} points, errors over the {_NORMALISER_NAMES[options.normaliser]}"
        parts = [markdown_table(f"{title}, up to {options.threshold:g}", landmarks)] if landmarks else []
        notes = [f"{self.excluded_frames} excluded frames were left out."] if self.excluded_frames else []
        for name, tracker in trackers:
            if tracker.missing:
                some = ", ".join(tracker.missing[:_LISTED_VIDEOS]) + ", ..." * (len(tracker.missing) > _LISTED_VIDEOS)
                notes.append(f"{name} lacks {len(tracker.missing)} of {len(self.videos)} videos, all missed: {some}")
        return "\n\n".join([*parts, markdown_table("Boxes", boxes), *map(plain_text, notes)])

    def as_dict(self) -> dict[str, Any]:
        """All figures and curves, as they are in `scores.json`."""
        options = self.options
        return {
            "points": options.points,
            "normaliser": options.normaliser,
            "threshold": options.threshold,
            "excluded_frames": self.excluded_frames,
            "error_levels": error_levels(options.threshold).tolist(),
            "distances": DISTANCES.tolist(),
            "coefficients": COEFFICIENTS.tolist(),
            "trackers": {
                name: {"region": tracker.region, "groups": self._by_group(tracker), "videos": self._by_video(tracker)}
                for name, tracker in self.trackers.items()
            },
        }

    def write(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> list[Path]:
        """Write the table, the JSON and the plots. Returns their paths."""
        texts = {"scores.md": self.table(), "scores.json": json.dumps(self.as_dict(), indent=1, allow_nan=False)}
        with staging(Path(folder), self.coverage, Series("scores"), overwrite) as stage:
            paths = [stage.file(name) for name in texts]
            for path, text in zip(paths, texts.values(), strict=True):
                path.write_text(text + "\n", encoding="utf-8")
            paths += self._plot(stage)
        return list(map(stage.final, paths))

    def _plot(self, stage: Stage) -> list[Path]:
        from facetrail.evaluation.plots import plot_curves  # Matplotlib is slow to import

        options = self.options
        errors = f"Error of {options.points} points over the {_NORMALISER_NAMES[options.normaliser]} [area]"
        distances = f"Distance between the centres in pixels [share within {PRECISE_WITHIN}]"
        plots = {
            "errors.png": (errors, error_levels(options.threshold), "landmarks", "auc", "error_curve"),
            "precision.png": (distances, DISTANCES, "boxes", "precision", "precision_curve"),
            "intersection.png": (_OVERLAP_AXIS, COEFFICIENTS, "boxes", "intersection_auc", "intersection_curve"),
        }
        described, written = {name: self._by_group(tracker) for name, tracker in self.trackers.items()}, []
        for file, (axis, levels, kind, score, curve) in plots.items():
            if have := {name: groups for name, groups in described.items() if kind in groups["all"]}:
                panels = {
                    group: [(name, own[group][kind][score], own[group][kind][curve]) for name, own in have.items()]
                    for group in self.groups
                }
                written.append(stage.file(file))
                plot_curves(written[-1], axis, levels, panels)
        return written

    def _by_group(self, tracker: Tracker) -> dict[str, Any]:
        threshold = self.options.threshold
        groups: dict[str, dict[str, Any]] = {}
        for group, boxes in tracker.boxes.items():
            curves = {"precision_curve": boxes.precision_curve(), "intersection_curve": boxes.intersection_curve()}
            groups[group] = {"boxes": boxes.scores() | {name: curve.tolist() for name, curve in curves.items()}}
        for group, tally in tracker.landmarks.items():
            groups[group]["landmarks"] = tally.scores(threshold) | {
                "error_curve": tally.error_curve(threshold).tolist()
            }
        return groups

    def _by_video(self, tracker: Tracker) -> dict[str, Any]:
        videos: dict[str, dict[str, Any]] = {
            video: {"file": str(tracker.files[video]) if video in tracker.files else None, "boxes": boxes.scores()}
            for video, boxes in tracker.video_boxes.items()
        }
        for video, tally in tracker.video_landmarks.items():
            videos[video]["landmarks"] = tally.scores(self.options.threshold)
        return videos
