"""Labels and groups: checked, coded as integers, and given back exactly as they came."""

from typing import Any

import numpy as np

from arcwise.errors import InputError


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


def centred_indicators(codes: np.ndarray) -> np.ndarray:
    """Targets for a regression: a column for each class, and rows that sum to 0."""
    return np.equal.outer(codes, np.arange(codes.max() + 1)) - 1 / (codes.max() + 1)


def balance(codes: np.ndarray) -> np.ndarray:
    """Weights with a mean of 1 that make classes equal: a rare example is not a sign of a rare call."""
    counts = np.bincount(codes)
    return len(codes) / (np.count_nonzero(counts) * counts[codes])
