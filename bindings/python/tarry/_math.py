"""NumPy's element-wise functions that are built from the engine's, and so fuse as those do."""

from __future__ import annotations

import math
import operator
from typing import TYPE_CHECKING, Any

from tarry import _core, _dtypes
from tarry._containers import call_numpy, is_container
from tarry._conversion import as_array, as_operands, asarray
from tarry._outputs import store
from tarry._typing import Operand, is_array
from tarry._ufuncs import ufunc_of

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = [
    "angle", "bitwise_count", "deg2rad", "divmod", "fabs", "fix", "float_power", "frexp", "gcd", "heaviside",
    "imag", "lcm", "ldexp", "logaddexp2", "modf", "nan_to_num", "rad2deg", "real", "real_if_close", "rint", "round", "sinc",
    "spacing",
]  # fmt: skip


def _promoted(name: str, kinds: str, *values: Any) -> list[Array]:
    """The operands in one dtype, which must be of one of these kinds. Integers become floats if they must."""
    operands = as_operands(*values)
    dtype = _dtypes.result_type(*operands)
    if dtype.kind in "biu" and "i" not in kinds:
        strong = [x.dtype for x in operands if is_array(x) and x.dtype.kind != "b"]
        dtype = _dtypes.result_type(*strong or [dtype], _dtypes.float16)
    if dtype.kind not in kinds:
        raise TypeError(f"{name} is not defined for {dtype}")
    device = next((x.device for x in operands if is_array(x)), None)
    return [
        x.astype(dtype, copy=False) if is_array(x) else asarray(x, dtype, device=device) for x in operands
    ]


def _widened(x: Array) -> Array:
    """Narrow floats compute in float32, and round once."""
    return x.astype(_dtypes.float32) if x.itemsize < 4 else x


def real(x: Operand, /) -> Array:
    """The real part, as a view."""
    return _core.real(x)


def imag(x: Operand, /) -> Array:
    """The imaginary part, as a view. That of a real array is read-only zeros."""
    return _core.imag(x)


def real_if_close(a: Operand, tol: float = 100) -> Array:
    """The real part, if every imaginary part is below `tol`, which above 1 counts epsilons. It waits."""
    x = as_array(a)
    if x.dtype.kind != "c":
        return x
    return x.real if (abs(x.imag) < (tol * _dtypes.finfo(x).eps if tol > 1 else tol)).all() else x


def round(x: Operand, /, decimals: int = 0, out: Array | None = None) -> Array:
    """x to so many places after the point, or if that is negative before it. Halves go to the even digit."""
    if is_container(x):
        return call_numpy("round", x, decimals, out=out)
    x, decimals = as_array(x), operator.index(decimals)
    if x.dtype.kind == "b":
        if decimals:
            raise TypeError("round: bools have no decimal places")
        x = x.astype(_dtypes.float16)
    if not decimals or (decimals > 0 and x.dtype.kind in "iu"):
        return store(_core.round(x), out)
    if x.dtype.kind == "c":
        return store(_core.make_complex(round(x.real, decimals), round(x.imag, decimals)), out)
    factor = float(f"1e{abs(decimals)}")
    rounded = _core.round(x * factor) / factor if decimals > 0 else _core.round(x / factor) * factor
    return store(rounded.astype(x.dtype, copy=False), out)


def fix(x: Operand, out: Array | None = None) -> Array:
    """`trunc`."""
    return store(_core.trunc(x), out, broadcasts=True)


@ufunc_of(1)
def rint(x: Operand) -> Array:
    """The nearest whole number as a float, with halves going to the even one."""
    return _core.round(*_promoted("rint", "fc", x))


@ufunc_of(1)
def fabs(x: Operand) -> Array:
    """The absolute value of a real number, as a float."""
    return _core.abs(*_promoted("fabs", "f", x))


@ufunc_of(1)
def deg2rad(x: Operand) -> Array:
    """Degrees as radians."""
    return _core.scale(_promoted("deg2rad", "f", x)[0], math.pi / 180)


@ufunc_of(1)
def rad2deg(x: Operand) -> Array:
    """Radians as degrees."""
    return _core.scale(_promoted("rad2deg", "f", x)[0], 180 / math.pi)


@ufunc_of(2)
def float_power(x1: Operand, x2: Operand) -> Array:
    """x1 ** x2, in at least float64."""
    base, exponent = as_operands(x1, x2)
    base = as_array(base, exponent if is_array(exponent) else None)
    return _core.pow(base.astype(_dtypes.result_type(base, _dtypes.float64)), exponent)


@ufunc_of(2)
def heaviside(x1: Operand, x2: Operand) -> Array:
    """0 where x1 is negative, 1 where it is positive, and x2 where it is 0."""
    x, at_zero = _promoted("heaviside", "f", x1, x2)
    return _core.positive(_core.where(x == 0, at_zero, _core.where(x < 0, 0, _core.sign(x))))


@ufunc_of(2)
def logaddexp2(x1: Operand, x2: Operand) -> Array:
    """log2(2**x1 + 2**x2) without overflow on the way."""
    given = _promoted("logaddexp2", "f", x1, x2)
    a, b = map(_widened, given)
    gap = _core.where(a == b, 0, abs(a - b))
    return (_core.maximum(a, b) + _core.log1p(_core.exp2(-gap)) / math.log(2)).astype(
        given[0].dtype, copy=False
    )


@ufunc_of(2, 2)
def divmod(x1: Operand, x2: Operand) -> tuple[Array, Array]:
    """x1 // x2 and x1 % x2."""
    return _core.floor_divide(x1, x2), _core.remainder(x1, x2)


@ufunc_of(1, 2)
def modf(x: Operand) -> tuple[Array, Array]:
    """The fraction and the whole part, each with x's sign."""
    (x,) = _promoted("modf", "f", x)
    whole = _core.trunc(x)
    return _core.copysign(_core.where(_core.isinf(x), 0, x - whole), x), whole


def _power_of_two(exponent: Array) -> Array:
    """As a float64, for the exponent of a normal one."""
    return _core.bitcast((exponent + 1023) << 52, _dtypes.float64)


@ufunc_of(1, 2)
def frexp(x: Operand) -> tuple[Array, Array]:
    """A fraction of magnitude from 0.5 to 1, and the int32 exponent of the power of two that x is that of."""
    (x,) = _promoted("frexp", "f", x)
    wide = x.astype(_dtypes.float64)
    is_tiny, is_plain = abs(wide) < 2.0**-1000, _core.isfinite(x) & (x != 0)
    bits = _core.bitcast(_core.where(is_tiny, wide * 2.0**100, wide), _dtypes.int64)
    exponent = (bits >> 52 & 0x7FF) - _core.where(is_tiny, 1122, 1022)
    fraction = _core.bitcast(bits & ~(0x7FF << 52) | 1022 << 52, _dtypes.float64).astype(x.dtype)
    return _core.where(is_plain, fraction, x)[()], (exponent * is_plain).astype(_dtypes.int32)


@ufunc_of(2)
def ldexp(x1: Operand, x2: Operand) -> Array:
    """x1 * 2**x2 for an integer x2, rounded once."""
    x, exponent = as_operands(x1, x2)
    if type(x) is int and is_array(exponent) and exponent.dtype.kind != "b":
        x = asarray(x, _dtypes.float16, device=exponent.device)  # NumPy's choice for a weak integer
    x, exponent = (
        as_array(x, exponent if is_array(exponent) else None),
        as_array(exponent, x if is_array(x) else None),
    )
    if not _dtypes.can_cast(exponent, _dtypes.int64):
        raise TypeError(f"ldexp: an exponent is an integer that fits int64, not {exponent.dtype}")
    (x,) = _promoted("ldexp", "f", x)
    fraction, own = frexp(x.astype(_dtypes.float64))
    total = _core.clip(_core.clip(exponent.astype(_dtypes.int64), -4000, 4000) + own, -2000, 2000)
    # Only the second product can leave the normal range.
    return (fraction * _power_of_two(total >> 1) * _power_of_two(total - (total >> 1))).astype(x.dtype)


@ufunc_of(1)
def spacing(x: Operand) -> Array:
    """The signed distance to the next float away from zero."""
    (x,) = _promoted("spacing", "f", x)
    return _core.nextafter(x, _core.where(x < 0, -math.inf, math.inf).astype(x.dtype)) - x


def _magnitude(x: Array) -> Array:
    """In an unsigned dtype, which holds that of the least integer too."""
    return abs(x).astype(_dtypes.BY_KIND_AND_SIZE["u", x.itemsize])


@ufunc_of(2)
def gcd(x1: Operand, x2: Operand) -> Array:
    """The greatest common divisor. Euclid's steps depend on the data, so the call waits."""
    given = _promoted("gcd", "iu", x1, x2)
    a, b = map(_magnitude, given)
    while True:
        for _ in range(4):
            a, b = _core.where(b == 0, a, b), a % b
        _core.eval(a, b)
        if not b.any():
            return a.astype(given[0].dtype)[()]


@ufunc_of(2)
def lcm(x1: Operand, x2: Operand) -> Array:
    """The least common multiple. It waits, as `gcd` does."""
    a, b = _promoted("lcm", "iu", x1, x2)
    return (_magnitude(a) // _magnitude(gcd(a, b)) * _magnitude(b)).astype(a.dtype)


@ufunc_of(1)
def bitwise_count(x: Operand) -> Array:
    """How many bits of an integer's absolute value are set, as uint8."""
    bits = _magnitude(*_promoted("bitwise_count", "biu", x)).astype(_dtypes.uint64)
    bits = bits - (bits >> 1 & 0x5555555555555555)
    bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333)
    return (((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0F) * 0x0101010101010101 >> 56).astype(_dtypes.uint8)


def angle(z: Operand, deg: bool = False) -> Array:
    """The argument of a complex number, in radians or degrees."""
    z = as_array(z)
    radians = _core.atan2(z.imag if z.dtype.kind == "c" else 0, z.real)
    return radians * (180 / math.pi) if deg else radians


def sinc(x: Operand) -> Array:
    """sin(pi x) / (pi x), which is 1 at 0."""
    y = math.pi * as_array(x)
    return _core.where(y == 0, 1, _core.sin(y) / y)[()]


def _made_finite(x: Array, nan: Any, posinf: Any, neginf: Any) -> Array:
    limits = _dtypes.finfo(x)
    high, low = limits.max if posinf is None else posinf, limits.min if neginf is None else neginf
    replacement = _core.where(_core.isnan(x), nan, _core.where(x > 0, high, low)).astype(x.dtype)
    return _core.where(_core.isfinite(x), x, replacement)


def nan_to_num(
    x: Operand,
    copy: bool | None = True,
    nan: float = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
) -> Array:
    """x with numbers in place of NaN and the infinities: by default 0 and the dtype's limits.

    With copy=False they are written to x.
    """
    if not copy:
        return store(nan_to_num(x, True, nan, posinf, neginf), x)
    x = as_array(x)
    if x.dtype.kind == "c":
        return _core.make_complex(*(_made_finite(part, nan, posinf, neginf) for part in (x.real, x.imag)))
    return (_made_finite(x, nan, posinf, neginf) if x.dtype.kind == "f" else _core.copy(x))[()]
