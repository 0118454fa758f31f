"""Adding elements before and after each axis. A pending array stays pending."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

from tarry import _core
from tarry._conversion import as_array
from tarry._creation import linspace
from tarry._manipulation import along, concat, flip

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = ["pad"]

Mode: TypeAlias = Literal[
    "constant", "edge", "reflect", "symmetric", "wrap", "linear_ramp", "maximum", "mean", "minimum"
]
_MODES = get_args(Mode)

# The values of tarry_border.
_BORDERS = {"edge": 0, "reflect": 1, "symmetric": 2, "wrap": 3}

# The method that each mode calls.
_STATISTICS = {"maximum": "max", "mean": "mean", "minimum": "min"}


def _pairs(values: Any, rank: int, what: str) -> list[list[Any]]:
    """A value before and after each axis, from anything that broadcasts to (rank, 2)."""

    def spread(value: Any, count: int) -> list[Any]:
        value = value.tolist() if hasattr(value, "tolist") else value
        items = list(value) if isinstance(value, Sequence) else [value]
        if len(items) not in (1, count):
            raise ValueError(f"pad: {what} {values} do not fit {rank} axes")
        return items * count if len(items) == 1 else items

    rows = values.tolist() if hasattr(values, "tolist") else values
    if not (isinstance(rows, Sequence) and rows and hasattr(rows[0], "__len__")):
        rows = [rows]
    return [spread(row, 2) for row in spread(rows, rank)]


def _pad_with(x: Array, widths: Any, fill: Any) -> Array:
    """As in NumPy, a float that does not fit is an error, where a cast would saturate it."""
    return _core.pad(x, widths, int(fill) if isinstance(fill, float) and x.dtype.kind in "iu" else fill)


def _pad_sides(x: Array, pad_width: Any, constant_values: Any) -> Array:
    """Each side may have a value of its own. Later axes take the corners."""
    fills = list(itertools.chain(*_pairs(constant_values, x.ndim, "values")))
    if all(fill is fills[0] for fill in fills):
        return _pad_with(x, pad_width, fills[0] if fills else False)
    for side, width in enumerate(itertools.chain(*_pairs(pad_width, x.ndim, "widths"))):
        widths = [[0, 0] for _ in range(x.ndim)]
        widths[side // 2][side % 2] = width
        x = _pad_with(x, widths, fills[side])
    return x


def _side(x: Array, axis: int, is_after: int, width: int, mode: Mode, end: Any) -> Array:
    if mode == "linear_ramp":
        edge = x[along(axis, -is_after)]
        ramp = linspace(as_array(end, x), edge, width, False, dtype=x.dtype, axis=axis)
        return flip(ramp, axis) if is_after else ramp
    value = getattr(x, _STATISTICS[mode])(axis, keepdims=True)
    value = _core.round(value) if mode == "mean" and x.dtype.kind in "iu" else value
    return _core.broadcast_to(value.astype(x.dtype), (*x.shape[:axis], width, *x.shape[axis + 1 :]))


def _pad_computed(x: Array, pad_width: Any, mode: Mode, end_values: Any) -> Array:
    """Each axis in turn, so that the corners come from the sides of earlier axes."""
    ends = _pairs(end_values, x.ndim, "values")
    for axis, widths in enumerate(_pairs(pad_width, x.ndim, "widths")):
        if min(map(operator.index, widths)) < 0 or (any(widths) and not x.shape[axis]):
            raise ValueError(
                f"pad: an extent of {x.shape[axis]} cannot take widths {widths} in mode {mode!r}"
            )
        if any(widths):
            before, after = (_side(x, axis, side, widths[side], mode, ends[axis][side]) for side in (0, 1))
            x = concat([before, x, after], axis)
    return _core.as_new(x)


def pad(
    x: Array,
    /,
    pad_width: Any,
    mode: Mode = "constant",
    *,
    constant_values: Any = 0,
    end_values: Any = 0,
) -> Array:
    """x with elements added before and after each axis, as by numpy.pad.

    `pad_width`, `constant_values` and the `end_values` of a linear ramp are each one value, one (before, after)
    pair, or a pair for each axis.
    """
    if not isinstance(x, _core.ArrayBase):
        x = as_array(x)
    if mode != "linear_ramp" and (type(end_values) is not int or end_values):
        raise ValueError(f"pad: mode {mode!r} takes no end_values")
    if mode == "constant":
        if type(constant_values) is int:
            return _core.pad(x, pad_width, constant_values)
        is_number = isinstance(constant_values, (int, float))
        return (_pad_with if is_number else _pad_sides)(x, pad_width, constant_values)
    if mode not in _MODES:
        raise ValueError(f"pad: mode {mode!r} is none of {', '.join(_MODES)}")
    if type(constant_values) is not int or constant_values:
        raise ValueError(f"pad: mode {mode!r} takes no constant_values")
    if mode in _BORDERS:
        return _core.pad_border(x, pad_width, _BORDERS[mode])
    return _pad_computed(x, pad_width, mode, end_values)
