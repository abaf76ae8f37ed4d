"""The routes of a review. Each is one call into `Review`, between JSON and events."""

import io
import threading
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import flask
import numpy as np

from arcwise.app._requests import body, field, page, position, positions, query
from arcwise.app._searching import Searching
from arcwise.app._sound import MOST_FRAMES, add_sound_routes
from arcwise.compute.checks import choice
from arcwise.errors import InputError, collecting_problems
from arcwise.io.recordings import open_source
from arcwise.io.tables import write_table
from arcwise.report import media
from arcwise.report.calls import band_for, describe, describe_call
from arcwise.signals.event import Event
from arcwise.study.calls import ACCEPTED, STATES, UNJUDGED, Calls, Filter
from arcwise.study.review import Review
from arcwise.study.verdicts import Change
from arcwise.workflows.search import THRESHOLD

_MOST_DESCRIBED = 500
_EXPORTS = {
    "accepted.csv": Review.accepted,
    "accepted.selections.txt": Review.accepted,
    "verdicts.csv": Review.verdicts,
}
_OPTIONAL = "low", "high", "score"
_FILTERS = {"label": str, "site": str, "recording": str, "least": float, "most": float, "verdict": str}


def review_routes(review: Review, closing: threading.Event) -> flask.Blueprint:
    routes = flask.Blueprint("review", __name__)
    add_sound_routes(routes, review.places.paths)
    _add_listing(routes, review, searching := Searching(review, closing))
    _add_actions(routes, review, searching)
    _add_recordings(routes, review)
    _add_results(routes, review)
    return routes


def _add_listing(routes: flask.Blueprint, review: Review, searching: Searching) -> None:
    @routes.get("/")
    def home() -> flask.Response:
        return page("review.html", review.folder.stem, folder=review.folder, night=review.night)

    @routes.get("/api/state")
    def state() -> dict[str, Any]:
        search = searching.state()  # First, so that the end of a search is never seen before its hits.
        with review.current() as calls:
            labels = sorted(
                map(list(calls.labels).__getitem__, np.unique(calls.label[calls.exists]).tolist())
            )
            return {
                "revision": review.revision,
                "generation": review.generation,
                "search": search,
                "hits": calls.n_hits,
                "tally": np.bincount(calls.state[calls.exists], minlength=len(STATES)).tolist(),
                "labels": labels,
                "sites": sorted(set(calls.places.sites)),
                "problems": list(review.problems),
            }

    @routes.post("/api/select")
    def select() -> dict[str, Any]:
        given = field(body(), "only", dict)
        only = {name: field(given, name, kind, optional=True) for name, kind in _FILTERS.items()}
        only |= {name: _date(field(given, name, str, optional=True)) for name in ("since", "until")}
        with review.current() as calls:
            kept = calls.find(_event(review, body())) if body().get("call") else None
            ids = calls.select(field(body(), "order", str), Filter(**only)).tolist()
            return {"ids": ids, "kept": kept, "generation": review.generation}

    @routes.post("/api/calls")
    def described() -> dict[str, Any]:
        with review.current() as calls:
            if body().get("generation") != review.generation:
                return {"stale": True}
            ids = positions(body(), "ids", len(calls.state), _MOST_DESCRIBED)
            return {"calls": [_described(review, calls, at) for at in ids], "states": _states(calls)}

    @routes.get("/api/precision")
    def precision() -> list[list[str]]:
        with review.current() as calls:
            measured = {label: calls.precision(label) for label in sorted(calls.labels)}
        return [[label, str(own)] for label, own in measured.items() if own.hits]


def _add_actions(routes: flask.Blueprint, review: Review, searching: Searching) -> None:
    changes: list[Change] = []

    @routes.post("/api/act")
    def act() -> dict[str, Any]:
        """A call is named by what it is, so a tab that shows an earlier search cannot judge another."""
        fields = body()
        action, call = (
            choice("action", fields.get("action"), ["judge", "relabel", "redraw", "mark"]),
            _event(review, fields),
        )
        with review.current():
            if action == "judge":
                change = review.judge(call, field(fields, "verdict", str, optional=True))
            elif action == "relabel":
                change = review.relabel(call, field(fields, "label", str))
            elif action == "redraw":
                box = field(fields, "box", dict)
                change = review.redraw(
                    call, *(field(box, name, float) for name in ("start", "end", "low", "high"))
                )
            else:
                change = review.mark(call)
            changes.append(change)
            with review.current() as calls:
                at = calls.find(change.added[0].event) if change.added else None
            return {
                "change": len(changes) - 1,
                "id": at,
                "states": _states(calls),
                "generation": review.generation,
            }

    @routes.post("/api/undo")
    def undo() -> dict[str, Any]:
        review.undo(changes[position("change", body().get("change"), len(changes))])
        return {"revision": review.revision}

    @routes.post("/api/search")
    def search() -> dict[str, Any]:
        (searching.stop if body().get("stop") else searching.start)()
        return {}


def _add_recordings(routes: flask.Blueprint, review: Review) -> None:
    def asked() -> int:
        return position("recording", flask.request.args.get("recording", type=int), len(review.places.paths))

    @routes.get("/api/recordings")
    def recordings() -> list[list[Any]]:
        """The name, site, hits and accepted calls of each."""
        with review.current() as calls:
            places = calls.places
            counts = [
                np.bincount(
                    calls.file[calls.exists & (calls.state == state)], minlength=len(places.paths)
                ).tolist()
                for state in (UNJUDGED, ACCEPTED)
            ]
            return list(map(list, zip((Path(path).name for path in places.paths), places.sites, *counts)))

    @routes.get("/api/recording")
    def recording() -> dict[str, Any]:
        with open_source(review.places.paths[at := asked()]) as source:
            clock, seconds = review.places.clocks[at], (source.frames or source.exact_frames()) / source.rate
            return {
                "duration": seconds,
                "rate": source.rate,
                "channels": source.channels,
                "longest": (MOST_FRAMES - 2) / source.rate,
                "clock": clock and f"{clock:%Y-%m-%d %H:%M:%S}",
            }

    @routes.get("/api/within")
    def within() -> dict[str, Any]:
        """The calls in view, the speed at which its band plays, and where all the likely calls lie."""
        with review.current() as calls:
            near = calls.within(asked(), query("start"), query("end"))
            whole = calls.within(asked(), 0, np.inf)
            near = near[np.lexsort((-calls.score[near], calls.state[near] == UNJUDGED))][:_MOST_DESCRIBED]
            whole = whole[(calls.state[whole] == ACCEPTED) | ~(calls.score[whole] < THRESHOLD)]
            step = query("step", 1e-9)
            ticks = np.unique(np.c_[calls.start[whole] // step, calls.state[whole]], axis=0) * [step, 1]
            return {
                "calls": [describe_call(calls, at, (0, 1)) for at in near.tolist()],
                "ticks": ticks.tolist(),
                "speed": media.speed_for((query("low"), query("high"))),
            }


def _add_results(routes: flask.Blueprint, review: Review) -> None:
    drawing, report = threading.Lock(), review.folder / "survey" / "report.html"

    @routes.get("/export")
    def export() -> flask.Response:
        name = choice("name", flask.request.args.get("name"), _EXPORTS)
        with TemporaryDirectory() as folder:
            write_table(
                _EXPORTS[name](review), path := Path(folder, name), always=["score", "clock", "verdict"]
            )
            return flask.send_file(io.BytesIO(path.read_bytes()), as_attachment=True, download_name=name)

    @routes.post("/api/survey")
    def write_results() -> dict[str, Any]:
        from arcwise.report.survey import write_survey  # matplotlib takes a second to import.

        kinds = {"precision": float, "night": bool, "confirmed": bool}
        settings = {name: field(body(), name, kind) for name, kind in kinds.items()}
        with drawing, collecting_problems(quiet=True):
            write_survey(report.parent, review.survey(**settings))
        return {"folder": str(report.parent)}

    @routes.get("/survey")
    def results() -> flask.Response:
        return flask.send_file(report) if report.is_file() else flask.abort(404)


def _event(review: Review, fields: dict[str, Any]) -> Event:
    call, paths = field(fields, "call", dict), review.places.paths
    path = paths[position("recording", call.get("recording"), len(paths))]
    numbers = {
        name: field(call, name, float, optional=name in _OPTIONAL) for name in ("start", "end", *_OPTIONAL)
    }
    return Event(
        path, label=field(call, "label", str), channel=field(call, "channel", int, optional=True), **numbers
    )


def _date(text: str | None) -> date | None:
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise InputError(f"{text!r} is not a date, such as 2025-05-01") from None


def _states(calls: Calls) -> str:
    """A digit for each call."""
    return (calls.state + ord("0")).tobytes().decode()


def _described(review: Review, calls: Calls, at: int) -> dict[str, Any]:
    """A hit and its example share a band, and so a speed. Redrawing the hit does not change it."""
    event, recording = calls.event(at), review.recording(int(calls.file[at]))
    example = review.example_for(event)
    band = band_for(
        filter(None, [calls.hit(at) or event, example]),
        recording.rate if recording else 2 * (event.high or 1),
    )
    return describe_call(calls, at, band) | {
        "missing": recording is None,
        "longest": recording and (MOST_FRAMES - 2) / recording.rate,
        "example": example and describe(example, band) | {"recording": review.places.number(example.path)},
    }
