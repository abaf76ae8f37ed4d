"""The routes that say what to do next, and that offer stretches to mark whole."""

from dataclasses import asdict
from typing import Any

import flask

from arcwise.app._requests import body, field, position
from arcwise.signals.event import Event
from arcwise.study.recall import WIDEST
from arcwise.study.review import Review


def add_guide_routes(routes: flask.Blueprint, review: Review) -> None:
    study = review.study

    @routes.get("/api/steps")
    def steps() -> dict[str, Any]:
        with study.current():
            return {"steps": list(map(asdict, review.next_steps())), "revision": study.revision}

    @routes.post("/api/look")
    def look() -> dict[str, Any]:
        if study.arriving is None:
            study.look_again()
        return {}

    @routes.post("/api/stretch")
    def stretch() -> dict[str, Any]:
        """The next to mark, after saying whether the one that is given is finished."""
        label = field(body(), "label", str)
        with study.current() as calls:
            if given := field(body(), "stretch", dict, optional=True):
                path = calls.places.paths[
                    position("recording", given.get("recording"), len(calls.places.paths))
                ]
                own = Event(path, field(given, "start", float), field(given, "end", float), label)
                review.finish(own, field(body(), "finished", bool))
            recall, waiting = review.recall(label), review.stretches(label)
            places = [
                {"recording": study.recordings.find(e.path), "start": e.start, "end": e.end} for e in waiting
            ]
        is_enough = recall.high - recall.low <= WIDEST and not recall.is_partial
        advice = " That is enough for most purposes." if is_enough and waiting else ""
        return {
            "stretch": next(iter(places), None),
            "recall": f"So far, {recall}.{advice}" * bool(recall.stretches),
        }
