"""The page on which hits are heard, seen and judged, with nothing but a browser."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, takewhile
from pathlib import Path
from typing import Any

from arcwise.files import FilePath
from arcwise.models.finder import Example, Finder
from arcwise.report import media
from arcwise.report.calls import band_for, describe, describe_call
from arcwise.report.excerpts import excerpt, excerpts, fitting, highest_rate
from arcwise.report.names import SentPath, sent_paths
from arcwise.report.page import write_page
from arcwise.signals.event import Event
from arcwise.study.calls import ORDERS, Calls
from arcwise.study.edited import COLUMNS, FOLDER_ID
from arcwise.study.places import Places
from arcwise.study.precision import FEWEST
from arcwise.study.settings import StudySettings
from arcwise.study.sheet import FOUND_COLUMNS
from arcwise.study.study import EARLIER, Study
from arcwise.study.tables import table_of
from arcwise.workflows.record import Record
from arcwise.workflows.search import Search
from arcwise.workflows.sites import Sites

MOST_HITS = 2000
_BARE_SIZE = 240, 176  # Of an example with no sound around it.
_MOST_SAMPLED = 400  # Further hits, for the random sample and for each site and day,
_MOST_EARLIER = 200  # and calls that were judged before and are no longer hits.


def write_search(path: FilePath, found: Search, sites: Sites = None) -> None:
    """The page for a search. A label with no hit shows its best candidate."""
    labels = {hit.label for hit in found.hits}
    write_review(
        path,
        found.hits,
        found.finder,
        summary=str(found),
        nearest=[best for label, best in found.best.items() if label not in labels],
        notes=found.misses(),
        record=found.record,
        sites=sites,
    )


def write_review(
    path: FilePath,
    hits: Sequence[Event],
    finder: Finder,
    *,
    summary: str = "",
    nearest: Sequence[Event] = (),
    notes: Sequence[str] = (),
    record: Record | None = None,
    sites: Sites = None,
) -> None:
    """Write the page for the best hits, and for the ``nearest`` misses of labels that have none.

    Its download repeats every mark and verdict that the finder was given, so that it can be the only table
    that the next search needs.
    """
    study = Study()
    study.take(table_of([*hits, *nearest], record, finder.events_))
    zone = next((hit.clock.tzinfo for hit in hits if hit.clock), None)
    calls = study.calls(StudySettings(sites, timezone=zone))
    held, lists = _held(calls)
    events = list(map(calls.event, held))

    used = {event.example for event in events}
    examples = [one for one in finder.examples_ if one.name in used or one.automatic]
    spans = [_span(one) for one in examples]
    bands = _bands([*events, *spans], [one.sound.rate for one in examples])
    sounds = excerpts([*events, *spans], [bands[e.label] for e in [*events, *spans]], finder.n_jobs)
    numbers = {one.name: number for number, one in enumerate(examples)}
    paths = sent_paths(calls.places.paths)
    shown_sites = _sites(calls.places, paths)

    def call(at: int, sound: dict[str, Any]) -> dict[str, Any]:
        event, hit, verdict = calls.event(at), calls.hit(at), calls.judgements.get(at)
        fields = describe_call(calls, at, bands.get(event.label, (0, 1))) | sound
        file = int(calls.file[at])
        fields |= paths[calls.places.paths[file]]._asdict()
        return fields | {
            "site": shown_sites[file],
            "example": numbers.get(event.example or ""),
            "found": hit and (hit.start, hit.end),
            "judgedScore": verdict and verdict.score,
        }

    def example(one: Example, span: Event, sound: dict[str, Any]) -> dict[str, Any]:
        band = bands[span.label]
        sound = sound or excerpt(one.sound, span.start, band, _BARE_SIZE)
        return describe(span, band) | sound | {"automatic": one.automatic}

    lines = [summary, *notes]
    if (n_held := sum(at < calls.n_hits for at in held)) < calls.n_hits:
        lines.append(f"This page holds {n_held:,} hits; the table has them all.")
    if nearest and not hits:
        lines.append("Nothing reached the threshold, so these are the best candidates.")
    write_page(
        path,
        "review.html",
        title="Review the hits",
        notes=lines,
        has_marks=bool(calls.judgements),
        calls=list(map(call, held, sounds)),
        data={
            "columns": [*COLUMNS, *FOUND_COLUMNS, FOLDER_ID, "listener"],
            "earlier": EARLIER,
            "least": FEWEST,
            "lists": lists,
            "others": [call(at, {}) for at in sorted(calls.judgements.keys() - set(held))],
            "examples": list(map(example, examples, spans, sounds[len(events) :])),
        },
    )


def _sites(places: Places, paths: dict[str, SentPath]) -> list[str | None]:
    """None where a site was taken from a folder above the path that the page shows."""
    sites: list[str | None] = []
    for path, site in zip(places.paths, places.sites):
        is_hidden = site in Path(path).absolute().parts and site not in paths[path].path.split("/")
        sites.append(None if is_hidden else site or None)
    return sites


def _held(calls: Calls) -> tuple[list[int], dict[str, list[int]]]:
    """The calls whose sound the page holds, and those in each order. The sample has no gaps."""
    lists = {order: calls.select(order).tolist() for order in ORDERS}
    best = [at for at in lists["best"][:MOST_HITS] if at < calls.n_hits]
    earlier = [at for at in calls.judgements if at >= calls.n_hits][:_MOST_EARLIER]
    first = (own[:_MOST_SAMPLED] for own in (best, lists["sample"], lists["confirm"]))
    wanted = list(dict.fromkeys(chain(*first, best, earlier)))
    held = wanted[: fitting(list(map(calls.event, wanted)))]
    is_held = set(held).__contains__
    lists["sample"] = list(takewhile(is_held, lists["sample"]))
    return held, {order: list(filter(is_held, own)) for order, own in lists.items()}


def _span(example: Example) -> Event:
    """Where an example lies. If that is not known closely, a stand-in that names it and leads nowhere."""
    label, seconds = str(example.label), example.sound.duration
    if example.event and example.event.duration < 2 * seconds:
        return replace(example.event, label=label)
    return Event(f"{example.name} (example)", 0, seconds, label, example.low, example.high)


def _bands(events: Sequence[Event], rates: Sequence[float]) -> dict[str, media.Band]:
    """All the calls of a label share a scale, and so a speed."""
    by_label = defaultdict(list)
    for event in events:
        by_label[event.label].append(event)
    return {
        label: band_for(own, highest_rate([e.path for e in own], rates)) for label, own in by_label.items()
    }
