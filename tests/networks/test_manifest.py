import numpy as np

from facetrail.networks.manifest import GOOGLE_WEIGHTS, OUR_WEIGHTS, content_hash, release
from facetrail.networks.weights import WEIGHTS_FOLDER


def test_the_release_names_every_weight_file():
    assert {path.stem for path in WEIGHTS_FOLDER.iterdir()} == set(OUR_WEIGHTS)
    assert set(release()) == {"facetrail", *OUR_WEIGHTS, *GOOGLE_WEIGHTS}


def test_a_files_version_follows_its_content_alone(tmp_path):
    weights = np.random.default_rng(0).normal(size=1000)
    np.savez(tmp_path / "first.npz", weights=weights)
    np.savez_compressed(tmp_path / "copy.npz", weights=weights)
    weights[500] += 1e-9
    np.savez(tmp_path / "retrained.npz", weights=weights)
    first, copy, retrained = (content_hash(tmp_path / f"{name}.npz") for name in ("first", "copy", "retrained"))
    assert first == copy != retrained
