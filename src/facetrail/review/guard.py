"""Who may talk to the server: only a page that the user opened."""

import secrets

from flask import Flask, Response, redirect, request
from werkzeug.exceptions import Forbidden
from werkzeug.wrappers import Response as AnyResponse

from facetrail.review.access import LOOPBACK, Access

LARGEST_REQUEST = 64 * 1024
"""Bytes. The largest that the page sends, two faces, is about a tenth of this."""

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",  # keeps faces out of the browser's disk cache
}


class WrongToken(Forbidden):
    description = "This address is not that of the running editor. Open the one that facetrail review printed."


def guard(app: Flask, access: Access) -> None:
    """Every address begins with the token. A cookie would not do: browsers send it to every port of a host."""
    token, ticket = access.token, access.ticket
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
        raise WrongToken

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
