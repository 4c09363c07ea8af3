"""One self-contained web page about a result. It holds no script, and loads nothing."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from html import escape
from importlib.resources import files
from pathlib import Path

import numpy as np

from facetrail.drawing.palette import person_colour
from facetrail.measures import completed, measures_of
from facetrail.measures.kinds import Context, Measure
from facetrail.outputs.coverage import Coverage
from facetrail.outputs.place import Place
from facetrail.report.charts import SERIES_A_CHART, Scale, TimeAxis, cuts_chart, line_chart, presence_chart, scale_of
from facetrail.report.portraits import portraits_of
from facetrail.report.stretches import Trouble, gaps_of, trouble_of
from facetrail.result import Person, Result, Step, VideoInfo
from facetrail.runtime.arrays import Floats, Integers
from facetrail.runtime.wording import clock_time, counted, duration
from facetrail.store.beside import lookalike
from facetrail.table import DOUBTFUL

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_ROWS_AN_AXIS = 15  # so that a screenful of the timeline always shows the time
_MOST_STRETCHES = 200  # of one kind, for one person


def write_report(result: Result, path: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
    """Write who is on screen, where to look, and each person's portrait and measures. The video is not needed."""
    with Place(path, Coverage.of(result), overwrite, lookalike(Path(path))).draft() as draft:
        draft.write_text(_page(result), encoding="utf-8", errors="replace")
    return Path(path)


def _page(result: Result) -> str:
    video, title = result.video, escape(result.video.path.name)
    context = Context(video, result.settings)
    people = [replace(one, faces=completed(one.faces, context)) for one in result.people if len(one.frames)]
    facts: dict[str, object] = {"People": len(people), "Picture": "{} &times; {}".format(*video.sizes[0])}
    portraits = portraits_of(result)
    if len(video.frames) > 1:
        facts |= {
            "Frames": f"{len(video.frames):,}",
            "Frames with landmarks": _percent(result.coverage),
            "Length": duration(video.timestamps[-1] - video.timestamps[0] + 1 / video.fps),
            "Shots": len(video.cuts) + 1,
        }
        axis = TimeAxis(video)
        body = _timeline(axis, video.cuts, people, portraits) + _looks(video, people)
        body += "".join(_card(one, portraits[one.id], _summary(video, one), _plots(axis, one)) for one in people)
    else:
        body = "".join(_card(one, portraits[one.id], {}, _facts(_values(one))) for one in people)
    damage = f'<p class="warning">The video is not whole: {escape(video.damage)}.</p>' if video.damage else ""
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


def _timeline(axis: TimeAxis, cuts: tuple[int, ...], people: list[Person], portraits: Mapping[int, str]) -> str:
    rows = [
        f'<a href="#person-{person.id}" {_coloured(person)}>{portraits[person.id]}{_name(person)}</a>'
        f"<div {_coloured(person)}>{presence_chart(axis, person, _trouble(person))}</div>"
        for person in people
    ]
    groups = ("".join(rows[first : first + _ROWS_AN_AXIS]) for first in range(0, len(rows), _ROWS_AN_AXIS))
    shots = f'<span class="note">Cuts</span><div>{cuts_chart(axis, np.array(cuts))}</div>' if cuts else ""
    grid = "".join(f"{group}{shots}<span></span>{axis.labels()}" for group in groups)
    return f"""<section><h2>Who is on screen</h2><div class="timeline">{grid}</div>
<p class="note">A person's colour marks frames with landmarks, and the line is their confidence, from 0 to 1.
Orange marks doubtful frames, with a confidence under {DOUBTFUL}. Grey marks those in which only the head was followed.
Each tick at the top is a blink.</p></section>"""


def _looks(video: VideoInfo, people: list[Person]) -> str:
    rows = []
    for person in people:
        trouble = _trouble(person)
        kinds = (
            ("doubtful", "Doubtful", trouble.doubtful),
            ("followed", "Head only", trouble.head_only),
            ("missing", "No face", gaps_of(person.frames, video)),
        )
        lists = "".join(
            f'<dt class="{kind}">{label}</dt><dd>{_listed(video, spans)}</dd>'
            for kind, label, spans in kinds
            if len(spans)
        )
        if lists:
            rows.append(f'<a href="#person-{person.id}" {_coloured(person)}>{_name(person)}</a><dl>{lists}</dl>')
    if not rows:
        return "<section><h2>Where to look</h2><p>No face is doubtful, and nobody is lost within a shot.</p></section>"
    return f"""<section><h2>Where to look</h2><div class="looks">{"".join(rows)}</div>
<p class="note">Frames count from 1, as in the CSV and in the editor's Frame box. Where there is no face, the person may
have been missed, or may just be out of sight.</p></section>"""


def _listed(video: VideoInfo, spans: Integers) -> str:
    """Each stretch's frames, and the time at which it begins."""
    longest = np.sort(np.argsort(spans[:, 0] - spans[:, 1], kind="stable")[:_MOST_STRETCHES])
    items = [
        f"<span>{start + 1}{f'&ndash;{stop}' if stop > start + 1 else ''}"
        f" <small>{clock_time(video.timestamps[start - video.first_frame])}</small></span>"
        for start, stop in spans[longest].tolist()
    ]
    more = len(spans) - len(longest)
    return " ".join(items) + (f" and {more:,} that are no longer than these" if more else "")


def _card(person: Person, portrait: str, facts: Mapping[str, object], content: str) -> str:
    return f"""<section class="person" id="person-{person.id}" {_coloured(person)}>
<div><h2>{_name(person)}</h2>{portrait}{_facts(facts)}</div><div>{content}</div></section>"""


def _summary(video: VideoInfo, person: Person) -> dict[str, str]:
    rows, fitted = person.frames - video.first_frame, person.has_points
    first, last = video.timestamps[rows[[0, -1]]].tolist()
    return {
        "On screen": f"{counted(len(rows), 'frame')}, {_percent(len(rows) / len(video.frames))}",
        "From and to": f"{clock_time(first, 1)} &ndash; {clock_time(last, 1)}",
        "With landmarks": _percent(float(fitted.mean())),
        "Median confidence": f"{np.median(person.confidence[fitted]):.2f}" if fitted.any() else "none",
    }


def _values(person: Person) -> dict[str, str]:
    """Of the one face in a photo."""
    confidence = float(person.confidence[0])
    values = {"Confidence": f"{confidence:.2f}{', doubtful' if confidence < DOUBTFUL else ''}"}
    for measure, series in _measured(person):
        named = (f"{_label(name)} " * (len(series) > 1) + f"{one[0]:.3g}" for name, one in series.items())
        values[measure.title] = ", ".join(named)
    return values


def _plots(axis: TimeAxis, person: Person) -> str:
    figures = [_figure("Confidence", presence_chart(axis, person, _trouble(person)), Scale(0, 1))]
    for measure, series in _measured(person):
        scale = scale_of(series.values(), measure.limits)
        for chart in [series] if len(series) <= SERIES_A_CHART else [{name: one} for name, one in series.items()]:
            keys = (f'<span class="key line-{number}">{_label(name)}</span>' for number, name in enumerate(chart))
            caption = measure.title + "".join(keys) * (len(series) > 1)
            figures.append(_figure(caption, line_chart(axis, person.frames, chart, scale, measure.title), scale))
    return "".join(figures) + axis.labels()


def _measured(person: Person) -> Iterator[tuple[Measure, dict[str, Floats]]]:
    """The measures that have any value for this person, with those of their series that do."""
    for measure in measures_of([person.faces]):
        if series := {name: one for name, one in measure.series(person.faces).items() if np.isfinite(one).any()}:
            yield measure, series


def _trouble(person: Person) -> Trouble:
    confidence = np.where(person.has_points, person.confidence, np.nan)
    return trouble_of(person.frames, confidence, person.steps == Step.CORRECTED)


def _figure(caption: str, chart: str, scale: Scale) -> str:
    limits = f'<span class="high">{scale.high:g}</span><span class="low">{scale.low:g}</span>'
    return f'<figure><figcaption>{caption}</figcaption><div class="plot">{limits}{chart}</div></figure>'


def _percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    return f"{share:.0%}" if share in (0, 1) else f"{min(max(share, 0.001), 0.999):.1%}"


def _facts(facts: Mapping[str, object]) -> str:
    return f"<dl>{''.join(f'<div><dt>{name}</dt><dd>{value}</dd></div>' for name, value in facts.items())}</dl>"


def _label(series: str) -> str:
    return escape(series.replace("_", " "))


def _name(person: Person) -> str:
    return f'<b class="id">{person.id}</b> <bdi>{escape(person.name) or f"Person {person.id}"}</bdi>'


def _coloured(person: Person) -> str:
    return 'style="--person:rgb({} {} {})"'.format(*person_colour(person.id))
