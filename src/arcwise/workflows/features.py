"""Features of many clips, or of the windows of long recordings: all that ``arcwise features`` does."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Any

from arcwise.audio.streams import resample_stream
from arcwise.compute.checks import number
from arcwise.compute.threads import thread_imap
from arcwise.display import Result
from arcwise.errors import InputError, attempt, skipping_errors, warn
from arcwise.files import FilePath
from arcwise.io.dataset import Dataset, Entry
from arcwise.io.items import LONGEST_CLIP
from arcwise.io.listing import Inputs, list_inputs, named_paths
from arcwise.io.output import path_in, write_rows
from arcwise.progress import counted, progress
from arcwise.signals.event import Event
from arcwise.signals.item import Item
from arcwise.signals.sound import Sound
from arcwise.views.features import BLOCKS, Recipe, rates_and_durations
from arcwise.views.windows import windows


@dataclass(frozen=True, repr=False)
class FeatureTable(Result):
    """Rows of features, which are worked out as they are drawn, and can be drawn once.

    Attributes
    ----------
    header : list of str
    rows : iterator of lists
    recipe : Recipe
        Printing it gives the rate, hop and mel bins.
    sources : list of paths
        The files that it was asked to read.
    """

    header: list[str]
    rows: Iterator[list[Any]]
    recipe: Recipe
    sources: Sequence[FilePath] = ()

    def write(self, path: FilePath | None) -> int:
        """Write it as CSV, and return the number of rows. If no input can be used, nothing is written."""
        if (first := next(self.rows, None)) is None:
            raise InputError("none of the inputs could be used")
        counter = count()
        rows = ([path_in(path, file), *rest] for (file, *rest), _ in zip(chain([first], self.rows), counter))
        write_rows(path, chain([self.header], rows), writer="features", sources=self.sources)
        return next(counter)

    def columns(self) -> dict[str, Any]:
        """What `to_frame` shows."""
        return dict(zip(self.header, zip(*self.rows)))

    def __str__(self) -> str:
        return f"{counted(len(self.header), 'column')}, whose rows are measured as they are read."


def feature_table(
    inputs: Inputs,
    *,
    window: float | None = None,
    step: float | None = None,
    blocks: str | Iterable[str] = BLOCKS,
    resample: float | None = None,
    hop: float | None = None,
    n_jobs: int | None = None,
    **options: Any,
) -> FeatureTable:
    """A row of features for each clip or window, with settings that suit them, going past bad inputs.

    Parameters
    ----------
    inputs : items, files, folders or tables
    window, step : float, optional
        Seconds. With a window, recordings may be of any length. The step is by default the window.
    blocks, hop, n_jobs
        As for `FeatureExtractor`.
    resample : float, optional
        The rate to analyse at. By default, the lowest.
    **options
        As in `ReadOptions`.
    """
    if step and not window:
        raise InputError("--step is the time between windows: give --window too")
    if window and number("window", window, above=0) > LONGEST_CLIP:
        raise InputError(f"--window must be at most {LONGEST_CLIP:g} seconds, not {window:g}")
    entries = list_inputs(inputs, **options).entries
    data = Dataset(list(skipping_errors(attempt(_measurable, entry, window) for entry in entries)))
    rates, durations = rates_and_durations(data)
    recipe = Recipe.preset(resample or options.get("rate") or min(rates), blocks)
    recipe = recipe.suiting([window] if window else durations, hop=hop)
    if window and min(window, step or window) * recipe.rate < 1:
        raise InputError(f"--window and --step must be at least one sample, {1 / recipe.rate:.3g} seconds")
    is_timed = bool(window) or any(isinstance(item, Event) for item in data.items)
    described = ["label"] if any(data.labels) else []
    if any(entry.verdict in ("NEG", "UNK") for entry in data.entries):
        described.append("verdict")  # Or those rows would read back as calls.

    def row(entry: Entry) -> list[Any]:
        path, *span = entry.place()
        cells = [getattr(entry, name) for name in described]
        return [path, *span * is_timed, *cells, *recipe.row(entry.item).tolist()]

    pieces = (
        _windows(data, recipe.rate, window, step or window)
        if window
        else data.read(task="Measuring", n_jobs=n_jobs)
    )
    rows = skipping_errors(thread_imap(lambda entry: attempt(row, entry), pieces, n_jobs))
    header = ["path", *["start_s", "end_s"] * is_timed, *described, *recipe.names]
    return FeatureTable(header, rows, recipe, named_paths(inputs))


def _measurable(entry: Entry, window: float | None) -> Entry:
    """The entry, if its header can be read and is of no great length."""
    if isinstance(entry.item, Item) and not isinstance(entry.item, Sound) and window:
        raise InputError(f"{entry.name}: is not a sound, so it has no windows")
    if rates_and_durations(Dataset([entry]))[1][0] > LONGEST_CLIP and not window:
        raise InputError(f"{entry.name}: is over {LONGEST_CLIP / 60:g} minutes long: give --window")
    return entry


def _windows(data: Dataset, rate: float, window: float, step: float) -> Iterator[Entry]:
    """A recording that fails part of the way through keeps the windows before the fault."""
    listed, size = list(data.recordings()), round(window * rate)
    with progress("Measuring", sum(each.duration for _, each in listed) / 3600, unit="hours") as advance:
        for entry, recording in listed:
            try:
                blocks = resample_stream(recording.blocks(), recording.rate, rate)
                for batch in windows(blocks, size, step * rate, spare=size / 100):
                    advance(len(batch.starts) * step / 3600)
                    for samples, start in zip(batch.samples, batch.starts.tolist()):
                        span = (recording.offset + at / rate for at in (start, start + samples.shape[1]))
                        source = Event(recording.path, *span)
                        yield replace(entry, item=Sound(samples.T, rate, name=entry.name, source=source))
            except InputError as error:
                warn(error)
