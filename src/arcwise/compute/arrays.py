"""What lets one formula serve numpy arrays and torch tensors, quickly and with finite gradients."""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numpy as np

from arcwise.compute.checks import MAX_ITEMS, real_array, within_limit
from arcwise.errors import InputError

Array = Any  # A numpy array or a torch tensor; an argument may also be nested lists.
Namespace = Any  # The array API functions for one of the two, called `xp` by convention.
Function = TypeVar("Function", bound=Callable[..., Any])

_BLOCK = 2**15  # Numbers in a block: with its temporaries, it stays in the second-level cache.
_NEGLIGIBLE_SQUARE = 1e-24


def _is_tensor(value: object) -> bool:
    return hasattr(value, "requires_grad")


def namespace(array: Array) -> Namespace:
    """The functions that suit an array. numpy's own do, which saves importing the adapter."""
    if not _is_tensor(array):
        return np
    from array_api_compat import array_namespace

    return array_namespace(array)


def at_full_precision(function: Function) -> Function:
    """Shield a function from torch's autocast, which would multiply its matrices in half precision."""

    @wraps(function)
    def shielded(*arguments: Any, **options: Any) -> Any:
        for value in (*arguments, *options.values()):
            if _is_tensor(value):
                with namespace(value).autocast(value.device.type, enabled=False):
                    return function(*arguments, **options)
        return function(*arguments, **options)

    return cast(Function, shielded)


def to_numpy(array: Array) -> Any:
    """The values of a tensor, without its gradient; anything else as it is."""
    return array.detach().cpu().double().numpy() if _is_tensor(array) else array


def like(model: Array, value: Array, name: str = "value") -> Array:
    """``value`` with the library, precision and device of ``model``."""
    if _is_tensor(value) and _is_tensor(model):
        return value.to(model)
    array = real_array(name, to_numpy(value))
    return model.new_tensor(array.copy()) if _is_tensor(model) else array


def operands(axes: int, /, **arguments: Array) -> list[Array]:
    """Floats of one kind whose last ``axes`` axes match and whose leading axes broadcast.

    With no tensor among them they are float64. Otherwise they are tensors, in float32 at least.
    """
    tensors = [value for value in arguments.values() if _is_tensor(value)]
    if tensors:
        xp = namespace(tensors[0])
        if any(tensor.is_complex() or tensor.device != tensors[0].device for tensor in tensors):
            raise InputError(f"{' and '.join(arguments)} must be real, and on one device")
        model = tensors[0].new_empty(0, dtype=xp.result_type(xp.float32, *(t.dtype for t in tensors)))
        arrays = [like(model, value, name) for name, value in arguments.items()]
    else:
        arrays = [real_array(name, value) for name, value in arguments.items()]
    for name, array in zip(arguments, arrays):
        if array.ndim < axes or 0 in array.shape:
            raise InputError(f"{name} must be at least {axes}-D and not empty, not {tuple(array.shape)}")
    shapes = [tuple(array.shape) for array in arrays]
    if len(set(shapes)) > 1 and (len({shape[-axes:] for shape in shapes}) > 1 or not broadcasts(*shapes)):
        raise InputError(
            f"the shapes of {' and '.join(arguments)} do not match: {', '.join(map(str, shapes))}"
        )
    return arrays


def stacks(axes: int, /, **arguments: Array) -> list[Array]:
    """The two sides of a table of distances: stacks of items with ``axes`` axes each."""
    sides = [operands(axes + 1, **{name: value})[0] for name, value in arguments.items()]
    for name, side in zip(arguments, sides):
        if side.ndim != axes + 1:
            raise InputError(f"{name} must be {axes + 1}-D, not of shape {tuple(side.shape)}")
    pairs = len(sides[0]) * len(sides[1])
    within_limit(" by ".join(arguments), pairs, MAX_ITEMS**2, "pairs", "compare part of them at a time")
    rows, columns = operands(axes, **dict(zip(arguments, (sides[0][:, None], sides[1]))))
    return [rows[:, 0], columns]


def broadcasts(*shapes: tuple[int, ...]) -> bool:
    """Whether arrays of these shapes can be combined."""
    return all(
        len({shape[-axis] for shape in shapes if len(shape) >= axis} - {1}) <= 1
        for axis in range(1, max(map(len, shapes)) + 1)
    )


def fractions(t: Array, axes: int, *ends: Array, bounded: bool = False) -> Array:
    """How far to go along geodesics, with ``axes`` axes added so that it broadcasts against their ends."""
    t = like(ends[0], t, "t")
    if 0 in t.shape or not (((t >= 0) & (t <= 1)) if bounded else namespace(t).isfinite(t)).all():
        raise InputError("t must lie between 0 and 1" if bounded else "t must be finite")
    t = t[(..., *[None] * axes)]
    if not broadcasts(t.shape, *(end.shape for end in ends)):
        raise InputError(f"t has shape {tuple(t.shape[:-axes])}, which does not match the leading axes")
    return t


def in_blocks(
    formula: Callable[..., Array], *arrays: Array, axes: int = 1, block: int = _BLOCK, spare: Array = None
) -> Array:
    """Apply a formula over the leading axes, a block at a time, so that no temporary leaves the cache.

    ``spare`` is an array of the result's shape that may be overwritten to hold it.
    """
    if _is_tensor(arrays[0]) or (len(arrays) == 1 and arrays[0].size <= block):
        return formula(*arrays)
    whole = np.broadcast(*arrays)
    leading = whole.shape[:-axes]
    if whole.size <= block or math.prod(leading) == 1:
        return formula(*arrays)
    within_limit("the batch", math.prod(leading), MAX_ITEMS**2, "entries", "work on part of it at a time")
    arrays = tuple(array[(None,) * (whole.ndim - array.ndim)] for array in arrays)
    axis = leading.index(max(leading))
    # A multiple of 8 fills the SIMD lanes of a kernel inside the formula.
    step = 8 * max(1, block * leading[axis] // whole.size // 8)
    for start in range(0, leading[axis], step):
        part = (*[slice(None)] * axis, slice(start, start + step))
        values = formula(*(array[part] if array.shape[axis] > 1 else array for array in arrays))
        if start == 0:
            shape = leading + values.shape[len(leading) :]
            within_limit("the result", math.prod(shape), MAX_ITEMS**2, "numbers", "ask for part at a time")
            result = np.empty(shape) if spare is None else spare
        result[part] = values
    return result


def dot(a: Array, b: Array) -> Array:
    """Dot products along the last axis, which is kept with length 1."""
    if _is_tensor(a):
        return (a * b).sum(-1, keepdim=True)  # torch's vecdot would drop to half precision under autocast.
    if a.strides[-1] != a.itemsize or b.strides[-1] != b.itemsize:
        a, b = np.ascontiguousarray(a), np.ascontiguousarray(b)  # BLAS adds strided rows in another order.
    return np.vecdot(a, b)[..., None]


def combination(a: Array, x: Array, b: Array, y: Array) -> Array:
    """``a * x + b * y``, where ``a`` and ``b`` hold one number for each vector."""
    is_batch = not _is_tensor(x) and x.ndim == 2 and x.size >= _BLOCK // 4
    if is_batch and x.shape == y.shape and a.shape == b.shape == (len(x), 1):
        from arcwise.compute.rows import combine_rows  # Small work should not wait for numba.

        return combine_rows(*(part if part.flags.carray else part.copy() for part in (a, x, b, y)))
    return a * x + b * y


def sqrt(square: Array) -> Array:
    """The square root, with a gradient of 0 in place of infinity at 0."""
    if not _is_tensor(square):
        return np.sqrt(square)
    xp, positive = namespace(square), square > 0
    return xp.where(positive, xp.sqrt(xp.where(positive, square, 1.0)), 0.0)


def norm(vectors: Array) -> Array:
    """Lengths along the last axis, which is dropped."""
    return sqrt(dot(vectors, vectors))[..., 0][()]


def clip(array: Array, low: float = -math.inf, high: float = math.inf) -> Array:
    """Limit values. ``np.clip`` takes several times as long on a small array."""
    return array.clamp(low, high) if _is_tensor(array) else np.minimum(np.maximum(array, low), high)


def ratio(function: Callable[[Array], Array], square: Array) -> Array:
    """``function(u) / u`` from the square of ``u``, right in value and gradient at 0, where it is 1."""
    u = clip(square, _NEGLIGIBLE_SQUARE) ** 0.5
    return function(u) / u
