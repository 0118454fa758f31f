"""Counting elements into bins. The expression that gives the elements is fused, and never stored."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any

from tarry import _core, _dtypes
from tarry._arithmetic import diff
from tarry._conversion import as_array, as_arrays, asarray
from tarry._creation import arange
from tarry._quantiles import quantile
from tarry._sorting import searchsorted
from tarry._typing import is_array

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = ["bincount", "digitize", "histogram", "histogram2d", "histogram_bin_edges", "histogramdd"]

_RULES = ("auto", "fd", "rice", "scott", "sqrt", "sturges")


def _beside(x: Any, *others: Any) -> Array:
    return as_array(x, next(filter(is_array, others), None))


def _optional(weights: Any, x: Array) -> tuple[Array, ...]:
    return () if weights is None else (asarray(weights, device=x.device),)


def bincount(x: Array, /, weights: Any = None, minlength: int = 0) -> Array:
    """How often each integer from 0 up occurs in x, or the float64 sum of the weights of those elements.

    The length is one more than x's greatest element, and at least `minlength`. The call waits to learn it.
    """
    # An empty list has no dtype of its own.
    is_untyped = not hasattr(x, "dtype")
    x = _beside(x, weights)
    x = x.astype(_dtypes.int64) if is_untyped and not x.size else x
    if x.ndim != 1:
        raise ValueError(f"bincount: expected one axis, not shape {x.shape}")
    return _core.bincount(x, minlength, *_optional(weights, x))


def _outer_edges(x: Array, range: tuple[float, float] | None) -> tuple[float, float]:
    low, high = map(float, range if range is not None else (x.min(), x.max()) if x.size else (0, 1))
    if not math.isfinite(high - low) or low > high:
        raise ValueError(f"histogram: the range from {low} to {high} is not finite and increasing")
    return (low - 0.5, high + 0.5) if low == high else (low, high)


def _even_edges(x: Array, count: int, range: tuple[float, float] | None) -> tuple[Array, bool]:
    """NumPy's edges, and whether they are still evenly spaced once they have been rounded."""
    if count < 1:
        raise ValueError(f"histogram: the number of bins must be positive, not {count}")
    low, high = _outer_edges(x, range)
    dtype = x.dtype if x.dtype.kind == "f" else _dtypes.float64
    computed = dtype if range is None and dtype.itemsize >= 4 else _dtypes.float64
    first, last = (asarray(bound, computed, device=x.device) for bound in (low, high))
    steps = arange(count + 1, device=x.device)
    edges = _core.where(steps < count, steps.astype(computed) * ((last - first) / count) + first, last)
    limits = _dtypes.finfo(dtype)
    rounding = limits.eps * max(abs(low), abs(high), limits.smallest_normal)
    return edges.astype(dtype), (high - low) / count > 4 * rounding


def _is_count(bins: Any) -> bool:
    return hasattr(bins, "__index__") and not getattr(bins, "shape", None)


def _width_by_rule(x: Array, rule: str) -> float:
    span = float(x.max()) - float(x.min())
    if rule == "auto":
        fd, sqrt, sturges = (_width_by_rule(x, each) for each in ("fd", "sqrt", "sturges"))
        return min(max(fd, sqrt / 2), sturges)
    if rule == "fd":
        lower, upper = quantile(x, [0.25, 0.75]).tolist()
        return 2 * (upper - lower) * x.size ** (-1 / 3)
    if rule == "scott":
        return (24 * math.sqrt(math.pi) / x.size) ** (1 / 3) * float(x.std())
    return (
        span
        / {"rice": 2 * x.size ** (1 / 3), "sqrt": math.sqrt(x.size), "sturges": math.log2(x.size) + 1}[rule]
    )


def _count_by_rule(x: Array, rule: str, range: tuple[float, float] | None) -> int:
    if rule not in _RULES:
        raise ValueError(f"histogram: the rule for the bins is one of {', '.join(_RULES)}, not {rule!r}")
    low, high = _outer_edges(x, range)
    inside = x if range is None else x[(x >= low) & (x <= high)]
    width = (
        _width_by_rule(inside.astype(_dtypes.result_type(x, "uint8"), copy=False), rule) if inside.size else 0
    )
    return math.ceil((high - low) / (width if x.dtype.kind == "f" else max(width, 1))) if width else 1


def _edges(x: Array, bins: Any, range: tuple[float, float] | None) -> tuple[Array, bool]:
    if x.dtype.kind == "c":
        raise TypeError(f"histogram: {x.dtype} has no order; use real or abs first")
    if isinstance(bins, str):
        bins = _count_by_rule(x, bins, range)
    if _is_count(bins):
        return _even_edges(x, operator.index(bins), range)
    edges = asarray(bins, device=x.device, copy=True)
    if edges.ndim != 1 or (edges[1:] < edges[:-1]).any():
        raise ValueError("histogram: the edges must lie along one axis, and must not decrease")
    return edges, False


def histogram_bin_edges(
    a: Array, bins: Any = 10, range: tuple[float, float] | None = None, weights: Any = None
) -> Array:
    """The edges that `histogram` would use. They do not depend on the weights, which must only fit."""
    x = _beside(a, bins, weights)
    if any(each.shape != x.shape for each in _optional(weights, x)):
        raise ValueError(f"histogram_bin_edges: the weights must have the elements' shape, {x.shape}")
    return _edges(x, bins, range)[0]


def histogram(
    x: Array,
    /,
    bins: Any = 10,
    range: tuple[float, float] | None = None,
    density: bool | None = None,
    weights: Any = None,
) -> tuple[Array, Array]:
    """How many elements lie in each bin, or the sum of their weights; and the bins' edges.

    `bins` is the edges, or a number of equal bins over `range`, by default from x's least to its greatest element.
    It may also name one of NumPy's rules for that number, such as "auto". A bin includes its lower edge, and the last its upper one too. With `density`, the result integrates to 1.
    The call waits only to find the range, or to check edges.
    """
    x = _beside(x, bins, weights)
    if isinstance(bins, str) and weights is not None:
        raise TypeError("histogram: a rule for the bins takes no weights")
    edges, is_even = _edges(x, bins, range)
    totals = _core.histogram(x, edges, is_even, *_optional(weights, x))
    return totals / diff(edges).astype(_dtypes.float64) / totals.sum() if density else totals, edges


def histogramdd(
    sample: Any, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Any = None
) -> tuple[Array, list[Array]]:
    """The float64 `histogram` of points, and its edges along each axis.

    The points are an array with one in each row, or a list with a vector for each coordinate.
    """
    if not hasattr(sample, "shape"):
        columns = as_arrays(*sample)
        columns = columns if columns[0].ndim else [as_array(sample)]
    else:
        points = _beside(sample, weights)
        columns = list(points.T) if points.ndim == 2 else [points]
    bins, range = (
        [bins] * len(columns) if _is_count(bins) else bins,
        [None] * len(columns) if range is None else range,
    )
    edges = [
        _edges(x if span is None else x.astype(_dtypes.result_type(x, float)), own, span)[0]
        for x, own, span in zip(columns, bins, range, strict=True)
    ]
    shape = [each.size - 1 for each in edges]
    place: Any = 0
    is_inside: Any = True
    volume: Any = 1.0
    for column, own, extent in zip(columns, edges, shape, strict=True):
        place = place * extent + searchsorted(own[1:-1], column, "right")
        is_inside = is_inside & (column >= own[0]) & (column <= own[-1])
        volume = asarray(volume, device=own.device)[..., None] * diff(own)
    size = math.prod(shape)
    totals = bincount(_core.where(is_inside, place, size), weights, size)[:size].astype(float).reshape(shape)
    return totals / volume / totals.sum() if density else totals, edges


def histogram2d(
    x: Array, y: Array, bins: Any = 10, range: Any = None, density: bool | None = None, weights: Any = None
) -> tuple[Array, Array, Array]:
    """`histogramdd` of two coordinates: the totals, x's edges and y's edges."""
    bins = bins if _is_count(bins) or len(bins) == 2 else [bins, bins]
    totals, (x_edges, y_edges) = histogramdd([x, y], bins, range, density, weights)
    return totals, x_edges, y_edges


def digitize(x: Array, bins: Array, right: bool = False) -> Array:
    """The number of each element's bin, among edges that ascend or descend. The call waits to check which."""
    x, bins = as_arrays(x, bins)
    if "c" in (x.dtype.kind, bins.dtype.kind):
        raise TypeError("digitize: complex numbers have no order")
    side: Any = "left" if right else "right"
    if not (bins[1:] < bins[:-1]).any():
        return searchsorted(bins, x, side)
    if (bins[1:] > bins[:-1]).any():
        raise ValueError("digitize: the edges must not both rise and fall")
    return bins.size - searchsorted(bins[::-1], x, side)
