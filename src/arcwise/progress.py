"""Progress bars. Long work always reports its progress, and nothing is drawn unless a caller has asked."""

import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_shown: ContextVar[bool] = ContextVar("shown", default=False)


def printable(text: object) -> str:
    """One line, with control characters spelt out so that a terminal cannot act on them."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(text))


def counted(number: int, noun: str) -> str:
    """Such as "1 file" or "2,000 files"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


@contextmanager
def showing_progress(wanted: bool = True) -> Iterator[None]:
    """Draw the progress of the work inside, if standard error is a terminal or a notebook."""
    token = _shown.set(wanted or _shown.get())
    try:
        yield
    finally:
        _shown.reset(token)


@contextmanager
def progress(task: str, total: float | None, *, unit: str = "") -> Iterator[Callable[..., None]]:
    """Yield ``advance(amount=1)``, for any thread to call.

    A float ``total`` is shown to two places, as hours are, and None shows only that work goes on.
    """
    if not (_shown.get() and (sys.stderr.isatty() or "ipykernel" in sys.modules)):
        yield lambda amount=1: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

    digits = ",.2f" if isinstance(total, float) else ",.0f"
    count = TextColumn(f"{{task.completed:{digits}}} of {{task.total:{digits}}} {unit}".rstrip())
    figures = [TimeElapsedColumn()] if total is None else [count, TimeRemainingColumn(), TextColumn("left")]
    columns = TextColumn("{task.description}", markup=False), BarColumn(), *figures
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        row = bar.add_task(printable(task), total=total)
        yield lambda amount=1: bar.advance(row, amount)


def first_of(names: Sequence[object]) -> str:
    return f"{names[0]}{f' and {len(names) - 1:,} more' * (len(names) > 1)}"


def duration_in_words(hours: float) -> str:
    return f"{hours:,.2f} hours" if hours >= 1 else f"{60 * hours:.3g} min"
