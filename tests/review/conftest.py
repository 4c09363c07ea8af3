import os
import shutil
import threading
from contextlib import ExitStack, closing

import pytest
from werkzeug.serving import make_server

from facetrail.review.access import LOOPBACK, Access, listen
from facetrail.review.app import create_app
from facetrail.review.workspace import Workspace
from tests.refitting.conftest import stored, tracked
from tests.review.browsers import PROGRAMS, Tab, resize, start_browser

__all__ = ["stored", "tracked"]


@pytest.fixture(autouse=True)
def keys_of_their_own(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture(scope="package", params=PROGRAMS)
def browser(request):
    if missing := [program for program in PROGRAMS[request.param] if not shutil.which(program)]:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{missing[0]} is not on the PATH")
    with start_browser(request.param) as started:
        resize(started, 1280, 600)
        yield started


@pytest.fixture
def open_tab(browser):
    """Opens an address in a new tab, and fails the test if the page's script did."""
    home = browser.current_window_handle
    browser.switch_to.new_window("tab")
    yield lambda address: Tab(browser, address)
    faults = browser.execute_script("return window.faults")
    browser.close()
    browser.switch_to.window(home)
    assert not faults


@pytest.fixture
def edit(open_tab):
    """Opens the editor of a result file. It is served from this process, which spares each test a second."""
    with ExitStack() as cleanup:

        def edit(path):
            workspace, listener = cleanup.enter_context(closing(Workspace(path, None, None))), listen(0)
            access = Access(cleanup.enter_context(listener).getsockname()[1])
            server = make_server(LOOPBACK, access.port, create_app(workspace, access), True, fd=listener.fileno())
            threading.Thread(target=server.serve_forever, args=[0.02]).start()
            cleanup.callback(server.shutdown)
            return open_tab(f"http://{LOOPBACK}:{access.port}/{access.token}/")

        yield edit


@pytest.fixture
def tab(edit, stored):
    return edit(stored)
