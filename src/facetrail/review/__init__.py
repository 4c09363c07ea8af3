"""The editor: a local server, and the page that it serves."""

import logging
import secrets
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import closing
from os import PathLike
from pathlib import Path

from waitress.server import BaseWSGIServer, create_server

from facetrail.errors import InputError
from facetrail.review.app import create_app
from facetrail.review.guard import LARGEST_REQUEST, LOOPBACK
from facetrail.review.workspace import Workspace

_THREADS = 8  # a browser opens six connections


def serve(
    result: str | PathLike[str],
    *,
    video: str | PathLike[str] | None = None,
    models: str | PathLike[str] | None = None,
    port: int = 0,
    browser: bool = True,
    announce: Callable[[str], None] = print,
) -> None:
    """Serve the editor for a result file until Ctrl-C. `announce` is given its address; port 0 is any free one."""
    token, ticket = secrets.token_urlsafe(24), secrets.token_urlsafe(24)
    with closing(Workspace(result, video, None if models is None else Path(models))) as workspace:
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request has to wait
        app = create_app(workspace, token, ticket)
        try:
            server = create_server(
                app,
                host=LOOPBACK,
                port=port,
                threads=_THREADS,
                max_request_body_size=LARGEST_REQUEST + 1,  # the least size that is refused
                max_request_header_size=LARGEST_REQUEST + 1,
                outbuf_overflow=sys.maxsize,  # a large frame would otherwise pass through the temporary folder
            )
        except (OSError, OverflowError) as error:
            raise InputError(f"port {port} cannot be used: {getattr(error, 'strerror', error)}") from error
        assert isinstance(server, BaseWSGIServer) and server.socket is not None
        origin = f"http://{LOOPBACK}:{server.socket.getsockname()[1]}"
        announce(f"{origin}/{token}/")
        if browser:
            # A text-mode browser does not return until it is closed.
            threading.Thread(target=webbrowser.open, args=[f"{origin}/{ticket}"], daemon=True).start()
        with closing(server):
            server.run()
