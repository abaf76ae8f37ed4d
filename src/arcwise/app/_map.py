"""The routes of a repertoire's map."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import flask

from arcwise.app._requests import body, download, field, page, positions
from arcwise.app._sound import add_sound_routes
from arcwise.models.repertoire import MAP_COLUMNS
from arcwise.report.calls import describe
from arcwise.report.excerpts import highest_rate
from arcwise.report.repertoire import map_data, shared_band
from arcwise.study.naming import Naming
from arcwise.study.types_sheet import other_columns

_MOST_DESCRIBED, _RATES_READ = 500, 20


def map_routes(naming: Naming) -> flask.Blueprint:
    routes, units = flask.Blueprint("map", __name__), naming.units
    numbers = {path: at for at, path in enumerate(dict.fromkeys(unit.path for unit in units))}
    paths = list(numbers)
    add_sound_routes(routes, lambda: paths)
    band = shared_band(units, highest_rate(paths[:: len(paths) // _RATES_READ + 1]))
    data = map_data([unit.label for unit in units], naming.map)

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
            changes = [
                {"id": number, "given": list(types.items())} for number, types in naming.changes.items()
            ]
            return data | {"changes": changes, "revision": naming.revision}

    @routes.post("/api/units")
    def described() -> list[dict[str, Any]]:
        return [
            describe(units[at], band) | {"id": at, "recording": numbers[units[at].path]}
            for at in positions(body(), "ids", len(units), _MOST_DESCRIBED)
        ]

    def changed(action: Callable[[], object]) -> dict[str, int]:
        """With the revision before, by which a tab sees whether it had missed a change."""
        with naming.lock:
            naming.refresh()
            before = naming.revision
            action()
            return {"before": before, "revision": naming.revision}

    @routes.post("/api/assign")
    def assign() -> dict[str, int]:
        return changed(
            lambda: naming.assign(positions(body(), "ids", len(units)), field(body(), "name", str))
        )

    @routes.post("/api/undo")
    def undo() -> dict[str, int]:
        return changed(lambda: naming.undo(field(body(), "change", int)))

    @routes.get("/export")
    def export() -> flask.Response:
        with naming.lock:
            events = [replace(unit, extra=None) for unit in naming.events()]
        extra = dict(zip(MAP_COLUMNS, naming.map.T.tolist())) | other_columns(units)
        return download(events, naming.path.name, extra=extra, always=["verdict"])

    return routes
