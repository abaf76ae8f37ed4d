"""Write events as a Raven selection table, Audacity labels or CSV."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from os import fspath
from pathlib import Path

from arcwise.compute.checks import choice
from arcwise.errors import InputError
from arcwise.signals.audio import AudioInfo, audio_info, exact_duration
from arcwise.signals.event import Event, FilePath
from arcwise.signals.output import refuse_overwriting, write_rows

FORMATS = ("raven", "audacity", "csv")

Rows = Iterator[Sequence[object]]
Columns = dict[str, Sequence[object]]


def write_table(
    events: Iterable[Event],
    path: FilePath | None,
    format: str = "raven",
    *,
    extra: Mapping[str, Sequence[object]] | None = None,
    recordings: Iterable[FilePath] = (),
) -> None:
    """Write events as a table, whole or not at all.

    Parameters
    ----------
    events : iterable of Event
        Their scores, matched examples, clock times and verdicts get a column if any event has one.
    path : str, path or None
        None is standard output.
    format : {"raven", "audacity", "csv"}, default "raven"
        Audacity labels hold one recording's times, labels and frequencies, and nothing else.
    extra : mapping of str to sequence, optional
        Further columns, each with a value for every event.
    recordings : iterable of paths, optional
        The sequence of files that Raven's begin and end times run across, if some of them hold no event.
    """
    format = choice("format", format, FORMATS)
    events = list(events)
    refuse_overwriting(path, (event.path for event in events))
    if format == "audacity":
        _check_fits_audacity(events)
        write_rows(path, _audacity(events), tabs=True)
    elif format == "raven":
        write_rows(path, _raven(events, _further_columns(events, extra or {}), recordings), tabs=True)
    else:
        write_rows(path, _csv(events, _further_columns(events, extra or {})))


def format_for(path: FilePath | None) -> str:
    """The format that a file's name suggests."""
    return "csv" if path is not None and Path(path).suffix.lower() == ".csv" else "raven"


def _further_columns(events: list[Event], extra: Mapping[str, Sequence[object]]) -> Columns:
    for name, values in extra.items():
        if len(values) != len(events):
            raise InputError(f"extra column {name!r} has {len(values)} values for {len(events)} events")
    own: Columns = {
        "score": [event.score for event in events],
        "example": [event.example for event in events],
        "clock": [event.clock and event.clock.isoformat(timespec="milliseconds") for event in events],
        "verdict": [event.verdict for event in events],
    }
    return {name: values for name, values in own.items() if any(v is not None for v in values)} | dict(extra)


def _csv(events: list[Event], further: Columns) -> Rows:
    yield "path", "start_s", "end_s", "label", "low_hz", "high_hz", "channel", *further
    for event, *more in zip(events, *further.values()):
        yield event.path, event.start, event.end, event.label, event.low, event.high, event.channel, *more


def _check_fits_audacity(events: list[Event]) -> None:
    if len({fspath(event.path) for event in events}) > 1:
        raise InputError(
            "Audacity labels cannot name several recordings: write a table for each, or use Raven or CSV"
        )
    if any(event.verdict not in (None, "POS", event.label) for event in events):
        raise InputError(
            "Audacity labels cannot mark an event NEG or UNK: leave those out, or use Raven or CSV"
        )


def _audacity(events: list[Event]) -> Rows:
    for event in events:
        yield _fixed(event.start), _fixed(event.end), event.label
        if event.low is not None or event.high is not None:
            yield "\\", *(_fixed(-1 if limit is None else limit) for limit in (event.low, event.high))


def _raven(events: list[Event], further: Columns, recordings: Iterable[FilePath]) -> Rows:
    """Raven opens a plain table by begin and end time, and a sound selection table by path and offset."""
    begins = _sequence_begins(events, recordings)
    info: Callable[[str], AudioInfo] = cache(_info)
    # Raven puts every selection in one channel, so a further column says which were heard in the mix.
    is_mixed = [event.channel is None and info(fspath(event.path)).channels > 1 for event in events]
    if any(is_mixed):
        further = further | {"Channels Mixed": ["yes" if mixed else "no" for mixed in is_mixed]}
    absolute: Callable[[str], Path] = cache(lambda file: Path(file).absolute())
    # Raven Lite shows only the first column after the standard seven, so that is the label.
    yield (
        *(
            "Selection",
            "View",
            "Channel",
            "Begin Time (s)",
            "End Time (s)",
            "Low Freq (Hz)",
            "High Freq (Hz)",
        ),
        *("Annotation", *(name[:1].upper() + name[1:] for name in further)),
        *("Begin File", "Begin Path", "File Offset (s)"),
    )
    for number, (event, *more) in enumerate(zip(events, *further.values()), 1):
        file, low = fspath(event.path), event.low or 0.0
        high = max(info(file).rate / 2, low) if event.high is None else event.high
        yield (
            *(number, "Spectrogram 1", event.channel or 1),
            *map(_fixed, (begins[file] + event.start, begins[file] + event.end, low, high)),
            *(event.label, *more),
            *(file and absolute(file).name, file and absolute(file), _fixed(event.start)),
        )


def _sequence_begins(events: list[Event], recordings: Iterable[FilePath]) -> dict[str, float]:
    """When each file begins if all are played in turn. One that cannot be read lasts until its last event."""
    lengths = {fspath(file): 0.0 for file in recordings}
    for event in events:
        lengths[fspath(event.path)] = max(event.end, lengths.get(fspath(event.path), 0.0))
    waiting = {fspath(event.path) for event in events}
    begins, elapsed = {}, 0.0
    for file, length in lengths.items():
        begins[file] = elapsed
        waiting.discard(file)
        if not waiting:
            break
        with suppress(InputError):
            length = exact_duration(file)
        elapsed += length
    return begins


def _info(file: str) -> AudioInfo:
    try:
        return audio_info(file)
    except InputError:
        return AudioInfo(rate=0, channels=1, frames=0, seekable=False)


def _fixed(value: float) -> str:
    """Plain decimals, to well within a sample at any rate, and never three: 1.234 could be thousands."""
    text = f"{value:.9f}"
    return text[:-3] if text.endswith("000") else text
