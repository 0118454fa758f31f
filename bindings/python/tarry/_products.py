"""Products of matrices and vectors, and convolution.

Operands are promoted as for `multiply`. Integers wrap, and narrow floats accumulate in float32.
"""

from __future__ import annotations

import operator
import string
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from tarry import _core
from tarry._conversion import as_arrays
from tarry._dtypes import Casting, as_dtype, check_cast
from tarry._manipulation import flip, permute_dims, ravel
from tarry._outputs import store
from tarry._typing import DTypeLike, Integers

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = ["convolve", "correlate", "dot", "einsum", "inner", "matmul", "tensordot", "vdot", "vecdot"]

Mode: TypeAlias = Literal["full", "same", "valid"]

# In the order of tarry_convolution_mode.
_MODES = ("full", "same", "valid")
_LETTERS = string.ascii_uppercase + string.ascii_lowercase


def _operands(values: Sequence[Any], dtype: DTypeLike, casting: Casting = "same_kind") -> list[Array]:
    arrays = as_arrays(*values)
    if dtype is None:
        return arrays
    for x in arrays:
        check_cast(x.dtype, as_dtype(dtype), casting, "dtype")
    return [x.astype(dtype, copy=False) for x in arrays]


def matmul(x1: Array, x2: Array, /, out: Array | None = None, *, dtype: DTypeLike = None) -> Array:
    """The product of the matrices in the last two axes, as `x1 @ x2`. The axes before those broadcast.

    A vector stands for one row as x1 and for one column as x2, and that axis is left out of the result.
    """
    return store(_core.matmul(*_operands((x1, x2), dtype)), out)


def vecdot(
    x1: Array, x2: Array, /, out: Array | None = None, *, axis: int = -1, dtype: DTypeLike = None
) -> Array:
    """The sum of `conj(x1) * x2` along an axis of each. The other axes broadcast."""
    x1, x2 = _operands((x1, x2), dtype)
    return store(_core.vecdot(x1, x2, axis), out)


def tensordot(x1: Array, x2: Array, /, axes: int | Sequence[Integers] = 2) -> Array:
    """The sum of `x1 * x2` over pairs of axes. The result has the other axes of x1, and then those of x2.

    `axes` lists those of x1 and those of x2. A number n stands for the last n of x1 and the first n of x2.
    """
    x1, x2 = as_arrays(x1, x2)
    if isinstance(axes, Iterable):
        first, second = axes
        return _core.tensordot(x1, x2, first, second)
    count = operator.index(axes)
    if not 0 <= count <= min(x1.ndim, x2.ndim):
        raise ValueError(f"tensordot: shapes {x1.shape} and {x2.shape} cannot be summed over {count} axes")
    return _core.tensordot(x1, x2, range(-count, 0), range(count))


def dot(a: Any, b: Any, out: Array | None = None) -> Array:
    """The sum of `a * b` over a's last axis and b's last but one, or only one. A scalar multiplies."""
    if out is None and type(a) is type(b) and isinstance(a, _core.ArrayBase) and a.ndim and 0 < b.ndim <= 2:
        return a @ b
    a, b = as_arrays(a, b)
    axes = (-1, max(b.ndim - 2, 0)) if a.ndim and b.ndim else ((), ())
    return store(_core.tensordot(a, b, *axes), out)


def inner(a: Any, b: Any, /) -> Array:
    """The sum of `a * b` over the last axis of each. A scalar multiplies."""
    a, b = as_arrays(a, b)
    axes = -1 if a.ndim and b.ndim else ()
    return _core.tensordot(a, b, axes, axes)


def vdot(a: Any, b: Any, /) -> Array:
    """The sum of `conj(a) * b` over all elements, in row-major order."""
    a, b = as_arrays(a, b)
    return _core.vecdot(ravel(a), ravel(b), 0)


def _spell(labels: Iterable[Any]) -> str:
    text = ""
    for label in labels:
        if label is not ... and not 0 <= operator.index(label) < len(_LETTERS):
            raise ValueError(f"einsum: a label is from 0 to {len(_LETTERS) - 1} or ..., not {label}")
        text += "..." if label is ... else _LETTERS[label]
    return text


def _rearrange(x: Array, subscripts: str, result: Array) -> Array:
    """Where nothing is summed, NumPy gives a view. A diagonal cannot be one, so it refuses writes."""
    own, arrow, wanted = subscripts.replace(" ", "").partition("->")
    dots = "".join(map(chr, range(x.ndim - len(own.replace(".", "")))))
    own = own.replace("...", dots)
    if not result.ndim or result.ndim < len(set(own)):
        return result
    if result.ndim < x.ndim:
        return _core.broadcast_to(result, result.shape)
    return permute_dims(
        x, [own.index(label) for label in (wanted.replace("...", dots) if arrow else sorted(own))]
    )


def einsum(
    *operands: Any,
    out: Array | None = None,
    dtype: DTypeLike = None,
    order: str = "K",
    casting: Casting = "safe",
    optimize: Any = True,
) -> Array:
    """A sum of products in Einstein's notation: `einsum("ij,jk->ik", a, b)` is a product of matrices.

    Each operand has a letter for each axis, and "..." stands for axes that broadcast. A letter that an operand
    has twice takes its diagonal. The result has the axes after "->", or else those of "..." and the letters that
    occur once, sorted. All others are summed over. The labels may also be numbers, as in
    `einsum(a, [0, 1], b, [1, 2], [0, 2])`.

    The operands are always multiplied in an order that keeps the work small, whatever `optimize` says.
    `order` has no effect either.
    """
    if len(operands) < 2:
        raise ValueError("einsum: there must be subscripts and at least one operand")
    if isinstance(operands[0], str):
        subscripts, values = operands[0], operands[1:]
    else:
        subscripts, values = ",".join(map(_spell, operands[1::2])), operands[:-1:2]
        subscripts += "->" + _spell(operands[-1]) if len(operands) % 2 else ""
    arrays = _operands(values, dtype, casting)
    result = _core.einsum(subscripts, tuple(arrays))
    return store(
        _rearrange(arrays[0], subscripts, result) if len(arrays) == 1 else result, out, casting=casting
    )


def _convolve(a: Any, v: Any, mode: Mode, correlates: bool) -> Array:
    if mode not in _MODES:
        raise ValueError(f"a convolution's mode is 'full', 'same' or 'valid', not {mode!r}")
    a, v = (x if x.ndim else x[None] for x in as_arrays(a, v))
    if mode != "same" or a.ndim != 1 or a.size >= v.size or v.ndim != 1:
        return _core.convolve(a, v, _MODES.index(mode), correlates)
    swapped = _convolve(v, a, mode, correlates)
    return flip(swapped).conj() if correlates else swapped


def convolve(a: Any, v: Any, mode: Mode = "full") -> Array:
    """The convolution of two arrays of one rank, over all their axes.

    "full" has every place where they overlap, "valid" those where one lies within the other, and "same" the
    middle of "full" in a's shape. For two vectors "same" is as long as the longer, as in NumPy.
    With floats, "full" and "same" may wait for the shorter array, to check that it is finite.
    """
    return _convolve(a, v, mode, False)


def correlate(a: Any, v: Any, mode: Mode = "valid") -> Array:
    """The sums of `a[i + j] * conj(v[j])` over j: the convolution with v reversed and conjugated."""
    return _convolve(a, v, mode, True)
