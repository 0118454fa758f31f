"""NumPy's functions that call the user's Python for each row or element, and its settings for float errors."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Collection, Iterator
from typing import TYPE_CHECKING, Any

from tarry._conversion import as_array, asarray
from tarry._grids import ndindex
from tarry._manipulation import broadcast_arrays, moveaxis, normalize_axis, stack
from tarry._typing import DTypeLike

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = ["apply_along_axis", "errstate", "seterr", "vectorize"]

_FLOAT_ERRORS = ("divide", "over", "under", "invalid")


def apply_along_axis(func1d: Callable[..., Any], axis: int, arr: Array, *args: Any, **kwargs: Any) -> Array:
    """A function of each vector along an axis, whose place the axes of its results take."""
    x = as_array(arr)
    axis = normalize_axis(axis, x.ndim)
    rows = moveaxis(x, axis, -1)
    results = [as_array(func1d(rows[index], *args, **kwargs), x) for index in ndindex(rows.shape[:-1])]
    if not results:
        raise ValueError(f"apply_along_axis: shape {x.shape} has no vector to call the function on")
    own = results[0]
    stacked = stack(results, dtype=own.dtype, casting="unsafe").reshape(rows.shape[:-1] + own.shape)
    return moveaxis(stacked, range(-own.ndim, 0), range(axis, axis + own.ndim))


def vectorize(
    pyfunc: Callable[..., Any],
    otypes: list[DTypeLike] | None = None,
    *,
    excluded: Collection[int | str] | None = None,
) -> Callable[..., Any]:
    """A function of arrays that calls `pyfunc` on the host for each element, as slowly as NumPy's does.

    The dtypes of its results are `otypes`, or those of the first call's. The arguments whose positions
    or names are in `excluded` are passed as they are. `Operation` is the fast way.
    """

    @functools.wraps(pyfunc)
    def vectorized(*arguments: Any, **keywords: Any) -> Any:
        given: dict[Any, Any] = dict(enumerate(arguments)) | keywords
        varied = [key for key in given if key not in (excluded or ())]
        if not varied:
            return pyfunc(*arguments, **keywords)

        def call(*row: Any) -> Any:
            values = list((given | dict(zip(varied, row, strict=True))).values())
            return pyfunc(
                *values[: len(arguments)], **dict(zip(keywords, values[len(arguments) :], strict=True))
            )

        arrays = broadcast_arrays(*(given[key] for key in varied))
        results = list(map(call if keywords or excluded else pyfunc, *(x.ravel().tolist() for x in arrays)))
        if not results and otypes is None:
            raise ValueError("vectorize: an empty array needs `otypes`")
        is_several = isinstance(results[0], tuple) if results else len(otypes or ()) > 1
        columns = (list(zip(*results, strict=True)) or [()] * len(otypes or ())) if is_several else [results]
        dtypes = otypes or [asarray(column[0]).dtype for column in columns]
        outputs = tuple(
            asarray(column, dtype, device=arrays[0].device).reshape(arrays[0].shape)
            for column, dtype in zip(columns, dtypes, strict=True)
        )
        return outputs if is_several else outputs[0]

    return vectorized


def seterr(
    all: str | None = None,
    divide: str | None = None,
    over: str | None = None,
    under: str | None = None,
    invalid: str | None = None,
) -> dict[str, str]:
    """Tarry always ignores floating-point errors, so that is the only setting that it takes."""
    for action in {all, divide, over, under, invalid} - {None, "ignore"}:
        raise ValueError(f"tarry always ignores floating-point errors, and cannot {action!r} on them")
    return dict.fromkeys(_FLOAT_ERRORS, "ignore")


@contextlib.contextmanager
def errstate(**settings: str) -> Iterator[None]:
    """`seterr` as a context or a decorator."""
    seterr(**settings)
    yield
