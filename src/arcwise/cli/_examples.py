"""Read labelled examples, going on without those that cannot be used."""

from collections.abc import Callable, Iterator, Sequence

from arcwise.cli._common import skip
from arcwise.cli._console import progress
from arcwise.cli._paths import protect
from arcwise.errors import InputError, blaming
from arcwise.signals.inputs import Entry, load_entries
from arcwise.signals.items import Item


def usable(
    entries: Sequence[Entry], check: Callable[[Item], None], task: str, n_jobs: int | None
) -> Iterator[tuple[Entry, Item]]:
    """Each entry that can be read and passes ``check``, with its item. The others are listed as problems."""
    protect(file for entry in entries for file in entry.files)
    any_usable = False
    with progress(task, len(entries)) as advance:
        for entry, item in zip(entries, load_entries(entries, n_jobs=n_jobs)):
            advance()
            try:
                if isinstance(item, InputError):
                    raise item
                with blaming(entry.name):
                    check(item)
            except InputError as error:
                if len(entries) == 1:
                    raise
                skip(error)
            else:
                any_usable = True
                yield entry, item
    if not any_usable:
        raise InputError("none of the inputs could be used")
