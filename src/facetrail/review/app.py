"""The server's addresses."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from urllib.parse import quote

import numpy as np
from flask import Blueprint, Flask, Response, abort, jsonify, request, send_from_directory
from flask.typing import ResponseReturnValue
from pydantic import ValidationError
from werkzeug.datastructures import ContentRange
from werkzeug.exceptions import HTTPException

from facetrail.drawing.portraits import portrait_in
from facetrail.errors import FacetrailError, InputError
from facetrail.refitting.completion import complete_face
from facetrail.refitting.missed import face_in_box
from facetrail.refitting.queue import frames_worth_a_look
from facetrail.review import views
from facetrail.review.access import Access
from facetrail.review.guard import WrongToken, guard
from facetrail.review.merging import Clash, require_current, resolve
from facetrail.review.messages import Change, Completing, Editing, Exporting, Finding
from facetrail.review.pictures import as_jpeg, fault_of
from facetrail.review.views import Json
from facetrail.review.wording import describe_action
from facetrail.review.workspace import Workspace
from facetrail.store import ConflictError
from facetrail.video.frame import Frame

_PAGE = Path(__file__).parent / "page"
# Named here, since on Windows the registry may call a script plain text, which browsers refuse to run.
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_MOST_FRAMES_A_REQUEST = 200
_MOST_SOUND_A_REQUEST = 1 << 20  # bytes; a browser asks for all the rest, and comes back for what it did not get


def create_app(workspace: Workspace, access: Access) -> Flask:
    app, root = Flask(__name__, static_folder=None), f"/{access.token}"
    guard(app, access)

    @app.get(f"{root}/")
    @app.get(f"{root}/page/<name>")
    def page(name: str = "index.html") -> Response:
        return send_from_directory(_PAGE, name, mimetype=_TYPES.get(Path(name).suffix))

    @app.get(f"{root}/api/video")
    def video() -> Json:
        return {**views.describe_video(workspace), "key": access.key}

    def explain(error: Exception) -> ResponseReturnValue:
        match error:
            case HTTPException() if "text/html" in request.accept_mimetypes.values():  # a person, not the page's script
                return error.get_response()
            case WrongToken():
                return {"error": error.description, "run": access.run}, 403
            case HTTPException():
                return {"error": error.description}, error.code or 500
            case ValidationError():
                first = error.errors()[0]
                return {"error": f"{'.'.join(map(str, first['loc'])) or 'the request'}: {first['msg']}"}, 400
            case Clash():
                facts = {"mayInsist": error.may_insist, "disputed": error.disputed}
                return {"error": error.text, "overview": views.overview(workspace.read()), **facts}, 409
        return {"error": str(error)}, 400 if isinstance(error, InputError) else 500

    for routes in (_reading(workspace), _changing(workspace)):
        app.register_blueprint(routes, url_prefix=f"{root}/api")
    for kind in (FacetrailError, ValidationError, HTTPException):
        app.register_error_handler(kind, explain)
    return app


def _frame(workspace: Workspace, index: int) -> Frame:
    if index not in workspace.video.frames:
        abort(404, f"frame {index + 1} is not among the tracked frames")
    return workspace.frames.get(index)


def _reading(workspace: Workspace) -> Blueprint:
    routes = Blueprint("reading", __name__)

    @routes.get("/overview")
    def overview() -> Json:
        return views.overview(workspace.read())

    @routes.get("/status")
    def status() -> Json:
        # The jobs first, so that the stamp is never older than one that has ended.
        job, ended = workspace.jobs.latest, workspace.jobs.ended.get(request.args.get("job", ""))
        jobs = {"job": job and asdict(job), "ended": ended and asdict(ended)}
        return {**jobs, "stamp": views.stamp(workspace.read()), "warning": workspace.warning}

    @routes.get("/frames/<int:index>")
    def frame(index: int) -> Response:
        image = _frame(workspace, index).image()
        fault = fault_of(workspace.footage, index) if workspace.video.damage and not image.any() else ""
        return Response(as_jpeg(image), mimetype="image/jpeg", headers={"X-Fault": quote(fault, errors="replace")})

    @routes.get("/sound")
    def sound() -> Response:
        if not workspace.sound.exists:
            abort(404, "the video has no sound")
        size = workspace.sound.size()
        start, stop = (request.range.range_for_length(size) if request.range else (0, size)) or abort(416)
        stop = min(stop, start + _MOST_SOUND_A_REQUEST)
        headers = {"Accept-Ranges": "bytes", "Content-Range": ContentRange("bytes", start, stop, size).to_header()}
        return Response(workspace.sound.read(start, stop), 206, headers, mimetype="audio/wav")

    @routes.get("/series/<int:person>/<measure>")
    def series(person: int, measure: str) -> Json:
        return views.describe_series(workspace.read().state, person, measure)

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
    routes.teardown_request(lambda _: workspace.note_change())

    @routes.post("/edits")
    def edit() -> Json:
        asked = Editing.model_validate_json(request.get_data())
        while True:
            snapshot = workspace.read()
            edits, person = resolve(snapshot, asked)
            with suppress(ConflictError):  # another change came between the reading and the writing
                overview = views.overview(workspace.file.edit(edits, snapshot.head.revision))
                return {"overview": overview, "person": person, "alone": asked.basis.revision == snapshot.head.revision}

    @routes.post("/<any(undo, redo):way>")
    def retrace(way: str) -> Json:
        basis = Change.model_validate_json(request.get_data()).basis
        require_current(workspace.read(), basis)
        snapshot = (workspace.file.undo if way == "undo" else workspace.file.redo)(basis.revision)
        action = snapshot.actions[snapshot.head.done - (way == "redo")]
        return {"overview": views.overview(snapshot), "alone": True, **describe_action(action, snapshot)}

    @routes.post("/refit")
    def refit() -> Json:
        return asdict(workspace.start_refit())

    @routes.post("/export")
    def export() -> Json:
        asked = Exporting.model_validate_json(request.get_data())
        options = asked.options.model_dump(exclude_none=True)
        return asdict(workspace.start_export(asked.format, asked.folder, person=asked.person, **options))

    return routes
