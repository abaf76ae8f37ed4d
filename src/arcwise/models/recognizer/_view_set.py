"""Describe items through several views, and measure the distances between their descriptors."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from arcwise.compute.pairs import euclidean_pairs
from arcwise.compute.sampling import evenly
from arcwise.compute.threads import chunks, thread_map
from arcwise.errors import InputError
from arcwise.geometry import warp
from arcwise.models.recognizer._settings import ADAPTING
from arcwise.signals.item import Item
from arcwise.views.view import BatchView, Derived, View

Descriptors = list[np.ndarray]  # An item's description in each view.

BATCH = 256  # Items in memory at once.
TASK, ARRAY_TASK = 32, 64  # Items that a thread describes at once.


class ViewSet:
    """Views, with what each has learnt of the examples without their labels."""

    def __init__(self, views: Sequence[View]) -> None:
        self.views = list(views)
        self._adapters: list[Callable[[np.ndarray], np.ndarray]] = [np.asarray] * len(views)

    def adapt(self, examples: Sequence[Item], n_jobs: int | None) -> list[Descriptors]:
        """Fit the views that adapt, and describe these examples, each of them once."""
        positions = evenly(range(len(examples)), ADAPTING)
        sample = list(zip(*self.describe([examples[at] for at in positions], n_jobs)))
        self._adapters = [
            view.adapt(list(own)) if view.adapt else np.asarray for view, own in zip(self.views, sample)
        ]
        described = dict(zip(positions, self._adapted(sample)))
        rest = [at for at in range(len(examples)) if at not in described]
        described.update(zip(rest, self.describe([examples[at] for at in rest], n_jobs)))
        return [described[at] for at in range(len(examples))]

    def describe(self, items: Sequence[Item], n_jobs: int | None) -> list[Descriptors]:
        return [one for done in thread_map(self._describe, self.tasks(items), n_jobs) for one in done]

    def tasks(self, items: Sequence[Item]) -> list[Sequence[Item]]:
        """Threads would spend their time waiting for each other if whole arrays were small."""
        return chunks(items, ARRAY_TASK if all(isinstance(view, BatchView) for view in self.views) else TASK)

    def only(self, positions: Sequence[int]) -> "ViewSet":
        chosen = ViewSet([self.views[at] for at in positions])
        chosen._adapters = [self._adapters[at] for at in positions]
        return chosen

    def _describe(self, items: Sequence[Item]) -> list[Descriptors]:
        shared: dict[Any, Sequence[Any]] = {None: items}

        def given(source: Any) -> Sequence[Any]:
            if source not in shared:
                is_derived = isinstance(source, Derived)
                shared[source] = source.derive(given(source.source)) if is_derived else source(items)
            return shared[source]

        return self._adapted([_descriptions(view, given(view.source), items) for view in self.views])

    def _adapted(self, by_view: Sequence[Any]) -> list[Descriptors]:
        adapted = (
            np.asarray(adapter(np.asarray(own)), np.float32)
            if isinstance(view, BatchView)
            else [np.asarray(adapter(each), np.float32) for each in own]
            for view, adapter, own in zip(self.views, self._adapters, by_view)
        )
        return list(map(list, zip(*adapted)))


class ReferenceSet:
    """Descriptors, packed once to be compared with any number of others."""

    def __init__(self, views: Sequence[View], described: Sequence[Descriptors]) -> None:
        self._views, self._described = views, described
        self._packs = [
            _stacked(view, parts, parts[0].shape)
            if parts[0].ndim == 1
            else [
                warp.References(own, ground=view.ground, stiffness=view.stiffness) for own in _variants(parts)
            ]
            for view, parts in zip(views, zip(*described))
        ]

    def distances(self, others: Sequence[Descriptors] | None, n_jobs: int | None) -> np.ndarray:
        """By view, other descriptors and own descriptors. With None, among its own."""

        def measure(at: int) -> np.ndarray:
            pack, parts = self._packs[at], [descriptors[at] for descriptors in others or self._described]
            if isinstance(pack, list):
                return _warps(pack, _variants(parts), others is None, n_jobs).astype(np.float32)
            rows = _stacked(self._views[at], parts, pack.shape[1:])
            blocks = np.array_split(rows, 1 + len(rows) // 128)
            found = thread_map(lambda block: euclidean_pairs(block, pack), blocks, n_jobs)
            return np.concatenate(found, dtype=np.float32)

        return np.stack([measure(at) for at in range(len(self._packs))])


def _variants(curves: Sequence[np.ndarray]) -> list[tuple[np.ndarray, ...]]:
    return list(zip(*(curve.reshape(-1, *curve.shape[-2:]) for curve in curves)))


def _warps(
    packs: list[warp.References], queries: list[Any], mirrored: bool, n_jobs: int | None
) -> np.ndarray:
    """The least distance over opposite variants. Among themselves, half of the pairings mirror the rest."""
    least = np.inf
    for at in range((len(packs) + 1) // 2 if mirrored else len(packs)):
        is_middle = mirrored and 2 * at + 1 == len(packs)
        least = np.minimum(least, packs[at].distances(None if is_middle else queries[-1 - at], n_jobs=n_jobs))
    return np.minimum(least, np.transpose(least)) if mirrored else np.asarray(least)


def _descriptions(view: View, given: Sequence[Any], items: Sequence[Item]) -> Any:
    if isinstance(view, BatchView):
        return np.asarray(given, np.float32)
    return [_checked(view, view.describe(one), item) for one, item in zip(given, items)]


def _checked(view: View, description: Any, item: Item) -> np.ndarray:
    array = np.asarray(description, np.float32)
    if array.ndim not in (1, 2, 3) or not array.size or not np.isfinite(array).all():
        raise InputError(
            f"{item.name or 'an item'}: view {view.name!r} must give a finite vector or (frames, bins) "
            f"curve, but gave shape {array.shape}"
        )
    return array


def _stacked(view: View, vectors: Sequence[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    if any(vector.shape != shape for vector in vectors):
        raise InputError(f"view {view.name!r} must give vectors of one length, {shape[0]}, for every item")
    return np.array(vectors, float)
