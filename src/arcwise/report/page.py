"""Pages: each is one HTML file that holds its own pictures and sounds, and fetches nothing."""

import base64
import os
from collections.abc import Iterator
from importlib import resources

import jinja2

from arcwise.errors import problems_so_far
from arcwise.io.output import text_output
from arcwise.report import palette
from arcwise.report.names import without_folders

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("arcwise.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals["palette"] = palette
_TEMPLATES.filters["without_folders"] = without_folders
_TEMPLATES.filters["percent"] = "{:.1%}".format


def data_uri(media_type: str, content: bytes) -> str:
    """A file's content in the form of an address."""
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def _asset(name: str) -> str:
    """A script or style sheet as it is, where ``include`` would read its braces as a template's."""
    return (resources.files("arcwise.report") / "templates" / name).read_text(encoding="utf-8")


def render_page(template: str, *, title: str, **context: object) -> Iterator[str]:
    """Fill one of ``report/templates``, piece by piece. Generators are drawn as it goes."""
    context = {"problems": problems_so_far(), "asset": _asset, **context}
    return _TEMPLATES.get_template(template).generate(title=without_folders(title), **context)


def write_page(path: str | os.PathLike[str], template: str, *, title: str, **context: object) -> None:
    """Write a page whole or not at all."""
    with text_output(path, template) as file:
        file.writelines(render_page(template, title=title, **context))
