"""Measures that come from points: where they show up, and that they follow every edit."""

import csv
import pickle
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from facetrail import export, load_result, measure, save_result, to_dataframe
from facetrail.edits.kinds import Absent, Correct, Merge, Split, Uncorrect
from facetrail.errors import InputError
from facetrail.measures import measures_of, with_measures
from facetrail.measures.kinds import Context, PointMeasure
from facetrail.store import ResultFile
from facetrail.table import Column
from tests.edits.builders import face, person, result

CHIN = PointMeasure(
    name="chin", version=1, columns=(Column("chin_y"),), title="Chin", compute=lambda faces, _: [faces.points[:, 8, 1]]
)
DROP = PointMeasure(
    name="drop",
    version=1,
    columns=(Column("drop", shape=(2,), labels=("drop_from_mean", "seconds_seen")),),
    title="Drop",
    whole_person=True,
    compute=lambda faces, context: [
        np.c_[faces.chin_y - faces.chin_y.mean(), np.diff(context.video.timestamps[context.rows(faces)], prepend=0)]
    ],
)


@pytest.fixture
def stored(tmp_path):
    save_result(result(person(0, 100, range(30)), person(1, 300, range(35, 60))), tmp_path / "r.facetrail")
    return tmp_path / "r.facetrail"


def csv_rows(source, folder):
    with export(source, "csv", folder)[0].open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_new_measure_reaches_the_store_and_the_exports(register, stored, tmp_path):
    register(CHIN, DROP)
    chin = measure(stored).person(0).chin_y
    assert chin.tolist() == [face(100, frame)[8, 1] for frame in range(30)]
    assert {"chin_y", "drop"} <= set(ResultFile(stored).read().faces.columns)
    rows = csv_rows(stored, tmp_path / "out")
    assert (float(rows[0]["drop_from_mean"]), rows[1]["seconds_seen"], rows[32]["chin_y"]) == (-2.9, "0.040", "")
    np.testing.assert_array_equal(to_dataframe(stored)["chin_y"][:30], chin)
    with np.load(export(stored, "npz", tmp_path / "out")[0]) as arrays:
        assert (arrays["chin_y"][:30].tolist(), arrays["drop"].shape) == (chin.tolist(), (55, 2))
    assert list(DROP.series(load_result(stored).person(1).faces)) == ["drop_from_mean", "seconds_seen"]


def test_a_measure_that_this_release_lacks_is_kept_and_never_stale(register, monkeypatch, stored, tmp_path):
    register(CHIN)
    measure(stored)
    monkeypatch.undo()
    ResultFile(stored).edit([Correct(0, 1, face(104))])
    measure(stored)
    assert [bool(row["chin_y"]) for row in csv_rows(stored, tmp_path / "out")[:3]] == [True, False, True]


def test_one_person_never_has_numbers_of_two_versions(register, monkeypatch, stored):
    register(replace(CHIN, compute=lambda faces, _: [np.full(len(faces), 1)]))
    measure(stored)
    monkeypatch.undo()
    register(replace(CHIN, version=2, compute=lambda faces, _: [np.full(len(faces), 2)]))
    assert [set(one.chin_y) for one in load_result(stored).people] == [{1}, {1}]
    ResultFile(stored).edit([Correct(0, 1, face(104))])
    assert [set(one.chin_y) for one in load_result(stored).people] == [{2}, {1}]
    assert [set(one.chin_y) for one in measure(stored).people] == [{2}, {2}]


ids, frames = st.integers(0, 2), st.integers(0, 59)
points = st.lists(st.integers(0, 67), max_size=30).map(tuple)
edits = st.one_of(
    st.builds(Correct, ids, frames, st.integers(-30, 300).map(lambda x: face(x) * [1, 1.1]), points, points),
    st.builds(Uncorrect, ids, frames),
    st.builds(Absent, ids, frames, frames),
    st.builds(Split, ids, frames),
    st.builds(Merge, ids, ids),
)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(edits, max_size=6))
def test_after_any_edits_each_measure_is_what_the_points_now_give(monkeypatch, register, stored, actions):
    monkeypatch.undo()
    register(CHIN, DROP)
    file = ResultFile(stored)
    while file.read().head.done:
        file.undo()
    measure(stored)
    for edit in actions:
        with suppress(InputError):
            file.edit([edit])
    state = file.read().state
    for one in state.result().people:
        afresh = with_measures(one.faces, measures_of(), Context(state.tracked.video, {}))
        part = state.person(one.id, one.frames[::3])
        for name in afresh.columns:
            np.testing.assert_allclose(one.faces[name], afresh[name], atol=0.02, err_msg=name)
            np.testing.assert_allclose(part.faces[name], afresh[name][::3], atol=0.02, err_msg=name)


def test_a_hidden_part_is_not_visible_and_has_no_opening(stored):
    ResultFile(stored).edit([Correct(0, 0, face(100), hidden=(*range(36, 42), 48))])
    one = load_result(stored).person(0)
    assert (one.eye_right_visible[0], one.eye_left_visible[0], one.mouth_visible[0]) == (0, 1, pytest.approx(0.95))
    assert np.isnan(one.eye_right_opening).tolist()[:2] == [True, False]
    assert one.eye_left_opening[0] == pytest.approx(one.eye_right_opening[1], abs=0.01)
    assert 0.05 < one.eye_left_opening[0] < 0.15


def test_an_unknown_measure_is_refused_and_nothing_changes(command, stored):
    before = stored.read_bytes()
    code, _, complaint = command("measure", stored, "--add", "iris")
    assert (code, "no measure 'iris'" in complaint, "irises" in complaint) == (1, True, True)
    assert stored.read_bytes() == before


def test_a_result_can_be_sent_to_another_process(stored):
    ResultFile(stored).edit([Correct(0, 0, face(104))])
    sent = pickle.dumps(load_result(stored, lazy=True))
    stored.unlink()
    one = pickle.loads(sent).person(0)
    assert (one.points[0].tolist(), one.mouth_opening.shape) == (face(104).tolist(), (30,))
