"""Polynomials as vectors of coefficients, from the highest power down."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

from tarry import _core, _dtypes, linalg
from tarry._conversion import as_array, as_arrays, asarray
from tarry._creation import arange, eye, ones, zeros_like
from tarry._joining import trim_zeros, with_rank
from tarry._manipulation import concat
from tarry._matrices import vander
from tarry._padding import pad
from tarry._products import convolve
from tarry._sorting import sort

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = [
    "poly",
    "poly1d",
    "polyadd",
    "polyder",
    "polyfit",
    "polyint",
    "polymul",
    "polysub",
    "polyval",
    "roots",
]


def _coefficients(*polynomials: Any) -> list[Array]:
    vectors = [with_rank(p, 1) for p in as_arrays(*polynomials)]
    if any(p.ndim > 1 for p in vectors):
        raise ValueError("a polynomial's coefficients lie along one axis")
    return vectors


def _order(m: int) -> int:
    if operator.index(m) < 0:
        raise ValueError(f"the order must not be negative, and is {m}")
    return operator.index(m)


def polyval(p: Any, x: Any) -> Array:
    """The polynomial at each x."""
    coefficients, x = as_arrays(p, x)
    result = zeros_like(x)
    for coefficient in coefficients:
        result = result * x + coefficient
    return result


def _aligned(a1: Any, a2: Any) -> list[Array]:
    both = _coefficients(a1, a2)
    return [pad(p, (max(map(len, both)) - len(p), 0)) for p in both]


def polyadd(a1: Any, a2: Any) -> Array:
    """The sum of two polynomials."""
    return _core.add(*_aligned(a1, a2))


def polysub(a1: Any, a2: Any) -> Array:
    """The difference of two polynomials."""
    return _core.subtract(*_aligned(a1, a2))


def polymul(a1: Any, a2: Any) -> Array:
    """The product of two polynomials. It waits to drop their leading zeros."""
    a, b = as_arrays(a1, a2)
    return convolve(poly1d(a).coeffs, poly1d(b).coeffs)


def poly(seq_of_zeros: Any) -> Array:
    """The polynomial with these roots, or with a square matrix's eigenvalues. It is real if it can be, and waits."""
    given = with_rank(as_array(seq_of_zeros), 1)
    zeros = _dtypes.as_inexact(given if given.ndim == 1 else linalg.eigvals(given))
    if zeros.ndim != 1:
        raise ValueError(f"poly: expected a vector or a square matrix, not shape {given.shape}")
    p = ones(1, zeros.dtype, device=zeros.device)
    for zero in zeros:
        p = pad(p, (0, 1)) - zero * pad(p, (1, 0))
        _core.eval(p)
    return p.real if zeros.dtype.kind == "c" and (sort(zeros) == sort(zeros.conj())).all() else p


def polyder(p: Any, m: int = 1) -> Array:
    """The derivative of order m."""
    (p,) = _coefficients(p)
    for _ in range(_order(m)):
        p = p[:-1] * arange(len(p) - 1, 0, -1, device=p.device)
    return p


def polyint(p: Any, m: int = 1) -> Array:
    """The integral of order m, with constants of 0."""
    (p,) = _coefficients(p)
    for _ in range(_order(m)):
        p = pad(p / arange(len(p), 0, -1, device=p.device), (0, 1))
    return p


def polyfit(
    x: Any,
    y: Any,
    deg: int,
    rcond: float | None = None,
    full: bool = False,
    w: Any = None,
    cov: bool | str = False,
) -> Any:
    """The polynomial of a degree that fits y at x by least squares; for a matrix y, a column for each of its.

    `w` multiplies the residuals. Singular values below `rcond` times the largest count as 0. With `full`,
    `lstsq`'s other results and `rcond` follow the coefficients. Otherwise with `cov` their covariance follows, which
    is scaled by the residuals unless `cov` is "unscaled".
    """
    x, y = (each + 0.0 for each in as_arrays(x, y))
    if x.ndim != 1 or not x.size or y.ndim not in (1, 2) or len(y) != len(x):
        raise ValueError(f"polyfit: samples of shape {y.shape} do not fit points of shape {x.shape}")
    powers = vander(x, _order(deg) + 1)
    if w is not None:
        weights = as_array(w, x)
        if weights.shape != x.shape:
            raise ValueError(f"polyfit: weights of shape {weights.shape} do not fit {x.size} points")
        powers, y = powers * weights[:, None], (y.T * weights).T
    # Columns of one length are far better conditioned.
    lengths = linalg.vector_norm(powers, axis=0)
    cutoff = x.size * _dtypes.finfo(x).eps if rcond is None else rcond
    powers = powers / lengths
    scaled, residuals, rank, singular_values = linalg.lstsq(powers, y, cutoff)
    p = (scaled.T / lengths).T
    if full:
        used = asarray(cutoff, x.real.dtype, device=x.device)[()] if rcond is None else rcond
        return p, residuals, rank.astype(_dtypes.int32), singular_values, used
    if not cov:
        return p
    if cov != "unscaled" and len(x) <= len(p):
        raise ValueError(f"polyfit: scaling the covariance takes more than {len(p)} points")
    factor = 1 if cov == "unscaled" else residuals / (len(x) - len(p))
    unscaled = linalg.inv(powers.T @ powers) / (lengths[:, None] * lengths)
    return p, (unscaled if y.ndim == 1 else unscaled[..., None]) * factor


def roots(p: Any) -> Array:
    """The zeros of a polynomial, which are real if they can be. It waits."""
    (given,) = _coefficients(p)
    inner = _dtypes.as_inexact(trim_zeros(given))
    if len(inner) < 2:
        found = arange(0.0, device=inner.device)
    else:
        shifts = eye(len(inner) - 2, len(inner) - 1, dtype=inner.dtype, device=inner.device)
        found = linalg.eigvals(concat([-inner[None, 1:] / inner[0], shifts]))
        found = found if inner.dtype.kind == "c" or found.imag.any() else found.real
    return pad(found, (0, len(trim_zeros(given, "f")) - len(inner)))


class poly1d:
    """A polynomial to call, given its coefficients from the highest power down, as `polyfit` gives them."""

    __module__ = "tarry"

    def __init__(self, c: Any, /) -> None:
        (given,) = _coefficients(c)
        trimmed = trim_zeros(given, "f")
        self._coefficients = trimmed if trimmed.size else given[-1:]

    @property
    def coeffs(self) -> Array:
        """The coefficients, with no leading zeros."""
        return self._coefficients

    c = coef = coefficients = coeffs

    @property
    def order(self) -> int:
        """The highest power."""
        return self.coeffs.size - 1

    @property
    def roots(self) -> Array:
        """`tarry.roots`."""
        return roots(self.coeffs)

    r = roots

    def __call__(self, x: Any, /) -> Array:
        return polyval(self.coeffs, x)

    def __repr__(self) -> str:
        return f"poly1d({self.coeffs.tolist()})"

    def deriv(self, m: int = 1) -> poly1d:
        """The derivative of order m."""
        return poly1d(polyder(self.coeffs, m) if m <= self.order else zeros_like(self.coeffs))

    def integ(self, m: int = 1) -> poly1d:
        """The integral of order m that is 0 at 0."""
        return poly1d(polyint(self.coeffs, m))
