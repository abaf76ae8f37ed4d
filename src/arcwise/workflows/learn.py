"""Fit a recogniser, or add to one: all that ``arcwise learn`` does."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from arcwise.errors import error_context, notify
from arcwise.files import FilePath
from arcwise.io.dataset import Dataset
from arcwise.io.listing import Inputs
from arcwise.io.storage import is_model_file
from arcwise.io.taxonomy import read_taxonomy
from arcwise.models.recognizer import Recognizer
from arcwise.progress import counted, progress
from arcwise.signals.item import digest
from arcwise.workflows.classify import configure, load_recognizer
from arcwise.workflows.examples import examples_of, opened, read_examples


def learn(
    examples: Inputs, *, update: Recognizer | FilePath | None = None, **options: Any
) -> tuple[Recognizer, int]:
    """Fit a recogniser, and say how many examples are new to it.

    With ``update``, the examples join that model's. One that it already has takes the label given now.
    What a model has learnt of its marks' recordings is kept, though they may have gone.
    ``options`` are as for `prepare`.
    """
    updated = load_recognizer(update, options.get("encoder")) if update else None
    saved = opened(examples, options.get("encoder"))
    earlier = [each for each in (updated, saved) if isinstance(each, Recognizer)]
    taught = [fit for each in earlier for fit in each.taught()]
    lineages = {label: own for each in earlier for label, own in (each.taxonomy or {}).items()}
    model, data = prepare(examples if saved is None else saved, updated, **options)
    if update and lineages:
        model.taxonomy = lineages | dict(model.taxonomy or {})
    old = examples_of(model).entries if update else []
    classes = {str(entry.label): entry.label for entry in old}  # A folder named 1 adds to the class 1.
    data = Dataset([replace(e, label=classes.get(str(e.label), e.label)) for e in data.entries])
    labels = {digest(entry.item): entry.label for entry in data.entries}
    relabelled = [replace(entry, label=labels.get(digest(entry.item), entry.label)) for entry in old]
    if changed := sum(before.label != after.label for before, after in zip(old, relabelled)):
        notify("update", f"{counted(changed, 'known example')} took a new label")
    # A second copy of an example would stay in when the first is held out, and inflate every confidence.
    known = {digest(entry.item) for entry in old}
    new = [entry for entry in data.entries if digest(entry.item) not in known]
    with progress("Learning", None), error_context(isinstance(examples, str | Path) and examples):
        data = Dataset(relabelled + new)
        return model.fit(data.items, data.labels, data.groups).inherit(taught), len(new)


def recognizer_from(
    source: Inputs, *, encoder: Any = None, n_jobs: int | None = None, **options: Any
) -> Recognizer:
    """The model in a file, or else one that is fitted on these examples."""
    if isinstance(source, str | Path) and is_model_file(source):
        return configure(load_recognizer(source, encoder), n_jobs=n_jobs)
    return learn(source, encoder=encoder, n_jobs=n_jobs, **options)[0]


def prepare(
    examples: Inputs,
    model: Recognizer | None = None,
    *,
    taxonomy: Any = None,
    encoder: Any = None,
    rejection_rate: float | None = None,
    n_jobs: int | None = None,
    **options: Any,
) -> tuple[Recognizer, Dataset]:
    """A recogniser with the settings that are given, and its examples. A saved model gives both."""
    saved = opened(examples, encoder)
    data = read_examples(examples if saved is None else saved, n_jobs=n_jobs, **options)
    if isinstance(taxonomy, str | Path):
        taxonomy = read_taxonomy(taxonomy, options.get("encoding"))
    model = model or (saved if isinstance(saved, Recognizer) else Recognizer())
    return configure(
        model, taxonomy=taxonomy, encoder=encoder, rejection_rate=rejection_rate, n_jobs=n_jobs
    ), data
