"""The server's addresses."""

from dataclasses import asdict
from pathlib import Path

import numpy as np
from flask import Blueprint, Flask, Response, abort, jsonify, request, send_from_directory
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from facetrail.edits.kinds import KINDS
from facetrail.errors import FacetrailError, InputError
from facetrail.exports.options import ExportOptions
from facetrail.refitting.completion import complete_face
from facetrail.refitting.missed import face_in_box
from facetrail.refitting.queue import frames_worth_a_look
from facetrail.review import views
from facetrail.review.guard import guard
from facetrail.review.messages import Change, Completing, Editing, Exporting, Finding
from facetrail.review.pictures import as_jpeg, portrait_in
from facetrail.review.views import Json
from facetrail.review.workspace import Workspace
from facetrail.store import ConflictError
from facetrail.video.frame import Frame

_PAGE = Path(__file__).parent / "page"
# Named here, since on Windows the registry may call a script plain text, which browsers refuse to run.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_MOST_FRAMES_A_REQUEST = 200


def create_app(workspace: Workspace, token: str, ticket: str) -> Flask:
    app = Flask(__name__, static_folder=None)
    guard(app, token, ticket)

    @app.get(f"/{token}/")
    @app.get(f"/{token}/page/<name>")
    def page(name: str = "index.html") -> Response:
        return send_from_directory(_PAGE, name, mimetype=_TYPES.get(Path(name).suffix))

    for routes in (_reading(workspace), _changing(workspace)):
        app.register_blueprint(routes, url_prefix=f"/{token}/api")
    for kind in (FacetrailError, ValidationError, HTTPException):
        app.register_error_handler(kind, _explain)
    return app


def _explain(error: Exception) -> tuple[Json, int]:
    match error:
        case HTTPException():
            return {"error": error.description}, error.code or 500
        case ValidationError():
            first = error.errors()[0]
            return {"error": f"{'.'.join(map(str, first['loc'])) or 'the request'}: {first['msg']}"}, 400
        case ConflictError():
            return {"error": str(error)}, 409
    return {"error": str(error)}, 400 if isinstance(error, InputError) else 500


def _frame(workspace: Workspace, index: int) -> Frame:
    if index not in workspace.video.frames:
        abort(404, f"frame {index + 1} is not among the tracked frames")
    return workspace.frames.get(index)


def _reading(workspace: Workspace) -> Blueprint:
    routes = Blueprint("reading", __name__)

    @routes.get("/video")
    def video() -> Json:
        return views.describe_video(workspace)

    @routes.get("/overview")
    def overview() -> Json:
        return views.overview(workspace.read())

    @routes.get("/status")
    def status() -> Json:
        job = workspace.jobs.latest  # first, so that the stamp is never older than a job that has ended
        return {"job": job and asdict(job), "stamp": views.stamp(workspace.read())}

    @routes.get("/frames/<int:index>")
    def frame(index: int) -> Response:
        return Response(as_jpeg(_frame(workspace, index).image()), mimetype="image/jpeg")

    @routes.get("/faces/<int:start>/<int:stop>")
    def faces(start: int, stop: int) -> Json:
        snapshot, known = workspace.read(), workspace.video.frames
        frames = range(start, min(stop, known.stop, start + _MOST_FRAMES_A_REQUEST))
        if start not in known or not frames:
            abort(404, "these are not among the tracked frames")
        return views.describe_faces(snapshot.state, workspace.before_refit(snapshot), frames)

    @routes.get("/portraits/<int:person>")
    def portrait(person: int) -> Response:
        state = workspace.read().state
        if not (picture := state.track(person).portrait):
            frame = workspace.frames.get(state.best_frame(person))
            picture = portrait_in(frame, state.boxes_at(person, np.array([frame.index]))[0])
        return Response(picture, mimetype="image/jpeg")

    @routes.get("/queue/<int:person>")
    def queue(person: int) -> Response:
        return jsonify([look._asdict() for look in frames_worth_a_look(workspace.read().state, person)])

    @routes.get("/changes")
    def changes() -> Response:
        snapshot = workspace.read()
        return jsonify(views.describe_changes(snapshot.state, workspace.before_refit(snapshot)))

    @routes.post("/complete")
    def complete() -> Json:
        asked = Completing.model_validate_json(request.get_data())
        given = np.full_like(asked.points, np.nan)
        given[list(asked.pinned)] = np.array(asked.points)[list(asked.pinned)]
        return {"points": complete_face(workspace.read().state, asked.person, np.array(asked.start), given).tolist()}

    @routes.post("/find")
    def find() -> Json:
        asked = Finding.model_validate_json(request.get_data())
        points, found = face_in_box(_frame(workspace, asked.frame), np.array(asked.box), workspace.models)
        return {"points": points.tolist(), "found": found}

    return routes


def _changing(workspace: Workspace) -> Blueprint:
    routes = Blueprint("changing", __name__)

    @routes.post("/edits")
    def edit() -> Json:
        asked = Editing.model_validate_json(request.get_data())
        edit = KINDS[asked.edit.kind](**asked.edit.model_dump(exclude={"kind"}))
        return {"overview": views.overview(workspace.file.edit([edit], asked.revision))}

    @routes.post("/undo")
    def undo() -> Json:
        snapshot = workspace.file.undo(Change.model_validate_json(request.get_data()).revision)
        return {"overview": views.overview(snapshot), **views.describe_action(snapshot.actions[snapshot.head.done])}

    @routes.post("/redo")
    def redo() -> Json:
        snapshot = workspace.file.redo(Change.model_validate_json(request.get_data()).revision)
        return {"overview": views.overview(snapshot), **views.describe_action(snapshot.actions[snapshot.head.done - 1])}

    @routes.post("/refit")
    def refit() -> Json:
        return asdict(workspace.start_refit())

    @routes.post("/export")
    def export() -> Json:
        asked = Exporting.model_validate_json(request.get_data())
        return asdict(workspace.start_export(ExportOptions(asked.format, asked.person, asked.frames)))

    return routes
