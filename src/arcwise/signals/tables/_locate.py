"""Find the recordings that a table refers to."""

import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path, PurePosixPath

from arcwise.errors import InputError
from arcwise.signals.audio import AUDIO_SUFFIXES
from arcwise.signals.event import FilePath
from arcwise.signals.folders import files_in, is_file, loosely

_TABLE_ENDING = re.compile(r"(?i)[ _-](labels?|annotations?|selections?|marks)$")


class Locator:
    """Looks under ``audio`` if that is given, then beside the table, then from the working folder."""

    def __init__(self, table: FilePath, audio: FilePath | None) -> None:
        self.table = Path(table)
        self.audio = None if audio is None else Path(audio)
        if self.audio is not None and not self.audio.exists():
            raise InputError(f"{audio}: no such file or folder")

    def paths(self, written: list[str]) -> list[str]:
        """The file for each name in a table. An empty name means the table's own recording."""
        names = dict.fromkeys(written)
        if self.audio is not None and self.audio.is_file() and len(names) == 1:
            return [str(self.audio)] * len(written)
        found = {name: str(self._named(name) if name else self._own()) for name in names}
        return [found[name] for name in written]

    def _named(self, written: str) -> Path | str:
        """A name that leads nowhere comes back as it was written, so that a table reads without its audio."""
        path = PurePosixPath(written.replace("\\", "/"))
        is_foreign = path.is_absolute() or path.parts[:1] in ((), ("..",)) or path.parts[0].endswith(":")
        direct = [self.table.parent / path, Path(path)]
        if self.audio is None:
            options = [*direct, self.table.parent / written]
        else:
            options = [self.audio / path] * (not is_foreign) + self._best_matches(path, True) + direct
        exact = next(filter(is_file, options), None)
        # Only a path from another computer may lose its folders: cat/1.wav is no stand-in for dog/1.wav.
        return exact or next(iter(self._best_matches(path, is_foreign)), written)

    def _best_matches(self, path: PurePosixPath, partly: bool) -> list[Path]:
        """The nearby file whose path ends most like this one, if there is one."""
        wanted = [loosely(part) for part in reversed(path.parts)]

        def agreement(file: Path) -> int:
            parts = [loosely(part) for part in reversed(file.absolute().parts)]
            return next((i for i, (a, b) in enumerate(zip(wanted, parts)) if a != b), len(wanted))

        files = self._by_name.get(loosely(path.name), [])
        best = max(map(agreement, files), default=0)
        matches = [file for file in files if agreement(file) == best and (partly or best == len(wanted))]
        return _only(matches, f"{self.table}: {path}")

    def _own(self) -> Path:
        """``dawn.Table.1.selections.txt`` and ``dawn_labels.txt`` belong to ``dawn.wav``."""
        parts = self.table.stem.split(".")
        stems = [".".join(parts[:count]) for count in range(len(parts), 0, -1)]
        stems.append(_TABLE_ENDING.sub("", stems[-1]))
        nearby = self._nearby if self.audio else files_in(self.table.parent, AUDIO_SUFFIXES, deep=False)
        for stem in stems:
            matches = [file for file in nearby if loosely(stem) in (loosely(file.stem), loosely(file.name))]
            if matches:
                originals = [file for file in matches if file.suffix.lower() == ".wav"]
                return _only(originals or matches, f"{self.table}: its recording")[0]
        # A name such as marks.txt singles out no recording, but site2.txt is not about site1.wav.
        if len(nearby) == 1 and (self.audio or not re.search(r"\d", self.table.stem)):
            return nearby[0]
        return (self.audio or self.table.parent) / f"{stems[-1]}.wav"

    @cached_property
    def _nearby(self) -> list[Path]:
        if self.audio is not None and self.audio.is_file():
            return [self.audio]
        return files_in(self.audio or self.table.parent, AUDIO_SUFFIXES)

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        files = defaultdict(list)
        for file in self._nearby:
            files[loosely(file.name)].append(file)
            files[loosely(file.stem)].append(file)
        return files


def _only(matches: list[Path], what: str) -> list[Path]:
    if len(matches) > 1:
        raise InputError(f"{what} could be {matches[0]} or {matches[1]}: say which with --audio")
    return matches
