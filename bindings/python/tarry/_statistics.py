"""Reductions and running totals that skip NaNs; weighted means, ranges and covariances."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tarry import _core, _dtypes, _reductions, _scans
from tarry._conversion import as_array, as_arrays
from tarry._creation import full_like
from tarry._joining import with_rank
from tarry._manipulation import concat, distinct_axes, expand_dims, transpose
from tarry._matrices import diagonal
from tarry._outputs import as_mask, store
from tarry._typing import Axes, DTypeLike

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = [
    "average", "corrcoef", "cov", "nanargmax", "nanargmin", "nancumprod", "nancumsum", "nanmax", "nanmean",
    "nanmin", "nanprod", "nanstd", "nansum", "nanvar", "ptp",
]  # fmt: skip


def _without_nan(x: Array, replacement: Any) -> Array:
    x = as_array(x)
    return _core.where(_core.isnan(x), replacement, x) if x.dtype.kind in "fc" else x


def _counted(x: Array, where: Any, dtype: DTypeLike) -> Any:
    """The mask of the elements that count."""
    if x.dtype.kind not in "fc":
        return where
    if dtype is not None and _dtypes.as_dtype(dtype).kind != x.dtype.kind:
        raise TypeError(
            f"a statistic of {x.dtype} that skips NaNs cannot be computed in {_dtypes.as_dtype(dtype)}"
        )
    return ~_core.isnan(x) & as_mask(where, x)


def nansum(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """`sum`, with NaN as 0."""
    return _reductions.sum(_without_nan(a, 0), axis, dtype, out, keepdims, initial, where)


def nanprod(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """`prod`, with NaN as 1."""
    return _reductions.prod(_without_nan(a, 1), axis, dtype, out, keepdims, initial, where)


def nancumsum(a: Array, axis: int | None = None, dtype: DTypeLike = None, out: Array | None = None) -> Array:
    """`cumsum`, with NaN as 0."""
    return _scans.cumsum(_without_nan(a, 0), axis, dtype, out)


def nancumprod(a: Array, axis: int | None = None, dtype: DTypeLike = None, out: Array | None = None) -> Array:
    """`cumprod`, with NaN as 1."""
    return _scans.cumprod(_without_nan(a, 1), axis, dtype, out)


def nanmean(
    a: Array,
    axis: Axes = None,
    dtype: DTypeLike = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: Any = True,
) -> Array:
    """`mean` of the elements that are not NaN."""
    a = as_array(a)
    return _reductions.mean(a, axis, dtype, out, keepdims, where=_counted(a, where, dtype))


def _nan_spread(spread: Callable[..., Array]) -> Callable[..., Array]:
    def nan_spread(
        a: Array,
        axis: Axes = None,
        dtype: DTypeLike = None,
        out: Array | None = None,
        ddof: float = 0,
        keepdims: bool = False,
        *,
        where: Any = True,
        correction: float = 0.0,
    ) -> Array:
        a = as_array(a)
        return spread(
            a, axis, dtype, out, ddof, keepdims, where=_counted(a, where, dtype), correction=correction
        )

    nan_spread.__name__ = nan_spread.__qualname__ = f"nan{spread.__name__}"
    nan_spread.__doc__ = f"`{spread.__name__}` of the elements that are not NaN."
    return nan_spread


nanvar: Callable[..., Array] = _nan_spread(_reductions.var)
nanstd: Callable[..., Array] = _nan_spread(_reductions.std)


def _nan_extreme(
    extreme: Callable[..., Array],
    neutral: float,
    x: Array,
    axis: Axes,
    keepdims: bool,
    initial: Any,
    where: Any,
) -> Array:
    found = extreme(_without_nan(x, neutral), axis, None, keepdims, initial, where)
    if x.dtype.kind not in "fc" or initial is not None:
        return found
    return _core.where(_core.isnan(x).all(axis, keepdims=keepdims), math.nan, found)[()]


def nanmin(
    a: Array,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The smallest element that is not NaN, or NaN if there is none."""
    return store(_nan_extreme(_reductions.min, math.inf, as_array(a), axis, keepdims, initial, where), out)


def nanmax(
    a: Array,
    axis: Axes = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: Any = None,
    where: Any = True,
) -> Array:
    """The largest element that is not NaN, or NaN if there is none."""
    return store(_nan_extreme(_reductions.max, -math.inf, as_array(a), axis, keepdims, initial, where), out)


def _with_numbers(x: Array, axis: int | None, neutral: float) -> Array:
    x = as_array(x)
    if x.dtype.kind in "fc" and x.size and _core.isnan(x).all(axis).any():
        raise ValueError("All-NaN slice encountered: it has no index to give")
    return _without_nan(x, neutral)


def nanargmin(
    a: Array, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """`argmin`, skipping NaNs. It waits to check that each row has a number."""
    return _reductions.argmin(_with_numbers(a, axis, math.inf), axis, out, keepdims=keepdims)


def nanargmax(
    a: Array, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """`argmax`, skipping NaNs. It waits to check that each row has a number."""
    return _reductions.argmax(_with_numbers(a, axis, -math.inf), axis, out, keepdims=keepdims)


def ptp(a: Array, axis: Axes = None, out: Array | None = None, keepdims: bool = False) -> Array:
    """The largest element less the smallest."""
    a = as_array(a)
    return store(a.max(axis, keepdims=keepdims) - a.min(axis, keepdims=keepdims), out)


def _along_axes(weights: Array, x: Array, axis: Axes) -> Array:
    """Weights of x's shape, or of the shape of the axes that are reduced, so that they broadcast to x."""
    if weights.shape == x.shape:
        return weights
    if axis is None:
        raise TypeError(f"average: weights of shape {weights.shape} for shape {x.shape} need an axis")
    axes = distinct_axes(axis, x.ndim)
    if weights.shape != tuple(x.shape[each] for each in axes):
        raise ValueError(f"average: weights of shape {weights.shape} do not fit axes {axis} of {x.shape}")
    ordered = transpose(weights, sorted(range(len(axes)), key=axes.__getitem__))
    return expand_dims(ordered, [each for each in range(x.ndim) if each not in axes])


def average(
    a: Array, axis: Axes = None, weights: Any = None, returned: bool = False, *, keepdims: bool = False
) -> Any:
    """The weighted mean; with `returned`, and the sum of the weights. It waits to check that that is not 0."""
    if weights is None:
        x = as_array(a)
        mean = x.mean(axis, keepdims=keepdims)
        return (mean, full_like(mean, _reductions.row_length(x, mean))[()]) if returned else mean
    x, weights = as_arrays(a, weights)
    weights = _along_axes(weights, x, axis).astype(_dtypes.result_type(_dtypes.as_inexact(x), weights))
    total = weights.sum(axis, keepdims=keepdims)
    if (total == 0).any():
        raise ZeroDivisionError("average: the weights sum to zero")
    mean = (x * weights).sum(axis, keepdims=keepdims) / total
    return (mean, _core.copy(_core.broadcast_to(total, mean.shape))[()]) if returned else mean


def _variables(m: Array, y: Array | None, rowvar: bool, dtype: DTypeLike) -> Array:
    """A row for each variable."""
    given = as_arrays(m) if y is None else as_arrays(m, y)
    if any(x.ndim > 2 for x in given):
        raise ValueError("cov: the observations have at most two axes")
    dtype = _dtypes.result_type(*given, _dtypes.float64) if dtype is None else _dtypes.as_dtype(dtype)
    if dtype.kind not in "fc":
        raise TypeError(f"cov: cannot compute in {dtype}")
    first, *others = (with_rank(x, 2).astype(dtype, copy=False) for x in given)
    rows = [
        first if rowvar or given[0].ndim < 2 else first.T,
        *(x if rowvar or len(x) == 1 else x.T for x in others),
    ]
    return concat(rows) if others else rows[0]


def _checked_weights(weights: Any, x: Array, whole: bool) -> Array:
    own = as_array(weights, x).astype(_dtypes.float64)
    if own.shape != x.shape[1:] or (own < 0).any():
        raise ValueError(f"cov: the weights must be {x.shape[1]} numbers, none of them negative")
    if whole and (own % 1).any():
        raise TypeError("cov: frequencies must be whole numbers")
    return own


def cov(
    m: Array,
    y: Array | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: Any = None,
    aweights: Any = None,
    *,
    dtype: DTypeLike = None,
) -> Array:
    """The covariance matrix of the rows of m and then y, or without `rowvar` of their columns.

    The divisor is the number of observations less `ddof`: by default 1, or with `bias` 0. `fweights` says how
    often each observation was made, and `aweights` how much it matters.
    """
    x, ddof = _variables(m, y, rowvar, dtype), int(not bias) if ddof is None else operator.index(ddof)
    if fweights is aweights is None:
        centred = weighted = x - x.mean(1, keepdims=True)
        divisor: Any = float(max(x.shape[1] - ddof, 0))
    else:
        importance = 1.0 if aweights is None else _checked_weights(aweights, x, False)
        weights = (1.0 if fweights is None else _checked_weights(fweights, x, True)) * as_array(importance, x)
        centred = (x - average(x, 1, weights, keepdims=True)).astype(x.dtype, copy=False)
        weighted = centred * weights
        divisor = _core.maximum(weights.sum() - ddof * (weights * importance).sum() / weights.sum(), 0)
    return (centred @ weighted.T.conj() / divisor).squeeze()


def corrcoef(x: Array, y: Array | None = None, rowvar: bool = True, *, dtype: DTypeLike = None) -> Array:
    """The matrix of Pearson's correlations of the variables, which are given as for `cov`."""
    covariance = cov(x, y, rowvar, dtype=dtype)
    if not covariance.ndim:
        return covariance / covariance
    deviations = _core.sqrt(diagonal(covariance).real)
    ratios = covariance / deviations[:, None] / deviations
    if ratios.dtype.kind == "c":
        return _core.make_complex(ratios.real.clip(-1, 1), ratios.imag.clip(-1, 1))
    return ratios.clip(-1, 1)
