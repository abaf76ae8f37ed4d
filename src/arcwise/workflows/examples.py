"""Labelled examples from any source, a saved model included, and a finder from several such sources."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from itertools import takewhile
from os import PathLike
from pathlib import Path
from statistics import median
from typing import Any

from arcwise.errors import InputError, collecting_problems
from arcwise.files import AUDIO_SUFFIXES, files_in, suffix
from arcwise.io.arrays import unframed
from arcwise.io.dataset import Dataset, Entry
from arcwise.io.examples import check_located, list_examples
from arcwise.io.listing import TABLE_SUFFIXES, Inputs, leading_tables, list_inputs
from arcwise.io.options import ReadOptions
from arcwise.io.storage import is_model_file
from arcwise.learning.labels import column
from arcwise.models.finder import Finder, as_entry
from arcwise.models.loading import load
from arcwise.progress import counted
from arcwise.signals.item import comparable_check


def read_examples(
    source: Inputs, *, encoder: Any = None, n_jobs: int | None = None, **options: Any
) -> Dataset:
    """Read labelled examples, going on without those that cannot be used.

    Parameters
    ----------
    source : path, DataFrame, events or model
        A folder with one subfolder a label, a table, a folder of tables, or a saved model. What is marked
        UNK is left out, and so is what is marked NEG but has another label.
    encoder : optional
        As for `load`, if the source is a model file.
    n_jobs : int, optional
        Threads. By default, one for each core.
    **options
        As in `ReadOptions`.
    """
    with collecting_problems() as problems:
        model = opened(source, encoder)
        check_located(data := list_examples(source, **options) if model is None else examples_of(model))
        entries = data.loaded(comparable_check(), task="Reading the examples", n_jobs=n_jobs).entries
    return Dataset(entries, list(dict.fromkeys([*getattr(source, "problems", ()), *problems])))


def is_fitted(source: Any) -> bool:
    """Whether a source is a model or its file, which holds its own examples."""
    return is_model_file(source) if isinstance(source, str | PathLike) else hasattr(source, "get_params")


def opened(source: Any, encoder: Any = None) -> Any:
    """The fitted model that a source is or holds, or else None."""
    if not is_fitted(source):
        return None
    return load(source, encoder=encoder) if isinstance(source, str | PathLike) else source


def examples_of(model: Any) -> Dataset:
    if isinstance(model, Finder):
        return Dataset([Entry(one.name, one.sound, one.label) for one in model.examples_])
    if not hasattr(model, "labels_"):
        raise InputError(f"a {type(model).__name__} holds no labelled examples")
    groups = [None] * len(model.labels_) if model.groups_ is None else model.groups_.tolist()
    rows = enumerate(zip(model.examples_, model.labels_.tolist(), groups), 1)
    return Dataset(
        [Entry(item.name or f"example {n}", item, label, group) for n, (item, label, group) in rows]
    )


def make_finder(
    examples: Inputs,
    *,
    labels: Sequence[Any] = (),
    encoder: Any = None,
    n_jobs: int | None = None,
    **options: Any,
) -> Finder:
    """A finder from one source of examples or a list of them. A later verdict overrules an earlier mark."""
    is_list = isinstance(examples, list | tuple) and any(
        isinstance(e, str | PathLike | Finder) for e in examples
    )
    sources = list(examples) if is_list else [examples]
    sources = [opened(source, encoder) or source for source in sources]
    if len(sources) == 1 and isinstance(sources[0], Finder):
        chosen_labels(sources[0].classes_, labels)
        return sources[0]
    entries, encoder = finder_entries(sources, encoder, **options)
    check_located(Dataset(entries))
    # The other labels are learnt too, since one of them may have the better claim to a sound.
    chosen_labels([entry.label for entry in entries if entry.label not in (None, "NEG", "UNK")], labels)
    return Finder(encoder=encoder, n_jobs=n_jobs).fit(Dataset(entries))


def finder_entries(sources: Sequence[Any], encoder: Any, **options: Any) -> tuple[list[Entry], Any]:
    """Also gives the encoder, which unless it is given is that of a saved finder among them."""
    entries: list[Entry] = []
    for source in sources:
        if isinstance(model := opened(source, encoder), Finder):
            encoder, learnt = encoder or model.encoder, {mark.event for mark in model.marks_}
            entries += map(as_entry, model.marks_)
            entries += [
                replace(Entry.of(event), verdict="UNK") for event in model.events_ if event not in learnt
            ]
        else:
            found = _bare_clips(source) if model is None else examples_of(model)
            entries += (found or list_examples(source, judged=True, **options)).entries
    return entries, encoder


def leading_examples(files: Sequence[str], encoding: str | None, columns: Mapping[str, str]) -> list[str]:
    """The saved models and tables of events with which some files begin."""
    return list(takewhile(lambda file: is_fitted(file) or leading_tables([file], encoding, columns), files))


def automatic_examples(finder: Finder) -> list[str]:
    """For each label and unmarked recording, a line that says which sounds were taken from it."""
    taken = defaultdict(list)
    for example in (each for each in finder.examples_ if each.automatic and each.event):
        taken[example.label, example.event and example.event.path].append(example)
    lines = []
    for (label, path), own in taken.items():
        (low, high), length = own[0].occupied or (0, own[0].rate / 2), median(each.duration for each in own)
        starts = ", ".join(f"{each.event.start:.4g}" for each in own if each.event)
        kind = f"{counted(len(own), 'sound')} of about {length:.2g} s and {low:.0f} to {high:.0f} Hz"
        lines.append(f"As {label}, took {kind} from {path}, at {starts} s.")
    return lines


def chosen_labels(known: Sequence[Any], wanted: Sequence[Any]) -> tuple[Any, ...]:
    """Those of the known labels that are wanted, by name, or all."""
    names = {str(label): label for label in known}
    for label in wanted:
        if str(label) not in names:
            raise InputError(f"there is no example labelled {label!r}; it has {', '.join(list(names)[:20])}")
    return tuple(label for name, label in names.items() if not wanted or name in map(str, wanted))


def _bare_clips(source: Any) -> Dataset | None:
    """One clip, or a folder of nothing but clips, shows one kind of call, which takes its name."""
    if not isinstance(source, str | PathLike):
        return None
    path = Path(source)
    files = files_in(path, AUDIO_SUFFIXES | TABLE_SUFFIXES) if path.is_dir() else [path]
    if not all(suffix(file) in AUDIO_SUFFIXES and path in (file, file.parent) for file in files):
        return None
    label = path.resolve().name if path.is_dir() else path.stem
    verdict = label if label in ("NEG", "UNK") else None
    return Dataset(
        [replace(each, label=label, verdict=verdict) for each in list_inputs(map(str, files)).entries]
    )


def labelled_inputs(X: Inputs, y: Any, groups: Any, options: dict[str, Any]) -> Dataset:
    """Items with no name are named by their positions."""
    X = X if y is None else unframed(X, y)
    reading = {each.name: options[each.name] for each in fields(ReadOptions) if each.name in options}
    entries = [
        replace(e, name=e.name or f"X[{at}]") for at, e in enumerate(list_inputs(X, **reading).entries)
    ]
    if y is not None:
        entries = list(map(Entry.labelled, entries, column("y", y, len(entries)).tolist()))
    if groups is not None:
        entries = [
            replace(e, group=own) for e, own in zip(entries, column("groups", groups, len(entries)).tolist())
        ]
    return Dataset(entries)
