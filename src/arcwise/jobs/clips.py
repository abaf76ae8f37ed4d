"""Cut hits out of their recordings."""

import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from arcwise.errors import InputError, InputWarning
from arcwise.signals.event import Event, FilePath
from arcwise.signals.inputs import Entry, load_entries
from arcwise.signals.sound import Sound

_DEVICE = re.compile(r"(?i)con|prn|aux|nul|(com|lpt)\w")  # Windows keeps these names.


def safe_name(text: object) -> str:
    """One plain part of a path on any system, whatever the text holds."""
    name = re.sub(r"[^\w -]", "_", unicodedata.normalize("NFC", str(text)))
    name = name.encode()[:100].decode(errors="ignore").strip(" -") or "unlabelled"
    return f"{name}_" if _DEVICE.fullmatch(name) else name


def _folder_names(labels: Iterable[Any]) -> dict[Any, str]:
    """A name for each label, distinct even on a disk that ignores case."""
    names: dict[Any, str] = {}
    for label in dict.fromkeys(labels):
        name = safe_name(label)
        while name.casefold() in map(str.casefold, names.values()):
            name += "_"
        names[label] = name
    return names


def clip_paths(hits: Sequence[Event], folder: Path) -> Iterator[Path]:
    """``LABEL/ROW_RECORDING_START.wav`` for each hit, so that the folder can serve as examples."""
    names = _folder_names(hit.label for hit in hits)
    for row, hit in enumerate(hits, 1):
        yield folder / names[hit.label] / f"{row:05d}_{safe_name(Path(hit.path).stem)}_{hit.start:.3f}s.wav"


def cut(events: Sequence[Event], n_jobs: int | None = None) -> Iterator[tuple[int, Sound]]:
    """The position and sound of each event, file by file. One that cannot be read is an ``InputWarning``."""
    order = sorted(range(len(events)), key=lambda index: (str(events[index].path), events[index].start))
    entries = [Entry(events[index].name, events[index]) for index in order]
    for index, sound in zip(order, load_entries(entries, n_jobs=n_jobs)):
        if isinstance(sound, Sound):
            yield index, sound
        else:
            warnings.warn(str(sound), InputWarning, stacklevel=2)


def write_clips(
    hits: Sequence[Event], folder: Path, *, inputs: Iterable[FilePath], n_jobs: int | None = None
) -> Iterator[Path]:
    """Write each hit at its own rate and level, never over one of the ``inputs``, and yield its path."""
    paths = list(clip_paths(hits, folder))
    if taken := {path.resolve() for path in paths if path.exists()}:
        for source in inputs:
            if Path(source).resolve() in taken:
                raise InputError(
                    f"{source}: is an input, and a clip would overwrite it: choose another folder"
                )
    for index, sound in cut(hits, n_jobs):
        sound.write(paths[index])
        yield paths[index]
