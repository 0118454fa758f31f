"""NumPy's other names for what the package has."""

import types
from typing import Any

from tarry import _conversion, _dtypes, _elementwise, _manipulation, _math, _reductions, _typing, _ufuncs

absolute = _elementwise.abs
amax = _reductions.max
amin = _reductions.min
arccos = _elementwise.acos
arccosh = _elementwise.acosh
arcsin = _elementwise.asin
arcsinh = _elementwise.asinh
arctan = _elementwise.atan
arctan2 = _elementwise.atan2
arctanh = _elementwise.atanh
around = _math.round
asanyarray = _conversion.asarray
bitwise_not = invert = _elementwise.bitwise_invert
concatenate = _manipulation.concat
conjugate = _elementwise.conj
degrees = _math.rad2deg
left_shift = _elementwise.bitwise_left_shift
mod = _elementwise.remainder
power = _elementwise.pow
radians = _math.deg2rad
right_shift = _elementwise.bitwise_right_shift
true_divide = _elementwise.divide

bool_ = _dtypes.bool
byte = _dtypes.int8
short = _dtypes.int16
intc = _dtypes.int32
int_ = intp = long = longlong = _dtypes.int64
ubyte = _dtypes.uint8
ushort = _dtypes.uint16
uintc = _dtypes.uint32
uint = uintp = ulong = ulonglong = _dtypes.uint64
half = _dtypes.float16
single = _dtypes.float32
double = _dtypes.float64
csingle = _dtypes.complex64
cdouble = _dtypes.complex128

dtype = _dtypes.DType
ufunc = _ufuncs.Ufunc
lib: Any = types.ModuleType("tarry.lib")
lib.__getattr__ = _typing.absent_from("tarry.lib", "numpy.lib")
lib.stride_tricks = types.ModuleType("tarry.lib.stride_tricks")
lib.stride_tricks.__getattr__ = _typing.absent_from("tarry.lib.stride_tricks", "numpy.lib.stride_tricks")
lib.stride_tricks.sliding_window_view = _manipulation.sliding_window_view

_refuse = _typing.absent_from("tarry", "numpy")


def _find_late(name: str) -> Any:
    """The package's __getattr__. True_ and False_ are scalars of the current device, which an import must not open."""
    return _dtypes.bool(name == "True_") if name in ("True_", "False_") else _refuse(name)


del types, Any
