"""Step 3 for one person: learn their landmark model and refit their faces, in turn (equation 9)."""

from dataclasses import dataclass

import numpy as np

from facetrail.geometry.crop import CROP_SIZE, face_window
from facetrail.geometry.markup import LOWER_LIDS, UPPER_LIDS
from facetrail.geometry.plane import as_complex, as_points
from facetrail.result import Step
from facetrail.runtime.arrays import Floats
from facetrail.runtime.threads import side_by_side
from facetrail.table import LEAST_VISIBILITY
from facetrail.tracking.face_store import FaceStore
from facetrail.tracking.observations import Face, Track
from facetrail.tracking.personal.generic_bases import GenericBases
from facetrail.tracking.personal.landmarks import LandmarkModel

FEWEST_TO_LEARN = 12
"""A person with fewer good frames keeps the generic result."""
LIKE_ENOUGH = 0.62
"""The failure check: below this correlation with the model, a fit has not found the person."""
_MOST_ERROR_TO_LEARN = 3.6  # crop pixels of expected error
_FIRST_EXAMPLES, _SECOND_EXAMPLES = 16, 32
_FRAMES_AN_EXAMPLE = 8  # frames that are closer together show the same, and teach nothing more
_LIKE_ENOUGH_TO_LEARN = 0.7
_DOUBTFUL = 1.18  # a frame is refitted if its expected error is so many times that of the person's best frames
_START_SLACK = 3.0  # Step 1's points count as a measurement with so many times their expected error
_ERROR_GROWTH = 1.5  # how fast a point's expected error grows as its patch matches the model worse
_REFINERS_SAY = 0.3  # the refiner's weight in a refitted point's expected error; it is the better judge of blur


@dataclass(frozen=True)
class PersonalModel:
    landmarks: LandmarkModel
    usual_errors: Floats
    """(68,) the mean expected errors of its examples. It copies their points, so it cannot do better."""
    error_limit: float
    """The expected error above which the model can improve a frame. Below it, it would repeat what it was taught."""

    def refit(self, face: Face, measured: bool = True) -> tuple[Face, float]:
        """The face with the model's points, and its correlation. Points not `measured` serve only as a start."""
        crop, start = face.aligned()
        excess = face.errors * np.maximum(face.errors / self.usual_errors, 1) ** 2
        fit = self.landmarks.fit(crop, start, _START_SLACK * excess if measured else None, face.visibility)
        points = fit.points.copy()
        if measured:  # keep the refiner's eye opening: it was trained on blinks, which the examples seldom show
            trusted = np.clip(3 - (face.errors / self.usual_errors)[UPPER_LIDS].mean(), 0, 1)
            points[UPPER_LIDS] += trusted * (start - points)[UPPER_LIDS] - trusted * (start - points)[LOWER_LIDS]
        errors = self.usual_errors * (1 + _ERROR_GROWTH * np.maximum(0.9 - fit.part_correlations, 0))
        if measured:
            errors = errors ** (1 - _REFINERS_SAY) * face.errors**_REFINERS_SAY
        errors = np.where(face.visibility < LEAST_VISIBILITY, face.errors, errors)
        in_frame = face_window(face.points).to_frame(points, CROP_SIZE)
        return Face(face.window, face.crop, in_frame, errors, face.visibility), fit.correlation


def learnable_frames(track: Track) -> list[int]:
    return sorted(frame for frame, seen in track.items() if seen.expected_error < _MOST_ERROR_TO_LEARN)


def learn_person(track: Track, store: FaceStore, generic: GenericBases) -> PersonalModel | None:
    """Learn from the surest frames, fit frames from all over the video, and learn again from the good fits."""
    frames = learnable_frames(track)
    if len(frames) < FEWEST_TO_LEARN:
        return None
    limit = _DOUBTFUL * float(np.quantile([seen.expected_error for seen in track.values() if seen.has_points], 0.2))
    different = max(len(frames) // _FRAMES_AN_EXAMPLE, FEWEST_TO_LEARN)
    sure = [frame for frame in frames if track[frame].expected_error <= limit]
    surest = spread(sure, track, min(_FIRST_EXAMPLES, different // 2))
    faces = {frame: store.face(track[frame].slot) for frame in surest}
    usual_errors = np.mean([face.errors for face in faces.values()], 0)

    def learn() -> PersonalModel:
        examples = [face.aligned() for face in faces.values()]
        visible = np.array([face.visibility >= LEAST_VISIBILITY for face in faces.values()])
        return PersonalModel(LandmarkModel.learn(examples, generic, visible), usual_errors, limit)

    first = learn()
    for frame in spread(frames, track, min(_SECOND_EXAMPLES, different)):
        if frame not in faces:
            refitted, correlation = first.refit(face := store.face(track[frame].slot))
            if correlation > _LIKE_ENOUGH_TO_LEARN:
                faces[frame] = refitted if track[frame].expected_error > limit else face
    return learn()


def doubtful_frames(track: Track, model: PersonalModel) -> list[int]:
    return [
        frame
        for frame, seen in sorted(track.items())
        if seen.has_points and (seen.step == Step.DETECTOR or seen.expected_error > model.error_limit)
    ]


def refit_frames(track: Track, frames: list[int], model: PersonalModel, store: FaceStore) -> dict[int, float]:
    """Give each face the model's points if they pass the failure check. Returns each frame's correlation."""
    # One fit serves the frames into which flow alone carried the face.
    runs: list[list[int]] = []
    for frame in frames:
        if runs and runs[-1][-1] == frame - 1 and track[frame].is_carried:
            runs[-1].append(frame)
        else:
            runs.append([frame])

    def refit(run: list[int]) -> float:
        first = store.face(track[run[0]].slot)
        fitted, correlation = model.refit(first)
        change = as_complex(fitted.points - first.points) / first.window.side
        for frame in run if correlation > LIKE_ENOUGH else ():
            seen = track[frame]
            points = store.records([seen.slot])["points"][0] + as_points(change * seen.window.side)
            revised = store.revise(seen, points, fitted.errors)
            track[frame] = revised._replace(expected_error=fitted.expected_error, step=Step.MODEL)
        return correlation

    return {
        frame: correlation for run, correlation in zip(runs, side_by_side(refit, runs), strict=True) for frame in run
    }


def spread(frames: list[int], track: Track, count: int) -> list[int]:
    """The surest frame of each of `count` equal stretches."""
    stretches = np.array_split(frames, min(count, len(frames))) if frames else []
    return [min(stretch.tolist(), key=lambda frame: track[frame].expected_error) for stretch in stretches]
