"""What every kind of item has: a kind, a digest, and a test of whether it holds anything to compare."""

import hashlib
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from arcwise.errors import InputError
from arcwise.signals.clicks import Clicks
from arcwise.signals.curve import Curve
from arcwise.signals.series import Series
from arcwise.signals.sound import Sound
from arcwise.signals.stroke import Stroke

Item: TypeAlias = Sound | Stroke | Clicks | Curve | Series


def numbers_of(item: Item) -> np.ndarray:
    """Its numbers, with time on the first axis."""
    if isinstance(item, Sound | Clicks):
        return item.samples if isinstance(item, Sound) else item.times
    if isinstance(item, Series):
        return item.values if item.times is None else np.column_stack([item.times, item.values])
    return item.points if isinstance(item, Stroke) else item.frames


def digest(item: Item) -> bytes:
    """The same for two items only if their numbers are."""
    return hashlib.sha1(np.ascontiguousarray(numbers_of(item)).data, usedforsecurity=False).digest()


def canonical_key(item: Item) -> tuple[float, bytes]:
    """Sorts items from short to long, in an order that owes nothing to the one in which they came."""
    return getattr(item, "duration", len(numbers_of(item))), digest(item)


def canonical_order(items: Sequence[Item]) -> list[int]:
    return sorted(range(len(items)), key=list(map(canonical_key, items)).__getitem__)


def kind_of(item: Item) -> str:
    """Two items can be compared when this is the same for both."""
    if isinstance(item, Stroke):
        return f"a stroke in {item.points.shape[1]}D"
    if isinstance(item, Curve):
        return f"a curve of {item.frames.shape[1]} bins"
    if isinstance(item, Series):
        return f"a series of {item.values.shape[1]} channel{'s' * (item.values.shape[1] > 1)}"
    return "a sound" if isinstance(item, Sound) else "a train of clicks"


def check_comparable(item: Item, like: Item | None = None) -> None:
    """Refuse an item that holds nothing to compare, or is of another kind than ``like``."""
    if like is not None and kind_of(item) != kind_of(like):
        first = like.name or "the first example"
        raise InputError(f"is {kind_of(item)}, but {first} is {kind_of(like)}: kinds cannot be mixed")
    if isinstance(item, Sound) and item.channels[0].min() == item.channels[0].max():
        raise InputError("is silent")
    if isinstance(item, Stroke) and (item.points == item.points[0]).all():
        raise InputError("does not move, so it has no direction")
    if isinstance(item, Clicks) and len(item.times) < 2:
        raise InputError("has one click, so it has no rhythm")
    if isinstance(item, Curve) and item.frames.shape[1] < 2:
        raise InputError("has one bin, so all its frames are alike: give one reading a step as a Series")
    if isinstance(item, Series) and (is_empty := np.isnan(item.values).all(axis=0)).any():
        raise InputError("has no readings" + f" in channel {is_empty.argmax() + 1}" * (not is_empty.all()))


def comparable_check(like: Item | None = None) -> Callable[[Item], None]:
    """A `check_comparable` that holds items to the kind of ``like``, or of the first that passes."""
    first = [like] if like else []

    def check(item: Item) -> None:
        check_comparable(item, *first)
        first[:] = first or [item]

    return check
