"""Check pose, confidence and blinks: `python benchmarks/soundness.py DATA RESULTS`.

DATA holds `clips/`, `videos/` and `formats/`; RESULTS holds the clips' `.facetrail` files.
"""

import argparse
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import facetrail
from facetrail.geometry.markup import eye_opening, eye_span
from facetrail.geometry.plane import as_complex, fit_similarity


def roll_and_confidence(clips: Path, results: Path) -> None:
    roll_misses, errors, confidences = [], [], []
    for path in sorted(clips.glob("*.npz")):
        truth = dict(np.load(path))
        for person in facetrail.load_result(results / f"{path.stem}.facetrail").people:
            person = person.take(person.has_points)
            distances = np.linalg.norm(truth["points"][person.frames] - person.points[:, None], axis=-1).mean(-1)
            who = np.nan_to_num(distances, nan=1e4).mean(0).argmin()
            person = person.take(truth["scored"][person.frames, who] & np.isfinite(distances[:, who]))
            true = truth["points"][person.frames, who]
            errors.append(np.linalg.norm(true - person.points, axis=-1).mean(-1) / eye_span(true))
            confidences.append(person.confidence)
            if len(true) and not path.stem.startswith("cast"):  # their cut mirrors the faces
                turned = np.angle(fit_similarity(as_complex(true[0]), as_complex(true))[0][:, 0])
                miss = person.roll - np.degrees(turned)
                roll_misses.append(abs(miss - np.median(miss)))
    misses, error, confidence = (np.concatenate(parts) for parts in (roll_misses, errors, confidences))
    print(f"changes of roll: mean miss {misses.mean():.2f} degrees, {np.mean(misses < 2):.1%} of faces within 2")
    doubted = confidence <= np.quantile(confidence, 0.1)
    for limit in (0.08, 0.1):
        bad = doubted[error > limit]
        print(f"the least confident tenth holds {bad.mean():.0%} of the {len(bad)} faces with an error over {limit}")


def blinks(video: Path) -> None:
    raw, solved = (eye_opening(facetrail.track(video, raw=raw).people[0].points) for raw in (True, False))
    around = [sliding_window_view(np.pad(opening, 25, "edge"), 51) for opening in (raw, solved)]
    usual_raw, usual_solved = (np.median(windows, 1) for windows in around)
    deepest = (raw == around[0][:, 20:31].min(1)) & (raw < 0.6 * usual_raw)
    kept = (usual_solved - solved)[deepest] / (usual_raw - raw)[deepest]
    print(f"{len(kept)} real blinks keep {kept.mean():.1%} of their unsmoothed closure (the worst {kept.min():.1%})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("results", type=Path)
    arguments = parser.parse_args()
    roll_and_confidence(arguments.data / "clips", arguments.results)
    blinks(arguments.data / "videos/talking_face.webm")
