"""Label any number of clips in flat memory, going past bad ones: all that ``arcwise classify`` does."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from arcwise.compute.threads import batches
from arcwise.errors import InputError, attempt
from arcwise.files import FilePath, is_file
from arcwise.io.dataset import Dataset, Entry
from arcwise.io.listing import Inputs, list_inputs
from arcwise.io.recordings import Recording
from arcwise.models.loading import load
from arcwise.models.recognizer import Recognizer, Verdicts
from arcwise.signals.item import Item, comparable_check, numbers_of
from arcwise.signals.sound import Sound
from arcwise.views.background import without_padding

LONGEST = 10  # Times the longest example.
_SMALL = 1 << 18  # Bytes. It is quicker to decode such a file than to open it twice.
_BATCH, _BATCH_SAMPLES = 256, 1 << 26


class Answer(NamedTuple):
    """What a recogniser made of an item.

    Attributes
    ----------
    position : int
        The item's place among those that were answered.
    truth : object
        The label that it came with, or None.
    label, confidence, nearest, novelty, runner_up, rejected, nearest_in_class
        As in `Verdicts`.
    """

    position: int
    truth: Any
    label: Any
    confidence: float
    nearest: int
    novelty: float
    runner_up: Any
    rejected: bool
    nearest_in_class: int


def answers(verdicts: Verdicts, positions: Iterable[int], truths: Iterable[Any]) -> list[Answer]:
    columns = verdicts.labels, verdicts.confidence, verdicts.nearest, verdicts.novelty
    further = verdicts.runners_up, verdicts.rejected, verdicts.nearest_in_class
    return list(map(Answer, positions, truths, *(column.tolist() for column in columns + further)))


def classify(model: Recognizer, inputs: Inputs, **options: Any) -> Iterator[tuple[Entry, Answer]]:
    """Yield each usable input with its answer. In place of a sound, the entry holds its event."""
    like = model.examples_[0]
    # Only one kind of item can be meant. A model of sounds is left to tell waveforms from tables of events.
    if not isinstance(like, Sound):
        options["kind"] = options.get("kind") or type(like).__name__.lower()
    data, longest, check_kind = list_inputs(inputs, **options), math.inf, comparable_check(like)
    if isinstance(like, Sound):
        longest = max(example.duration for example in model.examples_ if isinstance(example, Sound))
        data = Dataset([_unless_too_long(entry, longest) for entry in data.entries])

    def check(item: Item) -> None:
        check_kind(item)
        _check_length(without_padding(item) if isinstance(item, Sound) else None, longest)

    entries = enumerate(data.read(check, task="Classifying", n_jobs=model.n_jobs))
    for batch in batches(
        entries, lambda pair: max(1 / _BATCH, numbers_of(pair[1].item).size / _BATCH_SAMPLES)
    ):
        positions, read = zip(*batch)
        truths = [
            None if entry.verdict in ("UNK", "NEG") and entry.label != "NEG" else entry.label
            for entry in read
        ]
        for entry, answer in zip(
            read, answers(model.judge([entry.item for entry in read]), positions, truths)
        ):
            yield replace(entry, item=entry.span or entry.item), answer


def table(
    model: Recognizer, answered: Sequence[tuple[Entry, Answer]], path: FilePath | None
) -> list[list[Any]]:
    """A header and rows, for a file at this path. A rejection's verdict is UNK, so it teaches nothing."""
    data = Dataset([entry for entry, _ in answered])
    (_, *times), places = data.places(path)
    names = [example.name or f"example {number}" for number, example in enumerate(model.examples_, 1)]
    rows = [
        [
            *(place, one.label, round(one.confidence, 4), names[one.nearest], *span),
            *(round(one.novelty, 4), one.runner_up, "UNK" if one.rejected else ""),
        ]
        for (place, *span), (_, one) in zip(places, answered)
    ]
    header = ["path", "label", "confidence", "nearest_example", *times, "novelty", "runner_up", "verdict"]
    return data.with_given_columns([header, *rows])


def configure(model: Recognizer, **settings: Any) -> Recognizer:
    """Set those that are given. The rest stay as the model has them."""
    return model.set_params(**{name: value for name, value in settings.items() if value is not None})


def load_recognizer(source: Recognizer | FilePath, encoder: Any = None) -> Recognizer:
    if isinstance(source, Recognizer):
        return source
    if Path(source).is_dir():
        raise InputError(f"{source}: is a folder, not a model: make one from it with arcwise learn")
    if not isinstance(model := load(source, encoder=encoder), Recognizer):
        raise InputError(f"{source}: is a {type(model).__name__}; this needs a model that learn wrote")
    return model


def _unless_too_long(entry: Entry, longest: float) -> Entry:
    """A large file goes by its header, so that long recordings are refused without being decoded."""
    measured = entry.item
    if isinstance(measured, str) and is_file(measured) and Path(measured).stat().st_size > _SMALL:
        measured = attempt(Recording.of, measured)
    refusal = attempt(_check_length, measured, longest)
    return replace(entry, item=InputError(f"{entry.name}: {refusal}")) if refusal else entry


def _check_length(item: Any, longest: float) -> None:
    if (seconds := getattr(item, "duration", 0)) > LONGEST * longest:
        cause = f"{seconds:.4g} s is over {LONGEST} times the longest example ({longest:.3g} s)"
        raise InputError(f"{cause}: search it with arcwise find")
