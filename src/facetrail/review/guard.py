"""Who may talk to the server: only the page that this run handed out."""

import secrets

from flask import Flask, Response, redirect, request
from werkzeug.exceptions import Forbidden
from werkzeug.wrappers import Response as AnyResponse

LOOPBACK = "127.0.0.1"
LARGEST_REQUEST = 64 * 1024
"""Bytes. The largest that the page sends, two faces, is about a tenth of this."""

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # keeps faces out of the browser's disk cache
}


def guard(app: Flask, token: str, ticket: str) -> None:
    """Every address begins with the `token`. A cookie would not do: browsers send it to every port of a host.

    The `ticket` leads to the token once. It is what the browser is started with, since other users of the machine
    can read a command line.
    """
    tickets = [ticket]

    @app.before_request
    def admit() -> AnyResponse | None:
        port = request.environ["SERVER_PORT"]
        if request.headers.get("Host") not in (f"{LOOPBACK}:{port}", f"localhost:{port}"):
            raise Forbidden("the Host is not this server's")
        own_origin = f"http://{request.headers['Host']}"
        if request.headers.get("Origin", own_origin if request.method == "GET" else None) != own_origin:
            raise Forbidden("the Origin is not this server's")
        given = request.path.split("/")[1].encode()
        if secrets.compare_digest(given, token.encode()):
            return None
        if secrets.compare_digest(given, ticket.encode()) and tickets:
            tickets.clear()
            return redirect(f"/{token}/")
        raise Forbidden("this address is not that of the running editor; open the one that facetrail review printed")

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
