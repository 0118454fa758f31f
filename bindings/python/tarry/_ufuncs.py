"""NumPy's ufuncs: element-wise functions that take `out`, `where` and `dtype`, and that reduce and scatter."""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

from tarry import _core, _dtypes, _reductions, _scans
from tarry._arithmetic import clip_promoting, diff
from tarry._conversion import as_array, as_arrays, as_operands, asarray
from tarry._creation import arange, full, zeros_like
from tarry._dtypes import Casting, DType
from tarry._histograms import bincount
from tarry._indexing import combine_item, put, take
from tarry._layout import Order, in_order
from tarry._manipulation import concat, distinct_axes, moveaxis, normalize_axis, stack
from tarry._outputs import as_mask, store
from tarry._typing import Axes, DTypeLike, check_target, is_array

if TYPE_CHECKING:
    import inspect

    from tarry._array import Array

# What the engine has for itself. The other reductions and scans are built from the function.
_REDUCTIONS: dict[str, Callable[..., Array]] = {
    "add": _reductions.sum,
    "multiply": _reductions.prod,
    "minimum": _reductions.min,
    "maximum": _reductions.max,
    "logical_and": _reductions.all,
    "logical_or": _reductions.any,
}
_SCANS: dict[str, Callable[..., Array]] = {
    "add": _scans.cumulative_sum,
    "multiply": _scans.cumulative_prod,
    "minimum": _scans.cumulative_min,
    "maximum": _scans.cumulative_max,
    "logical_and": _scans.cumulative_min,
    "logical_or": _scans.cumulative_max,
}
_SCATTERS = ("add", "minimum", "maximum")

# The functions whose operands may be combined in any order, with their identities.
_IDENTITIES: dict[str, Any] = {
    "add": 0, "multiply": 1, "minimum": None, "maximum": None, "fmin": None, "fmax": None,
    "logical_and": True, "logical_or": False, "logical_xor": False,
    "bitwise_and": -1, "bitwise_or": 0, "bitwise_xor": 0,
    "gcd": 0, "hypot": 0, "logaddexp": -math.inf, "logaddexp2": -math.inf,
}  # fmt: skip

# For long slices, a reduction for each costs no more than one scatter of them all. On a GPU that holds only if they
# are few. To measure the length on a CPU, time add.reduceat both ways on 10**6 floats.
_FEW_SLICES, _LONG_SLICE = 256, 512

_PREDICATES = ("equal", "not_equal", "less", "greater", "logical", "is")
_MIXING_DTYPES = ("frexp", "ldexp", "signbit")


def _cast_operand(x: Any, dtype: DType, casting: Casting, name: str) -> Any:
    """A Python number takes any dtype of its kind or a higher one."""
    if is_array(x):
        _dtypes.check_cast(x.dtype, dtype, casting, name)
        return x.astype(dtype, copy=False)
    if _dtypes.result_type(dtype, x) is dtype:
        return x
    _dtypes.check_cast(_dtypes.result_type(x), dtype, casting, name)
    return asarray(x).astype(dtype).item()


def _widest(dtype: DType) -> DType:
    """The float or complex dtype with the most digits, or else the dtype itself."""
    return _dtypes.result_type(dtype, _dtypes.float64) if dtype.kind in "fc" else dtype


def _finite_log2(x: Array) -> Array:
    logs = _core.log2(abs(x))
    return _core.where(_core.isfinite(logs), logs, 0)


def _scaled(x: Array, exponents: Array) -> Array:
    """x * 2**exponents, for a complex x too. Each of three factors is in float64's range, and together they span it."""
    exponents = _core.clip(exponents, -3000, 3000)
    third = _core.round(exponents / 3)
    return x * _core.exp2(third) * _core.exp2(third) * _core.exp2(exponents - 2 * third)


def _as_terms(rows: Array) -> Array:
    """The slices whose sum is the first less all the others."""
    return concat([rows[:1], -rows[1:]])


class Ufunc(_core.UfuncBase):
    """An element-wise function with the keywords and methods of NumPy's. A plain call runs no Python."""

    def __new__(cls, function: Callable[..., Any], nin: int, nout: int = 1) -> Self:
        return super().__new__(cls, function, nin)

    def __init__(self, function: Callable[..., Any], nin: int, nout: int = 1) -> None:
        self._function, self.nin, self.nout = function, nin, nout
        self.__name__ = self.__qualname__ = function.__name__
        self.__doc__, self.__module__ = function.__doc__, "tarry"
        self.identity = _IDENTITIES.get(self.__name__)

    def __repr__(self) -> str:
        return f"<tarry.ufunc {self.__name__}>"

    def __reduce__(self) -> str:
        return self.__name__

    def __getattr__(self, name: str) -> inspect.Signature:
        if name != "__signature__":
            raise AttributeError(f"{self!r} has no attribute {name!r}")
        from inspect import Parameter, Signature, signature

        operands = [
            Parameter(x, Parameter.POSITIONAL_ONLY) for x in (["x"] if self.nin == 1 else ["x1", "x2"])
        ]
        out, *options = list(signature(self._call_with_options).parameters.values())[1:]
        return Signature([*operands, out.replace(kind=Parameter.POSITIONAL_OR_KEYWORD), *options])

    def _call_with_options(
        self,
        *arguments: Any,
        out: Any = None,
        where: Any = True,
        casting: Casting = "same_kind",
        order: Order = "K",
        dtype: DTypeLike = None,
        subok: bool = True,
    ) -> Any:
        """Where nothing is selected and there is no `out`, NumPy's result is unspecified, and Tarry's is 0."""
        operands, outs = arguments[: self.nin], arguments[self.nin :]
        if len(operands) < self.nin or len(outs) > (self.nout if out is None else 0):
            raise TypeError(f"{self.__name__}() takes {self.nin} arguments and `out`, not {len(arguments)}")
        outs = outs or (out if isinstance(out, tuple) else (out,) * (out is not None))
        if len(outs) > self.nout:
            raise ValueError(f"{self.__name__}: `out` has {len(outs)} arrays for {self.nout} results")
        beside = next(filter(is_array, (*operands, *outs, where)), None)
        if beside is None:
            results = self._compute(operands, dtype, casting)
        else:
            with beside.device:
                results = self._compute(operands, dtype, casting)
        stored = []
        for result, target in zip(results, (*outs, *[None] * self.nout), strict=False):
            if target is not None:
                stored.append(store(result, target, broadcasts=True, casting=casting, where=where))
            else:
                kept = result if where is True else _core.where(as_mask(where, result), result, False)
                stored.append(in_order(kept, order))
        return stored[0] if self.nout == 1 else tuple(stored)

    def _compute(self, operands: tuple[Any, ...], dtype: DTypeLike, casting: Casting) -> tuple[Array, ...]:
        name = self.__name__
        dtype = None if dtype is None else _dtypes.as_dtype(dtype)
        if (dtype is not None or casting not in ("same_kind", "unsafe")) and name in _MIXING_DTYPES:
            raise TypeError(f"{name} takes neither `dtype` nor a stricter `casting`")
        if dtype is not None and not name.startswith(_PREDICATES):
            given = [_cast_operand(x, dtype, casting, name) for x in as_operands(*operands)]
            operands = (asarray(given[0], dtype), *given[1:])
        results = self._function(*operands)
        results = results if self.nout > 1 else (results,)
        if dtype not in (None, results[0].dtype):
            raise TypeError(f"{name} gives {results[0].dtype} here, and cannot compute in {dtype}")
        if casting not in ("same_kind", "unsafe"):
            own = [x.dtype for x in as_operands(*operands) if is_array(x)]
            common = _dtypes.result_type(*as_operands(*operands), results[0])
            for each in own or [common]:
                _dtypes.check_cast(each, common, casting, name)
        return results

    def _check_binary(self, method: str) -> None:
        if (self.nin, self.nout) != (2, 1):
            raise ValueError(f"{self.__name__}.{method} needs a function of two operands and one result")

    def _in_own_dtype(self, x: Array, dtype: DTypeLike) -> Array:
        """x in a dtype that the function keeps, so that each result can be the next operand."""
        x = x if dtype is None else x.astype(dtype, copy=False)
        own = self._function(x, x).dtype
        if own is not x.dtype and (dtype is not None or (own.kind == "b" and "logical" not in self.__name__)):
            raise TypeError(f"{self.__name__} gives {own}, and so cannot accumulate in {x.dtype}")
        return x.astype(own, copy=False)

    def _fold(self, rows: Array) -> Array:
        """Combines the slices along the first axis: as a tree, if their order is free."""
        if self.__name__ == "subtract" and len(rows) > 2:
            return _reductions.sum(_as_terms(rows), 0, rows.dtype)
        if self.__name__ not in _IDENTITIES:
            return functools.reduce(self._function, rows)
        while (half := len(rows) // 2) > 0:
            pairs = self._function(rows[:half], rows[half : 2 * half])
            rows = concat([pairs, rows[-1:]]) if len(rows) % 2 else pairs
        return rows[0]

    def reduce(
        self,
        array: Array,
        /,
        axis: Axes = 0,
        dtype: DTypeLike = None,
        out: Array | None = None,
        keepdims: bool = False,
        initial: Any = None,
        where: Any = True,
    ) -> Array:
        """Combine the elements along some axes, as `sum` does for `add`."""
        self._check_binary("reduce")
        name, x = self.__name__, as_array(array)
        axis = None if not x.ndim and axis in (0, -1) else axis
        if name in ("add", "multiply"):
            return _REDUCTIONS[name](x, axis, dtype, out, keepdims, initial, where)
        x = self._in_own_dtype(x, dtype if name in _REDUCTIONS else _reductions.accumulator(x, dtype, out))
        if name in ("minimum", "maximum"):
            return _REDUCTIONS[name](x, axis, out, keepdims, initial, where)
        if name in _REDUCTIONS and initial is None:
            return _REDUCTIONS[name](x, axis, out, keepdims, where=where)
        axes = list(range(x.ndim)) if axis is None else sorted(distinct_axes(axis, x.ndim))
        if len(axes) > 1 and name not in _IDENTITIES:
            raise ValueError(f"{name}.reduce depends on the order of the elements, so it takes one axis")
        result = self._fold(self._rows(x, axes, initial, where))
        shape = [1 if each in axes else extent for each, extent in enumerate(x.shape)]
        return store(_core.copy(result.reshape(shape) if keepdims else result), out)

    def _rows(self, x: Array, axes: list[int], initial: Any, where: Any) -> Array:
        """What a reduction combines, along one first axis."""
        identity = None if self.identity is None else asarray(self.identity, device=x.device).astype(x.dtype)
        if where is not True:
            if identity is None:
                raise ValueError(f"{self.__name__}.reduce has no identity, so it takes no `where`")
            x = _core.where(_core.broadcast_to(as_mask(where, x), x.shape), x, identity)
        moved = moveaxis(x, axes, range(len(axes)))
        rows = moved.reshape(math.prod(moved.shape[: len(axes)]), *moved.shape[len(axes) :])
        if (first := identity if initial is None else initial) is not None:
            rows = concat([full((1, *rows.shape[1:]), first, x.dtype, device=x.device), rows])
        if not len(rows):
            raise ValueError(f"{self.__name__}.reduce has no identity, so it needs an element or `initial`")
        return rows

    def accumulate(
        self, array: Array, /, axis: int = 0, dtype: DTypeLike = None, out: Array | None = None
    ) -> Array:
        """The running results along an axis, as `cumsum` gives for `add`."""
        self._check_binary("accumulate")
        name, x = self.__name__, as_array(array)
        axis = normalize_axis(0 if axis is None and x.ndim == 1 else axis, x.ndim)
        if name in ("add", "multiply"):
            return _SCANS[name](x, axis=axis, dtype=dtype, out=out)
        x = self._in_own_dtype(x, dtype if name in _SCANS else _reductions.accumulator(x, dtype, out))
        if name in _SCANS:
            return store(_SCANS[name](x, axis=axis), out)
        rows = moveaxis(x, axis, 0)
        if name in _IDENTITIES:
            for shift in (1 << step for step in range(max(len(rows) - 1, 0).bit_length())):
                rows = concat([rows[:shift], self._function(rows[:-shift], rows[shift:])])
        elif name == "subtract" and len(rows) > 2:
            rows = _scans.cumulative_sum(_as_terms(rows), axis=0, dtype=rows.dtype)
        elif len(rows):
            rows = stack(list(itertools.accumulate(rows, self._function)))
        return store(_core.copy(moveaxis(rows, 0, axis)), out)

    def reduceat(
        self, array: Array, /, indices: Any, axis: int = 0, dtype: DTypeLike = None, out: Array | None = None
    ) -> Array:
        """`reduce` over each slice from one index to the next. The indices are read, which waits for them."""
        self._check_binary("reduceat")
        rows = moveaxis(as_array(array), axis, 0)
        starts = as_array(indices, rows).tolist()
        if not all(0 <= start < len(rows) for start in starts):
            raise IndexError(f"{self.__name__}.reduceat: an index is outside an extent of {len(rows)}")
        return store(_core.copy(moveaxis(self._reduce_slices(rows, starts, dtype), 0, axis)), out)

    def _reduce_slices(self, rows: Array, starts: list[int], dtype: DTypeLike) -> Array:
        lengths = set(map(operator.sub, starts[1:], starts))
        is_rising = min(lengths, default=0) > 0
        if is_rising and len(lengths) == 1:
            even = rows[starts[0] : starts[-1]].reshape(len(starts) - 1, *lengths, *rows.shape[1:])
            return concat([self.reduce(even, 1, dtype), self.reduce(rows[starts[-1] :], 0, dtype)[None]])
        are_many = len(starts) > len(rows) / _LONG_SLICE or (
            len(starts) > _FEW_SLICES and rows.device != "cpu"
        )
        if is_rising and are_many and self.__name__ in _SCATTERS:
            return self._reduce_runs(rows, starts, dtype)
        ends = (max(end, start + 1) for start, end in itertools.pairwise([*starts, len(rows)]))
        return stack(
            [self.reduce(rows[start:end], 0, dtype) for start, end in zip(starts, ends, strict=True)]
        )

    def _reduce_runs(self, rows: Array, starts: list[int], dtype: DTypeLike) -> Array:
        """Slices that follow one another take one scatter, however many they are."""
        own = self.reduce(rows[:1], 0, dtype).dtype
        rows = rows.astype(own, copy=False)
        if self.__name__ == "add":  # a scatter may add in order, which would lose a long slice's digits
            rows = rows.astype(_widest(own), copy=False)
        firsts = as_array(starts, rows)
        totals = (
            zeros_like(rows[: len(starts)]) if self.__name__ == "add" else take(rows, firsts, 0, mode="clip")
        )
        runs = _core.searchsorted(firsts[1:], arange(starts[0], len(rows), device=rows.device), True)
        self.at(totals, runs, rows[starts[0] :])
        return totals.astype(own, copy=False)

    def outer(self, a: Array, b: Array, /, **options: Any) -> Any:
        """The function of each element of a with each of b, in an array with the axes of both."""
        if self.nin != 2:
            raise ValueError(f"{self.__name__}.outer needs a function of two operands")
        a, b = as_arrays(a, b)
        return self(a.reshape(a.shape + (1,) * b.ndim), b, **options)

    def at(self, x: Array, key: Any, values: Any = None, /) -> None:
        """Apply the function to x[key] in place. Unlike in `x[key] += values`, a repeated index counts each time."""
        name = self.__name__
        check_target(x, f"{name}.at")
        if (values is None) != (self.nin == 1) or self.nout != 1:
            raise ValueError(f"{name}.at takes values if, and only if, the function has two operands")
        others = [] if values is None else [as_array(values, x, name)]
        own = self._function(*(each.reshape(-1)[:0] for each in (x, *others))).dtype
        if name not in _SCATTERS or not all(each.dtype.kind in "iu" for each in (x, *others)):
            _dtypes.check_cast(
                own, _dtypes.int64 if x.dtype.kind in "iu" else x.dtype, "same_kind", f"{name}.at"
            )
        if name not in (*_SCATTERS, "subtract"):
            self._at_sorted(x, key, others, own)
            return
        values = others[0]
        if name in ("minimum", "maximum") and x.dtype.kind in "iu" and values.dtype.kind in "iu":
            # A value beyond x's dtype must not wrap before it is compared.
            limits = _dtypes.iinfo(x.dtype)
            values = clip_promoting(values, limits.min, limits.max)
        values = values.astype(x.dtype, copy=False)
        combine_item(x, key, *((-values, "add") if name == "subtract" else (values, name)))

    def _at_sorted(self, x: Array, key: Any, others: list[Array], own: DType) -> None:
        """Sorts the indices, so that the values for each element form a run, in their given order."""
        places = arange(x.size, device=x.device).reshape(x.shape)[key]
        lists = [_core.broadcast_to(each, places.shape).reshape(-1) for each in (places, *others)]
        if not places.size:
            return
        order = lists[0].argsort(stable=True)
        places, *values = (take(each, order, mode="clip") for each in lists)
        ends, borders = full(1, True, device=x.device), places[1:] != places[:-1]
        positions = arange(places.size, device=x.device)
        ranks = positions - _scans.cumulative_max(positions * concat([ends, borders]))  # within a run
        _core.eval(places, ranks, *values)
        if self.__name__ in _IDENTITIES:
            is_last, wide = concat([borders, ends]), values[0].astype(_widest(own))
            if self.__name__ == "multiply" and own.kind in "fc":
                self._multiply_runs(x, places[is_last], wide, ranks, is_last)
            else:
                self._apply_at(x, places[is_last], self._scan_runs(wide, ranks)[is_last])
            return
        # The order matters, so each round takes the values of one rank.
        order = ranks.argsort(stable=True)
        lists = [take(each, order, mode="clip") for each in (places, *values)]
        _core.eval(*lists)
        for start, end in itertools.pairwise([0, *bincount(ranks).cumsum().tolist()]):
            self._apply_at(x, *(each[start:end] for each in lists))

    def _multiply_runs(self, x: Array, places: Array, values: Array, ranks: Array, is_last: Array) -> None:
        """The values alone may overflow where they would not with x's element. So each is scaled by a power of two
        that keeps every running product near 1, and the whole power is applied at the end."""
        exponents = _core.round(_scans.cumulative_sum(_finite_log2(values)))
        _core.eval(exponents)
        fractions = self._scan_runs(_scaled(values, -diff(exponents, prepend=0)), ranks)[is_last]
        elements = take(x, places, mode="clip").astype(values.dtype)
        # Only an element near an end of the range is scaled, since a complex one could lose its smaller part.
        logs = _core.round(_finite_log2(elements))
        excess = logs - _core.clip(logs, -1000, 1000)
        powers = excess + diff(exponents[is_last], prepend=0)
        products = _scaled(_scaled(elements, -excess) * fractions, powers)
        put(x, places, products.astype(x.dtype), mode="clip")

    def _scan_runs(self, values: Array, ranks: Array) -> Array:
        """The running results within each run. Each step doubles how many values they cover."""
        for shift in (1 << step for step in range(int(ranks.max()).bit_length())):
            later = values[shift:]
            combined = _core.where(ranks[shift:] >= shift, self._function(values[:-shift], later), later)
            _core.eval(values := concat([values[:shift], combined]))
        return values

    def _apply_at(self, x: Array, places: Array, *values: Array) -> None:
        """At distinct indices into the flattened array."""
        put(x, places, self._function(take(x, places, mode="clip"), *values).astype(x.dtype), mode="clip")


def ufunc_of(nin: int, nout: int = 1) -> Callable[[Callable[..., Any]], Ufunc]:
    """Makes a ufunc of a function that is built from others."""
    return lambda function: Ufunc(function, nin, nout)
