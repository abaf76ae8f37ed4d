"""What a search did, kept beside its table of hits: a table alone cannot say where nothing was found."""

import json
import os
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, tzinfo
from functools import cache
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

from arcwise.display import Result, some_of
from arcwise.errors import attempt, warn
from arcwise.files import FilePath, is_file, real_path, suffix
from arcwise.io.content import Content, content_of
from arcwise.io.listing import TABLE_SUFFIXES, Inputs, named_paths
from arcwise.io.output import text_output
from arcwise.models.finder import Finder
from arcwise.progress import counted
from arcwise.signals.event import Event
from arcwise.version import __version__
from arcwise.workflows.summary import Effort
from arcwise.workflows.work import Work

_FIELDS = "start", "end", "label", "low", "high", "score", "channel", "verdict"
Tally = tuple[int, float]  # How many hits, and the sum of their scores.


@dataclass(frozen=True, repr=False)
class Record(Result):
    """A search's settings, examples and effort. Labels are text, as they are in its table."""

    version: str
    time: str
    labels: list[str]
    threshold: float
    top: int | None
    channel: int | None
    encoder: str | None  # Empty for one that has no name.
    timezone: str | None
    counts: dict[str, int]  # Of each label's examples.
    problems: list[str]
    sources: list[str]  # The clips, folders and saved finders that it learnt from,
    marks: list[Event]  # and the marks and verdicts.
    examples: dict[str, Event]  # By the name that a hit repeats.
    clocks: dict[str, str | None]  # Of every recording that was to be searched.
    effort: list[Effort]
    is_stopped: bool = False
    contents: dict[str, Content] = field(default_factory=dict)  # So that they are known if they move or go.
    tallies: dict[str, Tally] | None = None  # Of each recording's hits, so that another table is known.
    schedule: str = ""  # The dates and the period of the day that were searched, in words.
    runs: dict[str, int] = field(
        default_factory=dict
    )  # For recordings that came later, in which run, from 0.
    work: str = field(default="", repr=False)  # What the next search need not do again.

    def __str__(self) -> str:
        return f"A search of {counted(len(self.clocks), 'recording')} for {some_of(self.labels)}."


def make_record(
    examples: Inputs,
    finder: Finder,
    labels: Sequence[Any],
    effort: Iterable[Effort],
    clocks: Mapping[FilePath, datetime | None],
    problems: Iterable[str],
    timezone: str | tzinfo | None,
    **settings: Any,
) -> Record:
    sources = [str(path) for path in named_paths(examples) if suffix(path) not in TABLE_SUFFIXES]
    homes = set(map(real_path, sources))

    def is_clip(event: Event) -> bool:
        path = Path(real_path(event.path))
        return event.start == 0 and not homes.isdisjoint(map(str, [path, *path.parents]))

    return Record(
        version=__version__,
        time=datetime.now(UTC).isoformat(),
        labels=list(map(str, labels)),
        encoder=finder.encoder_name_,
        counts={str(label): sum(one.label == label for one in finder.examples_) for label in labels},
        timezone=None if timezone is None else str(timezone),
        problems=list(problems),
        sources=sources,
        marks=[event for event in finder.events_ if not is_clip(event)],
        examples={one.name: one.event for one in finder.examples_ if one.event},
        clocks={str(path): clock.isoformat() if clock else None for path, clock in clocks.items()},
        effort=_joined(effort),
        **settings,
    )


def record_path(table: FilePath) -> Path:
    return Path(f"{real_path(table)}.search.json")


def tallies_of(scores: Iterable[tuple[FilePath, float | None]]) -> dict[str, Tally]:
    """From each hit's recording and score."""
    tallies: dict[str, Tally] = {}
    for path, score in scores:
        if score is not None:
            count, total = tallies.get(str(path), (0, 0))
            tallies[str(path)] = count + 1, total + score
    return tallies


def record_fields(record: Record) -> dict[str, Any]:
    """In JSON's types."""

    def cells(event: Event) -> dict[str, Any]:
        own = {name: getattr(event, name) for name in _FIELDS}
        return {"path": event.path, **own, "label": str(event.label)}

    return vars(record) | {
        "marks": list(map(cells, record.marks)),
        "examples": {name: cells(event) for name, event in record.examples.items()},
        "effort": [each._asdict() for each in record.effort],
    }


def record_from(fields: dict[str, Any]) -> Record:
    """Release 0.2.0 wrote none of the fields that have a default."""
    contents = {path: Content.of_json(own) for path, own in fields.get("contents", {}).items()}
    parts: dict[str, Any] = {
        "marks": [Event(**cells) for cells in fields["marks"]],
        "examples": {name: Event(**cells) for name, cells in fields["examples"].items()},
        "effort": [Effort(**each | {"labels": tuple(each["labels"])}) for each in fields["effort"]],
        "contents": contents,
    }
    return Record(**fields | parts)


def write_record(table: FilePath, record: Record, hits: Iterable[Event]) -> None:
    """Paths are kept whole, with the folder of the table, so that a reader can tell if both have moved."""
    paths = dict.fromkeys(str(each.path) for each in record.effort)
    found = {path: record.contents.get(path) or attempt(content_of, path) for path in paths}
    contents = {path: own for path, own in found.items() if isinstance(own, Content) and own.digest}
    record = relocated(
        replace(record, contents=contents, tallies=tallies_of((hit.path, hit.score) for hit in hits)),
        os.path.abspath,
    )
    with text_output(path := record_path(table), "find") as file:
        file.write(json.dumps({"folder": str(path.parent), **record_fields(record)}, indent=1, default=int))


def read_record(table: FilePath) -> tuple[Record | None, Callable[[str], str]]:
    """The record beside a table, if any, and where each path in the two now leads."""
    if not is_file(path := record_path(table)):
        return None, str
    try:
        fields = json.loads(path.read_bytes())
        folder, record = str(fields.pop("folder")), record_from(fields)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        warn(f"{path}: is not a whole record of a search, and is passed over")
        return None, str

    style = PurePosixPath if folder.startswith("/") else PureWindowsPath  # It may come from another system.

    @cache
    def moved(old: str) -> str:
        here, there = style(folder), style(old)
        if folder == str(path.parent) or there.anchor != here.anchor:
            return old
        shared = len(os.path.commonprefix([here.parts, there.parts]))  # noqa: RUF071
        new = os.path.normpath(
            path.parent.joinpath(*[".."] * (len(here.parts) - shared), *there.parts[shared:])
        )
        return new if Path(new).exists() else old

    return relocated(record, moved), moved


def read_work(table: FilePath | None) -> Work:
    """Of the search that wrote a table. There is none once the table has been deleted."""
    if table and is_file(table):
        with suppress(OSError, ValueError, LookupError, TypeError, zlib.error):
            return Work.of_text(json.loads(record_path(table).read_bytes())["work"])
    return Work()


def relocated(record: Record, place: Callable[[str], str]) -> Record:
    """With every path passed through a function."""
    return replace(
        record,
        sources=list(map(place, record.sources)),
        marks=[replace(event, path=place(str(event.path))) for event in record.marks],
        examples={name: replace(e, path=place(str(e.path))) for name, e in record.examples.items()},
        clocks={place(path): clock for path, clock in record.clocks.items()},
        effort=[each._replace(path=place(str(each.path))) for each in record.effort],
        contents={place(path): content for path, content in record.contents.items()},
        runs={place(path): run for path, run in record.runs.items()},
        tallies=record.tallies and {place(path): tally for path, tally in record.tallies.items()},
    )


def with_labels(record: Record, name: Callable[[str], str]) -> Record:
    """With the labels that it sought passed through a function. Those with one name become one."""
    counts = Counter[str]()
    for label, count in record.counts.items():
        counts[name(label)] += count
    effort = [each._replace(labels=tuple(map(name, each.labels))) for each in record.effort]
    return replace(record, labels=list(counts), counts=dict(counts), effort=effort)


def _joined(effort: Iterable[Effort]) -> list[Effort]:
    """One stretch for each run of sections."""
    joined: list[Effort] = []
    for path, start, end, labels in effort:
        if joined and (joined[-1].path, joined[-1].end) == (path, start):
            start = joined.pop().start
        joined.append(Effort(path, start, end, tuple(map(str, labels))))
    return joined
