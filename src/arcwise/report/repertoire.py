"""The page on which a repertoire's types are heard, named, merged and split."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import linkage

from arcwise.files import FilePath
from arcwise.models.repertoire import NOISE, Repertoire
from arcwise.report import media
from arcwise.report.calls import band_for, describe
from arcwise.report.excerpts import excerpts, fitting, highest_rate
from arcwise.report.names import sent_paths, without_folders
from arcwise.report.page import write_page
from arcwise.signals.event import Event
from arcwise.study.edited import FOLDER_ID
from arcwise.study.sampling import ranks_within
from arcwise.study.types_sheet import HEADER, other_columns

MOST_SOUNDS = 1500
_SIZE = 480, 160


def write_repertoire(path: FilePath, found: Repertoire, *, n_jobs: int | None = None) -> None:
    """Every unit is on the map and in the download. Sounds are held for a sample, shared among the types."""
    units = list(found.events)
    places = {(unit.path, unit.start, unit.end, unit.channel): at for at, unit in enumerate(units)}
    typical = {str(name): places[e.path, e.start, e.end, e.channel] for name, e in found.typical.items()}
    data = map_data([str(unit.label) for unit in units], np.asarray(found.map), typical, found.tree)
    draws = np.random.default_rng(0).random(len(units))
    draws[list(typical.values())] = -1
    wanted = np.argsort(ranks_within(np.array(data["types"], int), draws), kind="stable")[
        :MOST_SOUNDS
    ].tolist()
    held = wanted[: fitting([units[at] for at in wanted])]
    heard = [units[at] for at in held]
    band = shared_band(units, highest_rate([unit.path for unit in heard]))
    data["table"] = _table(units)
    notes = list(found.notes)
    if len(held) < len(units):
        notes.append(f"This page holds the sounds of {len(held):,} units; arcwise review plays them all.")
    sounds = excerpts(heard, [band] * len(heard), n_jobs, _SIZE)
    write_page(
        path,
        "repertoire.html",
        title="The repertoire",
        notes=notes,
        data=data
        | {"key": hashlib.sha256(repr(data).encode()).hexdigest()},  # What the browser stores under.
        units=[describe(unit, band) | sound | {"id": at} for at, unit, sound in zip(held, heard, sounds)],
    )


def _table(units: Sequence[Event]) -> dict[str, Any]:
    """All that a download needs but the types."""
    paths = {path: number for number, path in enumerate(dict.fromkeys(unit.path for unit in units))}

    def row(unit: Event, *others: str) -> list[object]:
        span = round(unit.start, 9), round(unit.end, 9)
        band = unit.low and round(unit.low, 1), unit.high and round(unit.high, 1)
        return [paths[unit.path], *span, *band, unit.channel, unit.score, *map(without_folders, others)]

    sent, others = sent_paths(paths), other_columns(units)
    return {
        "columns": [*HEADER, FOLDER_ID, *others],
        "paths": [sent[str(path)] for path in paths],
        "rows": list(map(row, units, *others.values())),
    }


def shared_band(units: Sequence[Event], rate: float) -> media.Band:
    """One scale for a repertoire, which a few odd units do not stretch."""
    sizes = np.array([(e.low or 0, e.high or rate / 2, e.duration) for e in units] or [(0, rate / 2, 1)])
    low, high, length = np.quantile(sizes, [0.02, 0.98, 0.5], axis=0).diagonal()
    return band_for([Event("", 0, length, "", low, max(low, high))], rate)


def map_data(
    labels: Sequence[str],
    points: np.ndarray,
    typical: Mapping[str, int] | None = None,
    tree: np.ndarray | None = None,
) -> dict[str, Any]:
    """A map for the front end. Typical units and the tree, if not given, come from the map itself."""
    names = {name: code for code, name in enumerate(dict.fromkeys([*(typical or ()), *labels]))}
    types = np.array([names[label] for label in labels], int)
    if typical is None:
        typical = {name: _central(points, types == code) for name, code in names.items() if name != NOISE}
        tree = linkage(points[list(typical.values())], "average") if len(typical) > 1 else None
    return {
        "names": list(names),
        "types": types.tolist(),
        "x": [float(f"{x:.6g}") for x in points[:, 0].tolist()] if len(points) else [],
        "y": [float(f"{y:.6g}") for y in points[:, 1].tolist()] if len(points) else [],
        "typical": list(typical.values()),
        "tree": [] if tree is None else np.reshape(tree, (-1, 4))[:, :3].tolist(),
        "noise": NOISE,
    }


def _central(points: np.ndarray, is_member: np.ndarray) -> int:
    members = np.flatnonzero(is_member)
    return int(members[np.linalg.norm(points[members] - np.median(points[members], axis=0), axis=1).argmin()])
