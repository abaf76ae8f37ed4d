"""A study's maps of units, each with the log of the names that were given on it."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import UTC, datetime
from itertools import count
from typing import NamedTuple

import numpy as np

from arcwise.models.repertoire import NOISE
from arcwise.study.database import Database
from arcwise.study.pairing import Boxes, BoxIndex, one_to_one

Types = Mapping[str, list[int]]  # The positions of the units that get each name.


class Map(NamedTuple):
    """Units, with the labels that their table gave them. The boxes all have one label."""

    id: int
    boxes: Boxes
    labels: list[str]


class Named(NamedTuple):
    """Units with their names. Only those that are ``chosen`` have theirs from a person."""

    boxes: Boxes
    names: Sequence[str]
    chosen: Collection[int]


def open_map(database: Database, boxes: Boxes, labels: list[str]) -> Map:
    """The latest map if it has these units. Or else a new one, whose first change carries the names over."""
    stored = np.array(boxes, "<f8").tobytes(), json.dumps(labels)
    latest = "SELECT id FROM maps WHERE id = (SELECT max(id) FROM maps) AND boxes = ? AND labels = ?"
    if found := database.rows(latest, *stored):
        return Map(found[0][0], boxes, labels)
    earlier = [
        Map(number, Boxes._make(np.frombuffer(cells, "<f8").reshape(len(boxes), -1)), json.loads(text))
        for number, cells, text in database.rows("SELECT * FROM maps ORDER BY id DESC")
    ]
    new = Map(len(earlier) + 1, boxes, labels)
    database.put("maps", [(new.id, *stored)])
    add_change(database, new, carried_over((_named(database, each) for each in earlier), boxes, labels))
    return new


def add_change(
    database: Database, map: Map, types: Types, *, undoes: int | None = None, sheet: int | None = None
) -> None:
    """``sheet`` is the version of the table in which it was made, if it was made in a spreadsheet."""
    if types or undoes:
        time = datetime.now(UTC).isoformat(timespec="seconds")
        database.put("namings", [(None, map.id, time, undoes, sheet, json.dumps(types))])


def standing_changes(database: Database, map: Map, version: float = np.inf) -> dict[int, Types]:
    """By number, less those that were undone: now, or as a version of the table was last saved."""
    changes: dict[int, Types] = {}
    logged = "SELECT id, undoes, types FROM namings WHERE map = ? AND (id <= ? OR sheet = ?) ORDER BY id"
    for number, undoes, types in database.rows(logged, map.id, version, version):
        if undoes:
            del changes[undoes]
        else:
            changes[number] = json.loads(types)
    return changes


def names_after(labels: Sequence[str], changes: Iterable[Types]) -> list[str]:
    names = np.array(labels, object)
    for types in changes:
        for name, units in types.items():
            names[units] = name
    return names.tolist()


def grouped(names: Iterable[tuple[int, str]]) -> dict[str, list[int]]:
    types = defaultdict(list)
    for at, name in names:
        types[name].append(at)
    return dict(types)


def same_units(boxes: Boxes, others: Boxes) -> dict[int, int]:
    """For each unit, the position of the other that it overlaps most, if it has one."""
    return one_to_one(BoxIndex(others).coinciding(boxes))


def carried_over(earlier: Iterable[Named], boxes: Boxes, labels: Sequence[str]) -> Types:
    """The names that were chosen on other maps, from the latest.

    A unit keeps its own. A new unit takes the name that most of the known units of its type have.
    """
    known: dict[int, str | None] = {}
    for other in earlier:
        for at, old in same_units(boxes, other.boxes).items():
            known.setdefault(at, other.names[old] if old in other.chosen else None)
    names = {at: name for at, name in known.items() if name is not None}
    chosen = set(names.values())
    for label, units in grouped(enumerate(labels)).items():
        votes = Counter(known[at] for at in units if at in known)
        leader = next((name for name, n in votes.items() if 2 * n > votes.total()), None)
        if label == NOISE:
            continue
        if leader is not None:
            names |= {at: leader for at in units if at not in known}
        if label in chosen and label != leader:  # Its letter now stands for another type.
            free = next(name for n in count(2) if (name := f"{label} {n}") not in {*chosen, *labels})
            names |= {at: free for at in units if at not in names}
    types = grouped(sorted(names.items()))
    return {name: units for name, units in types.items() if any(labels[at] != name for at in units)}


def _named(database: Database, map: Map) -> Named:
    """A type that was given any unit counts as chosen whole. Of noise, only what was set apart does."""
    changes = standing_changes(database, map).values()
    names, given = names_after(map.labels, changes), {name for types in changes for name in types} - {NOISE}
    noise = {at for types in changes for at in types.get(NOISE, ())}
    return Named(map.boxes, names, noise | {at for at, name in enumerate(names) if name in given})
