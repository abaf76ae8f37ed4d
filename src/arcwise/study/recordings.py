"""A study's recordings, known by their content, so that moving, renaming or copying one changes no result.

Two files are one recording if they have the same samples and do not state different times, or if one is
the other in another format.
"""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from arcwise.errors import InputError, attempt, warn
from arcwise.files import AUDIO_SUFFIXES, FilePath, is_file, names_in, real_path, split_path
from arcwise.io.content import Content, content_of, stated_clock
from arcwise.progress import progress
from arcwise.study.database import Database

Stamp = tuple[int, int] | tuple[None, None]  # A file's size and time, if it is there.
GONE = "no such file. Your work on it is kept: plug in its disk, or name the folder to which it has moved"
_CHANGED = "its sound has changed. Its verdicts are kept: if it is another recording, put the first back"
_ABSENT = None, None
_PADDING = 0.2  # Seconds that a lossy encoder may add.


class _Known:
    """The recordings that some new files could be."""

    def __init__(self, contents: list[Content], keys: list[str], new: Mapping[str, Content]) -> None:
        self._contents, self._keys = contents, keys
        self._digests = {content.digest for content in new.values() if not content.is_dead} - {None}
        self._by_sound: dict[str | None, dict[str | None, int]] = defaultdict(dict)
        self._by_stem: dict[str, int] = {}
        self.alike = [at for at, content in enumerate(contents) if content.digest in self._digests]
        for number in range(len(contents)):
            self.add(number)

    def add(self, number: int) -> None:
        content = self._contents[number]
        self._by_stem[self._keys[number].rpartition(".")[0]] = number
        if content.digest in self._digests:
            self._by_sound[content.digest][content.clock] = number

    def twin(self, content: Content) -> int | None:
        """One with the same sound and time, or with the same sound if either has no time."""
        by_clock = self._by_sound[content.digest]
        undated = by_clock.get(None) if content.clock else next(iter(by_clock.values()), None)
        return by_clock.get(content.clock, undated)

    def original(self, key: str, content: Content) -> int | None:
        """One of which this is a conversion: it has the same folder, name and length, in another format."""
        if (number := self._by_stem.get(key.rpartition(".")[0])) is None or not content.digest:
            return None
        lengths = self._contents[number].seconds, content.seconds
        return None if lengths[0] and lengths[1] and abs(lengths[0] - lengths[1]) > _PADDING else number


class Recordings:
    """By number. Files in the project are stored relatively, so that it can be moved or copied.

    Attributes
    ----------
    contents : list of Content
    """

    def __init__(self, database: Database, project: Path) -> None:
        self._database, self.project = database, os.path.join(real_path(project), "")  # noqa: PTH118
        self._folder_key = cache(self._key_of_folder)
        self._spellings: dict[str, str] = {}  # Files as the user named them.
        self._stamps: dict[str, Stamp] = {}  # Each file is looked at once.
        self.n_moves = 0  # It goes up when a known recording gets another path or content.
        self.load()

    def load(self) -> None:
        rows = self._database.rows("SELECT * FROM recordings ORDER BY id")
        self._keys = [os.fsdecode(row[1]) for row in rows]
        self.contents = [Content._make((*row[2:7], _spans(row[7]))) for row in rows]
        self._files = {os.fsdecode(row[0]): row[1:] for row in self._database.rows("SELECT * FROM files")}

    def catch_up(self) -> None:
        """Take in the files that another program has met."""
        if self._database.rows("SELECT count(*) FROM files")[0][0] != len(self._files):
            self.load()
            self._stamps.clear()
            self.n_moves += 1

    def forget_stamps(self) -> None:
        self._stamps.clear()

    def key(self, path: FilePath) -> str:
        """A path as it is stored."""
        folder, name = split_path(path)
        return self._folder_key(folder) + name

    def path_at(self, key: str) -> str:
        """Where a stored path leads: to the file that now holds its recording, if it names one."""
        return self.path(self._files[key][0]) if key in self._files else self._whole(key)

    def path(self, number: int) -> str:
        return self._spellings.get(key := self._keys[number]) or self._whole(key)

    def find(self, path: FilePath) -> int | None:
        return self._files.get(self.key(path), [None])[0]

    def add(
        self,
        paths: Iterable[FilePath],
        noted: Mapping[str, Content] | None = None,
        *,
        is_preferred: bool = False,
        is_spelt: bool = True,
    ) -> list[int]:
        """The number of each. ``noted`` is what a search's record says of files that may have gone.

        If these are preferred, a recording goes by one of them, though it has a copy elsewhere.
        Unless they are spelt as the user would, they do not change how a recording's path is shown.
        """
        keys, unknown = [], {}
        for path in map(str, paths):
            keys.append(key := self.key(path))
            if is_spelt:
                self._spellings.setdefault(key, path)
            if key not in self._files or self._is_new(key):
                unknown[key] = (noted or {}).get(path)
        if unknown:
            self._identify(unknown)
        numbers = [self._files[key][0] for key in keys]
        named = set(keys) if is_preferred else None
        for key, number in zip(keys, numbers):
            is_kept = key == self._keys[number] or self._stamp(key) == _ABSENT
            if not (is_kept or (self.is_present(number) and (named is None or self._keys[number] in named))):
                self._store(number, key, self.contents[number])
        return numbers

    def copies(self, paths: Iterable[FilePath]) -> list[str]:
        """A line about those of some known files that are copies, if any are."""
        own = {key: path for path in paths if self._stamp(key := self.key(path)) != _ABSENT}
        copies = [key for key in own if (first := self._keys[self._files[key][0]]) != key and first in own]
        if not copies:
            return []
        original, more = self.path(self._files[copies[0]][0]), len(copies) - 1
        others = f"; so do {more:,} more copies" * bool(more)
        return [f"{own[copies[0]]}: is a copy of {original}, and counts once, as that{others}"]

    def is_present(self, number: int) -> bool:
        return self._files[key := self._keys[number]][0] == number and self._stamp(key) != _ABSENT

    def seek(self, numbers: Sequence[int], among: Sequence[int] = ()) -> None:
        """Look for those that have moved: beside the rest, and where the project was when it was made."""
        keys = [self._keys[number] for number in numbers]
        if changed := [self.path(at) for at, key in zip(numbers, keys) if self._is_new(key)]:
            self.add(changed)
        if not (lost := [at for at in numbers if not self.is_present(at) and self.contents[at].digest]):
            return
        with suppress(InputError, ValueError):  # Files on two drives share no folder.
            self.add(self._lookalikes(lost, {*numbers, *among}))
        home = self._database.setting("project", self.project)
        before = (os.path.normpath(Path(home, self._keys[at])) for at in lost if not self.is_present(at))
        self.add(filter(is_file, before))

    def _lookalikes(self, lost: Sequence[int], others: Iterable[int]) -> list[str]:
        """The files with the size or name of a lost one, in the folder that holds the others."""
        folders = {os.path.dirname(self._whole(self._keys[at])) for at in others}  # noqa: PTH120
        root = Path(os.path.commonpath(folders))
        root = root if root.is_dir() or not root.is_relative_to(self.project) else root.parent
        if not root.is_relative_to(self.project) and len(root.parts) <= 2:  # Never a whole disk.
            return []
        sizes, stems = {self.contents[at].size for at in lost}, {Path(self._keys[at]).stem for at in lost}
        files = names_in(root, AUDIO_SUFFIXES)
        return [path for path in files if self._stamp(self.key(path))[0] in sizes or Path(path).stem in stems]

    def _is_new(self, key: str) -> bool:
        """Whether a known file is there, and has changed or has never been read."""
        known, now = self._files[key], self._stamp(key)
        return now != _ABSENT and (now != known[1:] or not self.contents[known[0]].digest)

    def _identify(self, unknown: Mapping[str, Content | None]) -> None:
        with progress("Opening recordings", len(unknown)) as advance:
            found = {}
            for key, noted in unknown.items():
                found[key] = self._inspect(key, noted)
                advance()
        known = _Known(self.contents, self._keys, found)
        taken, gone = set(map(known.twin, found.values())), defaultdict(list)
        for number in known.alike:
            if number not in taken and not self.is_present(number):
                gone[self.contents[number].digest].append(number)
        for key, content in found.items():
            own, same = self._files.get(key, [None])[0], known.twin(content)
            if same is None and gone[content.digest]:  # It was renamed, and its time with it.
                same = gone[content.digest].pop(0)
            elif same is None and own is not None and own not in taken and self._is_edit(own, content):
                same, old = own, self.contents[own]
                if old.digest and content.digest not in (None, old.digest) and content.seconds <= old.seconds:
                    warn(f"{self._spellings[key]}: {_CHANGED}")
            elif same is None and own is None:
                same = known.original(key, content)
            number = len(self.contents) if same is None else same
            self._files[key] = number, *self._stamp(key)
            self._database.put("files", [(os.fsencode(key), *self._files[key])], replace=True)
            if same is None or key == self._keys[number] or not self.is_present(number):
                old = content if same is None else self.contents[number]
                latest = content if content.digest else old
                self._store(number, key, latest._replace(clock=content.clock or old.clock))
            known.add(number)

    def _is_edit(self, number: int, content: Content) -> bool:
        """Whether other samples under a recording's name are that recording, filtered or grown."""
        old = self.contents[number]
        is_alike = old.digest == content.digest or bool(old.clock and old.clock == content.clock)
        return is_alike or not (old.digest and content.digest)

    def _inspect(self, key: str, noted: Content | None) -> Content:
        path = self._spellings[key]
        if noted and self._stamp(key) == _ABSENT:
            return noted
        if isinstance(content := attempt(content_of, path), Content):
            return content
        if self._stamp(key) != _ABSENT:
            warn(content)
        return Content(clock=stated_clock(path))

    def _store(self, number: int, key: str, content: Content) -> None:
        if number < len(self._keys) and (key, content) == (self._keys[number], self.contents[number]):
            return
        self.n_moves += number < len(self._keys)
        self._keys[number : number + 1], self.contents[number : number + 1] = [key], [content]
        row = number, os.fsencode(key), *content[:-1], json.dumps(content.dead) if content.dead else None
        self._database.put("recordings", [row], replace=True)

    def _stamp(self, key: str) -> Stamp:
        if key not in self._stamps:
            try:
                status = os.stat(self._spellings.get(key) or self._whole(key))  # noqa: PTH116
                self._stamps[key] = status.st_size, status.st_mtime_ns
            except (OSError, ValueError):
                return _ABSENT  # A disk may yet be plugged in.
        return self._stamps[key]

    def _whole(self, key: str) -> str:
        return os.path.join(self.project, key.replace("/", os.sep))  # noqa: PTH118

    def _key_of_folder(self, folder: str) -> str:
        """A link in the project stays a way into it, so that the project can still be moved."""
        spellings = [os.path.join(spell(folder), "") for spell in (real_path, os.path.abspath)]  # noqa: PTH118
        inside = (each for each in spellings if each.startswith(self.project))
        return next(inside, spellings[0]).removeprefix(self.project).replace(os.sep, "/")


def _spans(text: str | None) -> tuple[tuple[int, float, float], ...]:
    return tuple(map(tuple, json.loads(text))) if text else ()
