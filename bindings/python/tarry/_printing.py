"""Arrays as text. The library writes it, until a program asks for NumPy's options."""

from __future__ import annotations

import contextlib
import contextvars
import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tarry import _core, _dtypes
from tarry._conversion import as_array

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = ["array2string", "binary_repr", "printoptions", "set_printoptions"]

# NumPy keeps its options in the context too.
_follows_numpy = contextvars.ContextVar("follows_numpy", default=False)


def set_printoptions(*arguments: Any, **options: Any) -> None:
    """Set NumPy's options for printing, and print arrays by them from now on. It needs NumPy."""
    import numpy

    numpy.set_printoptions(*arguments, **options)
    _follows_numpy.set(True)


@contextlib.contextmanager
def printoptions(*arguments: Any, **options: Any) -> Iterator[Any]:
    """The same, for the length of a `with` block."""
    import numpy

    with numpy.printoptions(*arguments, **options) as chosen:
        before = _follows_numpy.set(True)
        try:
            yield chosen
        finally:
            _follows_numpy.reset(before)


def array2string(a: Array, *arguments: Any, **options: Any) -> str:
    """What numpy.array2string makes of a copy on the host. It needs NumPy."""
    import numpy

    x = as_array(a)
    x = x.astype(_dtypes.float32) if x.dtype in _dtypes.NOT_IN_NUMPY else x
    return numpy.array2string(numpy.asarray(x), *arguments, **options)


def binary_repr(num: int, width: int | None = None) -> str:
    """An integer's binary digits. A negative one has a sign, or given a width is in two's complement."""
    num = operator.index(num)
    if width is None:
        return f"{num:b}"
    width = operator.index(width)
    if width < (max(num.bit_length(), 1) if num >= 0 else (~num).bit_length() + 1):
        raise ValueError(f"binary_repr: {num} does not fit in {width} bits")
    return f"{num % (1 << width):0{width}b}"


def as_str(x: Array) -> str:
    """As in NumPy, the options leave a lone number alone."""
    return array2string(x) if x.ndim and _follows_numpy.get() else _core.to_string(x)


def as_repr(x: Array) -> str:
    prefix = "Array("
    if _follows_numpy.get():
        elements = array2string(x, separator=", ", prefix=prefix)
    else:
        elements = _core.to_literal(x, len(prefix))
    details = [f"shape={x.shape}"] if x.size > 1000 or (x.size == 0 and x.ndim > 1) else []
    details.append(f"dtype={x.dtype}")
    if x.device != "cpu":
        details.append(f"device={x._device_name!r}")
    return f"{prefix}{elements}, {', '.join(details)})"
