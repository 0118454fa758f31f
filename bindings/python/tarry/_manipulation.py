"""Rearranging and joining. A result is a view where NumPy's is, and a pending array stays pending."""

from __future__ import annotations

import itertools
import math
import operator
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from tarry import _conversion, _core, _dtypes
from tarry._conversion import as_array, as_arrays
from tarry._creation import arange, zeros
from tarry._dtypes import Casting
from tarry._layout import Order, is_column_order, strides_of
from tarry._outputs import store
from tarry._typing import Axes, DTypeLike, Integers, as_integers

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = [
    "broadcast", "broadcast_arrays", "broadcast_shapes", "broadcast_to", "concat", "expand_dims", "flip", "fliplr",
    "flipud", "matrix_transpose", "moveaxis", "ndim", "permute_dims", "ravel", "repeat", "reshape",
    "roll", "rollaxis", "rot90", "shape", "size", "sliding_window_view", "squeeze", "stack", "swapaxes",
    "tile", "transpose", "unstack",
]  # fmt: skip

# The values of tarry_index_mode.
INDEX_MODES = {"raise": 0, "clip": 1, "wrap": 2}

# Up to this many counts, `repeat` computes each element's source from its position, and stores no indices.
_FEW_COUNTS = 16


def normalize_axis(axis: int, rank: int) -> int:
    axis = operator.index(axis)
    if not -rank <= axis < rank:
        raise IndexError(f"axis {axis} is out of range for {rank} axes")
    return axis % rank


def distinct_axes(axes: Integers, rank: int) -> list[int]:
    result = [normalize_axis(axis, rank) for axis in as_integers(axes)]
    if len(set(result)) < len(result):
        raise ValueError(f"an axis is repeated in {axes}")
    return result


def along(axis: int, key: Any) -> tuple[Any, ...]:
    """The index that applies `key` to one axis."""
    return (*[slice(None)] * axis, key)


def shape(a: Any) -> tuple[int, ...]:
    """The extent of each axis."""
    return tuple(a.shape) if hasattr(a, "shape") else as_array(a).shape


def ndim(a: Any) -> int:
    """The number of axes."""
    return len(shape(a))


def size(a: Any, axis: Axes = None) -> int:
    """The number of elements, in all or along some axes."""
    extents = shape(a)
    return math.prod(
        extents if axis is None else (extents[each] for each in distinct_axes(axis, len(extents)))
    )


def reshape(x: Array, /, shape: Integers, order: Order = "C", *, copy: bool | None = None) -> Array:
    """The same elements, read and laid out in `order`, in another shape. One extent may be -1, and is inferred.

    The result is a view if strides can describe it. If not, it is a copy, or with copy=False an error.
    """
    x = as_array(x)
    if order == "K":
        raise ValueError("reshape: order 'K' has no meaning here")
    if order != "C" and is_column_order(order, x):
        return reshape(x.T, as_integers(shape)[::-1], copy=copy).T
    result = _core.reshape(x, shape)
    if copy is False and not _core.have_one_base(x, result) and not x._is_scalar:
        raise ValueError(f"reshape: this view of shape {x.shape} cannot become {result.shape} with no copy")
    return _conversion.copy_now(result) if copy else result


def ravel(x: Array, /, order: Order = "C") -> Array:
    """The elements in `order`, along one axis: a view if they lie that way, and otherwise a copy."""
    x = as_array(x)
    if order == "K":
        strides = strides_of(x)
        # An axis that only repeats has no place in memory, and keeps its own.
        moving = iter(
            sorted((axis for axis in range(x.ndim) if strides[axis]), key=lambda axis: -abs(strides[axis]))
        )
        x = _core.permute_dims(x, [next(moving) if stride else axis for axis, stride in enumerate(strides)])
    elif order != "C" and is_column_order(order, x):
        x = x.T
    return _core.ravel(x)


def permute_dims(x: Array, /, axes: Sequence[int]) -> Array:
    """An array whose axis i is axis axes[i] of x."""
    return _core.permute_dims(as_array(x), axes)


def transpose(x: Array, /, axes: Sequence[int] | None = None) -> Array:
    """`permute_dims`, which by default reverses the axes."""
    return as_array(x).T if axes is None else _core.permute_dims(as_array(x), axes)


def swapaxes(x: Array, /, axis1: int, axis2: int) -> Array:
    """x with two axes exchanged."""
    return _core.swap_axes(as_array(x), axis1, axis2)


def matrix_transpose(x: Array, /) -> Array:
    """x with its last two axes exchanged."""
    x = as_array(x)
    if x.ndim < 2:
        raise ValueError(f"matrix_transpose: shape {x.shape} has fewer than two axes")
    return _core.swap_axes(x, -2, -1)


def moveaxis(x: Array, /, source: Integers, destination: Integers) -> Array:
    """x with some axes moved to new places. The others keep their order."""
    x = as_array(x)
    if type(source) is int and type(destination) is int:
        return _core.move_axis(x, source, destination)
    sources, destinations = distinct_axes(source, x.ndim), distinct_axes(destination, x.ndim)
    if len(sources) != len(destinations):
        raise ValueError(f"moveaxis: {len(sources)} axes cannot move to {len(destinations)} places")
    axes = [axis for axis in range(x.ndim) if axis not in sources]
    for place, axis in sorted(zip(destinations, sources, strict=True)):
        axes.insert(place, axis)
    return _core.permute_dims(x, axes)


def rollaxis(a: Array, axis: int, start: int = 0) -> Array:
    """a with one axis moved to lie before the one that is now at `start`."""
    a = as_array(a)
    axis, start = normalize_axis(axis, a.ndim), operator.index(start)
    start = start if start == a.ndim else normalize_axis(start, a.ndim)
    return _core.move_axis(a, axis, start - (axis < start))


def expand_dims(x: Array, /, axis: Integers = 0) -> Array:
    """x with new axes of extent 1, at these places in the result."""
    x = as_array(x)
    if type(axis) is int:
        return _core.add_axis(x, axis)
    shape = list(x.shape)
    for place in sorted(distinct_axes(axis, x.ndim + len(as_integers(axis)))):
        shape.insert(place, 1)
    return _core.reshape(x, shape)


def squeeze(x: Array, /, axis: Axes = None) -> Array:
    """x without these axes, which must have extent 1; by default, without all such axes."""
    x = as_array(x)
    return _core.squeeze(x, [i for i, extent in enumerate(x.shape) if extent == 1] if axis is None else axis)


def flip(x: Array, /, axis: Axes = None) -> Array:
    """x reversed along these axes; by default, along all."""
    x = as_array(x)
    return _core.flip(x, range(x.ndim) if axis is None else axis)


def flipud(m: Array) -> Array:
    """m reversed along its first axis."""
    return flip(m, 0)


def fliplr(m: Array) -> Array:
    """m reversed along its second axis."""
    return flip(m, 1)


def rot90(m: Array, k: int = 1, axes: Sequence[int] = (0, 1)) -> Array:
    """m turned k times by a right angle, from the first of two axes towards the second."""
    m, k = as_array(m), operator.index(k) % 4
    first, second = distinct_axes(axes, m.ndim)
    flipped = _core.flip(m, [(), second, (first, second), first][k])  # type: ignore[arg-type]
    return _core.swap_axes(flipped, first, second) if k % 2 else flipped


def broadcast_to(x: Array, /, shape: Integers, subok: bool = False) -> Array:
    """x repeated along its axes of extent 1, and along new leading ones, to reach a shape. It is read-only."""
    return _core.broadcast_to(as_array(x), shape)


def sliding_window_view(
    x: Array, /, window_shape: Integers, axis: Axes = None, *, subok: bool = False, writeable: bool = False
) -> Array:
    """Every window of a shape, as by NumPy's function of this name. It is a read-only view.

    Each of the axes, by default all, counts the places where a window starts. New last axes run along it.
    """
    if writeable:
        raise ValueError("sliding_window_view: windows are read-only; write to the array itself")
    x, sizes = as_array(x), as_integers(window_shape)
    axes = range(x.ndim) if axis is None else as_integers(axis)
    if len(sizes) != len(axes):
        raise ValueError(f"sliding_window_view: a window of shape {sizes} does not fit {len(axes)} axes")
    return _core.windows(x, list(itertools.chain(*zip(axes, sizes, strict=True))))


def broadcast_shapes(*shapes: Integers) -> tuple[int, ...]:
    """The shape that all of these broadcast to."""
    result = []
    for extents in itertools.zip_longest(*(reversed(as_integers(shape)) for shape in shapes), fillvalue=1):
        longer = set(extents) - {1}
        if len(longer) > 1 or min(extents) < 0:
            raise ValueError(f"shapes {', '.join(map(str, shapes))} cannot be broadcast together")
        result.append(longer.pop() if longer else 1)
    return tuple(reversed(result))


def broadcast_arrays(*arrays: Array, subok: bool = False) -> tuple[Array, ...]:
    """Each array broadcast to the shape that they share. One that has that shape is returned itself."""
    given = as_arrays(*arrays)
    shape = broadcast_shapes(*(x.shape for x in given))
    return tuple(x if x.shape == shape else _core.broadcast_to(x, shape) for x in given)


class broadcast:
    """The shape that some arrays broadcast to, and an iterator over the tuples of their elements."""

    __module__ = "tarry"

    def __init__(self, *arrays: Any) -> None:
        spread = broadcast_arrays(*arrays)
        self.shape = spread[0].shape if spread else ()
        self.ndim, self.size = len(self.shape), math.prod(self.shape)
        self._elements = zip(*(x.flat for x in spread), strict=True)

    def __iter__(self) -> Iterator[tuple[Array, ...]]:
        return self

    def __next__(self) -> tuple[Array, ...]:
        return next(self._elements)


def _join(
    arrays: Sequence[Array], axis: int, stacks: bool, out: Array | None, dtype: DTypeLike, casting: Casting
) -> Array:
    parts = as_arrays(*arrays)
    if out is dtype is None and casting == "same_kind":
        return _core.join(axis, stacks, parts)
    if out is not None and dtype is not None:
        raise TypeError("give `out` or `dtype`, and not both")
    target = (
        _dtypes.result_type(*(parts if out is None else [out])) if dtype is None else _dtypes.as_dtype(dtype)
    )
    for part in parts:
        _dtypes.check_cast(part.dtype, target, casting, "stack" if stacks else "concat")
    return store(_core.join(axis, stacks, [part.astype(target, copy=False) for part in parts]), out)


def concat(
    arrays: Sequence[Array],
    /,
    axis: int | None = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike = None,
    casting: Casting = "same_kind",
) -> Array:
    """The arrays joined along an axis; with None, flattened and joined. Their dtypes promote."""
    if axis is None:
        arrays, axis = list(map(ravel, as_arrays(*arrays))), 0
    if out is dtype is None and casting == "same_kind" and (x := _core.join(axis, False, arrays)) is not None:
        return x
    return _join(arrays, axis, False, out, dtype, casting)


def stack(
    arrays: Sequence[Array],
    /,
    axis: int = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike = None,
    casting: Casting = "same_kind",
) -> Array:
    """Arrays of one shape, joined along a new axis."""
    if out is dtype is None and casting == "same_kind" and (x := _core.join(axis, True, arrays)) is not None:
        return x
    return _join(arrays, axis, True, out, dtype, casting)


def unstack(x: Array, /, *, axis: int = 0) -> tuple[Array, ...]:
    """The slices of x along an axis."""
    return tuple(moveaxis(x, axis, 0))


def tile(x: Array, /, reps: Integers) -> Array:
    """The whole of x repeated along each axis."""
    return _core.tile(as_array(x), reps)


def _repeat_each(x: Array, counts: tuple[int, ...], axis: int) -> Array:
    if len(counts) != x.shape[axis] or min(counts, default=0) < 0:
        raise ValueError(
            f"repeat: an extent of {x.shape[axis]} needs that many counts, none of them negative"
        )
    if len(counts) > _FEW_COUNTS:
        return _core.repeat_each(x, _conversion.asarray(counts, "int64", device=x.device), axis)
    total = sum(counts)
    if total > sys.maxsize // 8:  # as the positions below are int64
        raise ValueError(f"repeat: the counts add up to {total}, which is too many for an array")
    positions, indices = arange(total, device=x.device), zeros(total, "int64", device=x.device)
    for end in itertools.accumulate(counts[:-1]):
        indices += positions >= end
    return _core.take(x, indices, axis, INDEX_MODES["clip"], False)


def repeat(x: Array, /, repeats: int | Sequence[int] | Array, axis: int | None = None) -> Array:
    """Each element repeated along an axis; with None, along the flattened array.

    `repeats` is one count for all, or one for each element. The call waits for the sum of those.
    """
    x = as_array(x)
    x, axis = (ravel(x), 0) if axis is None else (x, normalize_axis(axis, x.ndim))
    if getattr(repeats, "size", 1) > _FEW_COUNTS:
        return _core.repeat_each(x, _conversion.asarray(repeats, device=x.device), axis)
    counts = as_integers(repeats.tolist() if hasattr(repeats, "tolist") else repeats)
    if len(counts) != 1:
        return _repeat_each(x, counts, axis)
    count, shape = counts[0], x.shape
    before, after = math.prod(shape[: axis + 1]), math.prod(shape[axis + 1 :])
    repeated = _core.broadcast_to(_core.reshape(x, (before, 1, after)), (before, count, after))
    return _core.as_new(_core.reshape(repeated, (*shape[:axis], shape[axis] * count, *shape[axis + 1 :])))


def roll(x: Array, /, shift: Integers, axis: Axes = None) -> Array:
    """x with its elements moved towards the end of each axis; those that fall off come back at the start.

    With no axis, the flattened array is rolled.
    """
    if (rolled := _core.roll(x, shift, axis)) is not None:
        return rolled
    x, shifts = as_array(x), as_integers(shift)
    if axis is None:
        return _core.as_new(_core.reshape(roll(ravel(x), sum(shifts), 0), x.shape))
    axes = as_integers(axis)
    if len(shifts) == 1:
        shifts *= len(axes)
    elif len(axes) == 1:
        axes *= len(shifts)
    if len(shifts) != len(axes):
        raise ValueError(f"roll: {len(shifts)} shifts do not fit {len(axes)} axes")
    for places, each in zip(shifts, axes, strict=True):
        each = normalize_axis(each, x.ndim)
        x = roll(x, places % max(x.shape[each], 1), each)
    return _core.as_new(x)
