"""Leaving a call to a container, such as a column of pandas, wherever NumPy does.

A container has labels and rules of its own: its reductions skip NaN, and its arithmetic matches labels. Converting
it would give another answer with no error.
"""

from __future__ import annotations

import sys
from typing import Any

from tarry._conversion import asarray
from tarry._outputs import store
from tarry._typing import is_array


def is_container(value: Any) -> bool:
    """Whether its class takes over NumPy's ufuncs. An array of any library has DLPack too."""
    return (
        not hasattr(value, "__dlpack__")
        and getattr(value, "__array_ufunc__", None) is not None
        and "numpy" in sys.modules
    )


def call_numpy(name: str, *arguments: Any, keepdims: bool = False, where: Any = True, **options: Any) -> Any:
    """NumPy's function, with only the options that were given, since a container may refuse the others."""
    # Tarry's arrays, as `out` or `where`, would send the call back here.
    if is_array(out := options.get("out")):
        result = call_numpy(name, *arguments, keepdims=keepdims, where=where, **options | {"out": None})
        return store(asarray(result), out, broadcasts=name == "clip")
    where = sys.modules["numpy"].asarray(where) if is_array(where) else where
    options |= {"keepdims": keepdims or None, "where": None if where is True else where}
    given = {option: value for option, value in options.items() if value is not None}
    return getattr(sys.modules["numpy"], name)(*arguments, **given)


def try_ufunc(ufunc: Any, arguments: tuple[Any, ...], options: dict[str, Any] | None) -> Any:
    """NumPy's result for a container, or NotImplemented if the call is Tarry's."""
    if not any(map(is_container, arguments)) or not hasattr(sys.modules["numpy"], ufunc.__name__):
        return NotImplemented
    options = options or {}
    if any(map(is_array, options.values())):
        return NotImplemented
    return call_numpy(ufunc.__name__, *arguments, **options)
