"""The names of numpy.typing, for annotations."""

from typing import Any, TypeAlias

from tarry._array import Array

__all__ = ["ArrayLike", "DTypeLike", "NDArray"]

ArrayLike: TypeAlias = Any
DTypeLike: TypeAlias = Any
NDArray: TypeAlias = Array
