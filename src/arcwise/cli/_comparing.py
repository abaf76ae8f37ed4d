"""What compare, matrix and cluster share: their options, and the way from arguments to distances."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any

import click

from arcwise.cli._common import (
    Number,
    audio_option,
    hop_option,
    kind_option,
    rate_option,
    resample_option,
    skip,
)
from arcwise.cli._console import progress, say
from arcwise.cli._paths import protect

if TYPE_CHECKING:
    from arcwise.models.comparing.distances import Matrix
    from arcwise.models.comparing.yardstick import Sample, Settings, Yardstick
    from arcwise.signals.inputs import Entry
    from arcwise.signals.items import Item

_HELD_BYTES = 1 << 29  # With more sound than this, the files are read twice rather than held.

_OPTIONS = [
    click.option(
        "--pitch-range",
        type=Number(0, 48),
        metavar="SEMITONES",
        help="Match sounds this much higher or lower.",
    ),
    click.option(
        "--rotation-range",
        type=Number(0, 360),
        metavar="DEGREES",
        help="Match strokes turned this much either way.",
    ),
    resample_option,
    hop_option,
    kind_option,
    rate_option,
    audio_option,
]


def comparing_options(function: Callable[..., None]) -> Callable[..., None]:
    """Add the options that `list_entries` and `settings` take."""
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def list_entries(arguments: Sequence[str], options: dict[str, Any]) -> list["Entry"]:
    """What the arguments stand for. No output may then overwrite their files."""
    from arcwise.signals.inputs import list_inputs

    entries = list_inputs(arguments, kind=options["kind"], rate=options["rate"], audio=options["audio"])
    protect({file for entry in entries for file in entry.files})
    return entries


def settings(options: dict[str, Any]) -> "Settings":
    """The arguments of `arcwise.distance`."""
    return {
        "rate": options["resample"] or options["rate"],
        "hop": options["hop"],
        "pitch_range": options["pitch_range"],
        "rotation_range": options["rotation_range"],
    }


def describe(yardstick: "Yardstick") -> dict[str, Any]:
    """What was chosen, for JSON."""
    chosen = {"kind": yardstick.kind.__name__.lower()}
    if (analysis := yardstick.analysis) is None:
        return chosen
    return chosen | {"rate": analysis.rate, "band": [analysis.low, analysis.high], "hop": analysis.hop}


def measure(inputs: Sequence[str], options: dict[str, Any], n_jobs: int | None) -> tuple[list[str], "Matrix"]:
    """The names and distances of the inputs that can be compared. The others are skipped and listed."""
    from arcwise.compute.threads import thread_imap
    from arcwise.models.comparing.distances import check_count, compare_curves
    from arcwise.models.comparing.yardstick import Yardstick

    entries = list_entries(inputs, options)
    check_count("the input", len(entries))
    sample, items = _read(entries, n_jobs)
    yardstick = Yardstick.choose(sample, **settings(options))
    say(f"Comparing {yardstick}")
    named = list(thread_imap(lambda read: (read[0].name, yardstick.curve(read[1])), items, n_jobs))
    with progress("Comparing", 100, unit="%") as advance:
        shown = 0.0

        def show(done: float) -> None:
            nonlocal shown
            advance(100 * (done - shown))
            shown = done

        matrix = compare_curves(yardstick, [curve for _, curve in named], n_jobs=n_jobs, progress=show)
    return [name for name, _ in named], matrix


def _read(
    entries: Sequence["Entry"], n_jobs: int | None
) -> tuple["Sample", Iterable[tuple["Entry", "Item"]]]:
    """A sample of the usable items of the commonest kind, and then all of them."""
    from arcwise.cli._examples import usable
    from arcwise.models.comparing.yardstick import Sample, check_comparable, kind_of
    from arcwise.signals.sound import Sound

    samples: dict[str, Sample] = defaultdict(Sample)
    read: list[tuple[Entry, str, Item | None]] = []
    size = 0
    for entry, item in usable(entries, check_comparable, "Reading", n_jobs):
        size += item.samples.nbytes if isinstance(item, Sound) else 0
        read.append((entry, kind_of(item), item if size <= _HELD_BYTES else None))
        samples[kind_of(item)].add(item)
    ((commonest, _),) = Counter(kind for _, kind, _ in read).most_common(1)
    held, dropped = [], []
    for entry, kind, kept in read:
        if kind != commonest:
            skip(f"{entry.name}: is {kind}, but the usual input is {commonest}")
        elif kept is None:
            dropped.append(entry)
        else:
            held.append((entry, kept))
    again = usable(dropped, check_comparable, "Reading again", n_jobs) if dropped else ()
    return samples[commonest], chain(held, again)
