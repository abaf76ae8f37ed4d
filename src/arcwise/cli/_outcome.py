"""How a run ends: problems become single lines on standard error, and an exit status."""

import errno
import io
import logging
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

import click

from arcwise.cli._console import say
from arcwise.errors import InputError, Problems, collecting_problems, interruptible
from arcwise.progress import showing_progress

PARTLY_DONE, NOT_DONE = 1, 2
INTERRUPTED, PIPE_CLOSED = 130, 141  # What a shell reports for SIGINT and SIGPIPE.
_COMPILING = "Compiling for this processor, as a first run must. This takes some seconds."


def explain(error: BaseException) -> str:
    """One line for what went wrong."""
    if isinstance(error, MemoryError):
        return "out of memory; try fewer or shorter inputs, or a lower --jobs"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def is_closed_pipe(error: BaseException) -> bool:
    """Whether the reader of the output has stopped. Windows calls that an invalid argument."""
    is_invalid = isinstance(error, OSError) and error.errno == errno.EINVAL and error.filename is None
    return isinstance(error, BrokenPipeError) or (os.name == "nt" and is_invalid)


class _Notices(logging.Handler):
    """Print what the library logs. A choice that holds for many files, or a wait to compile, is said once."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[object] = set()

    def emit(self, record: logging.LogRecord) -> None:
        is_compiling = record.name.endswith(".jit")
        if (key := is_compiling or record.args[-1]) not in self._said:  # type: ignore[index]
            self._said.add(key)
            say(_COMPILING if is_compiling else f"Note: {record.getMessage()}")


@contextmanager
def _listening() -> Iterator[Problems]:
    # Without a writable home matplotlib explains at length that it will use a temporary folder.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    logger, notices = logging.getLogger("arcwise"), _Notices()
    logger.setLevel(logging.INFO)
    logger.addHandler(notices)
    with collecting_problems(quiet=True) as problems, showing_progress():
        try:
            yield problems
        finally:
            logger.removeHandler(notices)
            for problem in problems:
                say(f"Problem: {problem}")


@contextmanager
def reporting_outcome() -> Iterator[None]:
    """Run a command, list its problems and exit with its status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        with _listening() as problems, interruptible():
            yield
            sys.stdout.flush()
    except (click.ClickException, click.exceptions.Exit):
        raise
    except KeyboardInterrupt:
        say("Interrupted.")
        sys.exit(INTERRUPTED)
    except (InputError, OSError, MemoryError) as error:
        if is_closed_pipe(error):
            _abandon_output()
            sys.exit(PIPE_CLOSED)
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
