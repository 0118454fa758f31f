"""Arithmetic whose signature is more than a list of operands."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tarry import _core, _dtypes
from tarry._conversion import asarray
from tarry._manipulation import along, as_new, concat, normalize_axis
from tarry._typing import DTypeLike, Operand, is_array

if TYPE_CHECKING:
    from tarry._array import Array


def _extremes(dtype: _dtypes.DType) -> tuple[Operand, Operand]:
    if dtype.kind in "iu":
        return _dtypes.iinfo(dtype).min, _dtypes.iinfo(dtype).max
    return (False, True) if dtype.kind == "b" else (float("-inf"), float("inf"))


def clip(x: Array, /, min: Operand | None = None, max: Operand | None = None) -> Array:
    """x limited to the range from min to max, either of which may be None. NaN in any operand gives NaN.

    The result has x's dtype, unless a bound is of a higher kind, such as a float for integers.
    """
    lowest, highest = _extremes(x.dtype)
    if x.dtype.kind in "iu" and all(bound is None or type(bound) is int for bound in (min, max)):
        # An integer too large to be a weak scalar limits nothing.
        min = None if type(min) is int and min < -(1 << 63) else min
        max = None if type(max) is int and max >= 1 << 64 else max
    result = _core.clip(x, lowest if min is None else min, highest if max is None else max)
    return result.astype(x.dtype, copy=False) if result.dtype.kind == x.dtype.kind else result


def scale(x: Array, factor: float, /) -> Array:
    """x times factor, in x's dtype. Unlike `*`, it does not first round the factor to a narrow dtype."""
    return _core.scale(x, factor)


def bitcast(x: Array, dtype: DTypeLike, /) -> Array:
    """The same bytes, read as another dtype of the same size."""
    return _core.bitcast(x, dtype)


def _as_edge(value: Operand, x: Array, axis: int) -> Array:
    if is_array(value) and value.ndim:
        return value
    edge = asarray(value, device=x.device)
    return edge if edge.ndim else _core.broadcast_to(edge, (*x.shape[:axis], 1, *x.shape[axis + 1 :]))


def diff(
    x: Array, /, n: int = 1, axis: int = -1, prepend: Operand | None = None, append: Operand | None = None
) -> Array:
    """Each element less the one before it along an axis, n times over, after joining on the two edges."""
    axis = normalize_axis(axis, x.ndim)
    if n < 0:
        raise ValueError(f"diff: n is {n}")
    parts = [_as_edge(part, x, axis) for part in (prepend, x, append) if part is not None]
    result = concat(parts, axis)
    difference = _core.not_equal if result.dtype.kind == "b" else _core.subtract
    for _ in range(min(n, result.shape[axis])):
        result = difference(result[along(axis, slice(1, None))], result[along(axis, slice(-1))])
    return as_new(result)
