"""The routes of a repertoire's map."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import flask

from arcwise.app._requests import body, download, field, page, position, positions
from arcwise.app._sound import add_sound_routes
from arcwise.models.repertoire import MAP_COLUMNS
from arcwise.report.calls import describe
from arcwise.report.excerpts import highest_rate
from arcwise.report.repertoire import map_data, shared_band
from arcwise.study.naming import Naming

_MOST_DESCRIBED, _RATES_READ = 500, 20


def map_routes(naming: Naming) -> flask.Blueprint:
    routes, units = flask.Blueprint("map", __name__), naming.units
    numbers = {path: at for at, path in enumerate(dict.fromkeys(unit.path for unit in units))}
    paths = list(numbers)
    add_sound_routes(routes, lambda: paths)
    band = shared_band(units, highest_rate(paths[:: len(paths) // _RATES_READ + 1]))
    changes: list[dict[str, list[int]]] = []

    @routes.get("/")
    def home() -> flask.Response:
        notes = [
            f"Every change is saved in {naming.path}. The tree joins types by their distance on the map."
        ]
        return page("repertoire.html", naming.path.parent.stem, notes=notes)

    @routes.get("/api/state")
    def state() -> dict[str, Any]:
        with naming.lock:
            naming.refresh()
            return {"revision": naming.revision, "problems": list(naming.problems)}

    @routes.get("/api/map")
    def whole_map() -> dict[str, Any]:
        with naming.lock:
            return map_data(naming.names, naming.map) | {"revision": naming.revision}

    @routes.post("/api/units")
    def described() -> list[dict[str, Any]]:
        return [
            describe(units[at], band) | {"id": at, "recording": numbers[units[at].path]}
            for at in positions(body(), "ids", len(units), _MOST_DESCRIBED)
        ]

    @routes.post("/api/assign")
    def assign() -> dict[str, Any]:
        with naming.lock:
            changes.append(naming.assign(positions(body(), "ids", len(units)), field(body(), "name", str)))
            return {"change": len(changes) - 1, "revision": naming.revision}

    @routes.post("/api/undo")
    def undo() -> dict[str, Any]:
        with naming.lock:
            naming.restore(changes[position("change", body().get("change"), len(changes))])
            return {"revision": naming.revision}

    @routes.get("/export")
    def export() -> flask.Response:
        with naming.lock:
            places = dict(zip(MAP_COLUMNS, naming.map.T.tolist()))
            events = [replace(unit, extra=_without(unit.extra, places)) for unit in naming.events()]
        return download(events, naming.path.name, extra=places, always=["verdict"])

    return routes


def _without(cells: Mapping[str, str] | None, names: Collection[str]) -> dict[str, str]:
    return {name: cell for name, cell in (cells or {}).items() if name.lower() not in names}
