"""From units to a repertoire: their types, a map, a tree, and how sure it all is."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.cluster.hierarchy import linkage

from arcwise.compute.threads import chunks
from arcwise.display import PlottedResult, TableResult
from arcwise.io.tables import event_columns
from arcwise.models.repertoire import _settings as tuned
from arcwise.models.repertoire._map import layout
from arcwise.models.repertoire._names import names_for
from arcwise.models.repertoire._noisy import without_noisy_types
from arcwise.models.repertoire._resizing import mixed_types, resized
from arcwise.models.repertoire._sampling import sampled
from arcwise.models.repertoire._strays import with_strays_sorted
from arcwise.models.repertoire._types import Types, find_types, nearest
from arcwise.models.repertoire._vectors import Reader, UnitVectors
from arcwise.progress import counted
from arcwise.signals.event import Event

NOISE = "noise"
MAP_COLUMNS = "map_x", "map_y"


@dataclass(frozen=True, eq=False, repr=False)
class Repertoire(TableResult, PlottedResult):
    """Units in types, which are named A, B and so on from the commonest.

    Attributes
    ----------
    events : list of Event
        Every unit, labelled with its type. Noise and oddities are labelled "noise", with the verdict UNK.
    typical : dict
        For each type, the member nearest to its centre.
    map : ndarray of shape (n_units, 2)
        Like units lie together. Longer distances on it mean little.
    tree : ndarray of shape (n_types - 1, 4)
        How the types merge, in the order of ``typical``, as `scipy.cluster.hierarchy.linkage` gives it.
    n_types_range : (int, int)
        The numbers of types that a stricter and a looser rule would give.
    graded : list of (str, str)
        The pairs of types that grade into each other.
    mixed : list of str
        The types that may each hold more than one.
    """

    events: list[Event]
    typical: dict[str, Event]
    map: np.ndarray
    tree: np.ndarray
    n_types_range: tuple[int, int]
    graded: list[tuple[str, str]]
    mixed: list[str] = field(default_factory=list)

    @property
    def notes(self) -> list[str]:
        """How sure the types are, in sentences."""
        fewest, most = self.n_types_range
        sureness = "The number of types is clear."
        if len(self.events) < tuned.ENOUGH:
            sureness = "There are too few units to be sure of the types."
        elif fewest < most:
            sureness = f"From {fewest} to {most} types could be defended."
        graded = [f"Types {one} and {other} grade into each other." for one, other in self.graded]
        mixed = [f"Type {name} may hold more than one kind of unit." for name in self.mixed]
        return [sureness, *graded, *mixed] if self.typical else []

    def columns(self) -> dict[str, Any]:
        """What `to_frame` shows."""
        return event_columns(self.events) | dict(zip(MAP_COLUMNS, self.map.T))

    def __str__(self) -> str:
        noise = sum(event.label == NOISE for event in self.events)
        return f"{counted(len(self.typical), 'type')}, and {counted(noise, 'unit')} set apart as noise."


def group_units(
    units: Sequence[Event],
    read: Reader,
    n_jobs: int | None = None,
    n_types: int | None = None,
    earlier: Sequence[Event] = (),
) -> Repertoire:
    """The types among some units, named as an ``earlier`` run's were. Nothing depends on their order."""
    if len(units) < tuned.FEWEST:
        return Repertoire(
            [_typed(unit, NOISE) for unit in units],
            {},
            np.zeros((len(units), 2)),
            np.empty((0, 4)),
            (0, 0),
            [],
        )
    order = sorted(
        range(len(units)), key=lambda at: (round(units[at].duration, 6), units[at].start, str(units[at].path))
    )
    space, sample, distances, neighbours = sampled([units[at] for at in order], read, n_jobs)
    types, points = _types_and_map(space, sample, distances, neighbours)
    found = len(np.unique(types.labels[types.labels >= 0]))
    defensible = max(found - types.fewer, min(found, 1)), found + max(types.more, len(types.mixed))
    if n_types and n_types != found:
        types = types._replace(labels=resized(space.vectors, types.labels, n_types), graded=[], mixed=())
    members = [np.flatnonzero(types.labels == label) for label in np.unique(types.labels[types.labels >= 0])]
    members.sort(key=len, reverse=True)
    letters = names_for([[space.units[at] for at in own.tolist()] for own in members], earlier)
    names = dict(zip((types.labels[own[0]] for own in members), letters))
    labels, places = np.full(len(units), NOISE, object), np.argsort(order)
    for own, name in zip(members, names.values()):
        labels[own] = name
    events = [_typed(unit, label) for unit, label in zip(units, labels[places])]
    centres = np.array([space.vectors[own].mean(axis=0) for own in members])
    central = [
        own[np.square(space.vectors[own] - centre).sum(axis=1).argmin()]
        for own, centre in zip(members, centres)
    ]
    return Repertoire(
        events,
        {name: events[order[at]] for name, at in zip(names.values(), central)},
        points[places],
        linkage(centres, "average") if len(members) > 1 else np.empty((0, 4)),
        defensible,
        sorted(
            (min(names[a], names[b]), max(names[a], names[b]))
            for a, b in types.graded
            if {a, b} <= names.keys()
        ),
        sorted(names[label] for label in types.mixed),
    )


def _types_and_map(
    space: UnitVectors, sample: np.ndarray, distances: np.ndarray, neighbours: np.ndarray
) -> tuple[Types, np.ndarray]:
    """The sample is grouped and drawn, and the rest follow their nearest neighbours in it."""
    vectors = space.vectors
    types, points = find_types(vectors[sample], distances, neighbours), layout(vectors[sample], neighbours)
    found = with_strays_sorted(types.labels, sample, space)
    kept = without_noisy_types(found, sample, space)
    # A type that has taken in its distant calls would seem to be two, so only its own are judged.
    mixed = [label for label in mixed_types(vectors[sample], found) if label in kept]
    fewer = max(types.fewer - len(np.setdiff1d(found, kept)), 0)
    types = types._replace(labels=kept, fewer=fewer, mixed=mixed)
    labels, placed = np.empty(len(vectors), int), np.empty((len(vectors), 2))
    labels[sample], placed[sample] = types.labels, points
    for rest in chunks(np.delete(np.arange(len(vectors)), sample), 1 << 16):
        near = nearest(vectors[sample], 4, vectors[rest])[1]
        is_kin = types.labels[near] == types.labels[near[:, :1]]
        weights = is_kin * 0.6 ** np.arange(near.shape[1])
        labels[rest] = types.labels[near[:, 0]]
        placed[rest] = np.einsum("ij,ijk->ik", weights / weights.sum(axis=1, keepdims=True), points[near])
    return types._replace(labels=labels), placed


def _typed(unit: Event, name: str) -> Event:
    return replace(unit, label=name, verdict="UNK" if name == NOISE else None)
