"""Check the items, labels and groups that a recogniser is given."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from arcwise.errors import InputError, blaming
from arcwise.models.comparing.yardstick import check_comparable, kind_of
from arcwise.signals.items import Item, ItemLike, as_items


def usable(item: Item, like: Item | None = None) -> Item:
    """The item, unless it is silent or of another kind than ``like``."""
    if like is not None and kind_of(item) != kind_of(like):
        raise InputError(
            f"is {kind_of(item)}, but the first example is {kind_of(like)}: kinds cannot be mixed"
        )
    check_comparable(item)
    return item


def usable_items(
    given: Iterable[ItemLike], like: Item | None, n_jobs: int | None, first: int = 0
) -> list[Item]:
    items = as_items(given, n_jobs=n_jobs)
    for position, item in enumerate(items, first):
        with blaming(item.name or f"X[{position}]"):
            usable(item, like or items[0])
    return items


def column(name: str, values: Any, count: int) -> np.ndarray:
    """One label or group for each item, exactly as given."""
    given = np.asarray(values, dtype=None if isinstance(values, np.ndarray) else object)
    if given.shape != (count,):
        raise InputError(f"{name} must hold one value for each of the {count} items, not shape {given.shape}")
    listed = given.tolist()
    if missing := [at for at, value in enumerate(listed) if value is None or value != value]:
        raise InputError(f"{name}[{missing[0]}] is missing")
    typed = np.array(listed)
    # numpy would turn 7 into "7" beside a word, and drop a trailing NUL.
    return typed if typed.tolist() == listed else given


def coded(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values in order, and each value's place among them."""
    keys = [f"{type(value).__name__} {value}" for value in values] if values.dtype == object else values
    _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
    return values[firsts], codes


def group_codes(items: Sequence[Item], groups: np.ndarray | None) -> np.ndarray:
    """Groups default to the source recording. A single group cannot be held out, so its items are."""
    if groups is None:
        sources = (getattr(item, "source", None) for item in items)
        groups = np.array([f"file {source.path}" if source else str(at) for at, source in enumerate(sources)])
    codes = coded(groups)[1]
    return codes if codes.any() else np.arange(len(codes))
