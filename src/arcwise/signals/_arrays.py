"""The one gate through which an item's numbers pass."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from arcwise.errors import InputError


def item_array(
    values: ArrayLike,
    what: str,
    shape: str,
    ndims: tuple[int, ...],
    dtype: DTypeLike,
    *,
    has_gaps: bool = False,
) -> np.ndarray:
    """A finite, non-empty, contiguous array, which is ``values`` itself where that already is one.

    If it ``has_gaps``, it may hold NaN.
    """
    try:
        given = np.asarray(values)
        if given.dtype.kind not in "biufO":
            raise TypeError
        with np.errstate(over="ignore"):
            array = np.asarray(given, dtype, order="C")
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{what} must be real numbers of shape {shape}") from None
    if array.ndim not in ndims:
        raise InputError(f"{what} must have shape {shape}, not {array.shape}")
    if array.size == 0:
        raise InputError(f"{what} are empty")
    if (is_bad := np.isinf(array) if has_gaps else ~np.isfinite(array)).any():
        found = "infinity" if has_gaps else "NaN or infinity"
        raise InputError(f"{what} hold {found}, first at index {np.argwhere(is_bad)[0][0]}")
    return array
