"""How a run ends: problems become single lines on standard error, and an exit status."""

import io
import logging
import os
import sys
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import click

from arcwise.cli._console import say
from arcwise.errors import InputError, InputWarning

PARTLY_DONE, NOT_DONE = 1, 2
INTERRUPTED, PIPE_CLOSED = 130, 141  # What a shell reports for SIGINT and SIGPIPE.


def explain(error: BaseException) -> str:
    """One line for what went wrong."""
    if isinstance(error, MemoryError):
        return "out of memory; try fewer or shorter inputs, or a lower --jobs"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


class _CompileNotice(logging.Handler):
    """Explain the wait when the first kernel starts to compile."""

    given = False

    def emit(self, record: logging.LogRecord) -> None:
        if not self.given:
            self.given = True
            say("Compiling for this processor, as a first run must. This takes some seconds.")


@contextmanager
def _listening() -> Iterator[dict[str, None]]:
    """Collect each distinct ``InputWarning``, from any thread, and shorten other warnings to a line."""
    problems: dict[str, None] = {}

    def show(message: Warning | str, category: type[Warning], *_: object, **__: object) -> None:
        if issubclass(category, InputWarning):
            problems[str(message)] = None
        else:
            say(f"Warning: {message}")

    # Without a writable home matplotlib explains at length that it will use a temporary folder.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    compiler, notice = logging.getLogger("arcwise.compute.jit"), _CompileNotice()
    compiler.setLevel(logging.INFO)
    compiler.addHandler(notice)
    try:
        with warnings.catch_warnings(action="always", category=InputWarning):
            warnings.showwarning = show
            yield problems
    finally:
        compiler.removeHandler(notice)
        for problem in problems:
            say(f"Problem: {problem}")


@contextmanager
def reporting_outcome() -> Iterator[dict[str, None]]:
    """Run a command, list its problems and exit with its status. Yields the problems so far, in order."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with _listening() as problems:
            yield problems
            sys.stdout.flush()
    except (click.ClickException, click.exceptions.Exit):
        raise
    except BrokenPipeError:
        _abandon_output()
        sys.exit(PIPE_CLOSED)
    except KeyboardInterrupt:
        say("Interrupted.")
        sys.exit(INTERRUPTED)
    except (InputError, OSError, MemoryError) as error:
        say(f"Error: {explain(error)}")
        try:
            sys.stdout.flush()
        except OSError:
            _abandon_output()
        sys.exit(NOT_DONE)
    except Exception:
        # A fault in arcwise. Python's own status would be 1, which here means "done".
        traceback.print_exc()
        sys.exit(NOT_DONE)
    if problems:
        sys.exit(PARTLY_DONE)


def _abandon_output() -> None:
    """Keep Python from trying again, as it exits, to flush what standard output would not take."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
