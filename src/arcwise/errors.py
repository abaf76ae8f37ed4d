"""What arcwise raises and warns of, and how it goes on past a bad input."""

import logging
import threading
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

Result = TypeVar("Result")
Problems = dict[str, None]  # Distinct messages, in the order in which they came.

# Everything that is told of a problem. None stands for Python's own warnings.
_listeners: ContextVar[tuple[Problems | None, ...]] = ContextVar("listeners", default=(None,))


class InputError(ValueError):
    """Bad input. The message is one line that names the file, row or argument, and the cause."""


class InputWarning(UserWarning):
    """Input that could be used only in part, such as a recording that was cut short."""


class MissingExtraError(InputError, ImportError):
    """An optional dependency is needed. The message gives the command that installs it."""


@contextmanager
def needing_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports of an optional dependency."""
    try:
        yield
    except ImportError as error:
        raise MissingExtraError(
            f'{purpose} needs the {extra} extra: run pip install "arcwise[{extra}]"'
        ) from error


@contextmanager
def error_context(source: object) -> Iterator[None]:
    """Put a file, row or argument, if there is one, in front of any ``InputError`` raised inside."""
    try:
        yield
    except InputError as error:
        if source:
            error.args = (f"{source}: {error}",)
        raise


@contextmanager
def interruptible() -> Iterator[None]:
    """Raise Ctrl-C as itself. numba wraps it in a ``SystemError`` for each array that a kernel returns."""
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise


def warn(problem: object) -> None:
    """Report input that was left out, or used only in part."""
    for listener in _listeners.get():
        if listener is None:
            warnings.warn(str(problem), InputWarning, stacklevel=3)
        else:
            listener[str(problem)] = None


def notify(source: object, choice: str) -> None:
    """Log a choice that was made for the user, and that they may want to overrule."""
    logging.getLogger("arcwise").warning("%s: %s", source, choice)


@contextmanager
def collecting_problems(*, quiet: bool = False) -> Iterator[Problems]:
    """Collect what `warn` reports here and on the threads started from here. If ``quiet``, it ends there."""
    problems: Problems = {}
    token = _listeners.set((problems,) if quiet else (*_listeners.get(), problems))
    try:
        yield problems
    finally:
        _listeners.reset(token)


@contextmanager
def collecting_notes() -> Iterator[Problems]:
    """Collect what `notify` logs on this thread, for a page to repeat."""
    notes: Problems = {}
    thread, logger = threading.get_ident(), logging.getLogger("arcwise")

    def keep(record: logging.LogRecord) -> bool:
        if record.thread == thread:
            notes[record.getMessage()] = None
        return True

    logger.addFilter(keep)
    try:
        yield notes
    finally:
        logger.removeFilter(keep)


def problems_so_far() -> list[str]:
    """What the outermost collector holds."""
    return list(next((each for each in _listeners.get() if each is not None), ()))


def attempt(work: Callable[..., Result], *arguments: Any, **options: Any) -> Result | InputError:
    """The result, or the ``InputError`` that stood in its way."""
    try:
        return work(*arguments, **options)
    except InputError as error:
        return error


def skipping_errors(results: Iterable[Result | InputError]) -> Iterator[Result]:
    """Yield the results and report the errors. A lone input's error is raised, since nothing else is left."""
    first, count, succeeded = None, 0, False
    for count, result in enumerate(results, 1):
        if count == 2 and first:
            warn(first)
        if not isinstance(result, InputError):
            succeeded = True
            yield result
        elif count == 1:
            first = result
        else:
            warn(result)
    if count and not succeeded:
        raise first if first and count == 1 else InputError("none of the inputs could be used")
