"""One self-contained web page about a result. It holds no script, and loads nothing."""

import math
import os
from base64 import b64encode
from collections.abc import Mapping
from html import escape
from importlib.resources import files
from pathlib import Path

import numpy as np

from facetrail.drawing.palette import person_colour
from facetrail.geometry.markup import eye_opening, mouth_opening
from facetrail.outputs.coverage import Coverage
from facetrail.outputs.place import Place
from facetrail.report.charts import Scale, TimeAxis, line_chart, presence_chart
from facetrail.result import Person, Result, VideoInfo
from facetrail.runtime.arrays import Floats
from facetrail.runtime.wording import clock_time, counted, duration
from facetrail.video.frame import grid_to_view

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_ROWS_AN_AXIS = 15  # so that a screenful of the timeline always shows the time
_WIDEST_EYES, _WIDEST_MOUTH = 0.25, 0.8  # in profile the eye span shrinks, which must not flatten the rest of a plot


def write_report(result: Result, path: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
    """Write each person's portrait, timeline, pose, and eye and mouth opening. The video is not needed."""
    with Place(path, Coverage.of(result), overwrite).draft() as draft:
        draft.write_text(_page(result), encoding="utf-8", errors="replace")
    return Path(path)


def _page(result: Result) -> str:
    video, title = result.video, escape(result.video.path.name)
    people = [person for person in result.people if len(person.frames)]
    facts = {
        "People": len(people),
        "Frames": f"{len(video.frames):,}",
        "Frames with landmarks": f"{result.coverage:.1%}",
        "Length": duration(video.timestamps[-1] - video.timestamps[0] + 1 / video.fps),
        "Picture": "{} &times; {}".format(*video.sizes[0]),
        "Shots": len(video.cuts) + 1,
    }
    damage = f'<p class="warning">The video is not whole: {escape(video.damage)}.</p>' if video.damage else ""
    body = _timeline(video, people) + "".join(_card(video, person) for person in people)
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{title} &middot; facetrail</title>
<style>{files(__name__).joinpath("style.css").read_text(encoding="utf-8")}</style>
<header><h1>{title}</h1>{_facts(facts)}{damage}</header>
<main>{body if people else "<section><p>No face was found.</p></section>"}</main>
</html>
"""


def _timeline(video: VideoInfo, people: list[Person]) -> str:
    axis = TimeAxis(video, video.frames[0], video.frames[-1])
    rows = [
        f'<a href="#person-{person.id}" {_coloured(person)}>{_portrait(person)}{_name(person)}</a>'
        f"<div {_coloured(person)}>{presence_chart(axis, person)}</div>"
        for person in people
    ]
    groups = ("".join(rows[first : first + _ROWS_AN_AXIS]) for first in range(0, len(rows), _ROWS_AN_AXIS))
    grid = "".join(f"{group}<span></span>{axis.labels()}" for group in groups)
    return f"""<section><h2>Who is on screen</h2><div class="timeline">{grid}</div>
<p class="note">Colour marks frames with landmarks, and the line is their confidence, from 0 to 1.
Grey marks frames in which only the head was followed.</p></section>"""


def _card(video: VideoInfo, person: Person) -> str:
    rows, fitted = person.frames - video.first_frame, person.has_points
    first, last = video.timestamps[rows[[0, -1]]].tolist()
    facts = {
        "On screen": f"{counted(len(rows), 'frame')}, {len(rows) / len(video.frames):.0%}",
        "From and to": f"{clock_time(first, 1)} &ndash; {clock_time(last, 1)}",
        "With landmarks": f"{fitted.mean():.0%}",
        "Median confidence": f"{np.median(person.confidence[fitted]):.2f}" if fitted.any() else "none",
    }
    return f"""<section class="person" id="person-{person.id}" {_coloured(person)}>
<div><h2>{_name(person)}</h2>{_portrait(person)}{_facts(facts)}</div><div>{_plots(video, person)}</div></section>"""


def _plots(video: VideoInfo, person: Person) -> str:
    axis = TimeAxis(video, person.frames[0], person.frames[-1])
    points = grid_to_view(person.points, video.pixel_aspects[person.frames - video.first_frame])
    with np.errstate(divide="ignore", invalid="ignore"):
        eyes, mouth = eye_opening(points), mouth_opening(points)
    angles = np.degrees(person.pose[:, 3:])
    reach = _round_up(abs(angles), 15)
    plots = (
        ("Head pose, degrees", dict(zip(("pitch", "yaw", "roll"), angles.T, strict=True)), Scale(-reach, reach)),
        ("Eye opening, in eye spans", {"eyes": eyes}, Scale(0, min(_round_up(eyes, 0.05), _WIDEST_EYES))),
        ("Mouth opening, in eye spans", {"mouth": mouth}, Scale(0, min(_round_up(mouth, 0.1), _WIDEST_MOUTH))),
    )
    figures = [_figure("Confidence", presence_chart(axis, person), Scale(0, 1))]
    for title, series, scale in plots:
        legend = "".join(f'<span class="key {name}">{name}</span>' for name in series) if len(series) > 1 else ""
        figures.append(_figure(title + legend, line_chart(axis, person.frames, series, scale, title), scale))
    return "".join(figures) + axis.labels()


def _figure(caption: str, chart: str, scale: Scale) -> str:
    limits = f'<span class="high">{scale.high:g}</span><span class="low">{scale.low:g}</span>'
    return f'<figure><figcaption>{caption}</figcaption><div class="plot">{limits}{chart}</div></figure>'


def _round_up(values: Floats, step: float) -> float:
    return step * max(math.ceil(np.max(values, where=np.isfinite(values), initial=0) / step), 1)


def _facts(facts: Mapping[str, object]) -> str:
    return f"<dl>{''.join(f'<div><dt>{name}</dt><dd>{value}</dd></div>' for name, value in facts.items())}</dl>"


def _portrait(person: Person) -> str:
    source = f"data:image/jpeg;base64,{b64encode(person.portrait).decode()}"
    return f'<img src="{source}" alt="The face in its best frame">' if person.portrait else ""


def _name(person: Person) -> str:
    return f'<b class="id">{person.id}</b> <bdi>{escape(person.name) or f"Person {person.id}"}</bdi>'


def _coloured(person: Person) -> str:
    return 'style="--person:rgb({} {} {})"'.format(*person_colour(person.id))
