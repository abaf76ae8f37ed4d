"""One look for every plot. Figures are made without pyplot, so they need no display and share no state."""

import io
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import matplotlib
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from arcwise.errors import InputError
from arcwise.outputs import replacing
from arcwise.report.page import data_uri
from arcwise.report.palette import COLOURS, INK, MUTED, RAMP, RULE

SHADES = LinearSegmentedColormap.from_list("arcwise", RAMP)

_STYLE: dict[Any, Any] = {
    "axes.edgecolor": MUTED,
    "axes.formatter.use_mathtext": False,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.color": RULE,
    "legend.frameon": False,
    "svg.fonttype": "none",  # The browser draws the text, and it has fonts for every script.
    "svg.hashsalt": "arcwise",
    "text.color": INK,
    "text.parse_math": False,  # A label may hold dollar signs.
    "text.usetex": False,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}


@contextmanager
def styled() -> Iterator[None]:
    """Decorate each function that draws, as ``@styled()``."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


class NotebookFigure(Figure):
    """A notebook shows a plain figure only once pyplot has been imported."""

    def _repr_png_(self) -> bytes:
        _draw(self, drawing := io.BytesIO(), "png")
        return drawing.getvalue()


def new_figure(width: float = 8, height: float = 4) -> Figure:
    """An empty figure, in inches, that lays itself out."""
    return NotebookFigure((width, height), dpi=120, layout="constrained")


@styled()
def _draw(figure: Figure, file: Path | IO[bytes], format: str) -> None:
    figure.savefig(file, format=format, metadata={"Date": None} if format == "svg" else None)


def save_figure(figure: Figure, path: str | os.PathLike[str], writer: str = "figure") -> None:
    """Write a figure, whole or not at all, in the format that its extension names."""
    format = Path(path).suffix[1:].lower() or "png"
    if format == "pgf" or format not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(f"{path}: cannot draw a .{format} file; use .png, .svg or .pdf")
    with replacing(path, writer) as scratch:
        _draw(figure, scratch, format)


def figure_uri(figure: Figure) -> str:
    """A figure as the ``src`` of an image in a page."""
    _draw(figure, drawing := io.BytesIO(), "svg")
    return data_uri("image/svg+xml", drawing.getvalue())
