"""Learn the gradient features' projection, and calibrate the same-person measure: `python -m training.identity PUBLIC`.

It needs the recognition network, and is calibrated on the people whom that network's training left out.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

from facetrail.geometry.subspace import principal_components
from facetrail.networks.face_embedding import EmbeddingNetwork
from facetrail.networks.identity import (
    GRADIENT_SIZE,
    NETWORK,
    SamePersonMeasure,
    Views,
    by_pose,
    comparisons,
    poses_of,
)
from facetrail.networks.weights import load_weights
from facetrail.runtime.arrays import Floats, Integers
from facetrail.tracking.linking.attire import attire_terms
from facetrail.tracking.linking.roster import SURE_OF_A_NAME, name_chances
from training.named_photos import Origin, named_arguments, named_photos, shipped_fitter, stored
from training.views import LESSON, OUTFIT, VIEW, lessons, outfits, trials

Records = NDArray[np.void]
Pairs = tuple[Floats, float, bool]
"""The terms of some pairs, their share of the weight, and whether each is of one person."""

PRINCIPAL, SHRINKAGE = 900, 0.3
_CFP = (Origin.CFP_FRONTAL, Origin.CFP_PROFILE)
# Between the shots of a video, a face changes more than in one sitting and less than between years.
_SHARES = {
    "video": {(Origin.LFW,): 0.15, _CFP: 0.3, (Origin.MUCT,): 0.35, (Origin.TURNED,): 0.2},
    "elsewhere": {(Origin.LFW,): 0.25, _CFP: 0.75},
}
_TROUBLED = {"video": 0.5, "elsewhere": 0.15}
_CROWD_SHARE = 0.3
_DRAWS, _STRANGERS_EACH = 3000, 24
_PRIOR = -3.0  # log-odds at which the calibration has to be best, as that is where links and names are decided


def principal_basis(features: Floats, random: Generator) -> Floats:
    """(features, PRINCIPAL), by subspace iteration, which takes a tenth of the time of the exact answer."""
    centred = features - features.mean(0)
    basis = random.standard_normal((centred.shape[1], min(PRINCIPAL, len(centred) - 1)), np.float32)
    for _ in range(2):
        basis, _ = np.linalg.qr(centred.T @ (centred @ basis))
    return basis


def discriminant(reduced: Floats, people: Integers) -> Floats:
    """Linear discriminant analysis. The much photographed count for less than their photos."""
    counts = np.bincount(people)
    np.add.at(means := np.zeros((len(counts), reduced.shape[1])), people, reduced / counts[people, None])
    spread = (reduced - means[people]) * np.minimum(6 / counts[people, None], 1) ** 0.35
    within = spread.T @ spread
    within += SHRINKAGE * np.median(np.linalg.eigvalsh(within)) * np.eye(len(within)) + 1e-6 * np.eye(len(within))
    whiten = np.linalg.inv(np.linalg.cholesky(within)).T
    directions, _ = principal_components((means - means.mean(0)) @ whiten * counts[:, None] ** 0.25, GRADIENT_SIZE)
    projection = np.pad(whiten @ directions.T, ((0, 0), (0, GRADIENT_SIZE - len(directions))))
    return projection / np.abs(projection).max()


def usual_terms(views: Views, records: Records, projection: Floats) -> dict[str, Floats]:
    rows = np.isfinite(views.errors) & np.isin(records["origin"], (*_CFP, Origin.CROWD, Origin.TURNED, Origin.LFW))
    targets = {"usual_embedding": views.embeddings, "usual_gradients": views.gradients @ projection}
    return {name: np.linalg.lstsq(views.pose_terms[rows], target[rows])[0] for name, target in targets.items()}


def clarity_weights(views: Views, records: Records, vectors: Floats) -> Floats:
    """Predict how like a face is to its own photo before the trouble, which is the record before it."""
    troubled = np.flatnonzero(records["is_troubled"])
    likeness = (vectors[troubled, NETWORK] * vectors[troubled - 1, NETWORK]).sum(1)
    return np.linalg.lstsq(views.clarity_terms[troubled], likeness)[0]


def face_terms(these: Floats, those: Floats) -> Floats:
    """(n, m, terms), in the order of the weights of an occasion."""
    cosines, conditions = comparisons(these, those)
    return np.moveaxis(np.concatenate([factor * conditions for factor in (*cosines, 1)]), 0, -1)


def drawn_pairs(records: Records, signatures: Floats, occasion: str, random: Generator) -> Iterator[Pairs]:
    """Each side is the sum of one to four photos of a person, in one pose."""
    people, photos, is_troubled = (np.array(records[name]) for name in ("person", "photo", "is_troubled"))
    poses = poses_of(signatures)

    def bundle(clean: Integers) -> Floats:
        rows = clean + (random.random() < _TROUBLED[occasion])
        return signatures[rows[poses[rows] == poses[rows[0]]][: random.choice([1, 1, 2, 3, 4])]].sum(0)

    for origins, share in _SHARES[occasion].items():
        clean = np.flatnonzero(np.isin(records["origin"], origins) & ~is_troubled)
        own = [rows for person in np.unique(people[clean]) if len(rows := clean[people[clean] == person]) > 1]
        same, different, count = [], [], min(len(own), _STRANGERS_EACH)
        for _ in range(min(_DRAWS // count, 20 * len(own)) if count > 1 else 0):
            halves = [np.array_split(random.permutation(own[at]), 2) for at in random.permutation(len(own))[:count]]
            terms = face_terms(*(np.array([bundle(half) for half in side]) for side in zip(*halves, strict=True)))
            same.append(terms[np.eye(count, dtype=bool)])
            different.append(terms[~np.eye(count, dtype=bool)])
        if same:
            yield from ((np.concatenate(same), share, True), (np.concatenate(different), share, False))
    if occasion == "video" and len(rows := np.flatnonzero(records["origin"] == Origin.CROWD)):
        together = np.triu(photos[rows, None] == photos[rows], 1)
        yield face_terms(signatures[rows], signatures[rows])[together], _CROWD_SHARE, False


def attire_pairs(records: Records) -> Iterator[Pairs]:
    for origin in (Origin.MUCT, Origin.CROWD):
        chosen = records[records["origin"] == origin][:1500]
        terms = np.moveaxis(attire_terms(chosen["attire"], chosen["attire"]), (0, 1), (2, 3))
        terms, alike = terms.reshape(*terms.shape[:2], 6), np.equal.outer(chosen["person"], chosen["person"])
        yield terms[np.triu(alike & np.equal.outer(chosen["light"], chosen["light"]), 1)], 1, origin == Origin.MUCT
        if origin == Origin.MUCT:  # the light changes between some of a video's shots
            yield terms[np.triu(alike, 1)], 0.7, True
            yield terms[np.triu(~alike, 1)][::20], 1, False


def attire_calibration(records: Records) -> dict[str, Floats]:
    bounds = [(None, None), (0, None), (0, None)] * 2  # a closer match never counts for less
    weights = log_ratio_weights(list(attire_pairs(records)), bounds)
    return {"attire": weights.reshape(2, -1).astype(np.float32)}


def log_ratio_weights(sets: list[Pairs], bounds: list[tuple[float | None, float | None]]) -> Floats:
    """Logistic regression in which both kinds of pair weigh as `_PRIOR` says, so that it gives likelihood ratios."""
    sets = [one for one in sets if len(one[0])]
    terms = np.concatenate([terms for terms, _, _ in sets]).astype(np.float64)
    same = np.concatenate([np.full(len(terms), is_same) for terms, _, is_same in sets])
    weights = np.concatenate([np.full(len(terms), share / len(terms)) for terms, share, _ in sets])
    weights *= np.where(same, 1 / weights[same].sum(), np.exp(-_PRIOR) / weights[~same].sum())
    signs, ridge = np.where(same, 1, -1), 2e-5

    def cost(model: Floats) -> tuple[float, Floats]:
        margins = signs * (terms @ model + _PRIOR)
        slope = terms.T @ (weights * -signs * expit(-margins))
        return weights @ np.logaddexp(0, -margins) + ridge * model @ model, slope + 2 * ridge * model

    return minimize(cost, np.zeros(terms.shape[1]), jac=True, method="SLSQP", bounds=bounds).x


def report_roster(measure: SamePersonMeasure, records: Records, signatures: Floats, random: Generator) -> None:
    """Two in three of CFP's held-out people are known by three frontal photos; their other photos are to be named."""
    people, origins = np.array(records["person"]), np.array(records["origin"])
    rows, outcomes = np.flatnonzero(np.isin(origins, _CFP) & ~records["is_troubled"]), []
    everyone = np.unique(people[rows])
    for _ in range(20):
        known = random.permutation(everyone)[: 2 * len(everyone) // 3]
        frontal = [random.permutation(rows[(people[rows] == one) & (origins[rows] == _CFP[0])]) for one in everyone]
        unasked = np.concatenate([own[:-4] for own in frontal])  # so that as many frontal faces as profiles are asked
        asked = np.setdiff1d(rows, unasked)
        roster = np.array([by_pose(signatures[frontal[np.searchsorted(everyone, one)][:3]]) for one in known])
        evidence = measure.evidence(np.array([by_pose(signatures[[row]]) for row in asked]), roster, "elsewhere")
        chances = np.concatenate([name_chances(one[None]) for one in evidence])
        is_right = known[chances.argmax(1)] == people[asked]
        outcomes.append([chances.max(1), is_right, np.isin(people[asked], known), origins[asked] == _CFP[0]])
    chance, right, is_known, is_frontal = np.concatenate(outcomes, 1)
    for least in (0, 0.5, 0.6, 0.7, SURE_OF_A_NAME, 0.8, 0.9):
        found = (chance > least) * right
        print(
            f"at {least}{'*' * (least == SURE_OF_A_NAME)}: frontal {found[is_known * is_frontal > 0].mean():.1%}, "
            f"profile {found[is_known > is_frontal].mean():.1%}, wrong {((chance > least) > right).mean():.2%}"
        )


def main() -> None:
    arguments = named_arguments(__doc__)
    cv2.setNumThreads(1)
    random, fitter, photos = np.random.default_rng(0), shipped_fitter(), list(named_photos(arguments.public))
    # The views of one sitting repeat each other, so half of them will do.
    photos = [photo for number, photo in enumerate(photos) if photo.origin < Origin.MUCT or number % 2]
    seen = [photo for photo in photos if not photo.is_held_out]
    taught = stored(arguments.work / "lessons.bin", LESSON, lessons(seen, fitter))
    features = taught["gradients"].astype(np.float32)
    basis = principal_basis(features[:: len(features) // 12_000 + 1], random)
    weights = {"projection": (basis @ discriminant(features @ basis, taught["person"])).astype(np.float16)}

    unseen = [photo for photo in photos if photo.is_held_out]
    records = stored(arguments.work / "trials.bin", VIEW, trials(unseen, arguments.public, fitter))
    weights |= calibration(records, weights["projection"], load_weights("embedding", arguments.output), random)
    weights |= attire_calibration(stored(arguments.work / "outfits.bin", OUTFIT, outfits(photos, arguments.public)))
    np.savez(arguments.output / "identity.npz", **weights)


def calibration(
    records: Records, projection: Floats, network: dict[str, Floats], random: Generator
) -> dict[str, Floats]:
    embeddings = np.array([*map(EmbeddingNetwork(network), records["crop"])])
    views = Views(embeddings, *(records[name].astype(np.float32) for name in ("gradients", "turn", "side", "error")))
    weights = usual_terms(views, records, projection := projection.astype(np.float32))
    measure = SamePersonMeasure(weights := weights | {"projection": projection})
    weights["clarity"] = clarity_weights(views, records, measure.vectors(views))
    signatures = measure.signatures(views)
    # Few pairs reach the third measure of likeness, so its slope may depend on their clarity alone.
    bounds = [(None, None)] * 12 + [(0, None)] * 2 + [(0, 0)] * 4 + [(None, None)] * 6
    for occasion in _SHARES:
        pairs = list(drawn_pairs(records, signatures, occasion, random))
        weights[occasion] = log_ratio_weights(pairs, bounds).reshape(4, -1)
    report_roster(measure, records, signatures, random)
    return {name: array.astype(np.float32) for name, array in weights.items() if name != "projection"}


if __name__ == "__main__":
    main()
