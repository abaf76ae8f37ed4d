"""What the routes share: checked fields of a request, the page, and downloads."""

import codecs
import io
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import flask

from arcwise.compute.checks import number, whole_number
from arcwise.errors import InputError
from arcwise.io.tables import write_table
from arcwise.report.page import render_page
from arcwise.signals.event import Event


def page(template: str, title: str, **context: object) -> flask.Response:
    """Its list of problems is kept up to date by its script."""
    html = "".join(render_page(template, title=title, problems=[], served=True, **context))
    return flask.Response(html.encode(errors="replace"), mimetype="text/html")


def download(events: Sequence[Event], name: str, **options: Any) -> flask.Response:
    """With whole paths, so that it can be read from any folder. With no BOM, Excel garbles accents."""
    with TemporaryDirectory() as folder:
        write_table(events, path := Path(folder, name), **options)
        content = codecs.BOM_UTF8 * (path.suffix == ".csv") + path.read_bytes()
    return flask.send_file(io.BytesIO(content), as_attachment=True, download_name=name)


def body() -> dict[str, Any]:
    return field({"request": flask.request.get_json(silent=True)}, "request", dict)


def field(fields: dict[str, Any], name: str, kind: Any, *, optional: bool = False) -> Any:
    value = fields.get(name)
    if value is None and optional:
        return None
    if kind is float:
        return number(name, value)
    if not isinstance(value, kind):
        raise InputError(f"{name} must be a {kind.__name__}")
    return value


def query(name: str, minimum: float = 0, maximum: float = 1e12, default: float | None = None) -> float:
    return number(name, flask.request.args.get(name, default, float), minimum=minimum, maximum=maximum)


def position(name: str, value: Any, count: int) -> int:
    return whole_number(name, value, maximum=count - 1)


def positions(fields: dict[str, Any], name: str, count: int, most: int = 1 << 30) -> list[int]:
    values = field(fields, name, list)
    if len(values) > most or not all(type(value) is int and 0 <= value < count for value in values):
        raise InputError(f"{name} must be at most {most:,} whole numbers from 0 to {count - 1}")
    return values
