"""How results and models show themselves at a prompt and in a notebook."""

from collections.abc import Iterable, Mapping
from html import escape
from importlib import import_module
from itertools import islice
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_ROWS, _MOST_COLUMNS, _MOST_NAMES = 10, 12, 4


class Result:
    """Its ``repr`` is the sentence that it prints. A dataclass that inherits this needs ``repr=False``."""

    def __str__(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        return tagged(self, str(self))


class TableResult(Result):
    """In a notebook, the sentence stands over the first rows of its table."""

    def columns(self) -> Any:
        """What `to_frame` shows: columns by their names, or a list of rows."""
        raise NotImplementedError

    def _repr_html_(self) -> str:
        return as_html(self, self.columns())


class PlottedResult(Result):
    """A result with a figure of its own."""

    def plot(self) -> "Figure":
        """Draw it as a Matplotlib figure, which a notebook shows and ``savefig`` writes."""
        # The only call up to a higher layer. It is made late, so that Matplotlib loads only for a plot.
        return import_module("arcwise.report.plots").plot(self)


def tagged(shown: object, summary: str) -> str:
    """Such as "<Search: 12 hits in 3 min of 2 recordings>"."""
    return f"<{type(shown).__name__}: {summary.removesuffix('.')}>"


def some_of(names: Iterable[object]) -> str:
    """The first few names, with dots if there are more."""
    first = [str(name) for name in islice(names, _MOST_NAMES + 1)]
    if len(first) > _MOST_NAMES:
        first[-1] = "..."
    return ", ".join(first)


def as_html(result: Result, table: Mapping[str, Any] | list[dict[str, Any]]) -> str:
    """A result's sentence, and the top left of a table that is given by columns or by rows."""
    if not isinstance(table, Mapping):
        table = {name: [row[name] for row in table] for name in (table[0] if table else ())}
    sentence = f"<p><b>{type(result).__name__}:</b> {escape(str(result))}</p>"
    n_rows = max(map(len, table.values()), default=0)
    if not n_rows:
        return sentence
    shown = dict(islice(table.items(), _MOST_COLUMNS))
    rows = [_row("td", cells) for cells in islice(zip(*shown.values()), _MOST_ROWS)]
    html = f"{sentence}<table><thead>{_row('th', shown)}</thead><tbody>{''.join(rows)}</tbody></table>"
    if n_rows > _MOST_ROWS or len(table) > _MOST_COLUMNS:
        html += f"<p><code>arcwise.to_frame</code> gives all {n_rows:,} rows of {len(table):,} columns.</p>"
    return html


def _row(tag: str, cells: Iterable[object]) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(_text(cell))}</{tag}>' for cell in cells)}</tr>"


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.3f}"
    return "" if cell is None else str(cell)
