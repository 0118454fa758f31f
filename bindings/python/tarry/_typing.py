"""Names for the kinds of argument that the package takes, and the check for an array."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

from tarry import _core

if TYPE_CHECKING:
    from tarry._array import Array
    from tarry._devices import Device

Scalar: TypeAlias = bool | int | float | complex
Operand: TypeAlias = "Array | Scalar"
Integers: TypeAlias = int | Sequence[int]
Axes: TypeAlias = Integers | None
DeviceLike: TypeAlias = "Device | str"
# A DType, its name, a Python number type, or NumPy's dtype or scalar type.
DTypeLike: TypeAlias = Any


def is_array(value: object) -> TypeGuard[Array]:
    return isinstance(value, _core.ArrayBase)
