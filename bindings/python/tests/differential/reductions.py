"""The model's reductions. A result that no order of addition could change is exact. Any other is an interval,
from the error bounds of pairwise summation, and of Chan, Golub and LeVeque's update for the variance."""

import math
from typing import NamedTuple

import numpy as np

from .casts import COMPLEX, FLOAT64, Unspecified, cast, join, kind, parts, precise, widened


class Interval(NamedTuple):
    """Bounds on each part of a result, both of the result's dtype."""

    low: np.ndarray
    high: np.ndarray

    def excludes(self, x):
        low, value, high = map(parts, (self.low, x, self.high))
        outside = ~((low <= value) & (value <= high) | np.isnan(low) & np.isnan(value))
        return outside.any(axis=0) if x.dtype in COMPLEX else outside


def _around(centre, radius, dtype):
    step = join(radius, radius) if dtype in COMPLEX else radius
    return Interval(cast(centre - step, dtype), cast(centre + step, dtype))


def _pairwise_error(rows):
    """Pairwise summation rounds once for each level of its tree. Its leaves are runs of up to 8 elements."""
    return (math.log2(max(rows.shape[-1], 1)) + 8) * float(np.finfo(rows.dtype).eps) / 2


def _finite_sizes(rows):
    return abs(precise(np.where(np.isfinite(rows), rows, 0)))


def _refuse_overflow(sizes, rows):
    """Whether a partial result overflows depends on the order."""
    if (sizes > float(np.finfo(rows.dtype).max) / 8).any():
        raise Unspecified


def _sum(rows, dtype, divisor):
    if dtype in COMPLEX:
        real, imag = (_sum(part, part.dtype, divisor) for part in (rows.real, rows.imag))
        if isinstance(real, Interval) or isinstance(imag, Interval):
            real, imag = (x if isinstance(x, Interval) else (x, x) for x in (real, imag))
            return Interval(*map(join, real, imag))
        return join(real, imag)
    sizes = _finite_sizes(rows)
    total_size = sizes.sum(axis=-1)
    _refuse_overflow(total_size, rows)
    limits = np.finfo(rows.dtype)
    never_rounds = (np.rint(sizes * 64) == sizes * 64).all() and (total_size * 64 < 2**limits.nmant).all()
    zero_has_either_sign = rows.shape[-1] and (np.signbit(rows) & (rows == 0)).all(axis=-1).any()
    if never_rounds and not zero_has_either_sign:
        return cast(rows.sum(axis=-1) / rows.dtype.type(divisor), dtype)
    error = total_size * _pairwise_error(rows) / divisor + limits.smallest_subnormal
    return _around(precise(rows).sum(axis=-1) / divisor, error, dtype)


def _product(rows, dtype):
    sizes, limits = _finite_sizes(rows), np.finfo(rows.dtype)
    _refuse_overflow(np.maximum(sizes, 1).prod(axis=-1), rows)
    _refuse_overflow(16 / np.where(sizes > 0, np.minimum(sizes, 1), 1).prod(axis=-1), rows)
    if dtype in COMPLEX and not np.isfinite(rows).all():
        raise Unspecified
    roundings = rows.shape[-1] * (math.sqrt(5) if dtype in COMPLEX else 1)
    error = sizes.prod(axis=-1) * math.expm1(roundings * float(limits.eps) / 2)
    return _around(precise(rows).prod(axis=-1), error, dtype)


def _spread(rows, dtype, correction, root):
    wide, length = precise(rows), rows.shape[-1]
    squares = (_finite_sizes(rows) ** 2).sum(axis=-1)
    _refuse_overflow(squares, rows)
    spread = (abs(wide - wide.sum(axis=-1, keepdims=True) / length) ** 2).sum(axis=-1)
    spread = np.where(np.isfinite(rows).all(axis=-1), spread, np.nan)
    relative, underflow = 2 * _pairwise_error(rows), np.finfo(rows.dtype).smallest_subnormal
    error = relative * np.sqrt(spread * squares) + relative**2 * squares + 4 * length * underflow
    freedom = length - correction if length > correction and length else np.nan
    bounds = np.maximum(spread - error, 0) / freedom, (spread + error) / freedom + underflow
    part = rows.real.dtype if dtype in COMPLEX else dtype
    return Interval(*(cast(np.sqrt(x) if root else x, part) for x in bounds))


def _extreme(name, rows, dtype):
    """Zeros are ordered by their signs, as for minimum and maximum."""
    result = getattr(np, name)(rows, axis=-1)
    if kind(dtype) == "f":
        negative = name == "min"
        has_winning_zero = ((rows == 0) & (np.signbit(rows) == negative)).any(axis=-1)
        zero = np.where(has_winning_zero == negative, -0.0, 0.0).astype(rows.dtype)
        result = np.where(result == 0, zero, result)
    return cast(result, dtype)


def _reduce_rows(name, rows, correction):
    if name in ("mean", "var", "std") and kind(rows.dtype) not in "fc":
        rows = rows.astype(FLOAT64)
    dtype, rows = rows.dtype, widened(rows)
    if name.endswith(("min", "max")) and dtype in COMPLEX:
        raise TypeError
    if name in ("min", "max"):
        return _extreme(name, rows, dtype)
    if name in ("var", "std"):
        return _spread(rows, dtype, correction, name == "std")
    if kind(dtype) in "fc" and name in ("sum", "mean"):
        return _sum(rows, dtype, rows.shape[-1] if name == "mean" else 1)
    if kind(dtype) in "fc" and name == "prod":
        return _product(rows, dtype)
    return np.asarray(getattr(np, name)(rows, axis=-1))


def reduce(name, x, axes, keepdims, correction):
    """Tarry's reduction of this name over sorted axes, as an array or an Interval."""
    kept = [axis for axis in range(x.ndim) if axis not in axes]
    counts = [math.prod(x.shape[axis] for axis in group) for group in (kept, axes)]
    if name.endswith(("min", "max")) and not counts[1] and x.dtype not in COMPLEX:
        raise ValueError
    result = _reduce_rows(name, x.transpose(*kept, *axes).reshape(counts), correction)
    shape = [x.shape[axis] if axis in kept else 1 for axis in (range(x.ndim) if keepdims else kept)]
    if isinstance(result, Interval):
        return Interval(*(bound.reshape(shape) for bound in result))
    return result.reshape(shape)
