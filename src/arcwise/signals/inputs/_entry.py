"""An item that is named now and read later."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from arcwise.compute.threads import batches
from arcwise.errors import InputError
from arcwise.signals.clicks import Clicks
from arcwise.signals.event import Event, FilePath
from arcwise.signals.items import LONGEST_CLIP, Item, ItemLike, try_items
from arcwise.signals.sound import Sound

_BATCH = 32  # Files read at a time.
_BATCH_SECONDS = 600.0  # Of events cut at a time.


@dataclass(frozen=True)
class Entry:
    """An item that an argument stands for."""

    name: str  # The path as the user would type it, with the span, row or channel where a file has several.
    item: ItemLike | InputError  # A path or an event until `load_entries` reads it.
    label: str | None = None
    group: str | None = None
    files: tuple[FilePath, ...] = ()  # All that it is read from, which no output may overwrite.
    channel: str | None = None  # The column, for one channel of a table of samples.
    as_clicks: bool = False  # Whether a sound stands for the clicks in it.


def load_entries(
    entries: Sequence[Entry], *, n_jobs: int | None = None, longest: float | None = LONGEST_CLIP
) -> Iterator[Item | InputError]:
    """Each entry's item, or its error, in order. Only a batch is held at a time."""
    for batch in batches(entries, _share_of_batch):
        readable = [entry.item for entry in batch if not isinstance(entry.item, InputError)]
        loaded = iter(try_items(readable, n_jobs=n_jobs, longest=longest))
        for entry in batch:
            item = entry.item if isinstance(entry.item, InputError) else next(loaded)
            try:
                yield Clicks.detect(item) if entry.as_clicks and isinstance(item, Sound) else item
            except InputError as error:
                yield error


def _share_of_batch(entry: Entry) -> float:
    """Events are batched by their length, so that an MP3 is decoded once for hundreds of them."""
    return entry.item.duration / _BATCH_SECONDS if isinstance(entry.item, Event) else 1 / _BATCH
