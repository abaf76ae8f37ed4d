"""Cut hits out of their recordings."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from arcwise.audio.formats import write_audio
from arcwise.errors import InputError, notify
from arcwise.files import FilePath, files_in, real_path
from arcwise.io.dataset import Dataset, Entry
from arcwise.outputs import is_untouched, refuse_overwriting
from arcwise.progress import counted
from arcwise.signals.event import Event
from arcwise.signals.sound import Sound

_WRITER = "clips"
_CLIP_NAME = re.compile(r"\d{5,7}_.+_\d+\.\d{3}s\.wav")
_DEVICE = re.compile(r"(?i)con|prn|aux|nul|(com|lpt)\w")  # Windows keeps these names.


def safe_name(text: object) -> str:
    """One plain part of a path on any system, whatever the text holds."""
    name = re.sub(r"[^\w -]", "_", unicodedata.normalize("NFC", str(text)))
    name = name.encode()[:100].decode(errors="ignore").strip(" -") or "unlabelled"
    return f"{name}_" if _DEVICE.fullmatch(name) else name


def folder_names(labels: Iterable[Any]) -> dict[Any, str]:
    """A name for each label, distinct even on a disk that ignores case."""
    names: dict[Any, str] = {}
    for label in dict.fromkeys(labels):
        name = safe_name(label)
        while name.casefold() in map(str.casefold, names.values()):
            name += "_"
        names[label] = name
    return names


def clip_paths(hits: Sequence[Event], folder: Path, names: dict[Any, str] | None = None) -> Iterator[Path]:
    """``LABEL/ROW_RECORDING_START.wav`` for each hit, so that the folder can serve as examples."""
    names = names or folder_names(hit.label for hit in hits)
    for row, hit in enumerate(hits, 1):
        yield folder / names[hit.label] / f"{row:05d}_{safe_name(Path(hit.path).stem)}_{hit.start:.3f}s.wav"


def is_clip_in(folder: FilePath, path: FilePath) -> bool:
    """Whether a file has the name and the place that `clip_paths` gives."""
    if not _CLIP_NAME.fullmatch(Path(path).name):
        return False
    return Path(real_path(path)).parent.parent == Path(real_path(folder))


def cut(events: Sequence[Event], task: str, n_jobs: int | None = None) -> Iterator[tuple[int, Sound]]:
    """The position and sound of each event that can be read, file by file."""
    order = sorted(range(len(events)), key=lambda index: (str(events[index].path), events[index].start))
    data = Dataset([Entry(events[index].name, events[index], group=index) for index in order])
    return ((entry.group, entry.item) for entry in data.read(task=task, n_jobs=n_jobs))


def refuse_cutting_over(folder: FilePath, labels: Iterable[Any], inputs: Iterable[FilePath]) -> None:
    """Raise if an input is a clip that `write_clips` would replace or remove."""
    names = folder_names(labels).values()
    for path in inputs:
        if is_clip_in(folder, path) and Path(path).absolute().parent.name in names:
            raise InputError(f"{path}: is an input, and would be overwritten: choose another folder")


def write_clips(
    hits: Sequence[Event], folder: FilePath, labels: Iterable[Any] = (), *, n_jobs: int | None = None
) -> None:
    """Write each hit at its own rate and level. Untouched clips of an earlier search for these labels go."""
    names = folder_names([*labels, *(hit.label for hit in hits)])
    paths = list(clip_paths(hits, Path(folder), names))
    folders = filter(Path.is_dir, (Path(folder, name) for name in names.values()))
    earlier = {file for each in folders for file in files_in(each, [".wav"], deep=False)} - set(paths)
    stale = [path for path in earlier if is_untouched(path, _WRITER)]
    refuse_overwriting([*paths, *stale], (hit.path for hit in hits))
    for index, sound in cut(hits, "Cutting clips", n_jobs):
        write_audio(paths[index], sound.channels.T, sound.rate, _WRITER)
    for path in stale:
        path.unlink()
    if others := len(earlier) - len(stale):
        notify(folder, f"also holds {counted(others, 'clip')} that this search did not write")
