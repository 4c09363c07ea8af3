"""Scoring one or several trackers on a video or on a whole data set."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from facetrail.errors import InputError
from facetrail.evaluation.boxes import BoxTally, tally_boxes
from facetrail.evaluation.landmarks import LandmarkTally, tally_landmarks
from facetrail.evaluation.measures import pooled
from facetrail.evaluation.options import EvaluationOptions
from facetrail.evaluation.scores import Evaluation, Tracker
from facetrail.evaluation.truth import exclusion_files, true_videos, video_groups
from facetrail.evaluation.videos import Source, find_videos, own_name, result_source
from facetrail.formats.annotations import Annotations, checked_annotations
from facetrail.formats.folders import FrameNames
from facetrail.formats.vw300 import read_excluded_frames
from facetrail.outputs.coverage import Coverage, path_key
from facetrail.result import Result
from facetrail.runtime.arrays import Integers
from facetrail.settings import Progress, no_progress

Prediction = Result | str | os.PathLike[str]


def evaluate(
    truth: str | os.PathLike[str],
    predictions: Prediction | Sequence[Prediction] | Mapping[str, Prediction],
    *,
    progress: Progress = no_progress,
    planned: Callable[[Coverage], None] = lambda _: None,
    **options: Any,
) -> Evaluation:
    """Score each prediction, which a mapping names, against the truth. `options` are those of `EvaluationOptions`.

    Both are an annotation file or a folder of them. A video that a prediction lacks counts as missed throughout.
    `planned` is told what the scores will cover, before they are worked out.
    """
    chosen, truth, named = EvaluationOptions(**options), Path(truth), _named(predictions)
    if len(chosen.regions) not in (0, 1, len(named)):
        raise InputError(f"region is given {len(chosen.regions)} times; give it once, or once for each prediction")
    regions = cycle(chosen.regions or [""])
    videos = true_videos(truth, chosen.category, [Path(one) for one in named.values() if not isinstance(one, Result)])
    groups = video_groups(list(videos), chosen.groups)
    excluded = exclusion_files(truth, chosen.excluded)
    runs = {name: _Run.find(named[name], list(videos), region) for name, region in zip(named, regions, strict=False)}
    planned(coverage := Coverage(path_key(truth), (*videos, *map(_identity, named.values()))))
    left_out = {}
    for done, (video, source) in enumerate(videos.items(), 1):
        lists = excluded.get(PurePosixPath(video).name)
        left_out[video] = read_excluded_frames(lists) if lists else np.empty(0, np.int64)
        sources = [source, *(run.sources[video] for run in runs.values() if video in run.sources)]
        frame_names = {frame: name for one in sources for frame, name in one.frame_names().items()}
        faces = source.read(frame_names)
        for run in runs.values():
            run.add(video, faces, frame_names, left_out[video], chosen)
        progress("Scoring", done, len(videos))
    trackers = {name: run.tracker(list(videos), groups) for name, run in runs.items()}
    if not any(tracker.landmarks or tracker.boxes["all"].distances.size for tracker in trackers.values()):
        raise InputError(f"{truth}: it has no face to score")
    return Evaluation(chosen, tuple(groups), tuple(videos), trackers, sum(map(len, left_out.values())), coverage)


@dataclass
class _Run:
    """One tracker's sources and tallies, by video."""

    sources: dict[str, Source]
    region: str
    landmarks: dict[str, LandmarkTally] = field(default_factory=dict)
    boxes: dict[str, BoxTally] = field(default_factory=dict)
    gave_points: bool = False
    gave_boxes: bool = False

    @classmethod
    def find(cls, prediction: Prediction, videos: Sequence[str], region: str) -> _Run:
        if isinstance(prediction, Result):
            path, found = prediction.video.path, {"": result_source(prediction)}
        else:
            found = find_videos(path := Path(prediction), nose_first=region == "nose")
        if "" in found:
            found[videos[0] if len(videos) == 1 else own_name(path)] = found[""]
        sources = {video: found[video] for video in videos if video in found}
        if not sources:
            raise InputError(f"{path}: it has nothing for any video of the truth, such as {videos[0]}.csv")
        return cls(sources, region or ("nose" if all(source.is_nose for source in sources.values()) else "face"))

    def add(
        self, video: str, truth: Annotations, names: FrameNames, excluded: Integers, options: EvaluationOptions
    ) -> None:
        prediction = self.sources[video].read(names) if video in self.sources else checked_annotations(Path(), [], [])
        self.gave_points |= bool(prediction.has_points.any())
        self.gave_boxes |= bool(len(prediction.frames))
        truth, prediction, frame_count = _judged(truth, prediction, excluded, options.sparse)
        self.boxes[video] = tally_boxes(truth, prediction, self.region, frame_count)
        self.landmarks[video] = tally_landmarks(truth, prediction, options.points, options.normaliser, frame_count)

    def tracker(self, videos: Sequence[str], groups: Mapping[str, Sequence[str]]) -> Tracker:
        has_landmarks = any(len(tally.errors) for tally in self.landmarks.values())
        has_landmarks &= self.gave_points or not self.gave_boxes
        landmarks = {group: pooled([self.landmarks[video] for video in members]) for group, members in groups.items()}
        return Tracker(
            self.region,
            {video: source.path for video, source in self.sources.items()},
            tuple(video for video in videos if video not in self.sources),
            landmarks if has_landmarks else {},
            self.landmarks if has_landmarks else {},
            {group: pooled([self.boxes[video] for video in members]) for group, members in groups.items()},
            self.boxes,
        )


def _judged(
    truth: Annotations, prediction: Annotations, excluded: Integers, sparse: bool
) -> tuple[Annotations, Annotations, int]:
    """The faces in the frames that the truth speaks for, and how many such frames there are."""
    truth = truth.take(~np.isin(truth.frames, excluded))
    if sparse:
        return truth, prediction.take(np.isin(prediction.frames, truth.frames)), len(np.unique(truth.frames))
    judged = (prediction.frames < truth.frame_count) & ~np.isin(prediction.frames, excluded)
    return truth, prediction.take(judged), truth.frame_count - int((excluded < truth.frame_count).sum())


def _identity(prediction: Prediction) -> str:
    return prediction.video.fingerprint if isinstance(prediction, Result) else path_key(prediction)


def _named(predictions: Prediction | Sequence[Prediction] | Mapping[str, Prediction]) -> Mapping[str, Prediction]:
    """Unnamed predictions go by the last part of their paths or, if two of these are alike, by the whole."""
    if not isinstance(predictions, Mapping):
        listed = [predictions] if isinstance(predictions, Result | str | os.PathLike) else list(predictions)
        paths = [one.video.path if isinstance(one, Result) else Path(one) for one in listed]
        names = [path.resolve().name for path in paths]
        predictions = dict(zip(names if len(set(names)) == len(names) else map(str, paths), listed, strict=True))
        if len(predictions) < len(listed):
            raise InputError("two predictions have the same path; give each a name")
    if not predictions:
        raise InputError("there is no prediction to score")
    return predictions
