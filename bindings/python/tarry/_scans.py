"""Running totals along an axis. They are lazy, and fuse with the work before and after them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tarry import _core
from tarry._containers import call_numpy, is_container
from tarry._conversion import as_array
from tarry._manipulation import ravel
from tarry._outputs import store
from tarry._reductions import accumulator
from tarry._typing import DTypeLike

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = ["cumprod", "cumsum", "cumulative_max", "cumulative_min", "cumulative_prod", "cumulative_sum"]

_NAMES = ("sum", "prod", "min", "max")


def _scan(
    name: str, x: Array, axis: int | None, dtype: DTypeLike, include_initial: bool, out: Array | None = None
) -> Array:
    x = as_array(x)
    if out is not None:
        return store(_scan(name, x, axis, accumulator(x, dtype, out), include_initial), out)
    if axis is None and x.ndim > 1:
        raise ValueError(f"cumulative_{name}: an array of shape {x.shape} needs an axis")
    if dtype is not None:
        return _scan(name, x.astype(dtype), axis, None, include_initial).astype(dtype, copy=False)
    return _core.scan(
        x if x.ndim else ravel(x), _NAMES.index(name), 0 if axis is None else axis, include_initial
    )


def cumulative_sum(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """The running sum, in `dtype` as for `sum`. With `include_initial` it starts with 0, and is one longer."""
    return _scan("sum", x, axis, dtype, include_initial, out)


def cumulative_prod(
    x: Array,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """The running product, in `dtype` as for `prod`. With `include_initial` it starts with 1."""
    return _scan("prod", x, axis, dtype, include_initial, out)


def cumulative_min(x: Array, /, *, axis: int | None = None, include_initial: bool = False) -> Array:
    """The running minimum, which is NaN from the first NaN on. Its initial value is the dtype's greatest."""
    return _scan("min", x, axis, None, include_initial)


def cumulative_max(x: Array, /, *, axis: int | None = None, include_initial: bool = False) -> Array:
    """The running maximum, which is NaN from the first NaN on. Its initial value is the dtype's least."""
    return _scan("max", x, axis, None, include_initial)


def cumsum(x: Array, /, axis: int | None = None, dtype: DTypeLike = None, out: Array | None = None) -> Array:
    """The running sum along an axis; with None, along the flattened array."""
    if dtype is out is None and axis is not None and isinstance(x, _core.ArrayBase) and x.ndim:
        return _core.scan(x, _NAMES.index("sum"), axis, False)
    if is_container(x):
        return call_numpy("cumsum", x, axis, dtype, out=out)
    return _scan("sum", ravel(x) if axis is None else x, axis, dtype, False, out)


def cumprod(x: Array, /, axis: int | None = None, dtype: DTypeLike = None, out: Array | None = None) -> Array:
    """The running product along an axis; with None, along the flattened array."""
    if is_container(x):
        return call_numpy("cumprod", x, axis, dtype, out=out)
    return _scan("prod", ravel(x) if axis is None else x, axis, dtype, False, out)
