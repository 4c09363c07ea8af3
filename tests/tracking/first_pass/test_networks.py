import numpy as np
import pytest
from skimage import data

from facetrail.demo.scene import backdrop
from facetrail.geometry.plane import Window
from facetrail.networks.cache import load_google_networks
from facetrail.networks.detector import pyramid
from facetrail.networks.mesh import MeshNetwork
from facetrail.settings import Settings
from facetrail.tracking.models import load_models
from facetrail.video.frame import Frame
from tests.support.clips import hopper, misfit, place
from tests.support.faces import distance, shots

# What MediaPipe 0.10.21's FaceLandmarkCpu graph, with attention, gives for the same 192x192 pixels.
MEDIAPIPE_VERTICES = {
    1: (97.433, 107.204),
    152: (95.479, 155.766),
    13: (95.646, 119.72),
    14: (95.299, 126.361),
    61: (74.368, 115.544),
    33: (66.211, 76.716),
    159: (74.77, 73.488),
    105: (70.121, 61.443),
    263: (128.283, 80.855),
    374: (119.226, 82.698),
}
MEDIAPIPE_IRISES = [(75.708, 77.085), (118.813, 79.57)]


@pytest.fixture
def fitter():
    return load_models(Settings()).fitter


def test_the_split_mesh_equals_mediapipes():
    mesh = MeshNetwork(load_google_networks()).fit_crop(data.astronaut()[24:216, 128:320].astype(np.float32) / 255)
    assert mesh.vertices[list(MEDIAPIPE_VERTICES), :2] == pytest.approx(
        np.array(list(MEDIAPIPE_VERTICES.values())), abs=0.01
    )
    assert mesh.irises == pytest.approx(np.array(MEDIAPIPE_IRISES), abs=0.01)


@pytest.mark.parametrize("roll", [0, 25, -90, 180])
def test_a_detection_leads_to_accurate_points_at_any_roll(fitter, roll):
    where = place(200, 110, 70, roll)
    ((frame, _),) = shots([where])
    (face,) = fitter.faces_in(frame, pyramid(frame, 20))
    assert misfit(face.points[None], hopper(), [where]) < 0.04


def test_the_refiner_pulls_points_back_and_doubts_what_is_covered(fitter):
    ((frame, face),) = shots([place(160, 120, 80)])
    fit = fitter.refine(frame, face.points + np.float32([3, -2]))
    assert distance(fit.face.points, face.points) < 1.3
    covered = face.crop.copy()
    covered[72:] = 90
    rise = fitter.refine_in(covered, face.window, face.points).face.errors / fit.face.errors
    assert rise[48:].mean() > 1.3 * rise[36:48].mean()


def test_a_wall_is_no_face(fitter):
    assert fitter.fit_new(Frame.from_rgb(backdrop(320, 240)), Window(160 + 120j, 120 + 0j)) is None


@pytest.mark.parametrize(("width", "roll"), [(22, 0), (45, 25), (70, -90), (130, 0)])
def test_the_screen_leads_to_the_face_that_a_full_search_finds(fitter, width, roll):
    ((frame, _),), detector = shots([place(170, 120, width, roll)]), fitter.detector
    wanted = detector.detect(frame, tiles := pyramid(frame, 20))[0].window
    confirmed = [found for hit in detector.propose(frame, tiles) if (found := detector.confirm(frame, hit.window))]
    assert max(confirmed, key=lambda found: found.score).window.coincides(wanted, size_ratio=1.3)
