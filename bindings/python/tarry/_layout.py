"""NumPy's `order` argument, and the strides and flags that describe where NumPy's array would lie."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Literal, TypeAlias

from tarry import _core

if TYPE_CHECKING:
    from tarry._array import Array

Order: TypeAlias = Literal["C", "F", "A", "K"] | None


def _dense_strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def strides_of(x: Array) -> tuple[int, ...]:
    """In elements. A view that no strides describe counts as its copy."""
    dense = _dense_strides(x.shape)
    found = _core.strides_of(x) or dense
    return tuple(
        own if extent > 1 else other for extent, own, other in zip(x.shape, found, dense, strict=True)
    )


def is_row_major(x: Array) -> bool:
    return not x.size or (_core.strides_of(x) is not None and strides_of(x) == _dense_strides(x.shape))


def is_column_order(order: Order, x: Array | None = None) -> bool:
    """Whether `order` asks for column-major order. "A" does so for an array that lies that way."""
    if order not in (None, "C", "F", "A", "K"):
        raise ValueError(f"order is 'C', 'F', 'A' or 'K', not {order!r}")
    if order == "A" and x is not None:
        return is_row_major(x.T) and not is_row_major(x)
    return order == "F"


def in_order(x: Array, order: Order) -> Array:
    """x itself if it lies in that order, and otherwise a lazy copy that does."""
    if is_column_order(order):
        return x if is_row_major(x.T) else _core.copy(x.T).T
    return x if order != "C" or is_row_major(x) else _core.copy(x)


class Flags:
    """NumPy's flags of an array, as attributes or by their names in capitals. They cannot be set."""

    __slots__ = ("_x",)

    def __init__(self, x: Array) -> None:
        self._x = x

    @property
    def c_contiguous(self) -> bool:
        return is_row_major(self._x)

    @property
    def f_contiguous(self) -> bool:
        return is_row_major(self._x.T)

    @property
    def writeable(self) -> bool:
        return not self._x._read_only

    @property
    def owndata(self) -> bool:
        return self._x.base is None and not self._x._is_shared

    def __getitem__(self, name: str) -> bool:
        if name not in ("C_CONTIGUOUS", "F_CONTIGUOUS", "WRITEABLE", "OWNDATA"):
            raise KeyError(name)
        return bool(getattr(self, name.lower()))
