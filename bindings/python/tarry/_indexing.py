"""Gathers and scatters, and the keys that are not basic: integer arrays and masks."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from tarry import _core, _dtypes
from tarry._conversion import as_array, as_arrays, asarray
from tarry._creation import arange, zeros
from tarry._layout import strides_of
from tarry._manipulation import INDEX_MODES, broadcast_shapes, moveaxis, ravel
from tarry._outputs import store
from tarry._typing import check_target, is_array

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = ["nonzero", "put", "put_along_axis", "take", "take_along_axis"]

Mode: TypeAlias = Literal["raise", "clip", "wrap"]

# The values of tarry_combine.
_COMBINES = {"replace": 0, "add": 1, "minimum": 2, "maximum": 3}


def _mode_number(mode: Mode) -> int:
    if mode not in INDEX_MODES:
        raise ValueError(f"mode is 'raise', 'clip' or 'wrap', not {mode!r}")
    return INDEX_MODES[mode]


def _gather(x: Array, indices: Any, axis: int | None, mode: Mode, along_axis: bool) -> Array:
    if not is_array(x):
        x, indices = as_arrays(x, indices)
    if isinstance(indices, (list, tuple)) and not indices:
        indices = zeros(0, _dtypes.int64, device=x.device)
    if axis is None:
        x, axis = ravel(x), 0
    return _core.take(x, indices, axis, _mode_number(mode), along_axis)


def take(
    x: Array, /, indices: Any, axis: int | None = None, out: Array | None = None, mode: Mode = "raise"
) -> Array:
    """The slices of x at `indices` along an axis; with None, the elements of the flattened array.

    By default a negative index counts from the end and one out of range raises IndexError, which means waiting
    for the indices. "clip" takes the nearest valid index and "wrap" takes it modulo the extent; neither waits.
    """
    return store(_gather(x, indices, axis, mode, False), out, casting="no")


def take_along_axis(x: Array, /, indices: Array, axis: int | None = -1, *, mode: Mode = "raise") -> Array:
    """For each index, the element of x at the same place but for `axis`. `mode` is as for `take`."""
    return _gather(x, indices, axis, mode, True)


def unravel(positions: Array, shape: tuple[int, ...]) -> tuple[Array, ...]:
    indices = []
    for extent in reversed(shape[1:]):
        indices.append(positions % extent)
        positions = positions // extent
    return positions, *reversed(indices)


def put_along_axis(
    x: Array, /, indices: Array, values: Any, axis: int | None = -1, *, mode: Mode = "raise"
) -> None:
    """Write values to the elements of x that `take_along_axis` would take. Of equal indices, the last wins.

    `mode` is as for `take`. After an IndexError, nothing has been written.
    """
    check_target(x, "put_along_axis")
    values = asarray(values, x.dtype, device=x.device)
    if axis is None:
        x, axis = _core.reshape_view(x, -1), 0
    _core.put_along_axis(x, indices, values, axis, _mode_number(mode))


def cycled(values: Array, count: int) -> Array:
    """A vector of `count` elements, which repeats the given ones as often as it takes."""
    return take(values, arange(count, device=values.device), mode="wrap")


def put(a: Array, ind: Any, v: Any, mode: Mode = "raise") -> None:
    """Write values, which repeat if they are too few, at indices into the flattened array."""
    check_target(a, "put")
    indices, values = ravel(as_array(ind, a)), asarray(v, a.dtype, device=a.device)
    if indices.size and values.size:
        put_along_axis(a, indices, cycled(values, indices.size), None, mode=mode)


def nonzero(x: Array, /) -> tuple[Array, ...]:
    """For each axis, the indices of the elements that are not zero, in row-major order. It waits to count them."""
    x = as_array(x)
    if not x.ndim:
        raise ValueError("nonzero: an array with no axes has no indices")
    return unravel(_core.flatnonzero(x), x.shape)


def _entry(x: Array, entry: Any) -> Any:
    """One part of a key as None, Ellipsis, a slice, an int, or an integer or bool array on x's device."""
    if entry is None or entry is Ellipsis or isinstance(entry, slice):
        return entry
    if (own := _dtypes.of_numpy_scalar(entry)) and own.kind in "iu":
        return int(entry)
    if not isinstance(entry, bool):
        try:
            return int(operator.index(entry))
        except TypeError:
            pass
        except ValueError:
            # A placeholder has no value to read, so it indexes as an array does.
            if not (is_array(entry) and _core.is_recording()):
                raise
    if isinstance(entry, (bool, list, tuple, range)) or hasattr(entry, "dtype"):
        indices = asarray(entry, device=x.device)
        if indices.size == 0 and not hasattr(entry, "dtype"):
            return indices.astype(_dtypes.int64)
        if indices.dtype.kind in "biu":
            return indices
        raise IndexError(f"an array of {indices.dtype} cannot be an index")
    raise IndexError(f"{type(entry)} cannot be an index")


def _entries(x: Array, key: Any) -> list[Any]:
    return [_entry(x, entry) for entry in (key if isinstance(key, tuple) else (key,))]


def _is_mask(entry: Any) -> bool:
    return is_array(entry) and entry.dtype.kind == "b"


def _fit_mask(x: Array, mask: Array, axis: int) -> Array:
    """x, or if the mask has an extent of 0, which fits any, that much of it."""
    extents = x.shape[axis : axis + mask.ndim]
    if any(own not in (extent, 0) for own, extent in zip(mask.shape, extents, strict=True)):
        raise IndexError(f"a mask of shape {mask.shape} does not fit axes of shape {extents}")
    return x if mask.size else x[(slice(None),) * axis + tuple(map(slice, mask.shape))]


def _open_up(x: Array, entries: list[Any]) -> tuple[Array, int, list[Array]]:
    """Applies all but the arrays of a key. Returns a view, and the arrays that index its axes from one on."""
    widths = [
        entry.ndim if _is_mask(entry) else int(entry is not None and entry is not ...) for entry in entries
    ]
    key: list[Any] = []
    axes: list[int] = []
    arrays, axis = {}, 0
    for entry, width in zip(entries, widths, strict=True):
        if is_array(entry):
            # A mask with no axes selects from a new one.
            key += [slice(None)] * width or [None]
            arrays[axis] = entry if width else ravel(entry)
            axes += range(axis, axis + max(width, 1))
            axis = axes[-1] + 1
        else:
            key.append(entry)
            axis += x.ndim - sum(widths) if entry is Ellipsis else not isinstance(entry, int)
    region = x if key == [slice(None)] * min(len(key), x.ndim) else x[tuple(key)]
    for start, entry in arrays.items():
        region = _fit_mask(region, entry, start) if _is_mask(entry) else region
    # Index arrays that something separates put their shape first. Beside them, integers count as arrays.
    advanced = [place for place, entry in enumerate(entries) if is_array(entry) or isinstance(entry, int)]
    if advanced[-1] - advanced[0] >= len(advanced):
        return moveaxis(region, axes, range(len(axes))), 0, list(arrays.values())
    return region, axes[0], list(arrays.values())


def _leading_arrays(x: Array, key: Any) -> list[Array] | None:
    """The commonest keys need no opening up: a mask of the first axes, or an array of integers for each."""
    arrays = list(key) if type(key) is tuple else [key]
    for each in arrays:
        if type(each) is not type(x) or not each.ndim or each._device_name != x._device_name:
            return None
        if each.dtype.kind not in "iu":
            is_whole_mask = each is key and each.dtype.kind == "b" and key.shape == x.shape[: key.ndim]
            return arrays if is_whole_mask else None
    return arrays if 0 < len(arrays) <= x.ndim else None


def _as_integers(arrays: list[Array]) -> list[Array]:
    """An array of integers for each axis."""
    indices = [index for entry in arrays for index in (nonzero(entry) if _is_mask(entry) else (entry,))]
    try:
        if len({index.shape for index in indices}) > 1:
            broadcast_shapes(*(index.shape for index in indices))
    except ValueError as error:
        raise IndexError(f"the index arrays' {error}") from None
    return indices


def checked_indices(indices: Array, extent: int) -> Array:
    """Indices into an axis, counted from its start. One that is out of range raises IndexError."""
    # The check is made when a gather is recorded, so this one need never run.
    take(zeros(extent, _dtypes.bool, device=indices.device), indices, 0)
    return indices.astype(_dtypes.int64, copy=False) % extent


def _take_points(x: Array, axes: list[int], indices: list[Array]) -> Array:
    """x indexed by one array for each of `axes`, whose common shape takes the place of the first."""
    if len(axes) == 1:
        return take(x, indices[0], axes[0])
    # An axis that only repeats is cut to one element, or merging it with the others would store them all.
    strides, first = strides_of(x), axes[0]
    distinct = x[tuple(slice(1 if axis in axes and not strides[axis] else None) for axis in range(x.ndim))]
    extents = [distinct.shape[axis] for axis in axes]
    position: Any = 0
    for axis, extent, index in zip(axes, extents, indices, strict=True):
        position = position * extent + checked_indices(index, x.shape[axis]) * (extent > 1)
    merged = _core.reshape(distinct, (*x.shape[:first], math.prod(extents), *x.shape[first + len(axes) :]))
    return take(merged, position, first, mode="clip")


def _is_array_not_scalar(entry: Any) -> bool:
    """Such an index makes NumPy copy, even if it has no axes. Its scalars have no length."""
    return not entry._is_scalar if is_array(entry) else hasattr(entry, "__len__")


def _take_selected(region: Array, axis: int, arrays: list[Array]) -> Array:
    if len(arrays) == 1 and _is_mask(arrays[0]):
        return _core.compress(region, arrays[0], axis)
    indices = _as_integers(arrays)
    return _take_points(region, list(range(axis, axis + len(indices))), indices)


def get_item(x: Array, key: Any) -> Array:
    """x[key] by NumPy's rules, for a key that is not all ints, slices, None and Ellipsis."""
    if arrays := _leading_arrays(x, key):
        return _take_selected(x, 0, arrays)
    entries = _entries(x, key)
    copies = any(map(_is_array_not_scalar, key if isinstance(key, tuple) else (key,)))
    if not any(map(is_array, entries)):
        part = x[tuple(entries)]
        return _core.as_new(part) if copies and not part._is_scalar else part
    part = _take_selected(*_open_up(x, entries))
    if not part.ndim and not any(entry is Ellipsis for entry in entries):
        return part[()]
    if not copies and not any(map(_is_mask, entries)):
        raise ValueError(
            "a view cannot lie at a placeholder's index, which has no value in a recorded function; "
            "`take` gives a copy"
        )
    return part


def _combine_selected(region: Array, axis: int, arrays: list[Array], value: Any, combine: str) -> None:
    values = asarray(value, region.dtype, device=region.device)
    if combine == "replace" and len(arrays) == 1 and _is_mask(arrays[0]):
        _core.place(region, arrays[0], values, axis)
    else:
        _core.put(axis, _COMBINES[combine], INDEX_MODES["raise"], region, values, *_as_integers(arrays))


def combine_item(x: Array, key: Any, value: Any, combine: str) -> None:
    """Combines a value into x[key], for any key, in one of the ways of _COMBINES."""
    if arrays := _leading_arrays(x, key):
        _combine_selected(x, 0, arrays, value, combine)
        return
    entries = _entries(x, key)
    if not any(map(is_array, entries)):
        basic = tuple(entries)
        x[basic] = value if combine == "replace" else getattr(_core, combine)(x[basic], value)
    elif x._is_scalar:
        # A scalar has no views to write through.
        whole = _core.as_new(x)
        combine_item(whole, key, value, combine)
        x[...] = whole
    else:
        _combine_selected(*_open_up(x, entries), value, combine)


def set_item(x: Array, key: Any, value: Any) -> None:
    """x[key] = value, for the same keys as get_item."""
    combine_item(x, key, value, "replace")
