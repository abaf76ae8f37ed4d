"""What ``find`` is given: examples, recordings and perhaps the truth."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from typing import Any

from arcwise.cli._common import skip
from arcwise.cli._console import progress
from arcwise.cli._examples import entries_of, usable
from arcwise.cli._paths import protect
from arcwise.errors import InputError
from arcwise.models.finder import Example, Finder, check_counts
from arcwise.models.hit_scores import overruled
from arcwise.models.storage import is_model_file, load
from arcwise.signals.audio import AUDIO_SUFFIXES
from arcwise.signals.event import Event, FilePath
from arcwise.signals.folders import files_in, is_file
from arcwise.signals.inputs import (
    NUMBER_SUFFIXES,
    TABLE_SUFFIXES,
    Entry,
    holds_marks,
    list_examples,
    list_recordings,
)
from arcwise.signals.items import Item
from arcwise.signals.sound import Sound
from arcwise.signals.tables import read_table
from arcwise.views.encoder import EncoderChoice


def split_arguments(examples: str, rest: tuple[str, ...]) -> tuple[list[str], tuple[str, ...]]:
    """Tables that follow EXAMPLES are more examples, unless they only list recordings."""
    tables = list(takewhile(holds_marks, rest))
    return [examples, *tables], rest[len(tables) :]


def recording_paths(arguments: Sequence[str], clips: Path | None) -> list[FilePath]:
    """The audio files to search, less the clips that an earlier search cut into one of the folders."""
    entries = list_recordings(arguments)
    protect(file for entry in entries for file in entry.files)
    if clips and any(Path(argument).resolve() in clips.resolve().parents for argument in arguments):
        entries = [entry for entry in entries if clips.resolve() not in Path(entry.name).resolve().parents]
    paths: list[FilePath] = []
    for entry in entries:
        if isinstance(entry.item, str):
            paths.append(entry.item)
        elif isinstance(entry.item, Event):
            skip(f"{entry.files[0]}: is a table of marks: name it before the recordings")
        elif entry.files and Path(entry.files[-1]).suffix.lower() in NUMBER_SUFFIXES:
            paths.append(entry.files[-1])  # A waveform, which is opened again as a recording.
        elif not isinstance(entry.item, InputError):
            skip(f"{entry.files[-1]}: find searches audio and CSV files: save this as one")
        elif len(entries) == 1:
            raise entry.item
        else:
            skip(entry.item)
    return list(dict.fromkeys(paths))


def shared_folder(paths: Sequence[FilePath]) -> tuple[str, ...]:
    """The parts of the deepest folder that holds all the files."""
    levels = map(set, zip(*(Path(path).resolve().parent.parts for path in paths)))
    return tuple(names.pop() for names in takewhile(lambda names: len(names) == 1, levels))


def chosen_labels(known: Sequence[Any], labels: Sequence[str], source: str) -> tuple[Any, ...]:
    """Those of the known labels that ``--label`` names, or all."""
    names = list(dict.fromkeys(map(str, known)))
    for label in labels:
        if label not in names:
            raise InputError(f"{source}: has no example labelled {label!r}; it has {', '.join(names[:20])}")
    return tuple(label for label in dict.fromkeys(known) if not labels or str(label) in labels)


def make_finder(
    sources: Sequence[str],
    labels: Sequence[str],
    paths: Sequence[FilePath],
    *,
    audio: str | None,
    encoder: str | None,
    n_jobs: int | None,
) -> tuple[Finder, list[Event], list[FilePath]]:
    """A finder, its examples as marks on audio files (none unless all are), and the files that it needed."""
    entries: list[Entry] = []
    saved: list[Example] = []
    listener: EncoderChoice | None = encoder
    for source in sources:
        if clips := _bare_clips(source):
            entries += clips
        elif not is_model_file(source):
            entries += list_examples(source, audio=audio or _home_among(paths, source), negatives=True)
        elif not isinstance(model := load(source, encoder=encoder), Finder):
            entries += entries_of(model, source)
        elif len(sources) == 1:
            return model, [], [source]
        else:
            saved += model.marks_
            listener = listener or model.encoder
    files = [*sources, *(file for entry in entries for file in entry.files)]
    protect(files)
    if labels:
        known = [entry.label for entry in entries] + [mark.label for mark in saved]
        chosen_labels([label for label in known if label not in (None, "NEG")], labels, sources[0])
        entries = [entry for entry in entries if entry.label is None or str(entry.label) in (*labels, "NEG")]
    check_counts(Counter(entry.label for entry in entries))
    kept = list(usable(_latest(entries), _check, "Reading the examples", n_jobs))
    # An event brings the sound around it, which a clip that has been cut out no longer has.
    items = [entry.item if isinstance(entry.item, Event) else item for entry, item in kept]
    with progress("Learning", None):
        names = [mark.label for mark in saved] + [entry.label for entry, _ in kept]
        finder = Finder(encoder=listener, n_jobs=n_jobs).fit([*saved, *items], names)
    if saved or not all(isinstance(entry.item, Event | str) for entry, _ in kept):
        return finder, [], files
    marks = [
        replace(mark, label=entry.label) for entry, item in kept if (mark := getattr(item, "source", None))
    ]
    return finder, marks, files


def _bare_clips(source: str) -> list[Entry]:
    """One clip, or a folder of nothing but clips, shows one kind of call, which takes its name."""
    path = Path(source)
    files = files_in(path, AUDIO_SUFFIXES | TABLE_SUFFIXES) if path.is_dir() else [path]
    if not all(file.suffix.lower() in AUDIO_SUFFIXES and path in (file, file.parent) for file in files):
        return []
    label = path.resolve().name if path.is_dir() else path.stem
    return [Entry(str(file), str(file), label, files=(file,)) for file in files]


def _home_among(paths: Sequence[FilePath], table: str) -> Path | None:
    """If a table's recordings are not beside it, the folder of those to be searched that have their names."""
    try:
        marked = {event.path for event in read_table(table)}
    except InputError:  # It is another kind of EXAMPLES, or its reader will say what is wrong.
        return None
    stems = {PureWindowsPath(path).stem for path in marked}  # This splits at either kind of slash.
    namesakes = [path for path in paths if Path(path).stem in stems]
    return Path(*shared_folder(namesakes)) if namesakes and not any(map(is_file, marked)) else None


def _latest(entries: list[Entry]) -> list[Entry]:
    """Where a review contradicts an earlier mark, the review stands."""
    marked = {index: entry.item for index, entry in enumerate(entries) if isinstance(entry.item, Event)}
    places = list(marked)
    dropped = {places[position] for position in overruled(list(marked.values()))}
    return [entry for index, entry in enumerate(entries) if index not in dropped]


def _check(item: Item) -> None:
    if not isinstance(item, Sound):
        raise InputError(f"is a {type(item).__name__}, and find searches for sounds")
    if item.samples.min() == item.samples.max():
        raise InputError("is silent")


def read_truth(table: str, paths: Sequence[FilePath]) -> list[Event]:
    """The table's rows about the recordings that will be searched, wherever the table itself lies."""
    searched = {Path(path).resolve(): path for path in paths}
    for home in (None, Path(*shared_folder(paths))):
        events = read_table(table, audio=home)
        real = {path: Path(path).resolve() for path in {event.path for event in events}}
        if about := [replace(e, path=searched[real[e.path]]) for e in events if real[e.path] in searched]:
            return about
    raise InputError(f"{table}: marks nothing in these recordings: name them in it, or name it after one")


def relabelled(truth: Sequence[Event], labels: Sequence[Any], table: str) -> list[Event]:
    """The truth in the finder's terms. Other labels only show that their recording was annotated."""
    names = {str(label) for label in labels}
    found = {event.label for event in truth} - {"UNK", "NEG"}
    if len(names) == len(found) == 1 and {"", "event", "POS", "Q"} & (names | found):
        truth = [replace(event, label=labels[0]) if event.label in found else event for event in truth]
    elif not names & found:
        raise InputError(
            f"{table}: marks none of the labels searched for; it has {', '.join(sorted(found)[:20])}"
        )
    return [
        *(event if event.label in names else replace(event, verdict="NEG") for event in truth),
        *(replace(event, label=name) for event in truth if event.label == "UNK" for name in names),
    ]
