"""NumPy's protocols, through which it, Dask and xarray compute on Tarry arrays. Imported when NumPy first asks.

`numpy.NAME(x)` is `tarry.NAME(x)`, but for the few functions that _DIFFERENT lists.
"""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable, Collection
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy

from tarry import _core, _creation, _dtypes, _exchange, _manipulation, _reductions, _sorting, linalg
from tarry._arithmetic import clip_promoting
from tarry._conversion import as_array, asarray, copy_now
from tarry._outputs import store
from tarry._typing import is_array
from tarry._ufuncs import Ufunc

if TYPE_CHECKING:
    from tarry._array import Array


class _SharedMemory:
    """Describes an array's memory to NumPy. The array shares it for as long as NumPy keeps this."""

    def __init__(self, x: Array) -> None:
        self._alias = _core.share(x, False)
        self.__array_interface__ = _exchange.array_interface(self._alias)


def to_numpy(x: Array, dtype: Any, copy: bool | None) -> Any:
    """Array.__array__."""
    wanted = x.dtype if dtype is None else dtype
    if copy is False:
        if x.device != "cpu" or x.dtype != wanted or x.dtype in _dtypes.NOT_IN_NUMPY:
            raise ValueError(f"{x.dtype} on {x.device} cannot become NumPy's {wanted} with no copy")
        return numpy.asarray(_SharedMemory(x))
    result = numpy.empty(x.shape, x.dtype.__numpy_dtype__)
    _core.read_into(x, x.dtype, result.reshape(-1).view(numpy.uint8))
    if dtype is not None and result.dtype != dtype:
        return result.astype(dtype)
    # The caller may take this for x itself, and a write would be lost. A view's flag cannot be set again.
    # As in NumPy, no array stands for a scalar.
    result.flags.writeable = bool(copy) or x._is_scalar
    return result if result.flags.writeable else result.view()


def _arange(
    start: Any = 0, stop: Any = None, step: Any = None, dtype: Any = None, *, device: Any = None
) -> Array:
    step = 1 if step is None else step
    start, stop = (0, start) if stop is None else (start, stop)
    if dtype is None:
        dtype = _dtypes.result_type(_dtypes.int64, *(numpy.asarray(x).dtype for x in (start, stop, step)))
    dtype = _dtypes.as_dtype(dtype)
    # NumPy would first round the start and the step.
    if dtype.kind == "b" or (dtype.kind in "iu" and (start % 1 or step % 1)):
        raise TypeError(f"arange: a start of {start} and a step of {step} do not give {dtype}")
    return _creation.arange(start, stop, step, dtype, device=device)


def _broadcast_arrays(*arrays: Any, subok: bool = False) -> tuple[Any, ...]:
    """Text and None stay with NumPy. matplotlib broadcasts its styles beside the data."""
    given = [x if is_array(x) else numpy.asanyarray(x) for x in arrays]
    shape = _manipulation.broadcast_shapes(*(x.shape for x in given))
    return tuple(
        numpy.broadcast_to(x, shape, subok)
        if x.dtype.kind in "OSU"
        else _manipulation.broadcast_arrays(x, _creation.empty(shape))[0]
        for x in given
    )


def _isin(element: Any, test_elements: Any, *arguments: Any, **keywords: Any) -> Array:
    """The standard makes a Python number weak here and in searchsorted, and NumPy does not."""
    return _sorting.isin(as_array(element), as_array(test_elements), *arguments, **keywords)


def _searchsorted(a: Any, v: Any, *arguments: Any, **keywords: Any) -> Array:
    return _sorting.searchsorted(as_array(a), as_array(v), *arguments, **keywords)


def _pinv(a: Any, rcond: Any = None, hermitian: bool = False, **keywords: Any) -> Array:
    """NumPy's default cutoff is far below the standard's, and suits only work in double precision."""
    if rcond is not None or "rtol" in keywords:
        return linalg.pinv(a, rcond, hermitian, **keywords)
    wide = a.astype(_dtypes.result_type(a, _dtypes.float64), copy=False)
    return linalg.pinv(wide, 1e-15, hermitian).astype(_dtypes.as_inexact(a).dtype, copy=False)


def _spread(
    function: Callable[..., Array],
    x: Array,
    axis: Any = None,
    dtype: Any = None,
    out: Any = None,
    ddof: float = 0,
    keepdims: bool = False,
    **keywords: Any,
) -> Array:
    """With no degrees of freedom, the standard gives NaN and NumPy divides by zero."""
    result = function(x, axis, dtype, None, ddof, keepdims, **keywords)
    if "where" in keywords or _reductions.row_length(x, result) > (ddof or keywords.get("correction", 0)):
        return result if out is None else function(x, axis, dtype, out, ddof, keepdims, **keywords)
    return store(function(x, axis, dtype, None, 0, keepdims) / 0, out)


def _replacing_arrays(replace: Callable[[Array], Any], function: Callable[..., Any]) -> Callable[..., Any]:
    """NumPy's own function, given something else in place of each Tarry array."""

    def call(*arguments: Any, **keywords: Any) -> Any:
        named = {name: replace(x) if is_array(x) else x for name, x in keywords.items()}
        return function(*(replace(x) if is_array(x) else x for x in arguments), **named)

    return call


_ON_DTYPES = (numpy.can_cast, numpy.result_type)
# What these give leaves the device in any case.
_ON_THE_HOST = (
    numpy.array2string, numpy.array_repr, numpy.array_str, numpy.save, numpy.savetxt, numpy.savez, numpy.savez_compressed,
)  # fmt: skip

_DIFFERENT: dict[Any, Callable[..., Any]] = {
    numpy.arange: _arange,
    numpy.broadcast_arrays: _broadcast_arrays,
    numpy.clip: clip_promoting,
    numpy._core.umath.clip: Ufunc(_core.clip, 3),  # type: ignore[attr-defined]
    numpy.common_type: lambda *arrays: _dtypes.common_type(*arrays).type,
    numpy.copy: lambda x, order="K", subok=False: copy_now(x, order),
    numpy.isin: _isin,
    numpy.linalg.pinv: _pinv,
    numpy.searchsorted: _searchsorted,
    numpy.std: functools.partial(_spread, _reductions.std),
    numpy.transpose: _manipulation.transpose,
    numpy.var: functools.partial(_spread, _reductions.var),
    **{each: _replacing_arrays(lambda x: x.dtype.__numpy_dtype__, each) for each in _ON_DTYPES},
    **{each: _replacing_arrays(numpy.asarray, each) for each in _ON_THE_HOST},
}

_PACKAGE = sys.modules["tarry"]
_KNOWN = (_core.ArrayBase, numpy.ndarray, numpy.generic, int, float, complex, list, tuple, range, type(None))

# What `ndarray @= x` passes, for a matrix and for a vector. They are the usual axes.
_AXES_IN_PLACE = ([(-2, -1), (-2, -1), (-2, -1)], [(-1,), (-2, -1), (-1,)])

# SciPy's ufuncs that are operations of the engine.
_SPECIAL = {"gammaln": "lgamma"} | {
    name: name for name in ("cbrt", "erf", "erfc", "exp2", "expm1", "gamma", "log1p")
}


@functools.cache
def dispatch_table(package: ModuleType) -> dict[Any, Any]:
    """Tarry's function for each of NumPy's. The keys are not names, since anyone may use one of those."""
    namespaces = (
        (numpy, package),
        (numpy.lib.stride_tricks, package),
        (numpy.linalg, package.linalg),
        (numpy.fft, package.fft),
    )
    table = {
        vars(theirs)[name]: vars(ours)[name]
        for theirs, ours in namespaces
        for name in vars(theirs).keys() & vars(ours).keys()
        if name[0] != "_" and callable(vars(theirs)[name]) and not isinstance(vars(theirs)[name], type)
    }
    return table | _DIFFERENT


def _given(keywords: dict[str, Any]) -> dict[str, Any]:
    """Leaves out what NumPy and Dask pass only to say "the default"."""
    return {
        name: value
        for name, value in keywords.items()
        if value is not numpy._NoValue  # type: ignore[attr-defined]
        and (value is not None or name not in ("out", "dtype", "keepdims"))
    }


def _lacking(name: str) -> TypeError:
    return TypeError(f"tarry lacks {name}; to run it on the host, convert the array with numpy.asarray")


def _special(ufunc: Any, beside: Array, inputs: tuple[Any, ...]) -> tuple[Any, tuple[Any, ...]]:
    """Tarry's ufunc for one of SciPy's, and its operand in the dtype that SciPy would choose."""
    name = ufunc.__name__
    is_scipys = ufunc is getattr(sys.modules.get("scipy.special"), name, None)
    if name not in _SPECIAL or not is_scipys:
        raise _lacking(f"the ufunc {name}")
    x = as_array(inputs[0], beside)
    dtype, _ = ufunc.resolve_dtypes((x.dtype.__numpy_dtype__, None))
    return getattr(_PACKAGE, _SPECIAL[name]), (asarray(x, dtype), *inputs[1:])


def apply_ufunc(x: Array, ufunc: Any, method: str, inputs: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """Array.__array_ufunc__."""
    own = dispatch_table(_PACKAGE).get(ufunc)
    # An operator between one of NumPy's scalars and an array comes this way, often in a loop.
    if (
        own
        and method == "__call__"
        and not keywords
        and type(inputs[0]) in _dtypes.SCALAR_DTYPES
        and inputs[-1] is x
        and len(inputs) == 2
    ):
        return own(*inputs)
    outs = keywords.pop("out", ())
    if not all(isinstance(each, _KNOWN) for each in (*inputs[: 1 if method == "at" else None], *outs)):
        return NotImplemented
    if ufunc is numpy.matmul and keywords.get("axes") in _AXES_IN_PLACE:
        del keywords["axes"]
    if own is None:
        own, inputs = _special(ufunc, x, inputs)
    if not hasattr(own, method):
        raise _lacking(f"{ufunc.__name__}.{method}")
    if outs:
        keywords["out"] = outs[0] if len(outs) == 1 else outs
    return getattr(own, method)(*inputs, **_given(keywords))


def apply_function(
    x: Array, function: Any, types: Collection[type], arguments: tuple[Any, ...], keywords: dict[str, Any]
) -> Any:
    """Array.__array_function__. A function that Tarry lacks is an error, never a silent copy to the host."""
    if not all(issubclass(each, (_core.ArrayBase, numpy.ndarray)) for each in types):
        return NotImplemented
    own = dispatch_table(_PACKAGE).get(function)
    if own is None:
        raise _lacking(f"{function.__module__}.{function.__name__}")
    if not arguments or any(each is numpy._NoValue for each in arguments):  # type: ignore[attr-defined]
        # The first parameter may have another name in Tarry, and the others have the same.
        signature = inspect.signature(function)
        keywords = signature.bind_partial(*arguments).arguments | keywords
        first = next(iter(signature.parameters))
        arguments = (keywords.pop(first),) if first in keywords else ()
    # NumPy does not pass `like=x` on, and lists must go to x's device too.
    with x.device:
        return own(*arguments, **_given(keywords))
