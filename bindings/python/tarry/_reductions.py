"""Reductions. They are lazy too, and fuse with the work before and after them.

`axis` is one axis, several, or None for all. With `keepdims`, reduced axes stay, at extent 1. As in NumPy,
`where` is a mask of the elements that count, and `initial` is one more element of each row.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tarry import _core, _dtypes
from tarry._containers import call_numpy, is_container
from tarry._conversion import as_array, as_element
from tarry._core import ArrayBase
from tarry._outputs import as_mask, check_output, store
from tarry._typing import Axes, DTypeLike

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = [
    "all", "any", "argmax", "argmin", "count_nonzero", "max", "mean", "min", "prod", "std", "sum", "var",
]  # fmt: skip

_NUMBERS = {name: number for number, name in enumerate(_core.reductions)}


def _in_dtype(x: Array, dtype: DTypeLike) -> Array:
    return x if dtype is None or x.dtype == dtype else _core.astype(x, dtype)


def _reduce(name: str, x: Array, axis: Axes, keepdims: bool, dtype: DTypeLike = None) -> Array:
    return _in_dtype(_core.reduce(_in_dtype(x, dtype), _NUMBERS[name], axis, keepdims), dtype)


def row_length(x: Array, reduced: Array) -> int:
    """How many of x's elements went into each of `reduced`."""
    return x.size // reduced.size if reduced.size else 0


def accumulator(x: Array, dtype: DTypeLike, out: Array | None) -> DTypeLike:
    """The dtype to accumulate in, if not the default: the one given, or one that is as wide as `out`."""
    if dtype is not None or out is None:
        return dtype
    check_output(out)
    return _dtypes.result_type(x, out)


def _mask(where: Any, x: Array) -> Array:
    return _core.broadcast_to(as_mask(where, x), x.shape)


def _masked(x: Array, where: Any, neutral: Any) -> Array:
    return x if where is True else _core.where(_mask(where, x), x, neutral)


def _initial(value: Any, like: Array) -> Array:
    element = as_element(value, like)
    if element.ndim:
        raise ValueError(f"initial is one value, not an array of shape {element.shape}")
    return element


def _total(
    name: str,
    x: Array,
    axis: Axes,
    dtype: DTypeLike,
    out: Array | None,
    keepdims: bool,
    initial: Any,
    where: Any,
) -> Array:
    if is_container(x):
        return call_numpy(name, x, axis, dtype, out=out, keepdims=keepdims, initial=initial, where=where)
    x = as_array(x)
    total = _reduce(name, _masked(x, where, name == "prod"), axis, keepdims, accumulator(x, dtype, out))
    if initial is not None:
        total = (_core.add if name == "sum" else _core.multiply)(total, _initial(initial, total))
    return store(total, out)


def sum(
    x: Array,
    /,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The sum, in `dtype`: by default x's, but 64 bits wide for bool and integers."""
    if dtype is out is initial is None and where is True and isinstance(x, ArrayBase):
        return _core.reduce(x, _NUMBERS["sum"], axis, keepdims)
    return _total("sum", x, axis, dtype, out, keepdims, initial, where)


def prod(
    x: Array,
    /,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The product, in `dtype`: by default x's, but 64 bits wide for bool and integers."""
    return _total("prod", x, axis, dtype, out, keepdims, initial, where)


def _widened(x: Array) -> Array:
    """x in a float dtype in which a total or a count cannot overflow, as it could in a narrow one."""
    return (
        _core.astype(x, _dtypes.float32) if x.dtype.kind == "f" and x.itemsize < 4 else _dtypes.as_inexact(x)
    )


def _masked_mean(x: Array, axis: Axes, keepdims: bool, mask: Array, correction: float = 0) -> Array:
    total = sum(x, axis, keepdims=keepdims, where=mask)
    count = count_nonzero(mask, axis, keepdims=keepdims) - float(correction)
    return total / _core.where(count > 0, count, math.nan).astype(total.real.dtype)


def mean(
    x: Array,
    /,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> Array:
    """The arithmetic mean, in `dtype`: by default x's, but float64 for bool and integers."""
    if dtype is out is None and where is True and isinstance(x, ArrayBase):
        return _core.reduce(x, _NUMBERS["mean"], axis, keepdims)
    if is_container(x):
        return call_numpy("mean", x, axis, dtype, out=out, keepdims=keepdims, where=where)
    x = as_array(x)
    if dtype is not None and _dtypes.as_dtype(dtype).kind not in "fc":
        # As in NumPy, the sum is in that dtype too.
        total = sum(x, axis, dtype, keepdims=keepdims, where=where)
        return store(
            _core.astype(total / count_nonzero(_mask(where, x), axis, keepdims=keepdims), dtype), out
        )
    x = _in_dtype(x, accumulator(_dtypes.as_inexact(x), dtype, out))
    if where is True:
        return store(_reduce("mean", x, axis, keepdims), out)
    result = _masked_mean(_widened(x), axis, keepdims, _mask(where, x))
    return store(_in_dtype(result, _dtypes.result_type(x, 1.0)), out)


def _extreme(
    name: str, x: Array, axis: Axes, out: Array | None, keepdims: bool, initial: Any, where: Any
) -> Array:
    if is_container(x):
        return call_numpy(name, x, axis, out=out, keepdims=keepdims, initial=initial, where=where)
    x = as_array(x)
    if initial is None:
        if where is not True:
            raise ValueError(f"{name}: `where` needs `initial`, for a row in which nothing counts")
        return store(_reduce(name, x, axis, keepdims), out)
    initial = _initial(initial, x)
    # Empty rows have no extreme, and a sum gives the shape.
    found = (
        _reduce(name, _masked(x, where, initial), axis, keepdims)
        if x.size
        else initial + sum(x, axis, x.dtype, keepdims=keepdims)
    )
    return store((_core.minimum if name == "min" else _core.maximum)(found, initial), out)


def min(
    x: Array,
    /,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The smallest element, or NaN if there is one."""
    if out is initial is None and where is True and isinstance(x, ArrayBase):
        return _core.reduce(x, _NUMBERS["min"], axis, keepdims)
    return _extreme("min", x, axis, out, keepdims, initial, where)


def max(
    x: Array,
    /,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The largest element, or NaN if there is one."""
    if out is initial is None and where is True and isinstance(x, ArrayBase):
        return _core.reduce(x, _NUMBERS["max"], axis, keepdims)
    return _extreme("max", x, axis, out, keepdims, initial, where)


def _position(name: str, x: Array, axis: int | None, out: Array | None, keepdims: bool) -> Array:
    if is_container(x):
        return call_numpy(name, x, axis, out=out, keepdims=keepdims)
    return store(_core.reduce(as_array(x), _NUMBERS[name], axis, keepdims), out, casting="no")


def argmin(
    x: Array, /, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The index of the first NaN or smallest element; with no axis, in the flattened array."""
    return _position("argmin", x, axis, out, keepdims)


def argmax(
    x: Array, /, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The index of the first NaN or largest element; with no axis, in the flattened array."""
    return _position("argmax", x, axis, out, keepdims)


def _truth(name: str, x: Array, axis: Axes, out: Array | None, keepdims: bool, where: Any) -> Array:
    if is_container(x):
        return call_numpy(name, x, axis, out=out, keepdims=keepdims, where=where)
    return store(_reduce(name, _masked(as_array(x), where, name == "all"), axis, keepdims), out)


def any(
    x: Array, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False, *, where: Any = True
) -> Array:
    """Whether some element is nonzero."""
    if out is None and where is True and isinstance(x, ArrayBase):
        return _core.reduce(x, _NUMBERS["any"], axis, keepdims)
    return _truth("any", x, axis, out, keepdims, where)


def all(
    x: Array, /, axis: Axes = None, out: Array | None = None, keepdims: bool = False, *, where: Any = True
) -> Array:
    """Whether every element is nonzero."""
    if out is None and where is True and isinstance(x, ArrayBase):
        return _core.reduce(x, _NUMBERS["all"], axis, keepdims)
    return _truth("all", x, axis, out, keepdims, where)


def count_nonzero(x: Array, /, axis: Axes = None, *, keepdims: bool = False) -> Array:
    """How many elements are nonzero."""
    return _core.reduce(as_array(x), _NUMBERS["count_nonzero"], axis, keepdims)


def _masked_spread(x: Array, axis: Axes, correction: float, keepdims: bool, root: bool, mask: Array) -> Array:
    wide = _widened(x)
    deviations = wide - _masked_mean(wide, axis, True, mask)
    variance = _masked_mean((deviations * deviations.conj()).real, axis, keepdims, mask, correction)
    return _in_dtype(_core.sqrt(variance) if root else variance, _dtypes.as_inexact(x).real.dtype)


def _spread(name: str, doc: str) -> Callable[..., Array]:
    root = name == "std"

    def spread(
        x: Array,
        /,
        axis: Axes = None,
        dtype: DTypeLike = None,
        out: Array | None = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: Any = True,
        correction: float = 0.0,
    ) -> Array:
        if correction and ddof:
            raise ValueError("`ddof` is another name for `correction`; give only one")
        if is_container(x):
            return call_numpy(
                name, x, axis, dtype, out=out, ddof=correction or ddof, keepdims=keepdims, where=where
            )
        if dtype is not None and _dtypes.as_dtype(dtype).kind not in "fc":
            raise TypeError(f"{name}: cannot compute in {_dtypes.as_dtype(dtype)}")
        x = as_array(x)
        if dtype is not None or (out is not None and x.dtype.kind == "f"):
            x = _in_dtype(x, accumulator(x, dtype, out))
        if where is True:
            result = _core.spread(x, axis, correction or ddof, keepdims, root)
        else:
            result = _masked_spread(x, axis, correction or ddof, keepdims, root, _mask(where, x))
        return store(_in_dtype(result, dtype), out)

    spread.__name__, spread.__qualname__, spread.__doc__ = name, name, doc
    return spread


var: Callable[..., Array] = _spread(
    "var", "The variance. Its divisor is the number of elements less `correction`, which NumPy calls `ddof`."
)
std: Callable[..., Array] = _spread("std", "The standard deviation: the square root of `var`.")
