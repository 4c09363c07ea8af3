"""Train the same-person measure: `python -m training.identity PEOPLE`, where PEOPLE has a folder of photos a person."""

import argparse
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image

from facetrail.geometry.crop import CROP_SIZE
from facetrail.geometry.plane import Window
from facetrail.geometry.subspace import principal_components
from facetrail.networks.identity import describe
from facetrail.networks.weights import WEIGHTS_FOLDER
from facetrail.runtime.arrays import Floats, Integers
from facetrail.settings import Settings
from facetrail.tracking.models import load_models
from facetrail.tracking.observations import Face
from facetrail.video.frame import Frame
from training.trouble import troubled

PRINCIPAL, DISCRIMINANT = 600, 160
HELD_OUT_EVERY = 10
TROUBLED_COPIES = 2


def central_faces(folder: Path) -> tuple[list[Face], Integers]:
    fitter, faces, people = load_models(Settings()).fitter, [], []
    for person, photos in enumerate(sorted(folder.iterdir())):
        for photo in sorted(photos.glob("*.jpg")):
            frame = Frame.from_rgb(np.asarray(Image.open(photo).convert("RGB")))
            rough = fitter.landmarks.fit(frame, Window(complex(frame.width, frame.height) / 2, 0.9 * frame.width + 0j))
            if fit := fitter.fit_near(frame, rough.points):
                faces.append(fit.face)
                people.append(person)
    return faces, np.array(people)


def descriptions(faces: list[Face], random: Generator) -> Floats:
    """(faces, 1 + copies, features): each face as it is, then blurred, relit or covered as in video."""
    rows = []
    for face in faces:
        crop, points = face.aligned()
        other = np.roll(faces[random.integers(len(faces))].crop, CROP_SIZE // 2, 0)
        copies = [
            (troubled(crop, other, random), points + random.normal(0, 0.5, points.shape).astype(np.float32))
            for _ in range(TROUBLED_COPIES)
        ]
        rows.append([describe(*copy) for copy in [(crop, points), *copies]])
    return np.array(rows)


def learn(features: Floats, people: Integers) -> tuple[Floats, Floats]:
    """The mean and the projection: PCA, then linear discriminant analysis."""
    mean = features[:, 0].mean(0)
    basis, _ = principal_components(features[::2, 0] - mean, PRINCIPAL)
    reduced = ((features - mean) @ basis.T).astype(np.float64)
    groups = [reduced[people == person].reshape(-1, len(basis)) for person in np.unique(people)]
    within = np.cov(np.concatenate([group - group.mean(0) for group in groups]).T)
    within += 0.1 * np.median(np.diag(within)) * np.eye(len(within))
    whiten = np.linalg.inv(np.linalg.cholesky(within)).T
    directions, _ = principal_components(reduced[:, 0] @ whiten, DISCRIMINANT)
    return mean, (basis.T @ whiten @ directions.T).astype(np.float32)


def report(signatures: Floats, people: Integers) -> None:
    unit = signatures / np.linalg.norm(signatures, axis=1, keepdims=True)
    pairs = np.triu_indices(len(people), 1)
    cosines, same = (unit @ unit.T)[pairs], (people[:, None] == people)[pairs]
    for false in (1e-2, 1e-3, 1e-4):
        threshold = np.quantile(cosines[~same], 1 - false)
        true = np.mean(cosines[same] > threshold)
        print(f"held-out people: at {threshold:.3f}, {false:.2%} of false and {true:.1%} of true pairs pass")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("people", type=Path)
    parser.add_argument("--output", type=Path, default=WEIGHTS_FOLDER)
    arguments = parser.parse_args()
    faces, people = central_faces(arguments.people)
    features, held_out = descriptions(faces, np.random.default_rng(0)), people % HELD_OUT_EVERY == 0
    mean, projection = learn(features[~held_out], people[~held_out])
    report((features[held_out, 0] - mean) @ projection, people[held_out])
    np.savez_compressed(arguments.output / "identity.npz", mean=mean, projection=projection.astype(np.float16))


if __name__ == "__main__":
    main()
