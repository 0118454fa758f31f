"""NumPy's `out` argument: storing a result in an array that the caller gives."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from tarry import _core, _dtypes
from tarry._conversion import as_array, asarray, check_plain_arithmetic
from tarry._dtypes import Casting
from tarry._typing import is_array

if TYPE_CHECKING:
    from tarry._array import Array


def check_output(out: Any) -> None:
    """NumPy's arrays are outputs too, as in `ndarray += x`."""
    numpy = sys.modules.get("numpy")
    if not (is_array(out) or (numpy and isinstance(out, numpy.ndarray))):
        raise TypeError(f"out must be an array, not {type(out)}")
    check_plain_arithmetic(out, "out")


def as_mask(where: Any, beside: Array) -> Array:
    """NumPy's `where` argument as an array. One that has a dtype must already be bool."""
    mask = as_array(where, beside, "where")
    if mask.dtype.kind != "b" and hasattr(where, "dtype"):
        raise TypeError(f"where: a mask holds bools, not {mask.dtype}")
    return mask.astype(_dtypes.bool, copy=False)


def store(
    result: Array, out: Any, *, broadcasts: bool = False, casting: Casting = "same_kind", where: Any = True
) -> Array:
    """The result; or if there is an `out`, that array, once the result has been written to it."""
    if out is None:
        return result
    if (
        where is True
        and type(out) is type(result)
        and out.dtype is result.dtype
        and out.shape == result.shape
        and casting == "same_kind"
    ):
        out[...] = result
        return out
    check_output(out)
    dtype = _dtypes.of_elements(out.dtype)
    _dtypes.check_cast(result.dtype, dtype, casting, "out")
    if result.shape != out.shape and not broadcasts:
        raise ValueError(f"out: a result of shape {result.shape} cannot be stored in shape {out.shape}")
    # Assignment alone would also drop leading axes of extent 1.
    values = _core.broadcast_to(result.astype(dtype, copy=False), out.shape)
    if where is not True:
        mask = _core.broadcast_to(as_mask(where, values), out.shape)
        values = _core.where(mask, values, asarray(out, device=values.device))
    out[...] = values
    return out
