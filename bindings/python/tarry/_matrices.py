"""Diagonals, and the products of matrices and vectors that sum over nothing."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

from tarry import _core, _dtypes
from tarry._conversion import as_array, as_arrays, asarray
from tarry._creation import diagonal_numbers, ones
from tarry._indexing import cycled
from tarry._joining import with_rank
from tarry._manipulation import distinct_axes, moveaxis, ravel, stack
from tarry._outputs import store
from tarry._padding import pad
from tarry._typing import DTypeLike, check_target

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = ["cross", "diag", "diagflat", "diagonal", "fill_diagonal", "kron", "outer", "trace", "vander"]


def diagonal(a: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A read-only view of the elements [i, i + offset] of two axes, along a new last one."""
    a, offset = as_array(a), operator.index(offset)
    if a.ndim < 2:
        raise ValueError(f"diagonal: shape {a.shape} has fewer than two axes")
    matrices = moveaxis(a, distinct_axes((axis1, axis2), a.ndim), (-2, -1))
    *batch, rows, columns = matrices.shape
    row, column = max(-offset, 0), max(offset, 0)
    length = max(min(rows - row, columns - column), 0)
    line = _core.reshape_view(matrices, (*batch, rows * columns))[..., row * columns + column :: columns + 1][
        ..., :length
    ]
    return _core.broadcast_to(line, line.shape)


def trace(
    a: Array,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike = None,
    out: Array | None = None,
) -> Array:
    """The sum of a diagonal."""
    return diagonal(a, offset, axis1, axis2).sum(-1, dtype, out)


def diag(v: Array, k: int = 0) -> Array:
    """Diagonal k of a matrix, as a read-only view; or from a vector, the matrix with that diagonal."""
    v, k = as_array(v), operator.index(k)
    if v.ndim == 2:
        return diagonal(v, k)
    if v.ndim != 1:
        raise ValueError(f"diag: expected a vector or a matrix, not shape {v.shape}")
    extent = v.size + abs(k)
    return _core.where(
        diagonal_numbers(extent, extent, v.device) == k, pad(v, (max(k, 0), max(-k, 0))), False
    )


def diagflat(v: Array, k: int = 0) -> Array:
    """The matrix with v's elements on diagonal k."""
    return diag(ravel(v), k)


def fill_diagonal(a: Array, val: Any, wrap: bool = False) -> None:
    """Write values, which repeat if they are too few, to the elements whose indices are all equal.

    With `wrap`, a tall matrix's diagonal starts again below itself.
    """
    check_target(a, "fill_diagonal")
    if a.ndim < 2 or (a.ndim > 2 and len(set(a.shape)) > 1):
        raise ValueError(f"fill_diagonal: shape {a.shape} is neither a matrix nor a cube")
    step = sum(a.shape[-1] ** axis for axis in range(a.ndim))
    line = _core.reshape_view(a, -1)[: None if wrap else min(a.shape) * step : step]
    values = asarray(val, a.dtype, device=a.device)
    if values.size:
        line[...] = cycled(values, line.size) if values.ndim else values


def outer(a: Array, b: Array, out: Array | None = None) -> Array:
    """The matrix of each element of a times each element of b."""
    a, b = as_arrays(a, b)
    return store(ravel(a)[:, None] * ravel(b), out, broadcasts=True)


def kron(a: Array, b: Array) -> Array:
    """The Kronecker product: a copy of b for each element of a, scaled by it."""
    a, b = as_arrays(a, b)
    rank = max(a.ndim, b.ndim)
    a, b = with_rank(a, rank), with_rank(b, rank)
    blocks = a[(slice(None), None) * rank] * b[(None, slice(None)) * rank]
    return blocks.reshape([own * other for own, other in zip(a.shape, b.shape, strict=True)])


def cross(
    a: Array, b: Array, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> Array:
    """The cross products of vectors of three elements, which lie along an axis of a, of b and of the result.

    A vector of two has 0 for its third. If both have two, the result is the third component alone.
    """
    axisa, axisb, axisc = (axisa, axisb, axisc) if axis is None else (axis,) * 3
    a, b = as_arrays(a, b)
    a, b = moveaxis(a, axisa, 0), moveaxis(b, axisb, 0)
    if not {len(a), len(b)} <= {2, 3}:
        raise ValueError(f"cross: the vectors must have two or three elements, not {len(a)} and {len(b)}")
    if len(a) == len(b) == 2:
        return a[0] * b[1] - a[1] * b[0]
    a, b = (x if len(x) == 3 else pad(x, [(0, 1)] + [(0, 0)] * (x.ndim - 1)) for x in (a, b))
    return stack([a[i] * b[j] - a[j] * b[i] for i, j in ((1, 2), (2, 0), (0, 1))], axisc)


def vander(x: Array, N: int | None = None, increasing: bool = False) -> Array:
    """The matrix whose N columns are the powers of a vector, down to the power 0 or up from it."""
    x = as_array(x)
    if x.ndim != 1:
        raise ValueError(f"vander: expected a vector, not shape {x.shape}")
    count, dtype = x.size if N is None else operator.index(N), _dtypes.result_type(x, _dtypes.int64)
    factors = ones((x.size, count), dtype, device=x.device)
    factors[:, 1:] = x[:, None]
    return factors.cumprod(1) if increasing else factors.cumprod(1)[:, ::-1]
