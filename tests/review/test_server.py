import io
import json
import socket
import threading
import wave
from contextlib import closing, contextmanager
from dataclasses import replace
from urllib.parse import urlsplit

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from facetrail import export, load_result, save_result, track
from facetrail.errors import InputError
from facetrail.exports.options import ONLY_FOR
from facetrail.review import workspace as workspaces
from facetrail.review.access import Access, open_access
from facetrail.review.app import create_app
from facetrail.review.guard import LARGEST_REQUEST
from facetrail.review.jobs import Jobs
from facetrail.review.pictures import as_jpeg
from facetrail.review.workspace import Workspace
from facetrail.video.source import open_video
from tests.review.browsers import until
from tests.review.running import running_editor
from tests.support.capped import MB, capped_python

ORIGIN = "http://127.0.0.1:5000"
ACCESS = Access(5000, ticket="ticket")
FIRST = {"tracking": "", "revision": 0, "last": 0}
RENAME = {"basis": FIRST, "edit": {"kind": "rename", "person": 0, "name": "Grace"}}


@contextmanager
def asking(path):
    """A request to the application itself, with no socket: a GET, or a POST if there is a body."""
    with closing(Workspace(path, None, None)) as workspace:
        client = create_app(workspace, ACCESS).test_client()

        def ask(path, body=None, **headers):
            headers = {name: value for name, value in {"Origin": ORIGIN, **headers}.items() if value}
            method, path = "GET" if body is None else "POST", path.replace("/token/", f"/{ACCESS.token}/")
            return client.open(path, ORIGIN, method=method, json=body, headers=headers, buffered=True)

        yield ask


@pytest.fixture
def ask(stored):
    with asking(stored) as ask:
        yield ask


@pytest.mark.parametrize(
    ("path", "headers"),
    [
        ("/api/edits", {}),
        ("/wrong/api/edits", {}),
        ("/tokén/api/edits", {}),
        ("/token/api/edits", {"Host": "elsewhere.example:5000"}),
        ("/token/api/edits", {"Origin": "http://elsewhere.example"}),
        ("/token/api/edits", {"Origin": "http://127.0.0.1:5001"}),
        ("/token/api/edits", {"Origin": "null"}),
        ("/token/api/edits", {"Origin": None}),
    ],
)
def test_only_the_page_may_edit(ask, stored, path, headers):
    assert ask(path, RENAME, **headers).status_code == 403
    assert load_result(stored).person(0).name == ""
    assert ask("/token/api/edits", RENAME).status_code == 200
    assert load_result(stored).person(0).name == "Grace"


def test_only_the_page_and_this_video_are_served(ask):
    assert "default-src 'self'" in ask("/token/", Origin=None).headers["Content-Security-Policy"]
    assert [ask(path).status_code for path in ("/", "/page/main.js", "/api/frames/0")] == [403] * 3
    for path in ("page/../app.py", "page/..%2Fapp.py", "api/frames/40", "api/faces/40/50", "api/faces/5/5"):
        assert ask(f"/token/{path}").status_code == 404


def test_the_browser_s_ticket_serves_once(ask):
    assert (ask("/ticket").location, ask("/ticket").status_code) == (f"/{ACCESS.token}/", 403)


def test_a_restart_keeps_the_port_and_the_key_but_never_a_token(tmp_path, ask):
    runs = []
    for subject in ("one", "one", "another"):
        listener, access = open_access(subject, 0)
        listener.close()
        runs.append(access)
    first, again, other = runs
    assert (first.port, first.key) == (again.port, again.key)
    assert other.key != first.key
    assert len({first.token, again.token, replace(again, port=again.port + 1).token}) == 3
    assert {path.stat().st_mode & 0o077 for path in (tmp_path / "state/facetrail").rglob("*")} == {0}
    assert ask("/old/api/video").json.keys() == {"error", "run"}


def test_frames_are_exact_in_any_order(ask, duo_clip):
    frames = list(open_video(duo_clip.path).frames())
    for index in (30, 29, 28, 3, 4, 39, 0):
        assert ask(f"/token/api/frames/{index}").data == as_jpeg(frames[index].image())


def test_a_stale_page_cannot_overwrite(ask, stored):
    ask("/token/api/edits", RENAME)
    assert ask("/token/api/edits", {**RENAME, "edit": {"kind": "delete", "person": 0}}).status_code == 409
    assert ask("/token/api/undo", {"basis": FIRST}).status_code == 409
    assert load_result(stored).person(0).name == "Grace"


def test_a_pinned_point_survives_the_way_through_the_page(ask, stored):
    points = np.float32(ask("/token/api/faces/3/4").json["faces"][0]["points"]) + np.float32(1 / 3)
    face = {"points": points.tolist(), "pinned": [1], "hidden": []}
    edit = {"kind": "correct", "person": 0, "frame": 3, **face, "seen": {**face, "pinned": []}}
    ask("/token/api/edits", {"basis": FIRST, "edit": edit})
    assert ask("/token/api/faces/3/4").json["faces"][0]["points"][1] == pytest.approx(points[1], abs=1e-9)


def test_the_csv_follows_when_the_user_pauses_or_stops(stored, monkeypatch):
    (table,) = export(stored, "csv", stored.parent)
    with asking(stored) as ask:
        ask("/token/api/edits", RENAME)
    assert "Grace" in table.read_text("utf-8")
    monkeypatch.setattr(workspaces, "_IDLE_SECONDS", 0.01)
    with asking(stored) as ask:
        ask("/token/api/undo", {"basis": ask("/token/api/overview").json["basis"]})
        until(lambda: "Grace" not in table.read_text("utf-8"))
        table.write_text("my own notes")
        ask("/token/api/redo", {"basis": ask("/token/api/overview").json["basis"]})
        assert "duo.current.csv" in until(lambda: ask("/token/api/status").json["warning"])


def test_the_dialog_offers_every_option_of_an_export(ask):
    assert {option["name"] for option in ask("/token/api/video").json["exporting"]["options"]} == ONLY_FOR.keys()
    assert ask("/token/api/export", {"format": "csv", "folder": "x", "options": {"frames": True}}).status_code == 400


def test_the_sound_begins_with_the_tracked_frames(solo_clip, tmp_path):
    save_result(track(solo_clip.path, start=0.2), tmp_path / "r")
    with asking(tmp_path / "r") as ask:
        whole, part = ask("/token/api/sound").data, ask("/token/api/sound", Range="bytes=100-199").data
    with wave.open(io.BytesIO(whole)) as sound:
        loud = np.flatnonzero(abs(np.frombuffer(sound.readframes(10**6), np.int16)) > 4000) / sound.getframerate()
    assert loud[[0, -1]] == pytest.approx([0.2, 0.6], abs=0.02)
    assert part == whole[100:200]


def test_someone_followed_only_by_their_head_is_shown(ask, stored, tracked):
    head = tracked.person(0)
    head = replace(head, points=head.points * np.nan, pose=head.pose * np.nan, portrait=b"")
    save_result(replace(tracked, people=(head,)), stored)
    assert ask("/token/api/overview").json["people"][0]["runs"] == [[0, "-" * 40]]
    assert ask("/token/api/faces/0/1").json["faces"][0]["points"] is None
    assert ask("/token/api/queue/0").json[0]["reason"] == "no points"
    assert Image.open(io.BytesIO(ask("/token/api/portraits/0").data)).size == (192, 192)


numbers = st.integers(-2, 45) | st.floats() | st.integers()
faces = st.tuples(numbers, numbers).map(lambda point: [point] * 68)
values = numbers | faces | st.text(max_size=3) | st.none() | st.lists(numbers, max_size=4)
FIELDS = {
    "correct": "person frame points pinned hidden seen",
    "draw": "person frame points",
    "absent": "person start stop",
    "split": "person frame",
    "merge": "person into",
    "rename": "person name",
    "complete": "person start points pinned",
    "find": "frame box",
}


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.data())
def test_one_wrong_value_gets_an_answer_or_a_named_refusal(ask, stored, tracked, data):
    kind = data.draw(st.sampled_from(list(FIELDS)))
    face = tracked.points(0)[0].tolist()
    sound = {"person": 0, "into": 1, "frame": 5, "points": face, "pinned": [3], "hidden": [], "name": "", "stop": 2}
    sound |= {"start": face if kind == "complete" else 1, "box": [0, 0, 50, 50]}
    sound["seen"] = {"points": face, "pinned": [], "hidden": []}
    body = {name: sound[name] for name in FIELDS[kind].split()}
    body[data.draw(st.sampled_from(list(body)))] = data.draw(values)
    if kind not in ("complete", "find"):
        kind, body = "edits", {"basis": ask("/token/api/overview").json["basis"], "edit": {"kind": kind, **body}}
    answer = ask(f"/token/api/{kind}", body)
    assert answer.status_code == 200 or (answer.status_code in (400, 404) and answer.json["error"])
    assert b"NaN" not in answer.data
    if kind == "edits" and answer.status_code == 200:
        ask("/token/api/undo", {"basis": answer.json["overview"]["basis"]})


def test_a_video_is_tracked_first_and_served_on_loopback(solo_clip, tmp_path):
    with running_editor(solo_clip.path, "-o", tmp_path) as address:
        assert len(load_result(tmp_path / "solo.facetrail").people) == 1
        assert urlsplit(address).hostname == "127.0.0.1"


def test_one_job_runs_at_a_time_and_tidies_up_when_stopped():
    jobs, tidied = Jobs(), threading.Event()

    def endless(progress):
        try:
            while not tidied.wait(0.001):
                progress("Working", 1, 2)
        finally:
            tidied.set()

    jobs.start("refit", endless)
    with pytest.raises(InputError, match="the refit is still running"):
        jobs.start("export", endless)
    jobs.stop()
    assert tidied.is_set()


def test_a_port_in_use_is_named_before_any_tracking(stored, solo_clip, tmp_path, command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for inputs in ([stored], [solo_clip.path, "-o", tmp_path / "out"]):
            outcome = command("review", *inputs, "--no-browser", "--port", taken.getsockname()[1])
            assert (outcome.code, "cannot be used" in outcome.err) == (1, True)
    assert not (tmp_path / "out").exists()


_ASK_TOO_MUCH = """
import contextlib, http.client, os, sys, threading, urllib.parse
from facetrail.review import serve

def ask(address):
    parts, largest = urllib.parse.urlsplit(address), int(sys.argv[2])
    for body, headers in (
        (b"", {"Content-Length": 10**12}),
        (iter([b" " * (largest + 1)]), {}),  # in chunks, with no length told
        (b"", {"Cookie": "a" * largest}),
        (b"[" * largest, {}),
        (b'{"revision": ' + b"9" * 60_000 + b"}", {}),
        (sys.argv[3].encode().ljust(largest), {}),
    ):
        connection = http.client.HTTPConnection(parts.netloc)
        with contextlib.suppress(ConnectionError):  # the answer may come before all is sent
            connection.request("POST", parts.path + "api/edits", body, {"Origin": f"http://{parts.netloc}", **headers})
        print(connection.getresponse().status, flush=True)

def ask_and_end(address):
    try:
        ask(address)
    finally:
        os._exit(0)

serve(sys.argv[1], browser=False, announce=lambda address: threading.Thread(target=ask_and_end, args=[address]).start())
"""


def test_requests_too_large_or_too_deep_are_refused_under_caps(stored):
    outcome = capped_python(_ASK_TOO_MUCH, stored, LARGEST_REQUEST, json.dumps(RENAME), memory=800 * MB, cpu_seconds=10)
    assert (outcome.out.split(), outcome.err) == (["413", "413", "431", "400", "400", "200"], "")
    assert load_result(stored).person(0).name == "Grace"
