"""Choosing elements by conditions, and writing where a condition holds."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tarry import _core, _dtypes
from tarry._conversion import as_array, as_arrays, as_operands, asarray
from tarry._creation import arange, zeros_like
from tarry._dtypes import Casting
from tarry._indexing import Mode, cycled, nonzero, take, take_along_axis
from tarry._manipulation import broadcast_arrays, moveaxis, ravel, stack
from tarry._outputs import check_output, store
from tarry._padding import pad
from tarry._typing import Operand, check_target, is_array

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = [
    "argwhere", "choose", "compress", "copyto", "extract", "flatnonzero", "packbits", "piecewise", "place",
    "putmask", "select", "unpackbits", "where",
]  # fmt: skip


def where(condition: Operand, x1: Operand | None = None, x2: Operand | None = None, /) -> Any:
    """x1 where the condition holds, and x2 elsewhere. Given only the condition, it is `nonzero`."""
    return nonzero(condition) if x1 is x2 is None else _core.where(condition, x1, x2)  # type: ignore[arg-type]


def flatnonzero(a: Array) -> Array:
    """The indices of the elements that are not zero, in the flattened array. It waits to count them."""
    return _core.flatnonzero(as_array(a))


def argwhere(a: Array) -> Array:
    """A row with the indices of each element that is not zero. It waits to count them."""
    a = as_array(a)
    return stack(nonzero(a), 1) if a.ndim else argwhere(a[None])[:, :0]


def select(condlist: Sequence[Array], choicelist: Sequence[Operand], default: Operand = 0) -> Array:
    """The choice that goes with the first condition that holds, or the default."""
    count = len(condlist)
    if count != len(choicelist) or not count:
        raise ValueError(f"select: there are {count} conditions for {len(choicelist)} choices")
    operands = as_operands(*condlist, *choicelist, default)
    conditions, choices = as_arrays(*operands[:count]), operands[count:]
    if any(condition.dtype.kind != "b" for condition in conditions):
        raise TypeError("select: the conditions must be bool")
    dtype, device = _dtypes.result_type(*choices), next((x.device for x in operands if is_array(x)), None)
    *choices, result = (asarray(choice, dtype, device=device) for choice in choices)
    for condition, choice in zip(reversed(conditions), reversed(choices), strict=True):
        result = _core.where(asarray(condition, device=device), choice, result)
    return result


def choose(a: Array, choices: Sequence[Operand], out: Array | None = None, mode: Mode = "raise") -> Array:
    """At each place, the element of the choice whose number a has there. `mode` is as for `take`."""
    numbers, *operands = as_operands(a, *choices)
    dtype = _dtypes.result_type(*operands)
    numbers, *arrays = broadcast_arrays(numbers, *operands)
    numbers = numbers.astype(_dtypes.int64, casting="safe", copy=False)
    if mode == "raise" and ((numbers < 0) | (numbers >= len(arrays))).any():
        raise ValueError(f"choose: a number is not that of one of {len(arrays)} choices")
    table = stack([each.astype(dtype, copy=False) for each in arrays])
    return store(
        take_along_axis(table, numbers[None], 0, mode="clip" if mode == "raise" else mode)[0],
        out,
        casting="no",
    )


def compress(condition: Any, a: Array, axis: int | None = None, out: Array | None = None) -> Array:
    """The slices along an axis for which a vector holds; with None, the elements. It waits to count them."""
    condition, a = as_arrays(condition, a)
    if condition.ndim != 1:
        raise ValueError(f"compress: the condition must be a vector, not of shape {condition.shape}")
    return take(a, flatnonzero(condition), axis, out)


def extract(condition: Any, arr: Array) -> Array:
    """The elements at which a condition holds, with both flattened."""
    condition, arr = as_arrays(condition, arr)
    return compress(ravel(condition), arr)


def _mask_of(mask: Any, x: Array, function: str) -> Array:
    check_target(x, function)
    return asarray(mask, _dtypes.bool, device=x.device).reshape(x.shape)


def place(arr: Array, mask: Any, vals: Any) -> None:
    """Write values in turn to the elements at which a mask holds. They repeat if they are too few."""
    mask, values = _mask_of(mask, arr, "place"), _fitting(vals, arr, "place")
    if values.size or mask.any():
        arr[...] = _core.where(mask, take(values, mask.cumsum() - 1, mode="wrap").reshape(arr.shape), arr)


def putmask(a: Array, /, mask: Any, values: Any) -> None:
    """Where a mask holds, write the value of the same position. The values repeat if they are too few."""
    mask, values = _mask_of(mask, a, "putmask"), _fitting(values, a, "putmask")
    if values.size:
        a[...] = _core.where(mask, cycled(values, a.size).reshape(a.shape), a)


def _fitting(values: Any, x: Array, function: str) -> Array:
    if hasattr(values, "__len__") and hasattr(values, "dtype"):
        _dtypes.check_cast(_dtypes.of_elements(values), x.dtype, "safe", function)
    return asarray(values, x.dtype, device=x.device)


def copyto(dst: Array, src: Any, casting: Casting = "same_kind", where: Any = True) -> None:
    """Write src to dst where a mask holds, by a rule of casting."""
    check_output(dst)
    beside = next(filter(is_array, (dst, where)), None)
    if type(src) in _dtypes.OF_PYTHON_TYPE:
        src = asarray(src, _dtypes.result_type(dst, src), device=None if beside is None else beside.device)
    values = as_array(src, beside)
    extra = max(values.ndim - dst.ndim, 0)
    store(values.squeeze(tuple(range(extra))), dst, broadcasts=True, casting=casting, where=where)


def piecewise(x: Array, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any) -> Array:
    """Where each condition holds, a number or a function of x there. One more piece is for where none does."""
    x = as_array(x)
    conditions = asarray(condlist, _dtypes.bool, device=x.device)
    masks = list(conditions) if conditions.ndim > x.ndim else [conditions]
    if len(funclist) == len(masks) + 1:
        masks.append(~functools.reduce(_core.logical_or, masks))
    if len(funclist) != len(masks):
        raise ValueError(f"piecewise: there are {len(masks)} conditions for {len(funclist)} pieces")
    result = zeros_like(x)
    for mask, piece in zip(masks, funclist, strict=True):
        result[mask] = piece(x[mask], *args, **kw) if callable(piece) else piece
    return result


def _bit_order(bitorder: str) -> slice:
    """The key that puts the bits of a byte, counted from the lowest, in that order; and back."""
    if bitorder not in ("big", "little"):
        raise ValueError(f"bitorder is 'big' or 'little', not {bitorder!r}")
    return slice(None, None, 1 if bitorder == "little" else -1)


def _last(x: Array, axis: int | None) -> Array:
    return ravel(x) if axis is None or not x.ndim else moveaxis(x, axis, -1)


def packbits(a: Array, /, axis: int | None = None, bitorder: str = "big") -> Array:
    """Whether each integer is nonzero, as the bits of uint8s along an axis."""
    bits = _last(as_array(a), axis)
    if bits.dtype.kind not in "biu":
        raise TypeError(f"packbits: expected bools or integers, not {bits.dtype}")
    *batch, count = bits.shape
    groups = pad(bits.astype(_dtypes.bool, copy=False), [(0, 0)] * len(batch) + [(0, -count % 8)]).reshape(
        *batch, -(-count // 8), 8
    )
    # Eight strided operands are several times as fast on the CPU as a sum over so short an axis.
    packed = zeros_like(groups[..., 0], _dtypes.uint8)
    for bit in reversed(range(8)[_bit_order(bitorder)]):
        packed = packed + packed + groups[..., bit]
    return moveaxis(packed, -1, axis or 0)


def unpackbits(
    a: Array, /, axis: int | None = None, count: int | None = None, bitorder: str = "big"
) -> Array:
    """The bits of uint8s along an axis, as 0 and 1: all, the first `count`, or if that is negative all but so many."""
    packed = _last(as_array(a), axis)
    if packed.dtype is not _dtypes.uint8:
        raise TypeError(f"unpackbits: expected uint8, not {packed.dtype}")
    *batch, total = (*packed.shape[:-1], packed.shape[-1] * 8)
    shifts = arange(8, dtype=_dtypes.uint8, device=packed.device)[_bit_order(bitorder)]
    bits = (packed[..., None] >> shifts & 1).reshape(*batch, total)
    return moveaxis(
        pad(bits, [(0, 0)] * len(batch) + [(0, max((count or 0) - total, 0))])[..., :count], -1, axis or 0
    )
