"""Questions about arrays and their elements: closeness, equality and kind."""

from __future__ import annotations

import math
import types
from typing import TYPE_CHECKING, Any

from tarry import _core, _dtypes, _exchange
from tarry._conversion import as_array, as_arrays, as_operands
from tarry._manipulation import broadcast_shapes
from tarry._outputs import store
from tarry._typing import Operand, is_array

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = [
    "allclose", "array_equal", "array_equiv", "isclose", "iscomplex", "iscomplexobj", "isneginf", "isposinf",
    "isreal", "isrealobj", "isscalar", "iterable", "may_share_memory", "shares_memory",
]  # fmt: skip


def isclose(a: Operand, b: Operand, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Array:
    """Whether abs(a - b) is at most atol + rtol * abs(b). An infinity is close only to itself."""
    x, y, rtol, atol = as_operands(a, b, rtol, atol)
    beside = next((each for each in (x, y, rtol, atol) if is_array(each)), None)
    # A float, so that the difference cannot wrap.
    y = y.astype(_dtypes.result_type(y, 1.0), copy=False) if is_array(y) else y + 0.0
    x = x if is_array(x) or is_array(y) else as_array(x, beside)
    close = (abs(x - y) <= atol + rtol * abs(y)) & _core.isfinite(as_array(y, beside)) | (x == y)
    return close | _core.isnan(as_array(x, beside)) & _core.isnan(as_array(y, beside)) if equal_nan else close


def allclose(a: Operand, b: Operand, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds everywhere. It waits."""
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def array_equal(a1: Operand, a2: Operand, equal_nan: bool = False) -> bool:
    """Whether two arrays have the same shape and elements. It waits."""
    a, b = as_arrays(a1, a2)
    return a.shape == b.shape and bool(
        ((a == b) | _core.isnan(a) & _core.isnan(b) if equal_nan else a == b).all()
    )


def array_equiv(a1: Operand, a2: Operand) -> bool:
    """Whether two arrays broadcast together, and are then equal. It waits."""
    a, b = as_arrays(a1, a2)
    try:
        broadcast_shapes(a.shape, b.shape)
    except ValueError:
        return False
    return bool((a == b).all())


def _is_infinity(x: Operand, infinity: float, out: Array | None) -> Array:
    x = as_array(x)
    if x.dtype.kind == "c":
        raise TypeError(f"an infinity of {x.dtype} has no sign")
    return store(x == infinity, out, broadcasts=True)


def isposinf(x: Operand, out: Array | None = None) -> Array:
    """Whether each element is positive infinity."""
    return _is_infinity(x, math.inf, out)


def isneginf(x: Operand, out: Array | None = None) -> Array:
    """Whether each element is negative infinity."""
    return _is_infinity(x, -math.inf, out)


def iscomplex(x: Operand) -> Array:
    """Whether each element has an imaginary part."""
    return as_array(x).imag != 0


def isreal(x: Operand) -> Array:
    """Whether each element has no imaginary part."""
    return as_array(x).imag == 0


def iscomplexobj(x: Operand) -> bool:
    """Whether the dtype is complex."""
    return as_array(x).dtype.kind == "c"


def isrealobj(x: Operand) -> bool:
    """Whether the dtype is not complex."""
    return not iscomplexobj(x)


def may_share_memory(a: Any, b: Any, /) -> bool:
    """False if no write to one can reach the other. Views of one base may, as may all that has shared its memory."""
    own = [x for x in (a, b) if is_array(x)]
    if len(own) == 2 and _core.have_one_base(a, b):
        return True
    return all(x._is_shared for x in own) and all(hasattr(x, "dtype") for x in (a, b))


def shares_memory(a: Any, b: Any, /) -> bool:
    """Whether some byte is in both. If they may share, it stores them and needs NumPy to compare their addresses."""
    if not may_share_memory(a, b):
        return False
    import numpy

    # NumPy reads no element, so an address may be a GPU's.
    aliases = [_core.share(x, False) if is_array(x) else x for x in (a, b)]
    first, second = [
        types.SimpleNamespace(
            __array_interface__=_exchange.array_interface(x) | {"typestr": f"V{x.itemsize}"}
        )
        if is_array(x)
        else x
        for x in aliases
    ]
    return numpy.shares_memory(first, second)


def isscalar(element: object) -> bool:
    """Whether it is one of Python's numbers or strings, or a scalar of Tarry's or NumPy's."""
    return isinstance(element, (int, float, complex, str, bytes, _dtypes.generic))  # type: ignore[arg-type]


def iterable(y: Any) -> bool:
    """Whether it can be iterated over."""
    try:
        iter(y)
    except TypeError:
        return False
    return True
