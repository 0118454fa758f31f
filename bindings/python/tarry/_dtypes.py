"""The element types, and the functions that describe and combine them."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, TypeAlias

from tarry import _core
from tarry._typing import DTypeLike, is_array

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = [
    "DType", "bfloat16", "bool", "can_cast", "common_type", "complex64", "complex128", "complexfloating", "finfo",
    "float8_e4m3fn", "float8_e5m2", "float16", "float32", "float64", "floating", "generic", "iinfo",
    "inexact", "int8", "int16", "int32", "int64", "integer", "isdtype", "issubdtype", "number",
    "promote_types", "result_type", "signedinteger", "uint8", "uint16", "uint32", "uint64", "unsignedinteger",
]  # fmt: skip

Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]


class DType:
    """An element type, such as `tarry.float32`. There is one object for each, which `DType(name)` finds.

    NumPy takes it wherever it takes a dtype, and it equals NumPy's dtype of the same name.
    `kind` is NumPy's letter: b, i, u, f or c.
    """

    __module__ = "tarry"
    __slots__ = ("itemsize", "kind", "name")

    name: str
    itemsize: int
    kind: str

    # asarray, which the package supplies once it is defined.
    _convert: ClassVar[Callable[[Any, DType], Array]]

    def __new__(cls, dtype: DTypeLike, /) -> DType:  # noqa: PYI034
        return as_dtype(dtype)

    def __call__(self, value: Any = 0, /) -> Array:
        """A scalar of this dtype, as in `float32(1.5)`; or from a list or an array, an array."""
        x = DType._convert(value, self)
        return x if x.ndim else x[()]

    def __instancecheck__(self, value: object) -> builtins.bool:
        return is_array(value) and value._is_scalar and value.dtype is self

    def __repr__(self) -> str:
        return f"tarry.{self.name}"

    def __str__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> builtins.bool:
        return self is _find(other)

    def __hash__(self) -> int:
        return hash(self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return as_dtype, (self.name,)

    @property
    def __numpy_dtype__(self) -> Any:
        import numpy

        if self in NOT_IN_NUMPY:
            import ml_dtypes

            return numpy.dtype(getattr(ml_dtypes, self.name))
        return numpy.dtype(self.name)

    # The name by which NumPy before 2.4 asks.
    dtype = __numpy_dtype__

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """As a proxy does, it passes for what it stands for. xarray refuses any dtype that does not."""
        is_numpys = self not in NOT_IN_NUMPY and hasattr(sys.modules.get("numpy"), "dtype")
        return type(self.__numpy_dtype__) if is_numpys else DType

    def __getattr__(self, name: str) -> Any:
        """Code written for NumPy, such as Dask, reads `hasobject`, `type` and the like."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.__numpy_dtype__, name)


class Kinds:
    """One of NumPy's abstract types, such as `floating`, for `issubdtype` and `isinstance`."""

    def __init__(self, name: str, letters: str) -> None:
        self.name, self.letters = name, letters

    def __repr__(self) -> str:
        return f"tarry.{self.name}"

    def __instancecheck__(self, value: object) -> builtins.bool:
        if is_array(value):
            return value._is_scalar and value.dtype.kind in self.letters
        numpy = sys.modules.get("numpy")
        return numpy is not None and isinstance(value, getattr(numpy, self.name))


def _define(name: str, itemsize: int, kind: int) -> DType:
    dtype = object.__new__(DType)
    dtype.name, dtype.itemsize, dtype.kind = name, itemsize, "biufc"[kind]
    return dtype


BY_NAME = {row[0]: _define(*row) for row in _core.dtypes}

bool = BY_NAME["bool"]
int8 = BY_NAME["int8"]
int16 = BY_NAME["int16"]
int32 = BY_NAME["int32"]
int64 = BY_NAME["int64"]
uint8 = BY_NAME["uint8"]
uint16 = BY_NAME["uint16"]
uint32 = BY_NAME["uint32"]
uint64 = BY_NAME["uint64"]
float16 = BY_NAME["float16"]
bfloat16 = BY_NAME["bfloat16"]
float32 = BY_NAME["float32"]
float64 = BY_NAME["float64"]
complex64 = BY_NAME["complex64"]
complex128 = BY_NAME["complex128"]
float8_e4m3fn = BY_NAME["float8_e4m3fn"]
float8_e5m2 = BY_NAME["float8_e5m2"]

NOT_IN_NUMPY = {bfloat16, float8_e4m3fn, float8_e5m2}
BY_KIND_AND_SIZE = {(d.kind, d.itemsize): d for d in BY_NAME.values() if d not in NOT_IN_NUMPY}
WIDEST = {"b": bool, "i": int64, "u": uint64, "f": float64, "c": complex128}
OF_PYTHON_TYPE: dict[type, DType] = {builtins.bool: bool, int: int64, float: float64, complex: complex128}

generic = Kinds("generic", "biufc")
number = Kinds("number", "iufc")
integer = Kinds("integer", "iu")
signedinteger = Kinds("signedinteger", "i")
unsignedinteger = Kinds("unsignedinteger", "u")
inexact = Kinds("inexact", "fc")
floating = Kinds("floating", "f")
complexfloating = Kinds("complexfloating", "c")

# NumPy's everyday spellings, which must not depend on whether it has been imported.
_SPELLINGS = BY_NAME | {
    f"{order}{kind}{size}": dtype
    for (kind, size), dtype in BY_KIND_AND_SIZE.items()
    for order in ("", "<" if sys.byteorder == "little" else ">")
}
_SPELLINGS |= {python_type.__name__: dtype for python_type, dtype in OF_PYTHON_TYPE.items()}
_SPELLINGS |= {"?": bool, "i": int32, "f": float32, "d": float64, "single": float32, "double": float64}

_KINDS = {
    "bool": "b",
    "signed integer": "i",
    "unsigned integer": "u",
    "integral": "iu",
    "real floating": "f",
    "complex floating": "c",
    "numeric": "iufc",
}

# The bits after the point, the exponent of the smallest normal number, and the largest finite value.
_FLOAT_FORMATS = {
    float8_e4m3fn: (3, -6, 448.0),
    float8_e5m2: (2, -14, 57344.0),
    float16: (10, -14, 65504.0),
    bfloat16: (7, -126, float.fromhex("0x1.fep127")),
    float32: (23, -126, float.fromhex("0x1.fffffep127")),
    float64: (52, -1022, sys.float_info.max),
}


# The numbers of the dtypes of those of NumPy's scalar types that have been met. The core converts such scalars.
SCALAR_DTYPES: dict[type, int] = {}
_BY_NUMBER = tuple(BY_NAME.values())


def _of_numpy_dtype(described: Any) -> DType | None:
    """NumPy takes microseconds to spell a dtype's name, so it is asked once."""
    if described.type not in SCALAR_DTYPES:
        if described.name not in BY_NAME:
            return None
        SCALAR_DTYPES[described.type] = list(BY_NAME).index(described.name)
    return _BY_NUMBER[SCALAR_DTYPES[described.type]]


def of_numpy_scalar(value: Any) -> DType | None:
    """None for anything but one of NumPy's scalars that holds a number of one of Tarry's dtypes."""
    numpy = sys.modules.get("numpy")
    return _of_numpy_dtype(value.dtype) if numpy and isinstance(value, numpy.generic) else None


def _find(value: Any, any_byte_order: builtins.bool = False) -> DType | None:
    if isinstance(value, DType):
        return value
    if isinstance(value, str) and value in _SPELLINGS:
        return _SPELLINGS[value]
    if isinstance(value, type) and value in OF_PYTHON_TYPE:
        return OF_PYTHON_TYPE[value]
    numpy = sys.modules.get("numpy")
    if numpy is None or not isinstance(value, (str, type, numpy.dtype)):
        return None
    try:
        described = numpy.dtype(value)
    except (TypeError, ValueError):
        return None
    return _of_numpy_dtype(described) if described.isnative or any_byte_order else None


def as_dtype(value: DTypeLike) -> DType:
    """The DType that a name, a Python type or NumPy's dtype stands for."""
    dtype = _find(value)
    if dtype is None:
        raise TypeError(
            f"{value!r} is not one of tarry's dtypes, which are numbers in the machine's byte order"
        )
    return dtype


def of_elements(value: Array | DTypeLike) -> DType:
    """The DType that holds the values of an array or a dtype, in whichever byte order NumPy stores them."""
    if type(value) is DType:
        return value
    if is_array(value):
        return value.dtype
    described = value.dtype if hasattr(value, "__array__") and not isinstance(value, type) else value
    return _find(described, any_byte_order=True) or as_dtype(described)


class FloatInfo(NamedTuple):
    """The limits of a floating-point dtype."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType

    @property
    def tiny(self) -> float:
        return self.smallest_normal

    @property
    def smallest_subnormal(self) -> float:
        return self.smallest_normal * self.eps

    @property
    def nmant(self) -> int:
        """The bits after the point."""
        return _FLOAT_FORMATS[self.dtype][0]

    @property
    def precision(self) -> int:
        """The decimal digits that are right."""
        return len(str(1 << self.nmant)) - 1

    @property
    def resolution(self) -> float:
        return 10.0**-self.precision


class IntegerInfo(NamedTuple):
    """The limits of an integer dtype."""

    bits: int
    max: int
    min: int
    dtype: DType


def finfo(type: Array | DTypeLike, /) -> FloatInfo:
    """The limits of a floating-point dtype; for a complex one, those of its parts."""
    dtype = of_elements(type)
    if dtype.kind == "c":
        dtype = BY_KIND_AND_SIZE["f", dtype.itemsize // 2]
    if dtype.kind != "f":
        raise ValueError(f"finfo: {dtype} is not a floating-point dtype")
    fraction, exponent, largest = _FLOAT_FORMATS[dtype]
    return FloatInfo(8 * dtype.itemsize, 2.0**-fraction, largest, -largest, 2.0**exponent, dtype)


def iinfo(type: Array | DTypeLike, /) -> IntegerInfo:
    """The limits of an integer dtype."""
    dtype = of_elements(type)
    if dtype.kind not in "iu":
        raise ValueError(f"iinfo: {dtype} is not an integer dtype")
    bits = 8 * dtype.itemsize
    lowest = -(1 << bits - 1) if dtype.kind == "i" else 0
    return IntegerInfo(bits, lowest + (1 << bits) - 1, lowest, dtype)


def carrier(integers: Sequence[int], dtype: DType | None, function: str) -> DType:
    """The dtype in which Python's integers travel to `dtype`, which must hold them if it is an integer."""
    low, high = min(integers), max(integers)
    own = uint64 if high >= 1 << 63 and low >= 0 else int64
    limits = iinfo(dtype if dtype and dtype.kind in "iu" else own)
    if limits.min <= low and high <= limits.max:
        return own
    if dtype is None or dtype.kind in "iu":
        raise OverflowError(f"{function}: {low if low < limits.min else high} does not fit in {limits.dtype}")
    return float64


def isdtype(dtype: DType, kind: DType | str | tuple[DType | str, ...]) -> builtins.bool:
    """Whether a dtype is the one given, or of a kind such as "integral", or any of a tuple of those."""
    if isinstance(kind, tuple):
        return any(isdtype(dtype, each) for each in kind)
    if not isinstance(kind, str):
        return as_dtype(dtype) is as_dtype(kind)
    if kind not in _KINDS:
        raise ValueError(f"isdtype: {kind!r} is none of {', '.join(map(repr, _KINDS))}")
    return of_elements(dtype).kind in _KINDS[kind]


def issubdtype(dtype: DTypeLike, kind: DTypeLike | Kinds, /) -> builtins.bool:
    """Whether a dtype is the one given, or is of an abstract type such as `floating`, Tarry's or NumPy's."""
    if (
        isinstance(kind, type)
        and kind.__module__ == "numpy"
        and isinstance(globals().get(kind.__name__), Kinds)
    ):
        kind = globals()[kind.__name__]
    if not isinstance(kind, Kinds):
        return not isinstance(dtype, Kinds) and of_elements(dtype) is of_elements(kind)
    return set(dtype.letters if isinstance(dtype, Kinds) else of_elements(dtype).kind) <= set(kind.letters)


def can_cast(from_: Array | DTypeLike, to: DTypeLike, /, casting: Casting = "safe") -> builtins.bool:
    """Whether promotion takes one dtype to the other, or another of NumPy's rules of casting allows it."""
    source, target = of_elements(from_), of_elements(to)
    if casting in ("no", "equiv", "unsafe"):
        return source is target or casting == "unsafe"
    if casting == "same_kind":
        return "buifc".index(source.kind) <= "buifc".index(target.kind)
    if casting != "safe":
        raise ValueError(f"casting is 'no', 'equiv', 'safe', 'same_kind' or 'unsafe', not {casting!r}")
    try:
        return _core.result_type(source, target) is target
    except TypeError:
        return False


def check_cast(source: DType, target: DType, casting: Casting, function: str) -> None:
    if not can_cast(source, target, casting):
        raise TypeError(f"{function}: {source} cannot be cast to {target} by the rule {casting!r}")


def promote_types(type1: DTypeLike, type2: DTypeLike, /) -> DType:
    """The dtype that two dtypes promote to."""
    return _core.result_type(as_dtype(type1), as_dtype(type2))


def as_inexact(x: Array) -> Array:
    """x itself, or for bools and integers x as float64."""
    return x if x.dtype.kind in "fc" else _core.astype(x, float64)


def common_type(*arrays: Array) -> DType:
    """The float or complex dtype that some arrays promote to, with integers as float64."""
    if not all(hasattr(x, "dtype") and of_elements(x).kind != "b" for x in arrays):
        raise TypeError("common_type: expected arrays of numbers")
    dtypes = [dtype if dtype.kind in "fc" else float64 for dtype in map(of_elements, arrays)]
    return result_type(*dtypes or [float16])


def _with_weak(dtype: DType, weak: DType) -> DType:
    order = {"b": 0, "i": 1, "u": 1, "f": 2, "c": 3}
    if order[weak.kind] <= order[dtype.kind]:
        return dtype
    return complex64 if dtype.kind == "f" and dtype is not float64 else weak


def result_type(*arrays_and_dtypes: Array | DTypeLike) -> DType:
    """The dtype that arrays, dtypes and Python numbers promote to, by the rules of NumPy 2."""
    weak = [OF_PYTHON_TYPE[type(x)] for x in arrays_and_dtypes if type(x) in OF_PYTHON_TYPE]
    strong = [of_elements(x) for x in arrays_and_dtypes if type(x) not in OF_PYTHON_TYPE]
    if not arrays_and_dtypes:
        raise ValueError("result_type: nothing was given")
    # Floats go first: int8, uint8 and float16 give float16, not float32 by way of int16.
    result, *others = sorted(strong or weak, key=lambda dtype: dtype.kind not in "fc")
    for dtype in others:
        result = _core.result_type(result, dtype)
    for dtype in weak:
        result = _with_weak(result, dtype)
    return result
