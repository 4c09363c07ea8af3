from facetrail.geometry.plane import Window
from facetrail.networks.calibration import CONVINCING
from facetrail.networks.detector import Detection
from facetrail.result import Step
from facetrail.tracking.evidence import track_evidence
from facetrail.tracking.first_pass.rejections import Rejections
from facetrail.tracking.first_pass.weeding import likely_faces
from facetrail.tracking.observations import head_only

PLACE = Window(100 + 100j, 50)


def test_a_faint_look_beyond_a_doubt_does_not_keep_the_end_of_a_track():
    looks = [0.3, 0.1, -0.9, 0.5, 4, -1, 5, 0.5, -1, 0.4]
    track = {frame: head_only(PLACE, Step.GENERIC)._replace(evidence=look) for frame, look in enumerate(looks)}
    assert [list(kept) for kept in likely_faces([track])] == [[3, 4, 5, 6, 7]]


def test_many_brief_lucky_runs_are_no_more_convincing_than_one():
    look, bounds = head_only(PLACE, Step.GENERIC)._replace(evidence=3.0), [0, 3000]
    scattered, lasting = (dict.fromkeys(frames, look) for frames in (range(0, 3000, 150), range(20)))
    assert track_evidence(scattered, bounds) == track_evidence({0: look}, bounds) < CONVINCING
    assert track_evidence(lasting, bounds) > CONVINCING


def test_a_rejected_sign_gets_a_new_look_when_it_is_stronger_or_elsewhere_or_long_ago():
    rejections = Rejections()
    rejections.add(0, faint := Detection(PLACE, -0.5))
    others = [Detection(PLACE, 0.5), Detection(Window(150 + 100j, 50), -0.5), Detection(PLACE.scaled(1.5), -0.5)]
    assert rejections.worth_a_look(10, [faint, *others]) == others
    assert rejections.worth_a_look(1000, [faint]) == [faint]


def test_a_follower_that_lags_beside_a_surely_seen_face_loses_that_frame_and_a_neighbour_does_not():
    def track(centre, looks):
        seen = head_only(Window(centre, 50), Step.GENERIC)
        return {frame: seen._replace(evidence=look) for frame, look in looks.items()}

    looks = {0: 5, 1: 5, 2: 0.5, 3: 5, 4: 5}
    kept = likely_faces([track(100j, looks), track(116j, {2: 3}), track(145j, looks)])
    assert sorted(map(list, kept)) == [[0, 1], [0, 1, 2, 3, 4], [2], [3, 4]]
