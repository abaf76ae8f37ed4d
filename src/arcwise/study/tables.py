"""Read what a study is made from: tables of hits with the records of their searches, and recordings."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress, repeat, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from arcwise.errors import InputError, attempt, notify, skipping_errors, warn
from arcwise.files import AUDIO_SUFFIXES, FilePath, files_in, is_file, loosely, names_in, real_path
from arcwise.io.dataset import Entry
from arcwise.io.examples import UNNAMED_LABEL
from arcwise.io.listing import (
    TABLE_SUFFIXES,
    Inputs,
    leading_tables,
    list_events,
    list_recordings,
    named_paths,
)
from arcwise.io.options import ReadOptions
from arcwise.io.tables import Locator, read_parts
from arcwise.progress import first_of
from arcwise.signals.event import Event
from arcwise.study.columns import HitColumns
from arcwise.study.edited import anchored, renamed
from arcwise.study.folder import is_review, round_number
from arcwise.study.pairing import ROUNDING
from arcwise.workflows.record import Record, read_record, record_path, relocated, tallies_of, with_labels

_ENDINGS = re.compile(r"\.[^\d].*")  # A SoundTrap's names have a dot, and then its time.


@dataclass(frozen=True)
class Table:
    """The hits of one or more searches, and what is known of where those looked."""

    rows: HitColumns
    verdicts: list[Event] = field(default_factory=list)  # The marks and verdicts that came with them.
    records: list[Record] = field(default_factory=list)
    presumed: dict[str, float] = field(default_factory=dict)  # Labels that have no record, and their low Hz.
    covered: list[str] | None = None  # The recordings that those were sought in, if not all.
    thinned: list[str] = field(default_factory=list)  # Recordings that have lost hits since their search.


def table_of(events: Iterable[Event], record: Record | None = None, marks: Sequence[Event] = ()) -> Table:
    return _table(*_gathered([list(events)]), record, marks)


def joined(tables: Iterable[Table]) -> Table:
    """Each is let go once it is taken in, since there may be one for every recording of a season."""
    whole, covered = Table(HitColumns()), list[str]()
    is_bounded = True
    for table in tables:
        whole.rows.join(table.rows)
        for name in "verdicts", "records", "thinned":
            getattr(whole, name).extend(getattr(table, name))
        if not table.records:
            whole.presumed.update(table.presumed)
            covered += table.covered or ()
            is_bounded &= table.covered is not None
    return replace(whole, covered=covered if is_bounded else None)


def relabelled(table: Table, label_now: Callable[[str], str]) -> Table:
    """Its hits and effort with their labels as they are called now. Its rows are changed in place."""
    names = {label: label_now(label) for label in set(table.rows["label"])}
    table.rows.columns["label"] = [names[label] for label in table.rows["label"]]
    presumed = {label_now(label): low for label, low in table.presumed.items()}
    return replace(table, presumed=presumed, records=[with_labels(each, label_now) for each in table.records])


def read_hits(source: Inputs, **options: Any) -> Table:
    """From a table, a folder of tables, a `Search`, a DataFrame or events."""
    if not isinstance(source, str | os.PathLike):
        record = getattr(source, "record", None)
        return table_of(list_events(source, **options), record, record.marks if record else ())
    if Path(source).is_dir():
        return _read_folder(source, options)
    rows, judged, record = _read_with_record(source, options)
    record, thinned = _checked(record, rows, source) if record else (None, [])
    marks = record.marks if record and not round_number(source) else []  # A review has its own.
    return replace(_table(rows, judged, record, marks), thinned=thinned)


def leading_hits(paths: Sequence[str], **options: Any) -> list[str]:
    """The first path, and those after it that are tables of hits or folders of them, and not recordings."""

    def holds_hits(path: str) -> bool:
        if is_review(path):
            return True
        is_folder = Path(path).is_dir()
        files = (
            ([] if names_in(path, AUDIO_SUFFIXES) else names_in(path, TABLE_SUFFIXES))
            if is_folder
            else [path]
        )
        return any(
            leading_tables([file], options.get("encoding"), options.get("columns") or {})
            for file in files[:3]
        )

    return [*paths[:1], *takewhile(holds_hits, paths[1:])]


def recording_paths(recordings: Inputs, encoding: str | None = None) -> list[str]:
    """The files that some inputs stand for, whether or not they can be opened."""
    folders = [names_in(path, AUDIO_SUFFIXES) for path in named_paths(recordings) if Path(path).is_dir()]
    if (
        folders
        and all(folders)
        and len(folders) == (len(recordings) if isinstance(recordings, list | tuple) else 1)
    ):
        return list(chain.from_iterable(folders))  # Several times as quick, which a season needs.

    def path(entry: Entry) -> str | InputError:
        if isinstance(entry.item, Event) and entry.item.label:
            raise InputError(
                f"{entry.item.origin}: is a mark, not a recording: give its table with --verdicts"
            )
        if isinstance(entry.item, InputError):
            return entry.item
        return str(
            entry.item if isinstance(entry.item, str | os.PathLike) else entry.path or entry.place()[0]
        )

    return list(skipping_errors(map(path, list_recordings(recordings, encoding=encoding).entries)))


def named(event: Event) -> Event:
    """With its label as text, as a table holds it. One that has none gets the name that a finder gives it."""
    is_named = isinstance(event.label, str) and event.label
    return event if is_named else replace(event, label=str(event.label) or UNNAMED_LABEL)


def as_marks(events: Iterable[Event]) -> list[Event]:
    return [replace(named(event), verdict=event.verdict or "POS") for event in events]


def _gathered(parts: Iterable[Sequence[Event]]) -> tuple[HitColumns, list[Event]]:
    """Also gives those that have a verdict."""
    rows, judged = HitColumns(), list[Event]()
    for part in parts:
        rows.add(events := list(map(named, part)))
        judged += (event for event in events if event.verdict)
    return rows, judged


def _table(rows: HitColumns, judged: list[Event], record: Record | None, marks: Sequence[Event]) -> Table:
    if record:
        return Table(rows, [*as_marks(marks), *judged], [record])
    (labels, codes), lows = rows.coded("label"), np.nan_to_num(rows["low"])
    groups = np.split(lows[np.argsort(codes)], np.cumsum(np.bincount(codes))[:-1])
    presumed = {
        label: float(np.median(own)) for label, own in zip(labels, groups) if label not in ("NEG", "UNK")
    }
    return Table(rows, [*as_marks(marks), *judged], [], presumed)


def _read_folder(folder: FilePath, options: dict[str, Any]) -> Table:
    """Where each recording has its own table, one that has none was not searched."""
    if names_in(folder, AUDIO_SUFFIXES) and not names_in(folder, TABLE_SUFFIXES):
        raise InputError(f"{folder}: is a folder in which no review has searched; name a table of hits")
    by_stem, are_own = defaultdict(list), []
    for path in options.get("among", ()):
        by_stem[_stem(path)].append(path)

    def read(file: Path) -> Table:
        own = options | {"among": by_stem[_stem(file)]} if _stem(file) in by_stem else options
        table = read_hits(file, **own)
        paths = list(set(map(str, table.rows["path"])))
        are_own.append(_stem(file) in by_stem or _stem(file) in map(_stem, paths))
        if are_own[-1] and not paths:
            found = attempt(Locator(file, ReadOptions(**own)).paths, [""])
            paths = [] if isinstance(found, InputError) else found
        return replace(table, covered=paths)

    whole = joined(map(read, _tables_in(folder, options)))
    if not are_own:
        raise InputError(f"{folder}: holds no table of hits")
    return whole if any(are_own) else replace(whole, covered=None)


def _tables_in(folder: FilePath, options: dict[str, Any]) -> Iterator[Path]:
    for file in files_in(folder, TABLE_SUFFIXES):
        if any(parent.suffix == ".review" for parent in file.parents):
            continue
        if leading_tables([str(file)], options.get("encoding"), options.get("columns") or {}):
            yield file
        else:
            notify(file, "is not a table of hits, and is passed over")


def _stem(path: FilePath) -> str:
    """What ``dawn.wav`` shares with ``dawn.BirdNET.results.csv``."""
    return _ENDINGS.sub("", loosely(Path(path).stem))


def _read_with_record(
    table: FilePath, options: dict[str, Any]
) -> tuple[HitColumns, list[Event], Record | None]:
    record, moved = read_record(table)
    among = [*options.get("among", ()), *(record.clocks if record else ())]
    # A search may find more hits than a table is allowed, and hours of work must not then be refused.
    parts = read_parts(table, is_limited=record is None, **options | {"among": list(dict.fromkeys(among))})
    parts = (anchored(events, table) for events in parts)
    if record and not options.get("audio"):
        parts = (renamed(own, {path: moved(str(path)) for path in {e.path for e in own}}) for own in parts)
    rows, judged = _gathered(parts)
    if record is None:
        return rows, judged, None
    # The record's recordings are looked for just as the table's are.
    paths = [*record.clocks, *(str(event.path) for event in [*record.marks, *record.examples.values()])]
    paths = [path for path in dict.fromkeys(paths) if options.get("audio") or not is_file(path)]
    found = dict(zip(paths, Locator(table, ReadOptions(**options)).paths(paths)))
    return rows, judged, relocated(record, lambda path: found.get(path, path))


def _checked(record: Record, rows: HitColumns, table: FilePath) -> tuple[Record | None, list[str]]:
    """The record, unless the table holds hits that its search did not find; and where hits have gone."""
    is_scored = ~np.isnan(rows["score"])
    has_scores, scored = is_scored.any(), compress(zip(rows["path"], rows["score"]), is_scored)
    found = tallies_of(scored if has_scores else zip(rows["path"], repeat(0)))
    found = {real_path(path): tally for path, tally in found.items()}
    if has_scores and not set(map(real_path, record.clocks)).issuperset(found):
        notify(record_path(table), "is about other recordings than the table beside it, and is passed over")
        return None, []
    if record.tallies is None:
        return record, []
    noted, thinned = {real_path(path): tally for path, tally in record.tallies.items()}, []
    for path in sorted(noted.keys() | found.keys()):
        (count, total), (before, sum_before) = found.get(path, (0, 0)), noted.get(path, (0, 0))
        if count < before:
            thinned.append(path)
        elif has_scores and (count > before or abs(total - sum_before) > ROUNDING * count):
            warn(f"{record_path(table)}: is of another search than the table beside it, and is passed over")
            return None, []
    if thinned:
        problem = f"{first_of(thinned)}: hits of the search are no longer in {table}, so no 0 is given there"
        record = replace(record, problems=[*record.problems, problem])
    return record, thinned
