"""The routes of a review. Each is one call into `Review`, between JSON and events."""

import threading
from collections import Counter
from pathlib import Path
from typing import Any

import flask
import numpy as np

from arcwise.app._guide import add_guide_routes
from arcwise.app._requests import body, download, field, page, position, positions, query
from arcwise.app._searching import Learning, Searching
from arcwise.app._sound import MOST_FRAMES, add_sound_routes
from arcwise.compute.checks import choice
from arcwise.errors import InputError, collecting_problems
from arcwise.files import is_file
from arcwise.io.recordings import open_source
from arcwise.report import media
from arcwise.report.calls import band_for, describe, describe_call
from arcwise.signals.event import Event
from arcwise.study.calls import ACCEPTED, STATES, UNJUDGED, Calls, Filter
from arcwise.study.recordings import GONE
from arcwise.study.review import AS_SEARCHED, Review
from arcwise.workflows.schedule import as_date
from arcwise.workflows.search import THRESHOLD
from arcwise.workflows.sites import natural

_MOST_DESCRIBED, _MOST_LISTED = 500, 300  # Calls, and recordings.
_WINDOW = 2400  # A third of the calls of a list that a tab holds at a time, in whole pages.
_GAP_SEEN = 3  # Verdicts after an unjudged hit of the sample, which show that it was skipped.
_SETTINGS = {"precision": float, "night": bool, "confirmed": bool}
_STOPPED = "The search was stopped, and the rest counts as not searched. Search again to go on."
_SKIPPED = "A hit was skipped, and those after it count once it is judged: press Random sample to go to it."
_ENOUGH = "That is enough. Teaching it more would call for a new sample."
_EXPORTS = {
    "accepted.csv": Review.accepted,
    "accepted.selections.txt": Review.accepted,
    "verdicts.csv": Review.verdicts,
}
_OPTIONAL = "low", "high", "score"
_FILTERS = {"label": str, "site": str, "recording": str, "least": float, "most": float, "verdict": str}


def review_routes(review: Review, closing: threading.Event) -> flask.Blueprint:
    routes = flask.Blueprint("review", __name__)
    add_sound_routes(routes, lambda: _paths(review))
    add_guide_routes(routes, review)
    learning = Learning(review, searching := Searching(review, closing))
    _add_listing(routes, review, searching, learning)
    _add_actions(routes, review, searching, learning)
    _add_recordings(routes, review)
    _add_results(routes, review)
    return routes


def _add_listing(routes: flask.Blueprint, review: Review, searching: Searching, learning: Learning) -> None:
    study = review.study

    @routes.get("/")
    def home() -> flask.Response:
        return page("review.html", review.folder.stem, folder=review.folder)

    @routes.get("/api/state")
    def state() -> dict[str, Any]:
        # These come first, so that the end of either is never seen before its hits.
        work = {"search": searching.state(), "learning": learning.state()}
        with study.current() as calls:
            settings, verdicts = study.settings, Counter(said.verdict for said in calls.judgements.values())
            is_stopped = study.search and study.search.is_stopped and study.arriving is None
            return {
                "revision": study.revision,
                "generation": study.generation,
                "epoch": study.generation - study.n_learnings,
                **work,
                "hits": calls.n_hits,
                "searched": bool(study.search and calls.n_hits),
                "tally": [
                    int(calls.exists.sum()) - verdicts.total(),
                    *(verdicts[each] for each in STATES[1:]),
                ],
                "labels": sorted({*calls.hits.labels, *(said.label for said in calls.judgements.values())}),
                "sites": sorted(set(calls.places.sites) - {""}, key=natural),
                "settings": {name: getattr(settings, name) for name in _SETTINGS},
                "problems": [*([_STOPPED] if is_stopped else []), *review.problems],
            }

    @routes.post("/api/select")
    def select() -> dict[str, Any]:
        """A window of the list: round a call if it is in it, or a position, or else the first to judge."""
        given = field(body(), "only", dict)
        only = {name: field(given, name, kind, optional=True) for name, kind in _FILTERS.items()}
        only |= {name: as_date(field(given, name, str, optional=True)) for name in ("since", "until")}
        with study.current(as_searched=_is_as_searched()) as calls:
            kept = calls.find(*study.judgements([_event(review, body())])) if body().get("call") else None
            ids = calls.select(field(body(), "order", str), Filter(**only))
            at = field(body(), "at", int, optional=True)
            if kept is not None and (ids == kept).any():
                at = int((ids == kept).argmax())
            elif at is None:
                at = (
                    int(np.argmax(calls.state[ids[: len(calls.judgements) + 1]] == UNJUDGED))
                    if len(ids)
                    else 0
                )
            first = max(min(at, len(ids) - 1) // _WINDOW - 1, 0) * _WINDOW
            window = {"ids": ids[first : first + 3 * _WINDOW].tolist(), "offset": first, "total": len(ids)}
            return window | {"kept": kept, "generation": study.generation}

    @routes.post("/api/calls")
    def described() -> dict[str, Any]:
        with study.current(as_searched=_is_as_searched()) as calls:
            if body().get("generation") != study.generation:
                return {"stale": True}
            ids = positions(body(), "ids", len(calls.state), _MOST_DESCRIBED)
            return {"calls": [_described(review, calls, at) for at in ids], "judged": list(calls.judgements)}

    @routes.get("/api/precision")
    def precision() -> list[str]:
        label = flask.request.args.get("label", "")
        with study.current(as_searched=True) as calls:
            found, order = review.precision(label), calls.select("sample", Filter(label))
            after = order[found.sampled : found.sampled + 1 + _GAP_SEEN]
            is_skipped = len(after) > _GAP_SEEN and (calls.state[after[1:]] != UNJUDGED).all()
        advice = _SKIPPED if is_skipped and found.more else "" if found.more else _ENOUGH
        return [f"{label}: {found}. {advice}"] if found.hits else []


def _add_actions(routes: flask.Blueprint, review: Review, searching: Searching, learning: Learning) -> None:
    study = review.study

    def teach() -> None:
        if not (_is_as_searched() or body().get("held")):
            learning.prompt()

    @routes.post("/api/act")
    def act() -> dict[str, Any]:
        """A call is named by what it is, so a tab that shows an earlier search cannot judge another."""
        fields = body()
        action = choice("action", fields.get("action"), ["judge", "relabel", "redraw", "mark", "rename"])
        call = _event(review, fields)
        with study.current():
            if action == "judge":
                change = review.judge(call, field(fields, "verdict", str, optional=True))
            elif action == "relabel":
                change = review.relabel(call, field(fields, "label", str))
            elif action == "rename":
                change = review.rename(call.label, field(fields, "label", str))
            elif action == "redraw":
                box = field(fields, "box", dict)
                change = review.redraw(
                    call, *(field(box, name, float) for name in ("start", "end", "low", "high"))
                )
            else:
                change = review.mark(call)
            teach()
            with study.current(as_searched=_is_as_searched()) as calls:
                at = calls.find(*study.judgements([change.added[0].event])) if change.added else None
                judged = list(calls.judgements)
            return {"change": change.number, "id": at, "judged": judged, "generation": study.generation}

    @routes.post("/api/judge-all")
    def judge_all() -> dict[str, Any]:
        given = [field({"verdict": each}, "verdict", dict) for each in field(body(), "verdicts", list)]
        change = review.judge_all([(_event(review, each), field(each, "verdict", str)) for each in given])
        teach()
        return {"change": change.number}

    @routes.post("/api/learn")
    def learn() -> dict[str, Any]:
        learning.prompt()
        return {}

    @routes.post("/api/undo")
    def undo() -> dict[str, Any]:
        """It gives a call that was changed, to show."""
        with study.current():
            change = review.undo(field(body(), "change", int, optional=True))
            shown = [each.event for each in [*change.added, *change.removed]][:1]
            return {"call": next((said._asdict() for said in study.judgements(shown)), None)}

    @routes.post("/api/settings")
    def settings() -> dict[str, Any]:
        study.set(**{name: field(body(), name, kind, optional=True) for name, kind in _SETTINGS.items()})
        return {}

    @routes.post("/api/search")
    def search() -> dict[str, Any]:
        if body().get("stop"):
            searching.stop()
        else:
            searching.start(field(body(), "learn", bool, optional=True))
        return {}


def _add_recordings(routes: flask.Blueprint, review: Review) -> None:
    def asked() -> int:
        return position("recording", flask.request.args.get("recording", type=int), len(_paths(review)))

    @routes.get("/api/recordings")
    def recordings() -> dict[str, Any]:
        """The number, name, site, hits and accepted calls of those with a ``part``, near one that is open."""
        part, own = flask.request.args.get("part", "").lower(), flask.request.args.get("around", type=int)
        with review.study.current() as calls:
            places, marked = calls.places, {said.recording for said in calls.judgements.values()}
            listed = [*places.given, *sorted(marked.difference(places.given))]
            listed = (
                [at for at in listed if part in f"{places.sites[at]}/{places.paths[at]}".lower()]
                if part
                else listed
            )
            middle = listed.index(own) if own in listed else 0
            first = max(min(middle - _MOST_LISTED // 2, len(listed) - _MOST_LISTED), 0)
            rows = [
                [at, Path(places.paths[at]).name, places.sites[at], *counts[[UNJUDGED, ACCEPTED]].tolist()]
                for at in listed[first : first + _MOST_LISTED]
                for counts in [np.bincount(calls.state[calls.within(at, 0, np.inf)], minlength=len(STATES))]
            ]
            return {"rows": rows, "more": len(listed) - len(rows)}

    @routes.get("/api/recording")
    def recording() -> dict[str, Any]:
        with review.study.current() as calls:
            places, at = calls.places, asked()
        if not is_file(places.paths[at]):
            raise InputError(f"{places.paths[at]}: {GONE}")
        with open_source(places.paths[at]) as source:
            clock, seconds = places.clocks[at], (source.frames or source.exact_frames()) / source.rate
            return {
                "name": Path(places.paths[at]).name,
                "site": places.sites[at],
                "duration": seconds,
                "rate": source.rate,
                "channels": source.channels,
                "longest": (MOST_FRAMES - 2) / source.rate,
                "clock": clock and f"{clock:%Y-%m-%d %H:%M:%S}",
            }

    @routes.get("/api/within")
    def within() -> dict[str, Any]:
        """The calls in view, the speed at which its band plays, and where all the likely calls lie."""
        with review.study.current() as calls:
            near = calls.within(asked(), query("start"), query("end"))
            whole = calls.within(asked(), 0, np.inf)
            near = near[np.lexsort((-calls.score[near], calls.state[near] == UNJUDGED))][:_MOST_DESCRIBED]
            whole = whole[(calls.state[whole] == ACCEPTED) | ~(calls.score[whole] < THRESHOLD)]
            step = query("step", 1e-9)
            ticks = np.unique(np.c_[calls.start[whole] // step, calls.state[whole]], axis=0) * [step, 1]
            return {
                "calls": [describe_call(calls, at, (0, 1)) for at in near.tolist()],
                "ticks": ticks.tolist(),
                "generation": review.study.generation,
                "speed": media.speed_for((query("low"), query("high"))),
            }


def _add_results(routes: flask.Blueprint, review: Review) -> None:
    drawing, report = threading.Lock(), review.folder / "survey" / "report.html"

    @routes.get("/export")
    def export() -> flask.Response:
        name = choice("name", flask.request.args.get("name"), _EXPORTS)
        with review.study.current() as calls:
            heard = [calls.places.paths[at] for at in calls.places.given]  # Raven's times run across all.
        return download(_EXPORTS[name](review), name, recordings=heard, always=["score", "clock", "verdict"])

    @routes.post("/api/survey")
    def write_results() -> dict[str, Any]:
        from arcwise.report.survey import write_survey  # matplotlib takes a second to import.

        with drawing, collecting_problems(quiet=True):
            write_survey(report.parent, review.survey())
        return {"folder": str(report.parent)}

    @routes.get("/survey")
    def results() -> flask.Response:
        return flask.send_file(report) if report.is_file() else flask.abort(404)


def _event(review: Review, fields: dict[str, Any]) -> Event:
    call, paths = field(fields, "call", dict), _paths(review)
    path = paths[position("recording", call.get("recording"), len(paths))]
    numbers = {
        name: field(call, name, float, optional=name in _OPTIONAL) for name in ("start", "end", *_OPTIONAL)
    }
    return Event(
        path, label=field(call, "label", str), channel=field(call, "channel", int, optional=True), **numbers
    )


def _is_as_searched() -> bool:
    return body().get("order") in AS_SEARCHED


def _paths(review: Review) -> list[str]:
    with review.study.current() as calls:
        return calls.places.paths


def _described(review: Review, calls: Calls, at: int) -> dict[str, Any]:
    """A hit and its example share a band, and so a speed. Redrawing the hit does not change it."""
    event, hit = calls.event(at), calls.hit(at)
    recording = review.recording(str(event.path))
    example = review.example_for(event)
    band = band_for(
        filter(None, [hit.event(event.path) if hit else event, example]),
        recording.rate if recording else 2 * (event.high or 1),
    )
    return describe_call(calls, at, band) | {
        "missing": recording is None,
        "longest": recording and (MOST_FRAMES - 2) / recording.rate,
        "example": example
        and describe(example, band) | {"recording": review.study.recordings.find(example.path)},
    }
