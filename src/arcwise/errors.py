"""What arcwise raises and warns of."""

from collections.abc import Iterator
from contextlib import contextmanager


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
def blaming(source: object) -> Iterator[None]:
    """Put a file, row or argument in front of any ``InputError`` raised inside."""
    try:
        yield
    except InputError as error:
        error.args = (f"{source}: {error}",)
        raise
