"""The editor: a local server, and the page that it serves."""

import logging
import sys
import threading
import webbrowser
from collections.abc import Callable
from contextlib import closing
from os import PathLike
from pathlib import Path

from waitress.server import TcpWSGIServer

from facetrail.review.access import LOOPBACK, open_access
from facetrail.review.app import create_app
from facetrail.review.guard import LARGEST_REQUEST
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
    """Serve the editor for a result file until Ctrl-C. `announce` is given its address.

    Port 0 is the one on which this result was last edited, so that an open tab goes on, or else any free one.
    """
    with closing(Workspace(result, video, None if models is None else Path(models))) as workspace:
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request has to wait
        listener, access = open_access(workspace.subject, port)
        server = TcpWSGIServer(
            create_app(workspace, access),
            _sock=listener,
            bind_socket=False,
            listen=f"{LOOPBACK}:{access.port}",  # `create_server` takes no address with a socket, and looks up 0.0.0.0
            threads=_THREADS,
            max_request_body_size=LARGEST_REQUEST + 1,  # the least size that is refused
            max_request_header_size=LARGEST_REQUEST + 1,
            outbuf_overflow=sys.maxsize,  # a large frame would otherwise pass through the temporary folder
        )
        origin = f"http://{LOOPBACK}:{access.port}"
        announce(f"{origin}/{access.token}/")
        if browser:
            # A text-mode browser does not return until it is closed.
            threading.Thread(target=webbrowser.open, args=[f"{origin}/{access.ticket}"], daemon=True).start()
        with closing(server):
            server.run()
    if workspace.warning:
        logging.getLogger(__name__).warning(workspace.warning)
