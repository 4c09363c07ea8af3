"""Fetching the networks from a package index on loopback, which offers a small stand-in for Google's wheel."""

import base64
import hashlib
import io
import os
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from facetrail.errors import ModelError
from facetrail.networks import fetch
from facetrail.networks.cache import ARCHIVE_NAME, GoogleNetworks, load_google_networks, models_folder

NETWORKS = GoogleNetworks(b"part", b"part", b"[]")


def _wheel():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as wheel:
        wheel.writestr(
            zipfile.ZipInfo("mediapipe/modules/face_landmark/face_landmark_with_attention.tflite"), bytes(300_000)
        )
        for name, text in (
            ("METADATA", "Metadata-Version: 2.1\nName: mediapipe\nVersion: 0.10.21\nRequires-Dist: jax\n"),
            ("WHEEL", "Wheel-Version: 1.0\n"),
        ):
            wheel.writestr(zipfile.ZipInfo(f"mediapipe-0.10.21.dist-info/{name}"), text)
    return content.getvalue()


WHEEL = _wheel()


def accept_the_stand_in(assign=setattr):
    assign(fetch, "WHEEL_SHA256", hashlib.sha256(WHEEL).hexdigest())
    assign(fetch, "extract", lambda *arguments: b"part")
    assign(fetch, "_region_settings", lambda mesh: [])


class Index(BaseHTTPRequestHandler):
    def do_GET(self):
        is_wheel = self.path.endswith(".whl")
        body = self.server.wheel if is_wheel else f'<a href="/{fetch.WHEEL_NAME}">{fetch.WHEEL_NAME}</a>'.encode()
        self.server.paths.append(self.path)
        allowed = self.server.password in (None, self.headers["Authorization"])
        self.send_response(self.server.status if allowed else 401)
        self.send_header("Content-Type", "application/zip" if is_wheel else "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2])
        if is_wheel:
            self.server.downloads += 1
            self.server.halfway.set()
            self.server.go_on.wait(60)
        if not (is_wheel and self.server.drops):
            self.wfile.write(body[len(body) // 2 :])

    def log_message(self, *arguments):
        pass


def configure(server, user="", more=""):
    """This overrides the machine's own indexes, so that pip asks nobody but `server`."""
    nowhere = server.configuration.parent.as_uri()
    server.configuration.write_text(
        f"[download]\nindex-url = http://{user}{server.address}/simple/\nextra-index-url = {nowhere}\n"
        f"find-links = {nowhere}\nretries = 0\nresume-retries = 0\n{more}"
    )


@pytest.fixture
def index(monkeypatch, tmp_path_factory):
    with ThreadingHTTPServer(("127.0.0.1", 0), Index) as server:
        server.wheel, server.status, server.drops, server.downloads = WHEEL, 200, False, 0
        server.halfway, server.go_on = threading.Event(), threading.Event()
        server.go_on.set()
        server.paths, server.password, server.address = [], None, f"127.0.0.1:{server.server_port}"
        server.configuration = tmp_path_factory.mktemp("pip") / "pip.conf"
        configure(server)
        for name in [name for name in os.environ if name.startswith("PIP_") or name.lower().endswith("_proxy")]:
            monkeypatch.delenv(name)
        monkeypatch.setenv("PIP_CONFIG_FILE", str(server.configuration))
        monkeypatch.setenv("TMPDIR", str(tmp_path_factory.mktemp("scratch")))
        accept_the_stand_in(monkeypatch.setattr)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.go_on.set()
        server.shutdown()


def start_loading(folder):
    script = """
import sys
from tests.networks.test_fetch import NETWORKS, accept_the_stand_in, load_google_networks
accept_the_stand_in()
print(flush=True)
assert load_google_networks(sys.argv[1]) == NETWORKS
"""
    process = subprocess.Popen(
        [sys.executable, "-c", script, folder], cwd=Path(__file__).parents[2], stdout=subprocess.PIPE
    )
    with process.stdout:
        process.stdout.readline()
    return process


def test_the_networks_are_fetched_once_and_the_folder_serves_another_machine(tmp_path, index, command):
    code, out, err = command("models", "--models", tmp_path / "here")
    assert (code, out) == (0, f"The networks are ready in {tmp_path / 'here'}\n")
    assert "Fetching networks" in err
    index.status = 404
    assert load_google_networks((tmp_path / "here").rename(tmp_path / "there")) == NETWORKS
    assert index.downloads == 1


def test_pips_proxy_password_and_rules_for_installing_are_borne(tmp_path, index):
    index.password = "Basic " + base64.b64encode(b"ada:s@cret").decode()
    configure(index, "ada:wrong@")
    with pytest.raises(ModelError, match=r"password|401|No matching|Could not find") as refusal:
        load_google_networks(tmp_path)
    assert "wrong" not in str(refusal.value)

    (tmp_path / "pins.txt").write_text("mediapipe==0.9.0")
    rules = f"require-hashes = true\nrequire-virtualenv = true\nconstraint = {tmp_path / 'pins.txt'}"
    configure(index, "ada:s%40cret@", f"proxy = http://{index.address}\n{rules}")
    assert load_google_networks(tmp_path) == NETWORKS
    assert index.paths[-1] == f"http://{index.address}/{fetch.WHEEL_NAME}"  # a proxy is asked for a whole address


def test_a_wheel_in_the_folder_needs_no_download(tmp_path, index):
    (tmp_path / fetch.WHEEL_NAME).write_bytes(WHEEL)
    assert (load_google_networks(tmp_path), index.downloads) == (NETWORKS, 0)


@pytest.mark.parametrize(
    ("fault", "value", "message"),
    [
        ("wheel", WHEEL + b"!", "SHA-256"),
        ("drops", True, "--models DIR"),
        ("status", 404, "--models DIR"),
        ("status", 503, "--models DIR"),
    ],
    ids=["wrong hash", "connection drops", "not there", "index down"],
)
def test_a_failed_download_leaves_nothing_and_the_next_one_works(tmp_path, index, fault, value, message):
    sound = getattr(index, fault)
    setattr(index, fault, value)
    with pytest.raises(ModelError, match=message):
        load_google_networks(tmp_path)
    assert [path for path in tmp_path.iterdir() if path.suffix != ".lock"] == []
    setattr(index, fault, sound)
    assert load_google_networks(tmp_path) == NETWORKS


def test_a_process_killed_while_fetching_blocks_nobody(tmp_path, index):
    index.go_on.clear()
    process = start_loading(tmp_path)
    assert index.halfway.wait(60)
    process.kill()
    process.wait()
    assert not (tmp_path / ARCHIVE_NAME).exists()
    index.go_on.set()
    assert load_google_networks(tmp_path) == NETWORKS


def test_two_processes_at_once_share_one_download(tmp_path, index):
    index.go_on.clear()
    first = start_loading(tmp_path)
    assert index.halfway.wait(60)
    second = start_loading(tmp_path)
    with pytest.raises(subprocess.TimeoutExpired):
        second.wait(0.5)
    index.go_on.set()
    assert (first.wait(60), second.wait(60), index.downloads) == (0, 0, 1)


def test_a_damaged_archive_is_named(tmp_path, index):
    load_google_networks(tmp_path)
    archive = tmp_path / ARCHIVE_NAME
    archive.write_bytes(archive.read_bytes().replace(b"part", b"pert"))
    with pytest.raises(ModelError, match="delete it"):
        load_google_networks(tmp_path)


def test_the_option_comes_before_the_environment(monkeypatch):
    monkeypatch.setenv("FACETRAIL_MODELS", "from-environment")
    assert (models_folder(), models_folder("given")) == (Path("from-environment"), Path("given"))
