import numpy as np
import pytest
from PIL import Image

import facetrail
from facetrail.errors import ModelError
from facetrail.geometry.crop import CROP_SIZE, face_window
from facetrail.geometry.shape_model import align_to
from facetrail.settings import Settings
from facetrail.tracking.models import load_models
from tests.support.annotations import write_pts
from tests.support.clips import collins, hopper, misfit, sway
from tests.support.faces import distance, generic_bases, landmarks, shots


def test_models_from_a_users_photos_are_theirs_and_track_uses_them(tmp_path, command, solo_clip):
    for number, (frame, face) in enumerate(shots(sway(12), collins())):
        Image.fromarray(frame.image()).save(tmp_path / f"{number}.PNG")
        write_pts(face.points, tmp_path / f"{number}.pts")
    assert command("train", tmp_path, "-o", tmp_path / "mine.npz").code == 0

    shape = face_window(landmarks(collins())).to_crop(landmarks(collins()), CROP_SIZE)
    own, shipped = (
        bases.shape.mean for bases in (load_models(Settings(trained=tmp_path / "mine.npz")).bases, generic_bases())
    )
    assert distance(align_to(own, shape), shape) < 0.8 * distance(align_to(shipped, shape), shape)
    (person,) = facetrail.track(solo_clip.path, trained=tmp_path / "mine.npz").people
    assert misfit(person.points, hopper(), solo_clip.cast[hopper()]).max() < 0.06


def test_too_few_photos_are_an_error(tmp_path, command):
    outcome = command("train", tmp_path, "-o", tmp_path / "mine.npz")
    assert outcome.code == 1
    assert "found 0" in outcome.err


def test_another_file_is_not_taken_for_models(tmp_path, solo_clip):
    np.savez(tmp_path / "other.npz", values=np.zeros(3))
    (tmp_path / "text.npz").write_text("hello")
    for name in ("other.npz", "text.npz", "missing.npz"):
        with pytest.raises(ModelError, match=name):
            facetrail.track(solo_clip.path, trained=tmp_path / name)
