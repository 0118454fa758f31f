"""The model's element-wise operations. An exact one is computed here. An inexact one is run alone on the
device and held to its bound in docs/numbers.md; a program must then give those same bits."""

import math

import ml_dtypes
import numpy as np

import tarry as xp

from .casts import (
    BOOL,
    COMPLEX,
    FLOAT32,
    FLOAT64,
    NARROW,
    Unspecified,
    by_numpy,
    cast,
    is_weak,
    join,
    kind,
    parts,
    precise,
    promote,
    ulp,
    widened,
)
from .runtime import require

COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]

# Functions that are not ufuncs, by a ufunc that takes the same dtypes.
_TYPED_AS = {"erf": np.cbrt, "rsqrt": np.cbrt, "make_complex": np.hypot, "round": np.square}
_TYPED_AS |= {"real": np.abs, "imag": np.abs}
_NEEDS_ORDER = {"minimum", "maximum", "clip", *COMPARISONS[2:]}


def _maximum(a, b):
    return np.where(a == b, np.where(np.signbit(a), b, a), np.maximum(a, b))


def _minimum(a, b):
    return np.where(a == b, np.where(np.signbit(a), a, b), np.minimum(a, b))


def _integer_pow(a, b):
    inverse = np.where(b % 2 == 1, a, a * a) * ((a == 1) | (a == -1))
    return np.where(b < 0, inverse, np.power(a, np.maximum(b, 0)))


def _multiply(a, b):
    """NumPy's complex product may use FMA."""
    if a.dtype.kind != "c":
        return a * b
    return join(a.real * b.real - a.imag * b.imag, a.real * b.imag + a.imag * b.real)


def _with_sign(x):
    if np.isnan(x).any():
        raise Unspecified
    return x


# Where the manual departs from NumPy's function of the same name, or NumPy has none.
_EXACT = {
    "clip": lambda x, low, high: _minimum(_maximum(x, low), high),
    "copysign": lambda a, b: np.copysign(a, _with_sign(b)),
    "make_complex": join,
    "maximum": _maximum,
    "minimum": _minimum,
    "multiply": _multiply,
    "pow": _integer_pow,
    "reciprocal": lambda x: 1 / x if x.dtype.kind == "f" else x * ((x == 1) | (x == -1)),
    "signbit": lambda x: np.signbit(_with_sign(x)),
    "square": lambda x: _multiply(x, x),
}


def _erf(x):
    if x.size > 10_000:  # it is computed an element at a time
        raise Unspecified
    return np.vectorize(math.erf, "d")(x.astype(FLOAT64))


# NumPy's complex expm1 and log1p lose their accuracy near 0.
def _expm1(x):
    near = 2 * np.exp(x / 2) * np.sinh(x / 2)
    return np.where(abs(x.real) < 2, near, np.exp(x) - 1) if x.dtype.kind == "c" else np.expm1(x)


def _log1p(x):
    if x.dtype.kind != "c":
        return np.log1p(x)
    return np.where(abs(x) < 0.5, 2 * np.atanh(x / (2 + x)), np.log(join(x.real + 1, x.imag)))


# For long doubles, glibc takes -inf to the power of -2**63 for inf.
def _pow(a, b):
    if a.dtype.kind == "c":
        return np.pow(a, b)
    return np.where(np.isinf(a), np.pow(a.astype(FLOAT64), b.astype(FLOAT64)), np.pow(a, b))


_REFERENCES = {
    "erf": _erf,
    "expm1": _expm1,
    "floor_divide": lambda a, b: np.where(np.isinf(a) | np.isinf(b), a / b, a // b),
    "log1p": _log1p,
    "pow": _pow,
    "rsqrt": lambda x: 1 / np.sqrt(x),
}

TRANSCENDENTAL = [
    *("exp", "expm1", "log", "log1p", "log2", "log10", "erf"),
    *(inverse + name + h for inverse in ("", "a") for name in ("sin", "cos", "tan") for h in ("", "h")),
]
_REAL_BOUNDS = dict.fromkeys([*TRANSCENDENTAL, "pow", "hypot", "atan2"], 4)
_REAL_BOUNDS |= {"floor_divide": 2, "rsqrt": 2, "logaddexp": 8}


def _bound_in_ulp(name, dtype):
    if dtype in COMPLEX:
        inexact = name in _REAL_BOUNDS or name in ("divide", "reciprocal", "sign", "sqrt")
        return 4 if name == "abs" else inexact * (1 if dtype == COMPLEX[0] else 16)
    bound = _REAL_BOUNDS.get(name, 0) if kind(dtype) == "f" else 0
    return min(bound, 1) if dtype in NARROW else bound


def _run_alone(name, operands, bound):
    operands = np.broadcast_arrays(*operands)
    shape, operands = operands[0].shape, [x.ravel() for x in operands]
    wide = [precise(x) for x in operands]
    exact = (_REFERENCES.get(name) or getattr(np, name))(*wide)
    actual = np.asarray(getattr(xp, name)(*map(xp.asarray, operands)))
    if actual.dtype in COMPLEX:
        # Where the standard leaves the sign of a zero or an infinity open, a NaN part's own may decide it.
        has_bare_sign = ((parts(actual) == 0) | np.isinf(parts(actual))).any(axis=0)
        if name == "acosh":  # and the sign of the π/2 in acosh(0 + NaN i)
            has_bare_sign |= operands[0].real == 0
        if (has_bare_sign & np.isnan(operands).any(axis=0)).any():
            raise Unspecified
    expected = precise(cast(exact, actual.dtype))

    # An infinity counts as the number after the largest.
    largest = np.longdouble(float(ml_dtypes.finfo(actual.dtype).max))
    beyond = largest + ulp(largest, actual.dtype)
    a, b = (np.atleast_2d(parts(x)) for x in (precise(actual), expected))
    a, b = (np.clip(x, -x.dtype.type(beyond), x.dtype.type(beyond)) for x in (a, b))
    size = np.fmax(abs(b).max(axis=0), name == "logaddexp")
    allowed = bound * ulp(np.minimum(size, largest.astype(size.dtype)), actual.dtype)
    judged = True
    if operands[0].dtype in COMPLEX:
        # NumPy and the standard differ on special values, which tests/suite/operations_special.c has.
        judged = np.isfinite([*wide, exact]).all(axis=0) & (wide[0] != 0)
        if name == "pow":
            growth = abs(wide[1]) * (1 + abs(np.log(wide[0])))
            allowed, judged = allowed * (1 + growth), judged & (growth < np.log(largest))
    right = ((abs(a - b) <= allowed) | (np.isnan(a) & np.isnan(b))).all(axis=0)
    require(judged & ~right, f"{name} is over {bound} ULP out", actual, expected, *operands)
    return actual.reshape(shape)


def _computing_dtype(name, operands):
    if name.startswith("logical"):
        return BOOL
    if name in ("where", "clip", *COMPARISONS):
        return promote(operands)

    def rule(*types):
        types = [BOOL if type(t) is bool else t if isinstance(t, np.dtype) else type(t) for t in types]
        if name == "round" and types == [BOOL]:
            return np.round(np.zeros(1, BOOL)).dtype
        return (_TYPED_AS.get(name) or getattr(np, name)).resolve_dtypes((*types, None))[0]

    return by_numpy(rule, operands)


def _compared_value(x, dtype):
    """long double holds every real value exactly. Only a weak float is rounded, if it is within range."""
    if type(x) in (float, complex):
        largest = float(ml_dtypes.finfo(dtype).max)
        x = x if any(largest < abs(part) < math.inf for part in (x.real, x.imag)) else cast(x, dtype)
    return widened(np.asarray(x)).astype(np.clongdouble if dtype in COMPLEX else np.longdouble)


def _clip_bound(bound, side, dtype):
    if type(bound) is not int or dtype.kind not in "iu":
        return bound
    return max(bound, np.iinfo(dtype).min) if side < 0 else min(bound, np.iinfo(dtype).max)


def apply(name, *operands):
    """Tarry's function of this name, on NumPy's arrays and Python's numbers."""
    dtype = _computing_dtype(name, operands[name == "where" :])
    if dtype in COMPLEX and name in _NEEDS_ORDER:
        raise TypeError
    if name in COMPARISONS:
        return np.asarray(getattr(np, name)(*(_compared_value(x, dtype) for x in operands)))
    if name == "where":
        return np.where(cast(operands[0], BOOL), *(cast(x, dtype) for x in operands[1:]))
    if name == "clip":
        operands = operands[0], _clip_bound(operands[1], -1, dtype), _clip_bound(operands[2], 1, dtype)
    if name == "pow" and is_weak(operands[1]) and type(operands[1]) is not complex and operands[1] == 2:
        name, operands = "square", operands[:1]
    operands = [cast(x, dtype) for x in operands]
    if name == "nextafter":
        return np.where(operands[0] == operands[1], operands[1], np.nextafter(*operands))
    if bound := _bound_in_ulp(name, dtype):
        return _run_alone(name, operands, bound)
    result = np.asarray((_EXACT.get(name) or getattr(np, name))(*map(widened, operands)))
    return cast(result, dtype) if dtype in NARROW and result.dtype == FLOAT32 else result
