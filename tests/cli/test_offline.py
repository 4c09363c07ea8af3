"""Once the networks are cached, no command opens a connection beyond loopback."""

import json
import pkgutil
import platform
import re
import shutil
import signal
import subprocess
import sys
from http.client import HTTPConnection

import pytest
from PIL import Image

import facetrail.cli.commands
from facetrail.networks.cache import load_google_networks, models_folder
from facetrail.pipeline import track
from facetrail.store import save_result
from facetrail.video.source import open_video
from tests.support.annotations import write_pts
from tests.support.clips import hopper
from tests.support.stretches import IN_SHORT_STRETCHES

_SOCKET_CALL = {"x86_64": 41, "aarch64": 198}.get(platform.machine()) if sys.platform == "linux" else None

# The kernel ends the process when it, a library's own code or a child makes an internet socket.
_WITHOUT_SOCKETS = f"""
import ctypes, json, socket, struct, sys
LOAD, IF_EQUAL, RETURN, KILL, ALLOW = 0x20, 0x15, 0x06, 0x80000000, 0x7FFF0000
rules = [
    (LOAD, 0, 0, 0), (IF_EQUAL, 0, 4, {_SOCKET_CALL}),
    (LOAD, 0, 0, 16), (IF_EQUAL, 1, 0, socket.AF_INET), (IF_EQUAL, 0, 1, socket.AF_INET6),
    (RETURN, 0, 0, KILL), (RETURN, 0, 0, ALLOW),
]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
prctl, NO_NEW_PRIVILEGES, SECCOMP, FILTER = ctypes.CDLL(None).prctl, 38, 22, 2
assert prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0) == 0
assert prctl(SECCOMP, FILTER, struct.pack("HP", len(rules), ctypes.addressof(code)), 0, 0) == 0
"""
_RUN_ALL = """
from facetrail.cli import main
for command in json.loads(sys.argv[1]):
    assert main(command) == 0, command
"""
_NOTING_ENDS = """
from facetrail.runtime.worker_process import WorkerProcess
wait = WorkerProcess.wait
WorkerProcess.wait = lambda self: print("ended:", wait(self))
"""
_REVIEW_WATCHED = """
import sys
from facetrail.cli import main

def watch(event, details):
    if event in ("socket.bind", "socket.connect", "socket.sendto"):
        print("host", details[1][0], file=sys.stderr)
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        print("host", details[0], file=sys.stderr)

sys.addaudithook(watch)
main()
"""

needs_seccomp = pytest.mark.skipif(_SOCKET_CALL is None, reason="needs Linux's system call filter")


@needs_seccomp
def test_the_guard_notices_a_socket(tmp_path):
    run = subprocess.run([sys.executable, "-c", _WITHOUT_SOCKETS + "socket.socket()"], cwd=tmp_path)
    assert run.returncode == -signal.SIGSYS


@needs_seccomp
def test_no_command_makes_a_socket(tmp_path, solo_clip):
    tracked = track(solo_clip.path, end=0.5)  # this also fetches the networks if need be
    for frame, points in zip(open_video(solo_clip.path).frames(end=0.5), tracked.points(0), strict=True):
        write_pts(points, tmp_path / f"labelled/{frame.index}.pts")
        Image.fromarray(frame.image()).save(tmp_path / f"labelled/{frame.index}.jpg")
    clip, result = str(solo_clip.path), "solo.facetrail"
    commands = [
        ["models"],
        ["track", str(solo_clip.path.parent), "-o", ".", "--overlay"],
        ["track", clip, "-o", "again"],
        ["render", result],
        ["report", result],
        ["refit", result],
        ["measure", result, "--add", "quality", "--add", "irises"],
        ["summarize", result],
        ["export", result, "--format", "pts", "-o", "exported"],
        ["train", "labelled"],
        ["export", result, "--format", "crops", "-o", "crops"],
        ["evaluate", "solo.csv", "again/solo.csv", "-o", "scores"],
        ["nose", clip, "-o", "nose"],
        ["quality", clip, "-o", "quality"],
        ["demo"],
    ]
    every_command = {module.name for module in pkgutil.iter_modules(facetrail.cli.commands.__path__)}
    assert {command[0] for command in commands} == every_command - {"review"}
    script = _WITHOUT_SOCKETS + _RUN_ALL
    run = subprocess.run([sys.executable, "-c", script, json.dumps(commands)], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stderr.decode()


@needs_seccomp
def test_no_worker_makes_a_socket(tmp_path, long_clip):
    """The work of a worker that dies is done again without it, so this asks how each one ended."""
    script = _WITHOUT_SOCKETS + IN_SHORT_STRETCHES.format(processes=2) + _NOTING_ENDS + _RUN_ALL
    commands = json.dumps([["track", str(long_clip.path), "-o", "."]])
    run = subprocess.run([sys.executable, "-c", script, commands], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert re.findall("ended: (.*)", run.stdout) == ["exit code 0"]


def test_a_roster_and_a_photo_use_the_networks_that_were_named(tmp_path, solo_clip, monkeypatch):
    load_google_networks()
    shutil.copytree(models_folder(), tmp_path / "networks")
    (photo := tmp_path / "roster/Grace/a.png").parent.mkdir(parents=True)
    Image.fromarray(hopper().image).save(photo)
    monkeypatch.setenv("FACETRAIL_MODELS", str(tmp_path / "empty"))
    monkeypatch.setattr("facetrail.networks.fetch.fetch_networks", lambda archive: pytest.fail("it went online"))
    result = track(solo_clip.path, end=0.3, models=tmp_path / "networks", roster=tmp_path / "roster", person=photo)
    assert [person.name for person in result.people] == ["Grace"]


def test_the_editor_stays_on_loopback(tmp_path, solo_clip):
    save_result(track(solo_clip.path, end=0.2), tmp_path / "solo.facetrail")
    command = [sys.executable, "-c", _REVIEW_WATCHED, "review", tmp_path / "solo.facetrail", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            port, page = re.search(r"http://127\.0\.0\.1:(\d+)(\S+)", server.stdout.readline()).groups()
            for path in (page, f"{page}api/frames/2"):
                connection = HTTPConnection("127.0.0.1", int(port), timeout=120)
                connection.request("GET", path)
                assert connection.getresponse().status == 200
                connection.close()
        finally:
            server.terminate()
        assert set(re.findall(r"^host (.*)", server.stderr.read(), re.MULTILINE)) == {"127.0.0.1"}
