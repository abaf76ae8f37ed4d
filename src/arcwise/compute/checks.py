"""Argument checks. Each takes the argument's name first, and returns the value ready for use."""

import math
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from arcwise.errors import InputError

MAX_ITEMS = 50_000  # The side of a dense matrix of distances, which then takes 20 GB.


def real_array(name: str, value: ArrayLike) -> np.ndarray:
    """A float64 array of any shape, which may still hold NaN or infinity."""
    try:
        array = np.asarray(value)
        if array.dtype.kind in "biufO":
            return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{name} must be an array of real numbers, with rows of equal length")


def finite_array(
    name: str, value: ArrayLike, *, ndim: int | tuple[int, ...], allow_empty: bool = False
) -> np.ndarray:
    """A finite float64 array with this number of axes, or one of these numbers."""
    array = real_array(name, value)
    allowed = (ndim,) if isinstance(ndim, int) else ndim
    if array.ndim not in allowed:
        raise InputError(
            f"{name} must be {' or '.join(f'{n}-D' for n in allowed)}, not of shape {array.shape}"
        )
    if array.size == 0 and not allow_empty:
        raise InputError(f"{name} is empty")
    if not np.isfinite(array).all():
        raise InputError(f"{name} holds NaN or infinity")
    return array


def shares(weights: ArrayLike | None, count: int, *, batched: bool = False) -> np.ndarray:
    """``count`` weights divided by their sum, equal by default. ``batched`` allows leading axes."""
    if weights is None:
        return np.full(count, 1 / count)
    array = real_array("weights", weights)
    if (array.shape[-1:] if batched else array.shape) != (count,) or array.size == 0:
        raise InputError(f"weights must hold one number for each of the {count} items, not {array.shape}")
    largest = array.max(axis=-1, keepdims=True)
    if not (array.min() >= 0 and largest.min() > 0 and largest.max() < math.inf):
        raise InputError("weights must be finite and non-negative, with a positive sum")
    array = array / largest
    return array / array.sum(axis=-1, keepdims=True)


def choice(name: str, value: Any, options: Collection[str]) -> str:
    """One of a few names."""
    if not isinstance(value, str) or value not in options:
        raise InputError(f"{name} must be one of {', '.join(options)}, not {value!r}")
    return value


def whole_number(name: str, value: Any, *, minimum: int = 0, maximum: float = math.inf) -> int:
    """An integer within inclusive bounds."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not minimum <= int(value) <= maximum:
        bounds = f"of at least {minimum}" if maximum == math.inf else f"from {minimum} to {maximum}"
        raise InputError(f"{name} must be a whole number {bounds}, not {value!r}")
    return int(value)


def number(
    name: str, value: Any, *, above: float = -math.inf, minimum: float = -math.inf, maximum: float = math.inf
) -> float:
    """A finite float. ``minimum`` and ``maximum`` are inclusive, and ``above`` is not."""
    if isinstance(value, float | Real) and not isinstance(value, bool):
        found = float(value)
        if above < found < math.inf and minimum <= found <= maximum:
            return found
    bounds = {"above": above, "of at least": minimum, "of at most": maximum}
    wanted = " and".join(f" {words} {bound:g}" for words, bound in bounds.items() if math.isfinite(bound))
    raise InputError(f"{name} must be a finite number{wanted}, not {value!r}")


def numbered_curves(name: str, curves: Iterable[ArrayLike]) -> dict[str, ArrayLike]:
    """One side of a matrix of distances: each curve, under the name that an error would give it."""
    if not isinstance(curves, Iterable):
        raise InputError(f"{name} must be a list of curves, not {type(curves).__name__}")
    if not (listed := list(curves)):
        raise InputError(f"{name} is empty")
    within_limit(name, len(listed), MAX_ITEMS, "curves", "compare them in parts")
    return {f"{name}[{at}]": curve for at, curve in enumerate(listed)}


def within_limit(name: str, size: int, limit: int, unit: str, remedy: str) -> None:
    """Refuse a size before anything is allocated for it."""
    if size > limit:
        raise InputError(f"{name} has {size:,} {unit}, over the limit of {limit:,}: {remedy}")
