"""Find the recordings that a table refers to."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from itertools import chain, takewhile
from operator import eq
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
        self._listings: dict[Path, dict[str, list[Path]]] = {}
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
        direct = next(
            filter(is_file, [self.table.parent / path, Path(path), self.table.parent / written]), None
        )
        if self.audio is not None:
            inside = self.audio / path
            is_inside = not path.is_absolute() and is_file(inside)
            return inside if is_inside else self._closest(path, self._by_name, 1) or direct or written
        if direct:
            return direct
        # Only a path from another computer may lose its folders: cat/1.wav is no stand-in for dog/1.wav.
        is_foreign = bool(re.match(r"/|\w:|\.\./", str(path)))
        folder = self.table.parent / path.parent
        return (
            self._closest(path, self._by_name, 1 if is_foreign else len(path.parts))
            or self._closest(path, self._listing(folder), 1)
            or written
        )

    def _closest(self, path: PurePosixPath, by_name: dict[str, list[Path]], least: int) -> Path | None:
        """The file whose path ends most like this one, in at least ``least`` parts."""
        folders = [loosely(part) for part in reversed(path.parent.parts)]

        def agreement(file: Path) -> int:
            parts = map(loosely, reversed(file.absolute().parent.parts))
            return 1 + len(list(takewhile(bool, map(eq, folders, parts))))

        files = by_name.get(loosely(path.name), [])
        best = max([least, *map(agreement, files)])
        return self._only([file for file in files if agreement(file) == best], str(path))

    def _own(self) -> Path:
        """``dawn.Table.1.selections.txt`` and ``dawn_labels.txt`` belong to ``dawn.wav``."""
        parts = self.table.stem.split(".")
        stems = [".".join(parts[:count]) for count in range(len(parts), 0, -1)]
        stems.append(_TABLE_ENDING.sub("", stems[-1]))
        home = self._by_name if self.audio else self._listing(self.table.parent)
        for stem in stems:
            named = home.get(loosely(stem)) or self._by_name.get(loosely(stem), [])
            if match := self._only(named, "its recording"):
                return match
        # A name such as marks.txt singles out no recording, but site2.txt is not about site1.wav.
        files = set(chain.from_iterable(home.values()))
        if len(files) == 1 and not re.search(r"\d", self.table.stem):
            return files.pop()
        return (self.audio or self.table.parent) / f"{stems[-1]}.wav"

    def _only(self, matches: list[Path], what: str) -> Path | None:
        """The one match. A file beside the table beats any below it, and a WAV beats its own MP3."""
        matches = [file for file in matches if file.parent == self.table.parent] or matches
        if len({file.parent for file in matches}) > 1:
            raise InputError(
                f"{self.table}: {what} could be {matches[0]} or {matches[-1]}: say which with --audio"
            )
        return min(matches, key=lambda file: file.suffix.lower() != ".wav", default=None)

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        """All that ``audio`` holds; without it, what is beside the table or one folder down."""
        if self.audio is not None:
            return _index([self.audio] if self.audio.is_file() else files_in(self.audio, AUDIO_SUFFIXES))
        folders = [self.table.parent, *sorted(self.table.parent.glob("[!.]*/"))]
        return _index(chain.from_iterable(map(_audio_in, folders)))

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listings:
            self._listings[folder] = _index(_audio_in(folder))
        return self._listings[folder]


def _audio_in(folder: Path) -> list[Path]:
    try:
        return files_in(folder, AUDIO_SUFFIXES, deep=False)
    except InputError:
        return []


def _index(files: Iterable[Path]) -> dict[str, list[Path]]:
    by_name = defaultdict(list)
    for file in files:
        by_name[loosely(file.name)].append(file)
        by_name[loosely(file.stem)].append(file)
    return by_name
