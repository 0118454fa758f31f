"""Making arrays: from constants and ranges, which take no memory until they are stored, and from other data."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from tarry import _core, _dtypes
from tarry._conversion import as_array, as_arrays, as_operands, asarray, device_like
from tarry._devices import on
from tarry._layout import Order, in_order, is_column_order
from tarry._nested import as_number, default_dtype, from_number, is_sequence
from tarry._typing import DeviceLike, DTypeLike, Integers, Operand, as_integers, is_array

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = [
    "arange", "array", "ascontiguousarray", "asfortranarray", "empty", "empty_like", "eye", "frombuffer",
    "fromiter", "full", "full_like", "geomspace", "identity", "linspace", "logspace", "ones", "ones_like",
    "tri", "tril", "triu", "zeros", "zeros_like",
]  # fmt: skip


def _or_float64(dtype: DTypeLike) -> DTypeLike:
    return _dtypes.float64 if dtype is None else dtype


def _is_plain(value: Any) -> bool:
    """Whether it is a number that the library takes as it is."""
    return type(value) is bool or type(value) is float or (type(value) is int and value.bit_length() < 64)


def _has_axes(value: Any) -> bool:
    return is_sequence(value) or bool(getattr(value, "shape", ()))


def full(
    shape: Integers,
    fill_value: Operand,
    dtype: DTypeLike = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
    like: Array | None = None,
) -> Array:
    """An array with every element `fill_value`, whose type it has by default. An array of values is broadcast."""
    if device is like is None and order == "C" and _is_plain(fill_value):
        return _core.full(
            fill_value, shape, _dtypes.OF_PYTHON_TYPE[type(fill_value)] if dtype is None else dtype
        )
    dtype, device = None if dtype is None else _dtypes.as_dtype(dtype), device_like(like, device)
    if is_array(fill_value) or _has_axes(fill_value):
        result = _core.copy(_core.broadcast_to(asarray(fill_value, dtype, device=device), shape))
    else:
        result = from_number(fill_value, shape, dtype, device)
    return in_order(result, order)


def _constant(
    value: bool,
    shape: Integers,
    dtype: DTypeLike,
    order: Order,
    device: DeviceLike | None,
    like: Array | None,
) -> Array:
    dtype = _dtypes.float64 if dtype is None else dtype
    if device is like is None and order == "C":
        return _core.full(value, shape, dtype)
    return full(shape, value, dtype, order, device=device, like=like)


def zeros(
    shape: Integers,
    dtype: DTypeLike = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
    like: Array | None = None,
) -> Array:
    """An array of zeros; float64 by default."""
    return _constant(False, shape, dtype, order, device, like)


def ones(
    shape: Integers,
    dtype: DTypeLike = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
    like: Array | None = None,
) -> Array:
    """An array of ones; float64 by default."""
    return _constant(True, shape, dtype, order, device, like)


def empty(
    shape: Integers,
    dtype: DTypeLike = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
    like: Array | None = None,
) -> Array:
    """An array whose elements are unspecified until they are written; float64 by default."""
    return _constant(False, shape, dtype, order, device, like)


def full_like(
    x: Array,
    /,
    fill_value: Operand,
    dtype: DTypeLike = None,
    order: Order = "K",
    subok: bool = True,
    shape: Integers | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """`full` with, by default, x's shape, dtype and device. Array has no subclasses for `subok` to keep."""
    if device is shape is None and order == "K" and _is_plain(fill_value) and isinstance(x, _core.ArrayBase):
        return _core.full_like(x, fill_value) if dtype is None else _core.full_like(x, fill_value, dtype)
    x = as_array(x)
    shape, dtype = x.shape if shape is None else shape, x.dtype if dtype is None else dtype
    order = "F" if is_column_order(order, x) else "C"
    return full(shape, fill_value, dtype, order, device=x.device if device is None else device)


def zeros_like(
    x: Array,
    /,
    dtype: DTypeLike = None,
    order: Order = "K",
    subok: bool = True,
    shape: Integers | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """`zeros` with, by default, x's shape, dtype and device."""
    return full_like(x, False, dtype, order, subok, shape, device=device)


def ones_like(
    x: Array,
    /,
    dtype: DTypeLike = None,
    order: Order = "K",
    subok: bool = True,
    shape: Integers | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """`ones` with, by default, x's shape, dtype and device."""
    return full_like(x, True, dtype, order, subok, shape, device=device)


def empty_like(
    x: Array,
    /,
    dtype: DTypeLike = None,
    order: Order = "K",
    subok: bool = True,
    shape: Integers | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """`empty` with, by default, x's shape, dtype and device."""
    return full_like(x, False, dtype, order, subok, shape, device=device)


def array(
    object: Any,
    dtype: DTypeLike = None,
    *,
    copy: bool | None = True,
    order: Order = "K",
    subok: bool = False,
    ndmin: int = 0,
    device: DeviceLike | None = None,
    like: Array | None = None,
) -> Array:
    """`asarray` that copies by default, with leading axes added to reach `ndmin`. `subok` changes nothing."""
    x = asarray(object, dtype, None if order == "K" else order, device=device, copy=copy, like=like)
    missing = operator.index(ndmin) - x.ndim
    return _core.reshape(x, (1,) * missing + x.shape) if missing > 0 else x


def ascontiguousarray(a: Any, dtype: DTypeLike = None, *, like: Array | None = None) -> Array:
    """An array in row-major order, with at least one axis: `a` itself, if it is one."""
    return array(a, dtype, copy=None, order="C", ndmin=1, like=like)


def asfortranarray(a: Any, dtype: DTypeLike = None, *, like: Array | None = None) -> Array:
    """An array in column-major order, with at least one axis: `a` itself, if it is one."""
    return array(a, dtype, copy=None, order="F", ndmin=1, like=like)


def frombuffer(
    buffer: Any, dtype: DTypeLike = float, count: int = -1, offset: int = 0, *, like: Array | None = None
) -> Array:
    """A vector of `count` elements, or all, from a buffer's bytes. It is a copy, and so is read-only."""
    data, dtype = memoryview(buffer).cast("B"), _dtypes.as_dtype(dtype)
    if not 0 <= offset <= len(data):
        raise ValueError(f"frombuffer: an offset of {offset} is outside {len(data)} bytes")
    data = data[offset:] if count < 0 else data[offset:][: count * dtype.itemsize]
    with on(device_like(like, None)):
        x = _core.from_bytes(data, len(data) // dtype.itemsize if count < 0 else count, dtype, dtype)
    return _core.broadcast_to(x, x.shape)


def fromiter(iter: Iterable[Any], dtype: DTypeLike, count: int = -1, *, like: Array | None = None) -> Array:
    """A vector of the first `count` items of an iterable, or of all."""
    items = list(iter if count < 0 else itertools.islice(iter, count))
    if len(items) < count:
        raise ValueError(f"fromiter: expected {count} items, and found {len(items)}")
    return asarray(items, dtype, like=like)


def _as_bound(value: Any) -> Any:
    if getattr(value, "shape", ()):
        raise ValueError(f"arange: expected one number, not shape {value.shape}")
    return as_number(value)


def arange(
    start: float = 0,
    stop: float | None = None,
    step: float | None = 1,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike | None = None,
    like: Array | None = None,
) -> Array:
    """start, start + step, ... up to but without stop. Given one bound, it starts from 0."""
    if stop is None:
        start, stop = 0, start
    if device is like is None and _core.are_numbers(start, stop, step):
        if type(start) is type(stop) is type(step) is int:
            if dtype is None or start == 0:  # which every dtype holds
                return _core.arange(start, stop, step, _dtypes.int64 if dtype is None else dtype)
        else:
            return _core.arange(start, stop, step, _dtypes.float64 if dtype is None else dtype)
    bounds = [_as_bound(bound) for bound in (start, stop, 1 if step is None else step)]
    if any(isinstance(bound, float) for bound in bounds):
        bounds = [float(bound) for bound in bounds]
    elif all(isinstance(bound, int) for bound in bounds) and bounds[2] and (elements := range(*bounds)):
        own = _dtypes.carrier((elements[0], elements[-1]), None, "arange")
        dtype = own if dtype is None else _dtypes.as_dtype(dtype)
        # As in NumPy, a dtype that was asked for must hold the start, and later elements wrap.
        _dtypes.carrier(elements[:1], dtype, "arange")
    with on(device_like(like, device)):
        return _core.arange(*bounds, default_dtype(0, *bounds) if dtype is None else dtype)


def _between_numbers(start: Any, stop: Any, num: int, endpoint: bool) -> Array:
    start = start if type(start) is complex else float(start)
    stop = stop if type(stop) is complex else float(stop)
    span, intervals = stop - start, num - endpoint
    if intervals > 0 and span and not span / intervals:
        # The step underflows, though its multiples do not.
        return arange(num) / intervals * span + start
    dtype = _dtypes.complex128 if type(span) is complex else _dtypes.float64
    return _core.linspace(start, stop, num, dtype, endpoint)


def _between_arrays(start: Array, stop: Array, num: int, endpoint: bool) -> Array:
    intervals, span = max(num - endpoint, 1), stop - start
    with span.device:
        steps = _core.reshape(_core.arange(0, num, 1, _dtypes.int64), (num, *[1] * span.ndim))
    return _core.where(steps == intervals, stop, steps.astype(span.dtype) * (span / intervals) + start)


def linspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike = None,
    axis: int = 0,
    *,
    device: DeviceLike | None = None,
) -> Any:
    """`num` evenly spaced values from start to stop, which is left out unless `endpoint`.

    For an integer dtype they are rounded down. If the bounds are arrays, the values lie along a new axis.
    With `retstep`, the result is the values and their spacing.
    """
    num, endpoint = operator.index(num), bool(endpoint)
    if num < 0:
        raise ValueError(f"linspace: the number of values is negative, {num}")
    if device is dtype is None and not retstep and axis == 0 and _core.are_numbers(start, stop):
        return _between_numbers(start, stop, num, endpoint)
    with on(device):
        if type(start) in _dtypes.OF_PYTHON_TYPE and type(stop) in _dtypes.OF_PYTHON_TYPE:
            values = _between_numbers(start, stop, num, endpoint)
        else:
            start, stop = as_operands(start, stop)
            own, place = _dtypes.result_type(start, stop, 1.0), (start if is_array(start) else stop).device
            start, stop = (asarray(bound, own, device=device or place) for bound in (start, stop))
            values = _between_arrays(start, stop, num, endpoint)
    if operator.index(axis):
        values = _core.move_axis(values, 0, axis)
    if dtype is not None:
        values = (_core.floor(values) if _dtypes.as_dtype(dtype).kind in "iu" else values).astype(dtype)
    return (values, (stop - start) / (num - endpoint) if num > endpoint else math.nan) if retstep else values


def logspace(
    start: Any,
    stop: Any,
    num: int = 50,
    endpoint: bool = True,
    base: float = 10.0,
    dtype: DTypeLike = None,
    axis: int = 0,
) -> Array:
    """`base`, which is one number, to the powers that `linspace` gives."""
    if _has_axes(base):
        raise TypeError("logspace: the base must be one number")
    values = _core.pow(base, linspace(start, stop, num, endpoint, axis=axis))
    return values if dtype is None else values.astype(dtype)


def geomspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, dtype: DTypeLike = None, axis: int = 0
) -> Array:
    """`num` values from start to stop, each a constant multiple of the one before."""
    first, last = as_arrays(start, stop)
    own = _dtypes.result_type(first, last, _dtypes.float64, _or_float64(dtype))
    first, last = first.astype(own), last.astype(own)
    if ((first == 0) | (last == 0)).any():
        raise ValueError("geomspace: a geometric sequence cannot hold zero")
    sign = _core.sign(first)
    values = sign * logspace(_core.log10(first / sign), _core.log10(last / sign), num, endpoint)
    values[-1:] = last if endpoint else values[-1:]
    values[:1] = first
    return _core.move_axis(values.astype(own if dtype is None else dtype), 0, axis)


def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
    like: Array | None = None,
) -> Array:
    """N rows and M columns, with ones on diagonal k and zeros elsewhere. Positive diagonals lie above the main one."""
    rows, columns, k = as_integers((N, N if M is None else M, k))
    with on(device_like(like, device)):
        result = _core.eye(rows, columns, max(-rows, min(k, columns)), _or_float64(dtype))
    return result if order == "C" else in_order(result, order)


def identity(n: int, dtype: DTypeLike = None, *, like: Array | None = None) -> Array:
    """The square matrix with ones on its diagonal."""
    return eye(n, dtype=dtype, like=like)


def diagonal_numbers(rows: int, columns: int, device: DeviceLike | None) -> Array:
    """For each place in a matrix, which diagonal it is on."""
    return arange(columns, device=device) - arange(rows, device=device)[:, None]


def tri(
    N: int, M: int | None = None, k: int = 0, dtype: DTypeLike = None, *, like: Array | None = None
) -> Array:
    """N rows and M columns, with ones on and below diagonal k."""
    rows, columns, k = as_integers((N, N if M is None else M, k))
    return (diagonal_numbers(rows, columns, device_like(like, None)) <= k).astype(_or_float64(dtype))


def _diagonals_of(x: Array, name: str) -> Array:
    if not x.ndim:
        raise ValueError(f"{name}: an array with no axes has no diagonals")
    return diagonal_numbers(x.shape[-min(x.ndim, 2)], x.shape[-1], x.device)


def tril(x: Array, /, k: int = 0) -> Array:
    """Each matrix in x with zeros above diagonal k. A vector stands for every row of a square matrix."""
    x = as_array(x)
    return _core.where(_diagonals_of(x, "tril") <= operator.index(k), x, False)


def triu(x: Array, /, k: int = 0) -> Array:
    """Each matrix in x with zeros below diagonal k. A vector stands for every row of a square matrix."""
    x = as_array(x)
    return _core.where(_diagonals_of(x, "triu") >= operator.index(k), x, False)
