"""Read labelled examples, going on without those that cannot be used."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from arcwise.cli._common import skip
from arcwise.cli._console import progress
from arcwise.cli._paths import protect
from arcwise.errors import InputError, blaming
from arcwise.models.storage import is_model_file, load
from arcwise.signals.event import FilePath
from arcwise.signals.inputs import Entry, list_examples, load_entries
from arcwise.signals.items import Item
from arcwise.signals.taxonomy import read_taxonomy

if TYPE_CHECKING:  # It imports scikit-learn, which only some commands need.
    from arcwise.models.recognizer import Recognizer


def usable(
    entries: Sequence[Entry], check: Callable[[Item], object], task: str, n_jobs: int | None
) -> Iterator[tuple[Entry, Item]]:
    """Each entry that can be read and passes ``check``, with its item. The others are listed as problems."""
    protect(file for entry in entries for file in entry.files)
    any_usable = False
    with progress(task, len(entries)) as advance:
        for entry, item in zip(entries, load_entries(entries, n_jobs=n_jobs)):
            advance()
            try:
                if isinstance(item, InputError):
                    raise item
                with blaming(entry.name):
                    check(item)
            except InputError as error:
                if len(entries) == 1:
                    raise
                skip(error)
            else:
                any_usable = True
                yield entry, item
    if not any_usable:
        raise InputError("none of the inputs could be used")


def examples_and_recognizer(
    source: str, encoder: str | None, **reading: Any
) -> tuple[list[Entry], "Recognizer"]:
    """What EXAMPLES stands for, and a recogniser to fit. A saved model gives examples and settings."""
    from arcwise.models.recognizer import Recognizer

    if not is_model_file(source):
        return list_examples(source, **reading), Recognizer()
    model = load(source, encoder=encoder)
    return entries_of(model, source), model if isinstance(model, Recognizer) else Recognizer()


def configure(
    recognizer: "Recognizer", taxonomy: str | None, encoder: str | None, n_jobs: int | None
) -> None:
    """Apply the options that were given, and leave its other settings."""
    given = {"taxonomy": taxonomy and read_taxonomy(taxonomy), "encoder": encoder, "n_jobs": n_jobs}
    recognizer.set_params(**{name: value for name, value in given.items() if value})


def entries_of(model: Any, source: str) -> list[Entry]:
    if type(model).__name__ == "Finder":
        return [Entry(one.name, one.sound, one.label, files=(source,)) for one in model.examples_]
    if type(model).__name__ != "Recognizer":
        raise InputError(f"{source}: is a {type(model).__name__}, which holds no labelled examples")
    groups = [None] * len(model.labels_) if model.groups_ is None else model.groups_.tolist()
    return [
        Entry(name, item, label, group, (source,))
        for name, item, label, group in zip(
            example_names(model), model.examples_, model.labels_.tolist(), groups
        )
    ]


def example_names(recognizer: "Recognizer") -> list[str]:
    return [item.name or f"example {number}" for number, item in enumerate(recognizer.examples_, 1)]


def load_recognizer(path: FilePath, encoder: str | None) -> "Recognizer":
    from arcwise.models.recognizer import Recognizer

    if Path(path).is_dir():
        raise InputError(f"{path}: is a folder, not a model: make one from it with arcwise learn")
    if not isinstance(model := load(path, encoder=encoder), Recognizer):
        raise InputError(f"{path}: is a {type(model).__name__}; this needs a model that learn wrote")
    return model


class Examples(NamedTuple):
    items: list[Item]
    labels: list[Any]
    groups: list[Any] | None

    def take(self, positions: Sequence[int]) -> "Examples":
        groups = self.groups and [self.groups[i] for i in positions]
        return Examples([self.items[i] for i in positions], [self.labels[i] for i in positions], groups)


def read_examples(entries: Sequence[Entry], n_jobs: int | None, like: Item | None = None) -> Examples:
    """The examples that a recogniser can use. Where only some have a group, each of the rest is its own."""
    from arcwise.models import recognizer

    kept = list(usable(entries, lambda item: recognizer.usable(item, like), "Reading the examples", n_jobs))
    groups = [entry.name if entry.group is None else entry.group for entry, _ in kept]
    has_groups = any(entry.group is not None for entry, _ in kept)
    return Examples(
        [item for _, item in kept], [entry.label for entry, _ in kept], groups if has_groups else None
    )
