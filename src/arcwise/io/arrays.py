"""Plain arrays as series, laid out as scikit-learn and aeon have them."""

from numbers import Number
from typing import Any

import numpy as np

from arcwise.errors import InputError
from arcwise.io.numbers import are_familiar
from arcwise.io.sheets import is_frame
from arcwise.signals.series import Series

_FEW_STEPS = 32  # So short a series, with several times as many channels, has most likely been transposed.


def is_plain(given: object) -> bool:
    """Whether it is an array of numbers, or a flat list of them."""
    if isinstance(given, list | tuple):
        return bool(given) and isinstance(given[0], Number)
    if hasattr(given, "toarray"):  # It is sparse, and will be refused as such.
        return True
    if not hasattr(given, "__array__") or hasattr(given, "columns"):
        return False
    array = np.asarray(given)
    if array.dtype == object:  # A flat one may hold items, or arrays of different lengths.
        return array.ndim > 1 or is_plain(array.ravel()[:1].tolist())
    return array.dtype.kind in "biufc"


def unframed(given: Any, labels: Any = None) -> Any:
    """A DataFrame as a 2-D array, if it is all numbers and no heading says what else it is.

    With ``labels``, it must also have a row for each. Anything else comes back as it is.
    """
    if not is_frame(given) or (labels is not None and np.shape(labels)[:1] != (len(given),)):
        return given
    is_numeric = all(getattr(each, "kind", "O") in "biuf" for each in given.dtypes)
    return (
        np.asarray(given, float) if is_numeric and not are_familiar(list(map(str, given.columns))) else given
    )


def _checked(given: Any) -> np.ndarray:
    """As floats, with NaN where it was masked. It is refused in scikit-learn's words."""
    from sklearn.utils import check_array

    if isinstance(given, np.ma.MaskedArray):
        given = np.ma.filled(given.astype(float), np.nan)
    options = {"ensure_all_finite": False, "ensure_2d": False, "allow_nd": True, "input_name": "X"}
    try:
        return check_array(given, dtype=np.float64, **options)
    except ValueError as error:
        raise InputError(str(error).split("\n")[0]) from None


def rows_of(given: Any) -> list[np.ndarray]:
    """One for each series: the array itself if it is flat."""
    if (array := _checked(given)).ndim > 3:
        raise InputError(f"an array of series has shape (series, channels, steps) at most, not {array.shape}")
    return [array] if array.ndim == 1 else list(array)


def as_series(given: Any) -> Series:
    """From ``(steps,)`` or ``(channels, steps)``."""
    try:
        array = np.asanyarray(given)
    except ValueError:
        raise InputError("its channels are of different lengths: pad the shorter with NaN") from None
    if array.ndim == 2 and array.shape[1] <= _FEW_STEPS and len(array) > 3 * array.shape[1]:
        raise InputError(
            f"a plain array is (channels, steps), so this has {len(array)} channels: "
            "if those are its steps, give Series(array)"
        )
    return Series(array.T)
