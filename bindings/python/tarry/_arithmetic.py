"""Arithmetic whose signature is more than a list of operands."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

from tarry import _core, _dtypes
from tarry._containers import call_numpy, is_container
from tarry._conversion import as_array
from tarry._manipulation import along, concat, normalize_axis
from tarry._outputs import store
from tarry._typing import DTypeLike, Operand, is_array

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = ["bitcast", "clip", "diff", "scale"]


def _named_bounds(min: Any, max: Any, a_min: Any, a_max: Any) -> tuple[Any, Any]:
    if (min is not None and a_min is not None) or (max is not None and a_max is not None):
        raise ValueError(
            "clip: `a_min` and `a_max` are other names for `min` and `max`; give only one of each"
        )
    return min if a_min is None else a_min, max if a_max is None else a_max


def clip_promoting(
    x: Array,
    /,
    min: Operand | None = None,
    max: Operand | None = None,
    out: Array | None = None,
    *,
    a_min: Operand | None = None,
    a_max: Operand | None = None,
) -> Array:
    """x limited to the range from min to max, either of which may be None. The dtypes promote, as in NumPy."""
    if not (out is a_min is a_max is None):
        return store(clip_promoting(x, *_named_bounds(min, max, a_min, a_max)), out, broadcasts=True)
    if not is_array(x):
        x = as_array(x, next(filter(is_array, (min, max)), None), "clip")
    if _core.are_numbers(min, max):
        return _core.clip(x, min, max)
    if x.dtype.kind in "iu":
        # Such bounds limit nothing, and might not fit in the dtype or in a weak scalar.
        limits = _dtypes.iinfo(x.dtype)
        if type(min) is int and min <= limits.min:
            min = None
        if type(max) is int and max >= (limits.max if min is None else 1 << 64):
            max = None
    if min is None:
        return _core.copy(x) if max is None else _core.minimum(x, max)
    return _core.maximum(x, min) if max is None else _core.clip(x, min, max)


def _saturated(bound: Any, dtype: _dtypes.DType) -> Any:
    if not is_array(bound) or _dtypes.can_cast(bound, dtype):
        return bound
    limits = _dtypes.iinfo(dtype)
    return _core.clip(bound, limits.min, limits.max).astype(dtype)


def clip(
    x: Array,
    /,
    min: Operand | None = None,
    max: Operand | None = None,
    out: Array | None = None,
    *,
    a_min: Operand | None = None,
    a_max: Operand | None = None,
) -> Array:
    """x limited to the range from min to max, either of which may be None. NaN in any operand gives NaN.

    The result has x's dtype, unless a bound is of a higher kind: a float for integers, or a signed integer for
    unsigned ones of under 64 bits. Other integer arrays of bounds saturate to x's dtype.
    """
    if not isinstance(x, _core.ArrayBase) and is_container(x):
        return call_numpy("clip", x, *_named_bounds(min, max, a_min, a_max), out=out)
    if not (out is a_min is a_max is None):
        return store(clip(x, *_named_bounds(min, max, a_min, a_max)), out, broadcasts=True)
    if _core.are_numbers(min, max):
        return _core.clip(x, min, max)
    x = as_array(x, next(filter(is_array, (min, max)), None), "clip")
    bounds: list[Any] = [
        bound if bound is None or type(bound) in _dtypes.OF_PYTHON_TYPE else as_array(bound, x, "clip")
        for bound in (min, max)
    ]
    given = [bound for bound in bounds if bound is not None]
    all_integers = x.dtype.kind in "iu" and all(_dtypes.result_type(each).kind in "biu" for each in given)
    if all_integers and (x.dtype.kind, _dtypes.result_type(x, *given).kind) != ("u", "i"):
        bounds = [_saturated(bound, x.dtype) for bound in bounds]
    result = clip_promoting(x, *bounds)
    return result.astype(x.dtype, copy=False) if result.dtype.kind == x.dtype.kind else result


def scale(x: Array, factor: float, /) -> Array:
    """x times factor, in x's dtype. Unlike `*`, it does not first round the factor to a narrow dtype."""
    return _core.scale(as_array(x), factor)


def bitcast(x: Array, dtype: DTypeLike, /) -> Array:
    """A view of the same bytes, read as another dtype of the same size."""
    return _core.bitcast(as_array(x), dtype)


def _as_edge(value: Operand, x: Array, axis: int) -> Array:
    edge = as_array(value, x, "diff")
    return edge if edge.ndim else _core.broadcast_to(edge, (*x.shape[:axis], 1, *x.shape[axis + 1 :]))


def diff(
    x: Array, /, n: int = 1, axis: int = -1, prepend: Operand | None = None, append: Operand | None = None
) -> Array:
    """Each element less the one before it along an axis, n times over, after joining on the two edges.

    With n=0 the result is x itself, without the edges.
    """
    x = as_array(x)
    n, axis = operator.index(n), normalize_axis(operator.index(axis), x.ndim)
    if n < 0:
        raise ValueError(f"diff: n is {n}")
    if n == 0:
        return x
    parts = [_as_edge(part, x, axis) for part in (prepend, x, append) if part is not None]
    result = concat(parts, axis)
    difference = _core.not_equal if result.dtype.kind == "b" else _core.subtract
    for _ in range(min(n, result.shape[axis])):
        result = difference(result[along(axis, slice(1, None))], result[along(axis, slice(-1))])
    return _core.as_new(result)
