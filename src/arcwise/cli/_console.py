"""What a person sees. Labels and file names pass through here, so nothing is read as markup or an escape."""

import io
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout

_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """One line, with control characters spelt out so that a terminal cannot act on them."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(line: object = "") -> None:
    """Print a line about the run, on standard error."""
    print(printable(line), file=sys.stderr, flush=True)


def echo(line: object = "") -> None:
    """Print a line of the result, on standard output."""
    print(printable(line), flush=True)


def counted(number: int, noun: str) -> str:
    """Such as "1 file" or "2,000 files"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def shares_line(shares: dict[str, float]) -> str:
    """Each view's part in a decision, largest first."""
    ranked = sorted(shares.items(), key=lambda pair: -pair[1])
    return "Views: " + ", ".join(f"{view} {share:.0%}" for view, share in ranked)


def echo_table(rows: Iterable[Sequence[object]]) -> None:
    """Print rows in aligned columns, however wide the terminal."""
    from rich.cells import cell_len, set_cell_size

    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells)]
    for row in cells:
        echo("  ".join(map(set_cell_size, row, widths)).rstrip())


@contextmanager
def terminal_safe() -> Iterator[None]:
    """Wrap the writing of a file to standard output. A pipe gets it as it is.

    A terminal gets it at the end, clear of any progress bar, and with control characters spelt out.
    """
    if not sys.stdout.isatty():
        yield
        return
    with redirect_stdout(io.StringIO()) as held:
        yield
    for line in held.getvalue().split("\n")[:-1]:
        print("\t".join(map(printable, line.split("\t"))))


@contextmanager
def progress(task: str, total: float | None, *, unit: str = "") -> Iterator[Callable[..., None]]:
    """Show a bar while standard error is a terminal. Yields ``advance(amount=1)``, for any thread to call.

    A float ``total`` is shown to two places, as hours are, and None shows only that work goes on.
    """
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda amount=1: None
        return
    digits = ",.2f" if isinstance(total, float) else ",.0f"
    count = TextColumn(f"{{task.completed:{digits}}} of {{task.total:{digits}}} {unit}".rstrip())
    figures = [TimeElapsedColumn()] if total is None else [count, TimeRemainingColumn(), TextColumn("left")]
    title = TextColumn("{task.description}", markup=False)
    with Progress(
        title, BarColumn(), *figures, console=console, transient=True, redirect_stdout=False
    ) as bar:
        row = bar.add_task(printable(task), total=total)
        yield lambda amount=1: bar.advance(row, amount)
