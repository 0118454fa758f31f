"""Functions that are known by their samples: slopes, integrals, interpolation and windows."""

from __future__ import annotations

import bisect
import math
import operator
from typing import TYPE_CHECKING, Any

from tarry import _core, _dtypes
from tarry._arithmetic import diff
from tarry._conversion import as_array, as_arrays, as_operands, asarray
from tarry._creation import arange, zeros_like
from tarry._manipulation import along, concat, distinct_axes, moveaxis, normalize_axis, ravel
from tarry._sorting import searchsorted
from tarry._typing import Axes, is_array

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = [
    "bartlett", "blackman", "ediff1d", "gradient", "hamming", "hanning", "interp", "kaiser", "trapezoid", "unwrap",
]  # fmt: skip


def _parabola_slope(f: Any, before: Any, after: Any, offset: Any) -> Array:
    """Of the parabola through three samples with these gaps, at an offset from the middle one."""
    left, right = (f[1] - f[0]) / before, (f[2] - f[1]) / after
    return (left * (after - 2 * offset) + right * (before + 2 * offset)) / (before + after)


def _slopes(f: Array, spacing: Any, edge_order: int) -> Array:
    """Along the first axis."""
    if len(f) <= edge_order:
        raise ValueError(f"gradient: edges of order {edge_order} need {edge_order + 1} samples, not {len(f)}")
    if getattr(spacing, "ndim", 0):
        if spacing.shape != (len(f),):
            raise ValueError(f"gradient: coordinates of shape {spacing.shape} do not fit {len(f)} samples")
        gaps: Any = diff(_dtypes.as_inexact(spacing)).reshape(-1, *[1] * (f.ndim - 1))
        inner = _parabola_slope((f[:-2], f[1:-1], f[2:]), gaps[:-1], gaps[1:], 0)
    else:
        gaps, inner = (spacing, spacing), (f[2:] - f[:-2]) / (2.0 * spacing)
    if edge_order == 1:
        first, last = (f[1] - f[0]) / gaps[0], (f[-1] - f[-2]) / gaps[-1]
    else:
        first = _parabola_slope(f[:3], gaps[0], gaps[1], -gaps[0])
        last = _parabola_slope(f[-3:], gaps[-2], gaps[-1], gaps[-1])
    return concat([first[None], inner, last[None]], dtype=f.dtype)


def gradient(f: Array, *varargs: Any, axis: Axes = None, edge_order: int = 1) -> Any:
    """The slope along each axis by central differences: an array for one axis, and a tuple for several.

    After f comes one spacing for all the axes, or for each a spacing or a vector of coordinates.
    """
    given = as_operands(f, *varargs)
    x, spacings = as_array(given[0]), given[1:] or [1.0]
    if x.dtype.kind == "b":
        raise TypeError("gradient: bools have no slope; cast them first")
    if edge_order not in (1, 2):
        raise ValueError(f"gradient: edge_order is 1 or 2, not {edge_order}")
    axes = range(x.ndim) if axis is None else distinct_axes(axis, x.ndim)
    if len(spacings) == 1 and not getattr(spacings[0], "ndim", 0):
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: there are {len(spacings)} spacings for {len(axes)} axes")
    slopes = tuple(
        _core.as_new(
            moveaxis(_slopes(moveaxis(_dtypes.as_inexact(x), each, 0), spacing, edge_order), 0, each)
        )
        for each, spacing in zip(axes, spacings, strict=True)
    )
    return slopes[0] if len(slopes) == 1 else slopes


def ediff1d(ary: Array, to_end: Any = None, to_begin: Any = None) -> Array:
    """The differences of the flattened array's neighbours, with some elements joined on at either end."""
    x = ravel(ary)
    return concat(
        [part for part in (to_begin, x[1:] - x[:-1], to_end) if part is not None], None, dtype=x.dtype
    )


def trapezoid(y: Array, x: Array | None = None, dx: Any = 1.0, axis: int = -1) -> Array:
    """The integral along an axis by the trapezoidal rule, of samples at x or dx apart."""
    y = as_array(y, x if is_array(x) else None)
    own = normalize_axis(axis, y.ndim)
    if x is not None:
        x = as_array(x, y)
        dx = (
            diff(x).reshape(x.size - bool(x.size), *[1] * (y.ndim - 1 - own))
            if x.ndim == 1
            else diff(x, axis=axis)
        )
    return (dx * (y[along(own, slice(1, None))] + y[along(own, slice(-1))]) / 2.0).sum(axis)


def _interp_now(x: Any, xp: Any, fp: Any) -> Array | None:
    """One known point between two finite samples on the CPU, as in the step of a loop. It declines any other case.

    Reading those samples is several times as fast as recording the work.
    """
    is_known = type(x) in (int, float) or (is_array(x) and x._is_inline)
    if not (is_known and is_array(xp) and is_array(fp) and xp.ndim == 1 and xp.shape == fp.shape and xp.size):
        return None
    # Only the elements of arrays that are stored on the CPU are inline, and none in a recorded function.
    if not (xp[0]._is_inline and fp[0]._is_inline):
        return None
    point = float(x)
    after = bisect.bisect_right(range(xp.size), point, key=lambda place: float(xp[place]))
    if not 0 < after < xp.size:
        return None
    x0, x1, f0, f1 = map(float, (xp[after - 1], xp[after], fp[after - 1], fp[after]))
    value = f0 if point == x0 else (f1 - f0) / (x1 - x0) * (point - x0) + f0
    with xp.device:
        return asarray([value])[0] if math.isfinite(value) else None


def interp(
    x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: float | None = None
) -> Array:
    """At each x, the value on the lines through the points (xp, fp), of which xp ascends.

    Beyond the ends it is `left` and `right`, by default the nearest of fp. With a `period`, x and xp are angles.
    """
    if left is right is period is None and (value := _interp_now(x, xp, fp)) is not None:
        return value
    x, xp, fp = as_arrays(x, xp, fp)
    if xp.ndim != 1 or xp.shape != fp.shape or not xp.size:
        raise ValueError(f"interp: xp and fp must be vectors of one length, not {xp.shape} and {fp.shape}")
    x, xp = (each.astype(float, casting="safe", copy=False) for each in (x, xp))
    fp = fp.astype(_dtypes.result_type(fp, _dtypes.float64), copy=False)
    if period is not None:
        if not period:
            raise ValueError("interp: the period must not be 0")
        order = (xp % abs(period)).argsort()
        x, xp, fp, left, right = x % abs(period), (xp % abs(period))[order], fp[order], None, None
        xp, fp = concat([xp[-1:] - abs(period), xp, xp[:1] + abs(period)]), concat([fp[-1:], fp, fp[:1]])
    after = searchsorted(xp, x, "right")
    x0, x1, f0, f1 = (each.take(place, mode="clip") for each in (xp, fp) for place in (after - 1, after))
    slope = (f1 - f0) / (x1 - x0)
    # An infinite sample makes the first form NaN where the line is infinite.
    forward, backward = slope * (x - x0) + f0, slope * (x - x1) + f1
    inside = _core.where((x == x0) | (f0 == f1), f0, _core.where(_core.isnan(forward), backward, forward))
    ends = _core.where(x < xp[0], fp[0] if left is None else left, fp[-1] if right is None else right)
    return _core.where(_core.isnan(x), x, _core.where((x < xp[0]) | (x > xp[-1]), ends, inside))[()]


def unwrap(p: Array, discont: float | None = None, axis: int = -1, *, period: float = 2 * math.pi) -> Array:
    """Angles with whole periods added, so that no jump is larger than `discont`, by default half a period."""
    p = as_array(p)
    if p.dtype.kind not in "if" or (p.dtype.kind == "i" and not isinstance(period, float)):
        raise TypeError(f"unwrap: angles of {p.dtype} need a period that is a float, and a sign")
    jumps, half = diff(p, axis=axis), period / 2
    least = (jumps + half) % period - half
    least = _core.where((least == -half) & (jumps > 0), half, least)
    turns = _core.where(abs(jumps) < (half if discont is None else discont), 0, least - jumps)
    result = p.astype(turns.dtype)
    result[along(normalize_axis(axis, p.ndim), slice(1, None))] += turns.cumsum(axis)
    return result


def _positions(count: int) -> Array:
    """From -1 to 1 across a window."""
    count = operator.index(count)
    return arange(1 - count, count, 2) / max(count - 1, 1)


def _cosine_window(count: int, *weights: float) -> Array:
    angles = math.pi * _positions(count)
    return sum(
        (weight * _core.cos(number * angles) for number, weight in enumerate(weights)), zeros_like(angles)
    )


def hanning(M: int) -> Array:
    """The Hann window of M points."""
    return _cosine_window(M, 0.5, 0.5)


def hamming(M: int) -> Array:
    """The Hamming window of M points."""
    return _cosine_window(M, 0.54, 0.46)


def blackman(M: int) -> Array:
    """The Blackman window of M points."""
    return _cosine_window(M, 0.42, 0.5, 0.08)


def kaiser(M: int, beta: float) -> Array:
    """The Kaiser window of M points, which narrows as beta grows."""
    beta = abs(float(beta))
    # I0(x) is the mean of exp(x cos t) over half a turn. So many midpoints give it to the last bit.
    count = 16 + int(5 * math.sqrt(beta))
    cosines = _core.cos((arange(count) + 0.5) * (math.pi / count))
    heights = _core.sqrt(1 - _positions(M)[:, None] ** 2)
    return _core.exp(beta * (heights * cosines - 1)).sum(1) / _core.exp(beta * (cosines - 1)).sum()


def bartlett(M: int) -> Array:
    """The triangular window of M points."""
    return 1 - abs(_positions(M))
