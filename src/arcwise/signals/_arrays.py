"""The one gate through which an item's numbers pass."""

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from arcwise.errors import InputError


def item_array(
    values: ArrayLike, what: str, shape: str, ndims: tuple[int, ...], dtype: DTypeLike
) -> np.ndarray:
    """A finite, non-empty, contiguous array, which is ``values`` itself where that already is one."""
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
    if not np.isfinite(array).all():
        index = np.argwhere(~np.isfinite(array))[0][0]
        raise InputError(f"{what} hold NaN or infinity, first at index {index}")
    return array
