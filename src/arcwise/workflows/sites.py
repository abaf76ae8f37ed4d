"""Where and when each recording of a survey was made."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date, datetime, timedelta
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from arcwise.audio.metadata import read_metadata
from arcwise.compute.sampling import evenly
from arcwise.errors import InputError, notify, warn
from arcwise.files import FilePath, loosely, split_path
from arcwise.io.sheets import Sheet, read_sheet
from arcwise.progress import counted

Sites = FilePath | Mapping[str, str] | None

_DATE = re.compile(r"(19|20)\d\d([-_.]?[01]\d[-_.]?[0-3]\d([-_T ]?[\d_-]+)?|[-_.][01]\d)")
_YEAR = re.compile(r"(19|20)\d\d")
_MOST_TRIED = 20  # Of a site's recordings. If none states a position, the rest are not opened.
_POSITION = re.compile(r"(?m)^Loc Position:\s*([+-]?\d+\.?\d*)[\s,]+([+-]?\d+\.?\d*)")


class Position(NamedTuple):
    """In degrees north and east."""

    latitude: float
    longitude: float

    @property
    def is_on_earth(self) -> bool:
        return abs(self.latitude) <= 90 and abs(self.longitude) <= 180


def day_of(clock: datetime, night: bool = False) -> date:
    """The date. A night runs from noon to noon, and takes the date on which it begins."""
    return (clock.replace(tzinfo=None) - timedelta(hours=12 * night)).date()


def sites_of(
    paths: Iterable[FilePath], sites: Sites = None, encoding: str | None = None
) -> dict[FilePath, str]:
    """Each recording's site: by default, the first folder on its path that the recordings do not all share.

    ``sites`` is a mapping, or a table with the columns ``path`` and ``site``. Each path in it is a
    recording, a folder, the start of a file's name, or a pattern with ``*``.
    """
    whole = cache(lambda folder: Path(os.path.abspath(folder)).parts)  # noqa: PTH100
    parts = {path: (*whole(folder), name) for path in paths for folder, name in [split_path(path)]}
    given = sites if sites is None or isinstance(sites, Mapping) else _read_sites(sites, encoding)
    if given is None:
        return _by_folder(parts)
    keys = {
        loosely(str(key).replace("\\", "/")).strip("/").removeprefix("./"): str(given[key]) for key in given
    }
    patterns = [key for key in keys if "*" in key]
    found = {path: _look_up(own, keys, patterns) for path, own in parts.items()}
    if not (missing := [path for path, site in found.items() if not site]):
        return found
    more = f", nor for {len(missing) - 1:,} more" * (len(missing) > 1)
    warn(f"{missing[0]}: no site is given for it{more}; its folder is taken as its site")
    folders = _by_folder(parts)
    return {path: site or folders[path] for path, site in found.items()}


def positions_of(
    places: Mapping[FilePath, str], sites: Sites = None, encoding: str | None = None
) -> dict[FilePath, Position]:
    """Of some recordings with their sites: from the table of sites, or else from GUANO.

    A recording that states none takes the first that is stated at its site.
    """
    given = (
        {} if sites is None or isinstance(sites, Mapping) else _read_positions(read_sheet(sites, encoding))
    )
    by_site, found = defaultdict(list), dict[FilePath, Position]()
    for path in sorted(places, key=str):
        by_site[places[path]].append(path)
    for site, paths in by_site.items():
        if known := given.get(loosely(site)):
            found |= dict.fromkeys(paths, known)
        elif usual := next(filter(None, map(_stated_position, evenly(paths, _MOST_TRIED))), None):
            found |= {path: _stated_position(path) or usual for path in paths}
    return found


def natural(name: str) -> list[str | int]:
    """A key by which lake2 comes before lake10."""
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]{1,18})", name))]


def _by_folder(parts: Mapping[FilePath, tuple[str, ...]]) -> dict[FilePath, str]:
    files = {own[:-1]: own[-1] for own in parts.values()}  # One of each folder.
    folders = {folder: _without_dates(folder, file) for folder, file in files.items()}
    shared = len(os.path.commonprefix(list(folders.values())))  # noqa: RUF071
    names = {folder: own[min(shared, len(own) - 1)] for folder, own in folders.items()}
    inside = defaultdict(set)
    for folder, own in folders.items():
        inside[names[folder]].add(own)
    if site := next((site for site, own in inside.items() if len(own) > 1), None):
        pooled = counted(len(inside[site]), "folder")
        notify(site, f"is taken as one site, though it has {pooled} of recordings: see --sites")
    _mention_years(names)
    return {path: names[own[:-1]] for path, own in parts.items()}


def _without_dates(folders: tuple[str, ...], file: str) -> tuple[str, ...]:
    """A name such as 2024 is a year above other folders, unless the file was made in quite another."""
    kept, dated = [name for name in folders if not _DATE.fullmatch(name)], _DATE.search(file)

    def is_year(name: str) -> bool:
        return bool(_YEAR.fullmatch(name)) and not (dated and abs(int(dated[0][:4]) - int(name)) > 1)

    return (*(name for name in kept[:-1] if not is_year(name)), *kept[-1:])


def _mention_years(sites: Mapping[tuple[str, ...], str]) -> None:
    """Say which way it went, where folders differ by names that could be years or the numbers of sites."""
    shared = len(os.path.commonprefix(list(sites)))  # noqa: RUF071
    years = sorted({name for folder in sites for name in folder[shared:] if _YEAR.fullmatch(name)})
    if years[1:]:
        taken = "sites, not years" if set(years) & set(sites.values()) else "years, not sites"
        notify(" and ".join(years[:2]), f"such folders are taken as {taken}: see --sites")


def _stated_position(path: FilePath) -> Position | None:
    """A recorder with no fix writes two zeros."""
    found = _POSITION.search(read_metadata(path).guano)
    position = Position(*map(float, found.groups())) if found else None
    return position if position and position.is_on_earth and any(position) else None


def _read_positions(sheet: Sheet) -> dict[str, Position]:
    columns = sheet.named("latitude lat"), sheet.named("longitude lon long lng")
    if not any(columns):
        return {}
    if not all(columns):
        raise InputError(f"{sheet.path}: needs both a latitude and a longitude, but has {sheet.titles()}")
    degrees = np.transpose([sheet.numbers(own[0], optional=True) for own in columns])
    found: dict[str, Position] = {}
    for row, site in enumerate(sheet.text(sheet.named("site")[0])):
        if not site or np.isnan(degrees[row]).all():
            continue
        if not (position := Position(*degrees[row].tolist())).is_on_earth:
            raise InputError(
                f"{sheet.where(row)}: a position is in degrees north and east, such as 52.1 and -1.3"
            )
        found.setdefault(loosely(site), position)
    return found


def _read_sites(table: FilePath, encoding: str | None) -> dict[str, str] | None:
    """None if it only gives the positions of sites, which are then the folders."""
    sheet = read_sheet(table, encoding)
    keys, sites = sheet.columns("path") + sheet.named("folder recording recorder"), sheet.named("site")
    if sites and _read_positions(sheet) and not keys:
        return None
    if not (keys and sites):
        raise InputError(
            f"{table}: needs the columns path and site, but has {', '.join(sheet.header)[:120]!r}"
        )
    found: dict[str, str] = {}
    for row, (key, site) in enumerate(zip(sheet.text(keys[0]), sheet.text(sites[0]))):
        if key and site and found.setdefault(key, site) != site:
            raise InputError(f"{sheet.where(row)}: {key} cannot be at both {found[key]} and {site}")
    return found


def _look_up(parts: tuple[str, ...], keys: Mapping[str, str], patterns: list[str]) -> str:
    """The most particular key wins: the file, the start of its name, a pattern, then its nearest folder."""
    names = [loosely(part).strip("/\\") for part in parts]

    def endings(stop: int) -> list[str]:
        return ["/".join(names[first:stop]) for first in range(stop)]

    # A start ends where a word does, so that SM1 is not the start of SM10_0501.wav.
    starts = [names[-1][: gap.start()] for gap in re.finditer(r"[\W_]", names[-1])][::-1]
    matched = [key for key in patterns if any(fnmatchcase(each, key) for each in endings(len(names)))]
    folders = [each for stop in range(len(names) - 1, 0, -1) for each in endings(stop)]
    return next((keys[key] for key in [*endings(len(names)), *starts, *matched, *folders] if key in keys), "")
