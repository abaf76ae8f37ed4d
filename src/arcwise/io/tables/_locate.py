"""Find the recordings that a table refers to.

Recorders at several sites run on one schedule, so a file's name alone does not say which it is.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from itertools import chain, takewhile
from operator import eq
from pathlib import Path, PurePosixPath

from arcwise.errors import InputError, notify
from arcwise.files import AUDIO_SUFFIXES, FilePath, files_in, is_file, loosely, real_path
from arcwise.io.options import ReadOptions

_TABLE_ENDING = re.compile(r"(?i)[ _-](labels?|annotations?|selections?|marks)$")
_NOT_A_SITE = re.compile(r"table|label|annot|select|mark|raven|result|output")

Index = dict[str, list[Path]]  # Files by name, and by name without its suffix.


class Locator:
    """Looks under ``audio`` if that is given, then from the table's folder, then from the working folder."""

    def __init__(self, table: FilePath, options: ReadOptions) -> None:
        self.table, self._among = Path(table), options.among
        self.audio = None if options.audio is None else Path(options.audio)
        self._written: dict[str, str] = {}  # The first name that led to each file.
        self._listing = cache(lambda folder: _index(_audio_in(folder)))

    def paths(self, written: list[str]) -> list[str]:
        """The file for each name in a table. An empty name means the table's own recording."""
        names = dict.fromkeys(written)
        if self.audio is not None and self.audio.is_file() and len(names) == 1:
            return [str(self.audio)] * len(written)
        found = {name: str(self._named(name) if name else self._own()) for name in names}
        for name, file in found.items():
            first = self._written.setdefault(file, name)
            if first != name and len({_folders(first)[:1], _folders(name)[:1], ()}) == 3:
                raise InputError(f"{self.table}: {first} and {name} cannot both be {file}: see --audio")
        return [found[name] for name in written]

    def _named(self, written: str) -> Path | str:
        """A name that leads nowhere comes back as it was written, so that a table reads without its audio."""
        path = PurePosixPath(written.replace("\\", "/"))
        roots = [self.audio] if self.audio is not None and not path.is_absolute() else []
        inside = next(filter(is_file, [root / path for root in roots]), None)
        direct = next(
            filter(is_file, [self.table.parent / path, Path(path), self.table.parent / written]), None
        )
        if inside or (direct and self.audio is None):
            return inside or direct or written
        return (
            self._closest(written, self._by_name.get(loosely(path.name), []))
            or direct
            or self._only(self._listing(self.table.parent / path.parent).get(loosely(path.name), []), written)
            or self._closest(written, self._searched.get(loosely(path.name), []))
            or written
        )

    def _closest(self, written: str, files: list[Path]) -> Path | None:
        """The file whose folders end most like those written, unless they show it to be another site's."""
        folders, home = _folders(written), (self.audio or self.table.parent).absolute()

        def agreement(file: Path) -> int:
            own = _folders(file.absolute())
            count = len(list(takewhile(bool, map(eq, folders, own))))
            is_below = file.absolute().is_relative_to(home)
            # Every folder between home and the file must agree, and at least one unless the user chose home.
            between = len(own) - len(home.parts) + 1 if is_below else 2
            if not folders:
                is_own = is_below or self.audio or loosely(home.name) in own
                return 0 if is_own or _NOT_A_SITE.search(loosely(home.name)) else -1
            return count if count >= min(max(between, self.audio is None), len(folders)) else -1

        best = max([0, *map(agreement, files)])
        found = self._only([file for file in files if agreement(file) == best], written or "its recording")
        if found and not folders and self.audio is None and found.absolute().parent != home:
            notify(self.table, f"its audio is taken from {found.parent}; --audio chooses another folder")
        return found

    def _own(self) -> Path:
        """``dawn.Table.1.selections.txt`` and ``dawn_labels.txt`` belong to ``dawn.wav``."""
        parts = self.table.stem.split(".")
        stems = [".".join(parts[:count]) for count in range(len(parts), 0, -1)]
        stems.append(_TABLE_ENDING.sub("", stems[-1]))
        home = self._by_name if self.audio else self._listing(self.table.parent)
        for stem in map(loosely, stems):
            if match := self._closest(
                "", home.get(stem) or self._by_name.get(stem) or self._searched.get(stem, [])
            ):
                return match
        # A name such as marks.txt singles out no recording, but site2.txt is not about site1.wav.
        files = set(chain.from_iterable(home.values()))
        if len(files) == 1 and not re.search(r"\d", self.table.stem):
            return files.pop()
        return (self.audio or self.table.parent) / f"{stems[-1]}.wav"

    def _only(self, matches: list[Path], what: str) -> Path | None:
        """The one match. A file beside the table beats any below it, and a WAV beats its own MP3."""
        matches = [file for file in matches if file.parent == self.table.parent] or matches
        if len(matches) > 1 and len({real_path(file.parent) for file in matches}) > 1:
            raise InputError(
                f"{self.table}: {what} could be {matches[0]} or {matches[-1]}: say which with --audio"
            )
        return min(matches, key=lambda file: file.suffix.lower() != ".wav", default=None)

    @cached_property
    def _by_name(self) -> Index:
        """All that ``audio`` holds; without it, what is beside the table or one folder down."""
        if self.audio is not None:
            return _index([self.audio] if self.audio.is_file() else files_in(self.audio, AUDIO_SUFFIXES))
        folders = [self.table.parent, *sorted(self.table.parent.glob("[!.]*/"))]
        return _index(chain.from_iterable(map(_audio_in, folders)))

    @cached_property
    def _searched(self) -> Index:
        return _index(map(Path, () if self.audio else self._among))


def _folders(path: FilePath) -> tuple[str, ...]:
    """The names of the folders that a path of any system goes through, from the innermost."""
    parts = re.split(r"[\\/]", str(path))[-2::-1]
    return tuple(loosely(part) for part in parts if not re.fullmatch(r"\.*|\w:", part))


def _audio_in(folder: Path) -> list[Path]:
    with suppress(InputError, ValueError):
        return files_in(folder, AUDIO_SUFFIXES, deep=False)
    return []


def _index(files: Iterable[Path]) -> Index:
    by_name = defaultdict(list)
    for file in files:
        by_name[loosely(file.name)].append(file)
        by_name[loosely(file.stem)].append(file)
    return by_name
