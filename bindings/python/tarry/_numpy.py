"""NumPy's protocols, through which it and Dask compute on Tarry arrays. Imported when NumPy first asks."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Collection
from typing import Any

import numpy

import tarry
from tarry import _core, _dtypes
from tarry._array import Array

_UFUNC_NAMES = {
    "absolute": "abs",
    "arccos": "acos",
    "arccosh": "acosh",
    "arcsin": "asin",
    "arcsinh": "asinh",
    "arctan": "atan",
    "arctan2": "atan2",
    "arctanh": "atanh",
    "conjugate": "conj",
    "fabs": "abs",
    "invert": "bitwise_invert",
    "left_shift": "bitwise_left_shift",
    "power": "pow",
    "right_shift": "bitwise_right_shift",
    "rint": "round",
} | {name: name for name in _core.operations}

# Each kind of dtype may be cast to those after it.
_KINDS = "buifc"

_REDUCING_UFUNCS: dict[str, Callable[..., Array]] = {
    "add": tarry.sum,
    "multiply": tarry.prod,
    "minimum": tarry.min,
    "maximum": tarry.max,
    "logical_or": tarry.any,
    "logical_and": tarry.all,
}


class _Uncopied:
    """Exports an array's own memory or fails. Before 2.1, numpy.from_dlpack cannot ask for that."""

    def __init__(self, x: Array) -> None:
        self._array = x

    def __dlpack__(self, /, **keywords: Any) -> Any:
        keywords["copy"] = False
        return self._array.__dlpack__(**keywords)


def to_numpy(x: Array, dtype: Any, copy: bool | None) -> Any:
    """Array.__array__."""
    wanted = x.dtype if dtype is None else dtype
    if copy is False:
        if x.device != "cpu" or x.dtype != wanted or x.dtype in _dtypes.NOT_IN_NUMPY:
            raise ValueError(f"{x.dtype} on {x.device} cannot become NumPy's {wanted} with no copy")
        try:
            return numpy.from_dlpack(_Uncopied(x))
        except BufferError as error:
            raise ValueError(f"the array cannot become NumPy's with no copy: {error}") from None
    result = numpy.empty(x.shape, x.dtype.__numpy_dtype__)
    _core.read_into(x, x.dtype, result.reshape(-1).view(numpy.uint8))
    return result if dtype is None else result.astype(dtype, copy=False)


def _store(result: Array, out: Array | None) -> Array:
    if out is None:
        return result
    if not numpy.can_cast(result.dtype.__numpy_dtype__, out.dtype.__numpy_dtype__, "same_kind"):
        raise TypeError(f"a result of {result.dtype} cannot be stored in {out.dtype}")
    out[...] = result
    return out


def _given(keywords: dict[str, Any]) -> dict[str, Any]:
    """Leaves out what NumPy and Dask pass only to say "the default"."""
    unset = {"out", "dtype", "keepdims"}
    return {name: value for name, value in keywords.items() if value is not None or name not in unset}


def _cast_input(x: Any, dtype: _dtypes.DType, device: tarry.Device) -> Array:
    """Casts by NumPy's rule "same_kind", under which a Python int suits any integer dtype that holds it."""
    is_weak = type(x) in _dtypes.OF_PYTHON_TYPE
    source = x if is_weak else tarry.asarray(x, device=device)
    own = _dtypes.OF_PYTHON_TYPE[type(x)] if is_weak else source.dtype
    if type(x) is not int and _KINDS.index(own.kind) > _KINDS.index(dtype.kind):
        raise TypeError(f"an operand of {own} cannot be cast to {dtype} by the rule 'same_kind'")
    return tarry.asarray(source, dtype, device=device)


def apply_ufunc(ufunc: Any, method: str, inputs: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """Array.__array_ufunc__."""
    (out, *_), keywords = keywords.pop("out", (None,)), _given(keywords)
    known = (Array, numpy.ndarray, numpy.generic, int, float, complex, list, tuple)
    if not all(isinstance(x, known) for x in inputs) or not (out is None or isinstance(out, Array)):
        return NotImplemented
    if method == "reduce" and ufunc.__name__ in _REDUCING_UFUNCS:
        return _store(_REDUCING_UFUNCS[ufunc.__name__](*inputs, **{"axis": 0} | keywords), out)
    dtype = keywords.pop("dtype", None)
    if method != "__call__" or ufunc.__name__ not in _UFUNC_NAMES or keywords:
        return NotImplemented
    function = getattr(_core, _UFUNC_NAMES[ufunc.__name__])
    # `dtype` names the result's type. A comparison still compares in that of its operands.
    if dtype is not None and tarry.bool != dtype:
        device = next(x.device for x in (*inputs, out) if isinstance(x, Array))
        inputs = tuple(_cast_input(x, _dtypes.as_dtype(dtype), device) for x in inputs)
    return _store(function(*inputs), out)


def _like(
    fill: Any, x: Array, dtype: Any = None, order: Any = "K", subok: Any = True, shape: Any = None
) -> Array:
    return tarry.full(
        x.shape if shape is None else shape, fill, x.dtype if dtype is None else dtype, device=x.device
    )


def _full_like(x: Array, fill_value: Any, *arguments: Any, **keywords: Any) -> Array:
    return _like(fill_value, x, *arguments, **keywords)


def _array(obj: Any, dtype: Any = None, *, copy: bool | None = True, ndmin: int = 0) -> Array:
    x = tarry.asarray(obj, dtype, copy=copy)
    return x if x.ndim >= ndmin else x.reshape((1,) * (ndmin - x.ndim) + x.shape)


def _clip(x: Array, a_min: Any = None, a_max: Any = None, **bounds: Any) -> Array:
    return tarry.clip(x, **{"min": a_min, "max": a_max} | bounds)


def _round(x: Array, decimals: int = 0) -> Any:
    return tarry.round(x) if decimals == 0 else NotImplemented


def _where(condition: Any, *choices: Any) -> Any:
    return tarry.where(condition, *choices) if choices else NotImplemented


def _spread(
    function: Callable[..., Array], x: Array, axis: Any = None, dtype: Any = None, **keywords: Any
) -> Array:
    return function(x if dtype is None else x.astype(dtype), axis, **keywords)


def _skipping_nan(
    function: Callable[..., Array], neutral: int, x: Array, *arguments: Any, **keywords: Any
) -> Array:
    return function(tarry.where(tarry.isnan(x), bool(neutral), x), *arguments, **keywords)


def _isclose(a: Any, b: Any, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Array:
    device = (a if isinstance(a, Array) else b).device
    a, b = (float(x) if isinstance(x, int) else x for x in (a, b))
    a, b = (x if isinstance(x, (float, complex)) else tarry.asarray(x, device=device) for x in (a, b))
    a, b = tarry.broadcast_arrays(tarry.where(True, a, b) * 1.0, tarry.where(False, a, b) * 1.0)
    close = (abs(a - b) <= atol + rtol * abs(b)) & tarry.isfinite(b) | (a == b)
    return close | tarry.isnan(a) & tarry.isnan(b) if equal_nan else close


def _array_equal(a: Any, b: Any) -> bool:
    return numpy.shape(a) == numpy.shape(b) and bool(tarry.equal(a, b).all())


def _checked(index: Any, extent: int, device: tarry.Device) -> Array:
    return tarry.take(tarry.arange(extent, device=device), index)


def _unravel_index(indices: Array, shape: tuple[int, ...]) -> tuple[Array, ...]:
    indices = _checked(indices, math.prod(shape), indices.device)
    return tuple(indices // math.prod(shape[axis + 1 :]) % extent for axis, extent in enumerate(shape))


def _ravel_multi_index(multi_index: Any, dims: tuple[int, ...]) -> Any:
    device = next(index.device for index in multi_index if isinstance(index, Array))
    axes = enumerate(zip(multi_index, dims, strict=True))
    return sum(
        _checked(index, extent, device) * math.prod(dims[axis + 1 :]) for axis, (index, extent) in axes
    )


def _as_dtypes(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    return function(*(x.dtype.__numpy_dtype__ if isinstance(x, Array) else x for x in arguments), **keywords)


_SAME_IN_TARRY = """all any arange argmax argmin asarray astype broadcast_arrays broadcast_to count_nonzero diff
    empty expand_dims eye flip full imag matrix_transpose max mean meshgrid min moveaxis ones pad prod ravel real
    repeat reshape roll squeeze stack sum swapaxes take take_along_axis tile transpose tril triu unstack zeros"""

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    name: getattr(tarry, name) for name in _SAME_IN_TARRY.split()
} | {
    "allclose": lambda *arguments, **keywords: bool(_isclose(*arguments, **keywords).all()),
    "amax": tarry.max,
    "amin": tarry.min,
    "around": _round,
    "array": _array,
    "array_equal": _array_equal,
    "asanyarray": tarry.asarray,
    "can_cast": functools.partial(_as_dtypes, numpy.can_cast),
    "clip": _clip,
    "concatenate": tarry.concat,
    "copy": Array.copy,
    "empty_like": functools.partial(_like, False),
    "full_like": _full_like,
    "isclose": _isclose,
    "iscomplexobj": lambda x: x.dtype.kind == "c",
    "isrealobj": lambda x: x.dtype.kind != "c",
    "nanprod": functools.partial(_skipping_nan, tarry.prod, 1),
    "nansum": functools.partial(_skipping_nan, tarry.sum, 0),
    "ndim": lambda x: x.ndim,
    "ones_like": functools.partial(_like, True),
    "ravel_multi_index": _ravel_multi_index,
    "result_type": functools.partial(_as_dtypes, numpy.result_type),
    "round": _round,
    "shape": lambda x: x.shape,
    "size": lambda x, axis=None: math.prod(x.shape) if axis is None else x.shape[axis],
    "std": functools.partial(_spread, tarry.std),
    "unravel_index": _unravel_index,
    "var": functools.partial(_spread, tarry.var),
    "where": _where,
    "zeros_like": functools.partial(_like, False),
}
_BY_FUNCTION = {
    getattr(numpy, name): function for name, function in _FUNCTIONS.items() if hasattr(numpy, name)
}


def apply_function(
    function: Any, types: Collection[type], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """Array.__array_function__. A function that Tarry lacks is an error, never a silent copy to the host."""
    keywords = _given(keywords)
    out = keywords.pop("out", None)
    known = all(issubclass(each, (Array, numpy.ndarray)) for each in types)
    if function not in _BY_FUNCTION or not known or not (out is None or isinstance(out, Array)):
        return NotImplemented
    result = _BY_FUNCTION[function](*arguments, **keywords)
    return result if result is NotImplemented else _store(result, out)
