"""NumPy's ways to join arrays and to split them, and to add and remove slices. The parts of a split are views."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tarry import _core, _dtypes
from tarry._conversion import as_array, as_arrays, asarray
from tarry._creation import ones, zeros
from tarry._dtypes import Casting
from tarry._indexing import cycled
from tarry._manipulation import along, concat, moveaxis, normalize_axis, ravel
from tarry._typing import DTypeLike, Integers, as_integers

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = [
    "append", "array_split", "atleast_1d", "atleast_2d", "atleast_3d", "block", "column_stack", "delete",
    "dsplit", "dstack", "hsplit", "hstack", "insert", "resize", "split", "trim_zeros", "vsplit", "vstack",
]  # fmt: skip


def with_rank(x: Array, rank: int) -> Array:
    """x with leading axes added, if it has fewer than that."""
    return x if x.ndim >= rank else x[(None,) * (rank - x.ndim)]


def _with_depth(x: Array) -> Array:
    return x if x.ndim >= 3 else with_rank(x, 2)[:, :, None]


def _one_or_all(arrays: list[Array]) -> Any:
    return arrays[0] if len(arrays) == 1 else tuple(arrays)


def atleast_1d(*arrays: Any) -> Any:
    """Each argument as an array with at least one axis."""
    return _one_or_all([with_rank(x, 1) for x in as_arrays(*arrays)])


def atleast_2d(*arrays: Any) -> Any:
    """Each argument as an array with at least two axes. A vector becomes a row."""
    return _one_or_all([with_rank(x, 2) for x in as_arrays(*arrays)])


def atleast_3d(*arrays: Any) -> Any:
    """Each argument as an array with at least three axes. A matrix gains a last one."""
    return _one_or_all([_with_depth(x) for x in as_arrays(*arrays)])


def hstack(tup: Sequence[Array], *, dtype: DTypeLike = None, casting: Casting = "same_kind") -> Array:
    """The arrays side by side: joined along their second axis, or vectors end to end."""
    parts = [with_rank(x, 1) for x in as_arrays(*tup)]
    return concat(parts, int(bool(parts) and parts[0].ndim > 1), dtype=dtype, casting=casting)


def vstack(tup: Sequence[Array], *, dtype: DTypeLike = None, casting: Casting = "same_kind") -> Array:
    """The arrays joined along their first axis, with vectors as rows."""
    return concat([with_rank(x, 2) for x in as_arrays(*tup)], dtype=dtype, casting=casting)


def dstack(tup: Sequence[Array]) -> Array:
    """The arrays joined along their third axis, after `atleast_3d`."""
    return concat([_with_depth(x) for x in as_arrays(*tup)], 2)


def column_stack(tup: Sequence[Array]) -> Array:
    """The arrays joined along their second axis, with vectors as columns."""
    return concat([x if x.ndim > 1 else with_rank(x, 2).T for x in as_arrays(*tup)], 1)


def _leaves(nested: Any, depth: int = 0) -> list[tuple[Any, int]]:
    if isinstance(nested, tuple):
        raise TypeError("block: blocks are arranged in lists, not tuples")
    return (
        [leaf for item in nested for leaf in _leaves(item, depth + 1)]
        if isinstance(nested, list)
        else [(nested, depth)]
    )


def block(arrays: Any) -> Array:
    """One array from nested lists of blocks. The innermost lists are joined along the last axis."""
    leaves = _leaves(arrays)
    if len({depth for _, depth in leaves}) != 1:
        raise ValueError("block: the lists must hold some blocks, all at one depth")
    depth, blocks = leaves[0][1], as_arrays(*(leaf for leaf, _ in leaves))
    rank, remaining = max(depth, *(x.ndim for x in blocks)), iter(blocks)

    def join(nested: Any, axis: int) -> Array:
        return (
            concat([join(item, axis + 1) for item in nested], axis)
            if axis
            else with_rank(next(remaining), rank)
        )

    return _core.as_new(join(arrays, -depth))


def append(arr: Array, values: Any, axis: int | None = None) -> Array:
    """arr with values joined on after it; with no axis, both flattened."""
    return concat([arr, values], axis)


def _is_count(value: Any) -> bool:
    return not isinstance(value, Sequence) and not getattr(value, "ndim", 0)


def array_split(ary: Array, indices_or_sections: Integers, axis: int = 0) -> list[Array]:
    """The parts between some indices along an axis; or so many parts, of which the first may be one longer."""
    x = as_array(ary)
    axis = normalize_axis(axis, x.ndim)
    if _is_count(indices_or_sections):
        count = operator.index(indices_or_sections)  # type: ignore[arg-type]
        if count < 1:
            raise ValueError(f"the number of sections must be positive, not {count}")
        each, longer = divmod(x.shape[axis], count)
        indices_or_sections = [part * each + min(part, longer) for part in range(1, count)]
    bounds = itertools.pairwise((0, *as_integers(indices_or_sections), x.shape[axis]))
    return [x[along(axis, slice(start, stop))] for start, stop in bounds]


def split(ary: Array, indices_or_sections: Integers, axis: int = 0) -> list[Array]:
    """`array_split`, but a number of sections must divide the extent."""
    parts = array_split(ary, indices_or_sections, axis)
    if _is_count(indices_or_sections) and parts[0].shape != parts[-1].shape:
        raise ValueError(f"split: the axis has no {len(parts)} equal parts; array_split allows unequal ones")
    return parts


def hsplit(ary: Array, indices_or_sections: Integers) -> list[Array]:
    """`split` along the second axis, or a vector's only one."""
    x = as_array(ary)
    return split(x, indices_or_sections, int(x.ndim > 1))


def vsplit(ary: Array, indices_or_sections: Integers) -> list[Array]:
    """`split` along the first of at least two axes."""
    x = as_array(ary)
    if x.ndim < 2:
        raise ValueError(f"vsplit: shape {x.shape} has fewer than two axes")
    return split(x, indices_or_sections)


def dsplit(ary: Array, indices_or_sections: Integers) -> list[Array]:
    """`split` along the third axis."""
    return split(ary, indices_or_sections, 2)


def _flat_or_along(x: Array, axis: int | None) -> tuple[Array, int]:
    return (ravel(x), 0) if axis is None else (x, normalize_axis(axis, x.ndim))


def delete(arr: Array, obj: Any, axis: int | None = None) -> Array:
    """arr without the slices at an index, a slice, some indices or a mask. The last two wait for their count."""
    x, axis = _flat_or_along(as_array(arr), axis)
    extent = x.shape[axis]
    if type(obj) is int and -extent <= obj < extent:
        obj = slice(obj, obj + 1 or None)
    if isinstance(obj, slice) and (gap := range(extent)[obj]).step == 1:
        return concat(
            [x[along(axis, slice(gap.start))], x[along(axis, slice(gap.start + len(gap), None))]], axis
        )
    is_kept = ones(extent, _dtypes.bool, device=x.device)
    if isinstance(obj, (bool, tuple)):
        obj = ravel(asarray(obj, None if obj != () else int, device=x.device))
    is_kept[obj] = False
    return x[along(axis, is_kept)]


def insert(arr: Array, obj: Any, values: Any, axis: int | None = None) -> Array:
    """arr with values put in before an index, or before each of several."""
    x, axis = _flat_or_along(as_arrays(arr, values)[0], axis)
    extent, values = x.shape[axis], asarray(values, x.dtype, device=x.device)
    places = as_array(range(extent)[obj] if isinstance(obj, slice) else obj, x)
    places = places.nonzero()[0] if places.dtype.kind == "b" else places
    if places.ndim > 1 or (places.size and places.dtype.kind not in "iu"):
        raise ValueError("insert: the places are an integer, a slice or a vector of integers")
    if ((places < -extent) | (places > extent)).any():
        raise IndexError(f"insert: a place is out of range for an extent of {extent}")
    if places.size == 1:
        values = with_rank(values, x.ndim) if places.ndim else moveaxis(with_rank(values, x.ndim), 0, axis)
        middle = _core.broadcast_to(values, (*x.shape[:axis], values.shape[axis], *x.shape[axis + 1 :]))
        before, after = array_split(x, [int(places)], axis)
        return concat([before, middle, after], axis)
    places = places.astype(_dtypes.int64)
    added = _core.broadcast_to(values, (*x.shape[:axis], places.size, *x.shape[axis + 1 :]))
    if not extent:
        return _core.copy(added)
    # Each new slice moves on by the number of those that come before it, which a stable sort gives.
    places = _core.where(places < 0, places + extent, places)
    places = places + places.argsort().argsort()
    is_old = ones(extent + places.size, _dtypes.bool, device=x.device)
    is_old[places] = False
    result = x.take(is_old.cumsum() - 1, axis, mode="clip")
    result[along(axis, places)] = added
    return result


def resize(a: Array, new_shape: Integers) -> Array:
    """An array of a new shape, filled with a's elements over and over."""
    x, shape = as_array(a), as_integers(new_shape)
    result = zeros(shape, x.dtype, device=x.device)
    return cycled(x, math.prod(shape)).reshape(shape) if x.size else result


def trim_zeros(filt: Array, trim: str = "fb") -> Array:
    """A view of a vector without the zeros at its front, its back or both. It waits to find them."""
    x, ends = as_array(filt), str(trim).lower()
    if x.ndim != 1 or ends not in ("f", "b", "fb", "bf"):
        raise ValueError(f"trim_zeros takes a vector and 'f', 'b' or 'fb', not shape {x.shape} and {trim!r}")
    if not x.any():
        return x[:0]
    front, back = (
        int((each != 0).argmax()) if end in ends else 0 for end, each in (("f", x), ("b", x[::-1]))
    )
    return x[front : x.size - back]
