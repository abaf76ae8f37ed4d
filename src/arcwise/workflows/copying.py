"""How much of one set of song another copies: all that ``arcwise copying`` does."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components

from arcwise.compute.sampling import evenly
from arcwise.display import TableResult
from arcwise.errors import InputError
from arcwise.io.items import as_items
from arcwise.io.listing import Inputs, list_inputs
from arcwise.models.recognizer import FusedViews
from arcwise.signals.event import Event
from arcwise.signals.sound import Sound
from arcwise.workflows.discover import discover
from arcwise.workflows.transitions import transitions
from arcwise.workflows.unsaved import cut_unsaved, with_names

Probes = list[Event | Sound]

_PROBES = 16  # Units of each type that are compared.
_COPIED = 0.5  # The closeness from which one type is a copy of another.
_APART = 0.4  # Beyond their own variety: the distance of unlike types, where any two units are 1 apart.


@dataclass(frozen=True, repr=False)
class Copying(TableResult):
    """How much of a model's song is in another's. Every score runs from 0 to 1.

    Attributes
    ----------
    share : float
        Of the model's types, those that have a copy.
    closeness : float
        How like its nearest each of them is, on average. At 1 they differ no more than renditions do.
    order : float
        The share of the model's transitions between types that the other makes as often.
    matches : dict
        For each of the model's types, the other's nearest type and its closeness.
    """

    share: float
    closeness: float
    order: float
    matches: dict[Any, tuple[Any, float]]

    def columns(self) -> dict[str, list[Any]]:
        """What `to_frame` shows."""
        nearest, closeness = map(list, zip(*self.matches.values()))
        return {"type": list(self.matches), "nearest": nearest, "closeness": closeness}

    def __str__(self) -> str:
        return (
            f"{self.share:.0%} of the types are copied. Their closeness is {self.closeness:.2f}, "
            f"and that of their order {self.order:.2f}."
        )


def copying(model: Inputs, copy: Inputs, *, n_jobs: int | None = None, **options: Any) -> Copying:
    """Match the types of two sets of song, and score how much of the first the second copies.

    Parameters
    ----------
    model, copy : files, folders or sounds; or tables or lists of events
        Events with two labels or more keep them as their types. Otherwise the types are found by `discover`.
    n_jobs : int, optional
        Threads. By default, one for each core.
    **options
        As in `ReadOptions`.
    """
    first, types = _song("model", model, n_jobs, options)
    second, others = _song("copy", copy, n_jobs, options)
    closeness = _closeness(list(types.values()), list(others.values()), n_jobs)
    matches = {name: (list(others)[row.argmax()], float(row.max())) for name, row in zip(types, closeness)}
    # Where one side has split a type that the other has whole, the parts are taken together.
    names = _joined(list(types), list(others), closeness)
    share, mean = np.mean(closeness.max(axis=1) >= _COPIED), closeness.max(axis=1).mean()
    wanted, made = (_order(own, names[side]) for side, own in enumerate([first, second]))
    order = sum(min(part, made.get(pair, 0)) for pair, part in wanted.items())
    return Copying(float(share), float(mean), float(order), matches)


def _song(
    name: str, given: Inputs, n_jobs: int | None, options: Mapping[str, Any]
) -> tuple[list[Event], dict[Any, Probes]]:
    """Its units, and some of each type."""
    listed = list_inputs(given, **options)
    named, unsaved = with_names(listed)
    units = [item for item in listed.items if isinstance(item, Event)]
    if len(units) < len(listed) or len({unit.label for unit in units}) < 2:
        units = discover(named, n_jobs=n_jobs).events
    if not (units := [unit for unit in units if unit.verdict in (None, "POS") and unit.duration]):
        raise InputError(f"{listed.source or name}: has no types of unit to compare")
    found = defaultdict(list)
    for unit in sorted(units, key=lambda unit: (str(unit.label), unit.duration, unit.start)):
        found[unit.label].append(unit)
    return units, {label: cut_unsaved(evenly(own, _PROBES), unsaved) for label, own in found.items()}


def _closeness(types: Sequence[Probes], others: Sequence[Probes], n_jobs: int | None) -> np.ndarray:
    """From the energy distance: how much further apart two types' units are than those of either."""
    every = [*types, *others]
    sounds = as_items([unit for own in every for unit in own], n_jobs=n_jobs)
    distances = FusedViews(evenly(sounds, 128), n_jobs=n_jobs).between(sounds)
    members = np.repeat(np.eye(len(every)), sizes := np.array(list(map(len, every))), axis=0)
    means = members.T @ distances @ members / (np.outer(sizes, sizes) - np.diag(sizes)).clip(1)
    variety = np.where(sizes > 1, means.diagonal(), np.median(means.diagonal()))
    excess = means - (variety + variety[:, None]) / 2
    return (1 - excess[: len(types), len(types) :] / _APART).clip(0, 1)


def _joined(types: list[Any], others: list[Any], closeness: np.ndarray) -> list[dict[Any, int]]:
    """For each side, a number for each type, which it shares with its nearest if that is a copy."""
    is_nearest = (closeness == closeness.max(axis=0)) | (closeness == closeness.max(axis=1, keepdims=True))
    links = np.pad(is_nearest & (closeness >= _COPIED), [(0, len(others)), (len(types), 0)])
    numbers = connected_components(links, directed=False)[1].tolist()
    return [dict(zip(types, numbers)), dict(zip(others, numbers[len(types) :]))]


def _order(units: Sequence[Event], numbers: Mapping[Any, int]) -> dict[tuple[int, int], float]:
    """The share of each transition among those between two types. A repeat says nothing of order."""
    found = transitions([replace(unit, label=numbers[unit.label]) for unit in units])
    counts = Counter(
        {
            (one, other): found.counts[row, column]
            for row, one in enumerate(found.labels)
            for column, other in enumerate(found.labels)
            if row != column
        }
    )
    return {pair: count / max(counts.total(), 1) for pair, count in counts.items()}
