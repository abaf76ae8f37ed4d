"""The one form in which every command and model holds its inputs."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from arcwise.compute.threads import batches
from arcwise.display import TableResult, some_of
from arcwise.errors import InputError, attempt, collecting_problems, error_context, skipping_errors
from arcwise.files import FilePath
from arcwise.io.items import LONGEST_CLIP, ItemLike, try_items
from arcwise.io.output import path_in
from arcwise.io.recordings import Recording
from arcwise.io.tables import event_columns, extra_columns, renamed_beside
from arcwise.progress import counted, progress
from arcwise.signals.clicks import Clicks
from arcwise.signals.event import Event
from arcwise.signals.item import Item
from arcwise.signals.sound import Sound

_BATCH = 64  # Files read at a time.
_BATCH_SECONDS = 600.0  # Of events cut at a time, so that an MP3 is decoded once for hundreds of them.


@dataclass(frozen=True)
class Entry:
    """One input. A file that could not be listed holds its error, so that it never costs the rest."""

    name: str  # The path as the user would type it, with the span, row or channel where a file has several.
    item: Any  # A path or an event until it is read, and then an item; or else an InputError.
    label: Any = None
    group: Any = None
    verdict: str | None = None
    sensor: str | None = None  # The column, for one channel of a table of samples.
    path: FilePath | None = None  # The table of numbers that holds the item.
    as_clicks: bool = False  # Whether a sound stands for the clicks in it.
    extra: Mapping[str, str] | None = None  # The other cells of its row, if a table listed it.

    @classmethod
    def of(cls, given: ItemLike, group: Any = None) -> "Entry":
        if isinstance(given, Event):
            label = None if given.label == "" else given.label
            return cls(given.name, given, label, group or str(given.path), given.verdict, extra=given.extra)
        return (
            cls(getattr(given, "name", None) or "", given)
            if isinstance(given, Item)
            else cls(str(given), given)
        )

    def labelled(self, label: Any) -> "Entry":
        """With another label, which an event takes too."""
        is_mark = isinstance(self.item, Event) and label is not None
        return replace(self, label=label, item=replace(self.item, label=label) if is_mark else self.item)

    @property
    def span(self) -> Event | None:
        """The stretch of a recording that it is, if it is one."""
        return self.item if isinstance(self.item, Event) else getattr(self.item, "source", None)

    @property
    def file(self) -> FilePath:
        """The file that holds it, or else its name."""
        return self.path or (self.span.path if self.span else self.name)

    def place(self) -> tuple[str, float | None, float | None]:
        """Its path, start and end, for a table. An item that is no stretch of a recording has only a name."""
        if (span := self.span) is None:
            return self.name, None, None
        return str(span.path), round(span.start, 7), round(span.end, 7)


@dataclass(repr=False)
class Dataset(TableResult):
    """Items with their labels and groups, and what had to be left out.

    Attributes
    ----------
    items : list of items
    labels : list
        None for an item that has none.
    groups : list, or None if no item has one
        Where only some items have a group, each of the rest is a group of its own.
    names : list of str
    problems : list of str
        One line for each input that was left out, or used only in part.
    """

    entries: list[Entry]
    problems: list[str] = field(default_factory=list)
    source: FilePath | None = None  # The one file or folder that it was listed from, for messages.

    def __len__(self) -> int:
        return len(self.entries)

    @property
    def items(self) -> list[Any]:
        return [entry.item for entry in self.entries]

    @property
    def labels(self) -> list[Any]:
        return [entry.label for entry in self.entries]

    @property
    def names(self) -> list[str]:
        return [entry.name for entry in self.entries]

    @property
    def groups(self) -> list[Any] | None:
        if all(entry.group is None for entry in self.entries):
            return None
        return [entry.name if entry.group is None else entry.group for entry in self.entries]

    def take(self, positions: Iterable[int]) -> "Dataset":
        """The items at these positions."""
        return Dataset([self.entries[at] for at in positions], self.problems)

    def columns(self) -> dict[str, list[Any]]:
        """What `to_frame` shows."""
        return {
            "name": self.names,
            "item": self.items,
            "label": self.labels,
            "group": self.groups or [None] * len(self),
        }

    def places(self, table: FilePath | None) -> tuple[list[str], list[list[Any]]]:
        """Headings and rows that say where each item is. Times come only if some are parts of files."""
        is_timed = any(entry.span and entry.name != str(entry.span.path) for entry in self.entries)
        rows = [
            [path_in(table, path) if e.span else path, *span * is_timed]
            for e in self.entries
            for path, *span in [e.place()]
        ]
        return ["path", *["start_s", "end_s"] * is_timed], rows

    def with_given_columns(self, table: list[list[Any]]) -> list[list[Any]]:
        """A header and a row for each item, followed by whatever else the items' own table said of them."""
        given = event_columns([entry.span or Event("", 0, 0) for entry in self.entries])
        given |= {"label": self.labels, "verdict": [entry.verdict for entry in self.entries]}
        del given["path"], given["start_s"], given["end_s"]
        given = {name: cells for name, cells in given.items() if any(cell is not None for cell in cells)}
        given |= renamed_beside(given, extra_columns([entry.extra for entry in self.entries]))
        # Nothing that was given may pass for the result.
        roles = "path", "label", "weak label", "score", "verdict"
        given = renamed_beside(dict.fromkeys(table[0], ()), given, roles)
        columns = ([heading, *cells] for heading, cells in given.items())
        return [[*own, *more] for own, *more in zip(table, *columns)]

    def read(
        self,
        check: Callable[[Item], object] | None = None,
        *,
        strict: bool = False,
        argument: str = "X",
        task: str = "Reading",
        longest: float | None = LONGEST_CLIP,
        n_jobs: int | None = None,
    ) -> Iterator[Entry]:
        """Yield each entry with its item in memory, holding only a batch at a time.

        One that is unreadable or that ``check`` refuses is reported and left out, or if ``strict`` raises.
        """

        def finished(entry: Entry, item: Item | InputError, position: int) -> Entry:
            if isinstance(item, InputError):
                raise item
            item = Clicks.detect(item) if entry.as_clicks and isinstance(item, Sound) else item
            with error_context(entry.name or f"{argument}[{position}]"):
                _ = check and check(item)
            return replace(entry, item=item, as_clicks=False)

        def results() -> Iterator[Entry | InputError]:
            with progress(task, len(self)) as advance:
                for batch in batches(enumerate(self.entries), lambda pair: _share_of_batch(pair[1])):
                    items = try_items([entry.item for _, entry in batch], n_jobs=n_jobs, longest=longest)
                    for (at, entry), item in zip(batch, items):
                        advance()
                        yield finished(entry, item, at) if strict else attempt(finished, entry, item, at)

        return skipping_errors(results())

    def loaded(self, check: Callable[[Item], object] | None = None, **options: Any) -> "Dataset":
        """All that `read` yields, in memory."""
        with collecting_problems() as problems:
            entries = list(self.read(check, **options))
        return Dataset(entries, [*self.problems, *problems])

    def recordings(
        self, channel: int | None = None, *, strict: bool = False
    ) -> Iterator[tuple[Entry, Recording]]:
        """Yield each entry as a recording, reading only its header. Errors are as for `read`."""

        def measured(entry: Entry) -> tuple[Entry, Recording]:
            if isinstance(entry.item, InputError):
                raise entry.item
            with error_context(
                entry.name if isinstance(entry.item, Item) else getattr(entry.item, "origin", None)
            ):
                recording = Recording.of(entry.item, None if entry.sensor else channel)
            return entry, replace(recording, path=entry.path or recording.path)

        return skipping_errors(measured(each) if strict else attempt(measured, each) for each in self.entries)

    def __str__(self) -> str:
        labels = some_of(dict.fromkeys(label for label in self.labels if label is not None))
        return (
            f"{counted(len(self), 'item')}, labelled {labels}."
            if labels
            else f"{counted(len(self), 'item')}."
        )


def _share_of_batch(entry: Entry) -> float:
    return entry.item.duration / _BATCH_SECONDS if isinstance(entry.item, Event) else 1 / _BATCH
