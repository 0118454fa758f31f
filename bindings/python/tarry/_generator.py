"""NumPy's Generator, over the engine's random arrays. The distributions are NumPy's, and the numbers are not."""

from __future__ import annotations

import builtins
import itertools
import math
import operator
import os
from collections.abc import Callable, MutableSequence
from typing import TYPE_CHECKING, Any, TypeAlias

from tarry import _core, _distributions, _draws, _dtypes, linalg
from tarry._conversion import as_array, as_arrays, as_operands, asarray, to_bytes
from tarry._creation import arange, full
from tarry._devices import on
from tarry._indexing import take, take_along_axis
from tarry._manipulation import broadcast_shapes, normalize_axis, stack
from tarry._outputs import store
from tarry._scans import cumulative_max
from tarry._sorting import searchsorted, top_k
from tarry._typing import DTypeLike, Integers, as_integers, is_array

if TYPE_CHECKING:
    from tarry._array import Array

Size: TypeAlias = Integers | None
# An array, or one of Python's numbers if there is no size and no parameter has axes.
Draw: TypeAlias = "Array | Any"

_WORD = (1 << 64) - 1
_FEW_BYTES = 1 << 28  # any device holds these, so a smaller draw does not pay for asking
_GREATEST_COUNT = 1e12  # beyond this, lgamma's rounding would show in the counts


def _mix(state: int, word: int) -> int:
    """A step of SplitMix64, so that neighbouring seeds and draws give unrelated keys."""
    z = (state + (word + 1) * 0x9E3779B97F4A7C15) & _WORD
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & _WORD
    z = (z ^ z >> 27) * 0x94D049BB133111EB & _WORD
    return z ^ z >> 31


class SeedSequence:
    """A seed that spawns independent ones, as for the workers of a parallel job. With none, the system gives one."""

    __module__ = "tarry.random"

    def __init__(self, entropy: Integers | None = None, *, spawn_key: Integers = ()) -> None:
        if entropy is None:
            import secrets

            entropy = secrets.randbits(128)
        self.entropy, self.spawn_key, self.n_children_spawned = entropy, as_integers(spawn_key), 0
        _key(self)  # checks them

    def __repr__(self) -> str:
        return f"SeedSequence({self.entropy}, spawn_key={self.spawn_key})"

    def spawn(self, n_children: int) -> list[SeedSequence]:
        """New, independent seeds."""
        if _core.is_recording():
            _draws.note("seeded draw")
        numbers = range(self.n_children_spawned, self.n_children_spawned + n_children)
        self.n_children_spawned += len(numbers)
        return [SeedSequence(self.entropy, spawn_key=(*self.spawn_key, number)) for number in numbers]


Seed: TypeAlias = "Integers | SeedSequence"


def _key(seed: Any, key: int = 0) -> int:
    if hasattr(seed, "spawn_key"):  # NumPy's SeedSequence too
        key = _key(seed.entropy)
        # The complement sets a child apart from a longer list of integers.
        return _key(seed.spawn_key, key ^ _WORD) if seed.spawn_key else key
    for integer in as_integers(seed):
        if integer < 0:
            raise ValueError(f"a seed must not be negative, and is {integer}")
        for shift in range(0, integer.bit_length() or 1, 64):
            key = _mix(key, integer >> shift & _WORD)
    return key


def _require(holds: Any, message: str) -> None:
    """A condition on array parameters is read, which waits for them."""
    if not (holds.all() if is_array(holds) else holds):
        raise ValueError(message)


def _broadcast(size: Size, *parameters: Any) -> tuple[Any, ...]:
    """The result's shape, and then each parameter as a number or an array."""
    operands = as_operands(*parameters)
    shapes = [each.shape for each in operands if is_array(each)]
    shape = broadcast_shapes(*shapes) if size is None else as_integers(size)
    if broadcast_shapes(shape, *shapes) != shape:
        raise ValueError(f"parameters of shapes {shapes} do not broadcast to the size {shape}")
    return shape, *operands


def _drawn(values: Draw, size: Size) -> Draw:
    """With no size, a result with no axes is one of Python's numbers, or a scalar if it has no value yet."""
    if size is not None or not is_array(values) or values.ndim:
        return values
    try:
        return values.item()
    except ValueError:
        if not _core.is_recording():
            raise
    _draws.note("scalar")
    return values[()]


def _is_real_number(value: Any) -> bool:
    return isinstance(value, (int, float)) or bool(_dtypes.of_numpy_scalar(value) and value.dtype.kind != "c")


def _for_numbers_too(name: str) -> Callable[[Draw], Draw]:
    """An element-wise function that keeps a float on the host, unless Python refuses to give an infinity."""
    of_number, of_array = getattr(math, name), getattr(_core, name)

    def apply(x: Draw) -> Draw:
        try:
            return of_number(x) if type(x) is float else of_array(x)
        except (ValueError, OverflowError):
            return of_array(x)

    return apply


_exp, _expm1, _log, _log1p, _sqrt, _tan = map(
    _for_numbers_too, ("exp", "expm1", "log", "log1p", "sqrt", "tan")
)


class Generator:
    """A stream of random arrays on the current device, with the methods of NumPy's. `default_rng` makes one.

    Each draw takes the next key of the stream. It is lazy unless its docstring says that it waits. As in NumPy,
    a draw with no size, whose parameters have no axes, is one of Python's numbers.
    """

    __module__ = "tarry.random"
    # A recorded function does not search these slots, and so does not take the count for an outside iterator.
    __slots__ = ("_draws", "_is_local", "_is_seeded", "_key")

    def __init__(self, seed: Seed | None = None) -> None:
        self._is_seeded = seed is not None
        # One that a recorded function makes for itself is meant to start again at every call.
        self._is_local = _core.is_recording()
        self._key = int.from_bytes(os.urandom(8)) if seed is None else _key(seed)
        self._draws = itertools.count()

    def __getstate__(self) -> tuple[bool, int, int]:
        self._draws = itertools.count(position := next(self._draws))
        return self._is_seeded, self._key, position

    def __setstate__(self, state: tuple[bool, int, int]) -> None:
        self._is_seeded, self._key, self._draws = state[0], state[1], itertools.count(state[2])
        self._is_local = False

    def _is_unseeded(self) -> bool:
        return not self._is_seeded

    def _next_key(self) -> int:
        if not _core.is_recording():
            self._is_local = False
        elif not self._is_seeded:
            _draws.note_fresh_draw(self._is_unseeded)
            return _core.fresh_seed()
        elif not self._is_local:
            _draws.note("seeded draw")
        return _mix(self._key, next(self._draws))

    def _has_values(self) -> bool:
        """False while its draws are recorded, to be made afresh at each call."""
        return self._is_seeded or not _core.is_recording()

    def _is_on_host(self, size: Size, *parameters: Any) -> bool:
        return size is None and self._has_values() and all(map(_is_real_number, parameters))

    def _one_uniform(self) -> float:
        """In (0, 1]."""
        return ((self._next_key() >> 11) + 1) * 2.0**-53

    def _one_standard(self, is_normal: bool) -> float:
        return _distributions.one_normal(self._one_uniform) if is_normal else 1 - self._one_uniform()

    def spawn(self, n_children: int) -> list[Generator]:
        """New, independent generators."""
        children = [Generator(self._next_key()) for _ in range(n_children)]
        for child in children:
            child._is_seeded = self._is_seeded
        return children

    def _floats(
        self, is_normal: bool, size: Size, dtype: DTypeLike = float, out: Array | None = None
    ) -> Draw:
        if (
            out is None
            and self._is_on_host(size)
            and (dtype is float or _dtypes.as_dtype(dtype) is _dtypes.float64)
        ):
            return self._one_standard(is_normal)
        shape = (() if out is None else out.shape) if size is None else size
        values = _core.random_floats(is_normal, self._next_key(), shape, dtype)
        return _drawn(values, size) if out is None else store(values, out, casting="no")

    def _uniform_like(self, x: Draw) -> Draw:
        """In (0, 1], so that it has a logarithm."""
        if not is_array(x):
            return self._one_uniform()
        with x.device:
            return 1 - self._floats(False, x.shape)

    def _normal_like(self, x: Draw) -> Draw:
        if not is_array(x):
            return self._one_standard(True)
        with x.device:
            return self._floats(True, x.shape)

    def _standard(self, is_normal: bool, size: Size, *parameters: Any) -> tuple[Any, ...]:
        """A draw in [0, 1) or a normal one, in the result's shape and on its device; and then the parameters."""
        if self._is_on_host(size, *parameters):
            return self._one_standard(is_normal), *map(float, parameters)
        shape, *operands = _broadcast(size, *parameters)
        with on(next((each.device for each in operands if is_array(each)), None)):
            return self._floats(is_normal, shape), *operands

    def _spread(self, size: Size, *parameters: Any) -> list[Any]:
        """The parameters as float64 arrays of the result's shape, or as floats for a draw on the host."""
        if self._is_on_host(size, *parameters):
            return list(map(float, parameters))
        shape, *operands = _broadcast(size, *parameters)
        with on(next((each.device for each in operands if is_array(each)), None)):
            spread = [full(shape, each, float) for each in operands]
        # Checking the parameters takes a pass over the whole shape.
        x = spread[0]
        if x.nbytes > _FEW_BYTES and x.nbytes > x.device.memory()["total_bytes"]:
            raise MemoryError(f"a draw of shape {x.shape} does not fit in the memory of {x.device}")
        return spread

    def random(self, size: Size = None, dtype: DTypeLike = float, out: Array | None = None) -> Draw:
        """Uniform in [0, 1)."""
        return self._floats(False, size, dtype, out)

    def standard_normal(self, size: Size = None, dtype: DTypeLike = float, out: Array | None = None) -> Draw:
        """Normal with mean 0 and variance 1."""
        return self._floats(True, size, dtype, out)

    def standard_exponential(self, size: Size = None, dtype: DTypeLike = float) -> Draw:
        """Exponential with mean 1."""
        return -_log1p(-self.random(size, dtype))

    def standard_cauchy(self, size: Size = None) -> Draw:
        """Cauchy with median 0 and scale 1."""
        return _tan(math.pi * (self.random(size) - 0.5))

    def integers(
        self,
        low: Any,
        high: Any = None,
        size: Size = None,
        dtype: DTypeLike = _dtypes.int64,
        endpoint: bool = False,
    ) -> Draw:
        """Uniform over the integers from low to high, which is left out unless `endpoint`. One bound is `high`.

        A single one is a scalar, unless the dtype is Python's `int` or `bool`.
        """
        low, high = (0, low) if high is None else (low, high)
        fits = type(low) is type(high) is int and -(1 << 63) <= low < high + endpoint <= 1 << 63
        if dtype is int and fits and self._is_on_host(size):
            return low + ((self._next_key() << 64 | self._next_key()) * (high + endpoint - low) >> 128)
        values = self._integers(low, high, size, dtype, endpoint)
        if dtype is int or dtype is bool:
            return _drawn(values, size)
        return values[()] if size is None and not values.ndim else values

    def _integers(self, low: Any, high: Any, size: Size, dtype: DTypeLike, endpoint: bool) -> Array:
        if _dtypes.as_dtype(dtype).kind == "b":
            _require(0 <= low and high + endpoint <= 2, "integers: the bounds do not fit in bool")
            return self._integers(low, high, size, _dtypes.uint8, endpoint).astype(dtype)
        shape, first, stop = _broadcast(size, low, high)
        if not any(getattr(bound, "ndim", 0) for bound in (first, stop)):
            return draw_integers(int(first), int(stop), self._next_key(), shape, dtype, endpoint)
        limits, last = _dtypes.iinfo(dtype), stop - (not endpoint)
        _require(
            (first >= limits.min) & (last <= limits.max), f"integers: the bounds do not fit in {limits.dtype}"
        )
        _require(first <= stop if endpoint else first < stop, "integers: a range is empty")
        with (first if is_array(first) else last).device:
            first, last = (as_array(bound).astype(_dtypes.uint64) for bound in (first, last))
            _require(
                last - first < 1 << 40, "integers: with arrays of bounds, a range holds under 2**40 integers"
            )
            words = draw_integers(0, 1 << 64, self._next_key(), shape, _dtypes.uint64, False)
        return (first + words % (last - first + 1)).astype(dtype)

    def bytes(self, length: int) -> builtins.bytes:
        """So many random bytes, on the host."""
        return builtins.bytes(to_bytes(self.integers(256, size=length, dtype=_dtypes.uint8), _dtypes.uint8))

    def uniform(self, low: Any = 0.0, high: Any = 1.0, size: Size = None) -> Draw:
        """Uniform from low up to high."""
        u, low, high = self._standard(False, size, low, high)
        return _drawn(low + (high * 1.0 - low) * u, size)

    def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Size = None) -> Draw:
        """Normal with mean `loc` and standard deviation `scale`."""
        x, loc, scale = self._standard(True, size, loc, scale)
        _require(scale >= 0, "normal: the scale must not be negative")
        return _drawn(loc + scale * x, size)

    def lognormal(self, mean: Any = 0.0, sigma: Any = 1.0, size: Size = None) -> Draw:
        """The exponential of a normal draw."""
        return _drawn(_exp(self.normal(mean, sigma, size)), size)

    def _exponential(self, name: str, size: Size, positive: Any, *others: Any) -> tuple[Any, ...]:
        """A standard exponential draw, which is never 0, and the parameters, of which the first has no sign."""
        u, positive, *rest = self._standard(False, size, positive, *others)
        _require(positive >= 0, f"{name}: the scale or shape must not be negative")
        return -_log1p(-(_core.maximum if is_array(u) else max)(u, 2.0**-54)), positive, *rest

    def exponential(self, scale: Any = 1.0, size: Size = None) -> Draw:
        """Exponential with mean `scale`."""
        x, scale = self._exponential("exponential", size, scale)
        return _drawn(scale * x, size)

    def laplace(self, loc: Any = 0.0, scale: Any = 1.0, size: Size = None) -> Draw:
        """Double exponential about `loc`."""
        x, scale, loc = self._exponential("laplace", size, scale, loc)
        return _drawn(loc + scale * _core.copysign(x, self._normal_like(x)), size)

    def logistic(self, loc: Any = 0.0, scale: Any = 1.0, size: Size = None) -> Draw:
        """Logistic about `loc`."""
        x, scale, loc = self._exponential("logistic", size, scale, loc)
        return _drawn(loc + scale * _log(_expm1(x)), size)

    def gumbel(self, loc: Any = 0.0, scale: Any = 1.0, size: Size = None) -> Draw:
        """Gumbel's distribution of maxima, with mode `loc`."""
        x, scale, loc = self._exponential("gumbel", size, scale, loc)
        return _drawn(loc - scale * _log(x), size)

    def rayleigh(self, scale: Any = 1.0, size: Size = None) -> Draw:
        """Rayleigh with mode `scale`."""
        x, scale = self._exponential("rayleigh", size, scale)
        return _drawn(scale * _sqrt(2 * x), size)

    def weibull(self, a: Any, size: Size = None) -> Draw:
        """Weibull with shape a."""
        x, a = self._exponential("weibull", size, a)
        return _drawn(_core.exp(_core.log(x) / a) * (a > 0), size)

    def pareto(self, a: Any, size: Size = None) -> Draw:
        """Pareto of the second kind, or Lomax, with shape a."""
        x, a = self._exponential("pareto", size, a)
        _require(a > 0, "pareto: the shape must be positive")
        return _drawn(_expm1(x / a), size)

    def geometric(self, p: Any, size: Size = None) -> Draw:
        """How many trials it takes to succeed, each with probability p."""
        x, p = self._exponential("geometric", size, p)
        _require((p > 0) & (p <= 1), "geometric: p must be above 0 and at most 1")
        x, p = as_arrays(x, p)
        return _drawn(_core.maximum(_core.ceil(x / -_core.log1p(-p.astype(float))), 1).astype(int), size)

    def triangular(self, left: Any, mode: Any, right: Any, size: Size = None) -> Draw:
        """With a density that rises from left to the mode, and falls to right."""
        u, left, mode, right = self._standard(False, size, left, mode, right)
        _require(
            (left <= mode) & (mode <= right) & (left < right), "triangular: left, mode and right must ascend"
        )
        width = right - left
        rising, falling = _core.sqrt(u * width * (mode - left)), _core.sqrt((1 - u) * width * (right - mode))
        return _drawn(_core.where(u * width < mode - left, left + rising, right - falling), size)

    def standard_gamma(self, shape: Any, size: Size = None, dtype: DTypeLike = float) -> Draw:
        """Gamma with scale 1. It waits, as do the distributions that are built on it."""
        (shapes,) = self._spread(size, shape)
        _require(shapes >= 0, "gamma: the shape must not be negative")
        if isinstance(shapes, float):
            number = _distributions.one_gamma(self._one_uniform, shapes)
            return number if dtype is float else asarray(number, dtype).item()
        return _drawn(_distributions.gamma(self._uniform_like, self._normal_like, shapes).astype(dtype), size)

    def gamma(self, shape: Any, scale: Any = 1.0, size: Size = None) -> Draw:
        """Gamma with mean shape * scale. It waits."""
        shape, scale = self._spread(size, shape, scale)
        _require(scale >= 0, "gamma: the scale must not be negative")
        return _drawn(scale * self.standard_gamma(shape), size)

    def _log_gamma(self, shape: Draw) -> Draw:
        """The logarithm of a gamma draw, which for a tiny shape would itself underflow."""
        _require(shape > 0, "the parameters must be positive")
        return _log(self.standard_gamma(shape + 1)) + _log(self._uniform_like(shape)) / shape

    def beta(self, a: Any, b: Any, size: Size = None) -> Draw:
        """Beta with mean a / (a + b). It waits."""
        first, second = map(self._log_gamma, self._spread(size, a, b))
        return _drawn(1 / (1 + _exp(second - first)), size)

    def dirichlet(self, alpha: Any, size: Size = None) -> Array:
        """Shares that sum to 1 along a new last axis. It waits."""
        alpha = as_array(alpha)
        _require(alpha.ndim == 1, "dirichlet: alpha must be a vector")
        logs = self._log_gamma(*self._spread((*as_integers(() if size is None else size), alpha.size), alpha))
        shares = _core.exp(logs - logs.max(-1, keepdims=True))
        return shares / shares.sum(-1, keepdims=True)

    def chisquare(self, df: Any, size: Size = None) -> Draw:
        """Chi-squared with df degrees of freedom. It waits."""
        (df,) = self._spread(size, df)
        _require(df > 0, "the degrees of freedom must be positive")
        return 2 * self.standard_gamma(df / 2, size)

    def standard_t(self, df: Any, size: Size = None) -> Draw:
        """Student's t with df degrees of freedom. It waits."""
        (df,) = self._spread(size, df)
        return _drawn(self._normal_like(df) * _core.rsqrt(self.chisquare(df) / df), size)

    def f(self, dfnum: Any, dfden: Any, size: Size = None) -> Draw:
        """The ratio of two chi-squared draws, each over its degrees of freedom. It waits."""
        above, below = self._spread(size, dfnum, dfden)
        return _drawn(_core.divide(self.chisquare(above) / above, self.chisquare(below) / below), size)

    def poisson(self, lam: Any = 1.0, size: Size = None) -> Draw:
        """Poisson with mean lam, of at most 1e12. It waits."""
        (lam,) = self._spread(size, lam)
        _require((lam >= 0) & (lam <= _GREATEST_COUNT), "poisson: the mean must be from 0 to 1e12")
        if isinstance(lam, float):
            return _distributions.one_poisson(self._one_uniform, lam)
        return _drawn(_distributions.poisson(self._uniform_like, lam), size)

    def binomial(self, n: Any, p: Any, size: Size = None) -> Draw:
        """How many of n trials succeed, each with probability p. n is at most 1e12. It waits."""
        n, p = self._spread(size, n, p)
        _require(
            (n >= 0) & (n <= _GREATEST_COUNT) & (n % 1 == 0), "binomial: n must be an integer from 0 to 1e12"
        )
        _require((p >= 0) & (p <= 1), "binomial: p must be from 0 to 1")
        if isinstance(n, float):
            return _distributions.one_binomial(self._one_uniform, int(n), p)
        return _drawn(_distributions.binomial(self._uniform_like, n, p), size)

    def negative_binomial(self, n: Any, p: Any, size: Size = None) -> Draw:
        """How many trials fail before n succeed, each with probability p. It waits."""
        n, p = self._spread(size, n, p)
        _require(
            (n > 0) & (p > 0) & (p <= 1), "negative_binomial: n must be positive, and p above 0 and at most 1"
        )
        return self.poisson(self.gamma(n, (1 - p) / p, size), size)

    def multinomial(self, n: Any, pvals: Any, size: Size = None) -> Array:
        """How many of n trials have each outcome, along a new last axis. The last takes what is left. It waits."""
        chances = as_array(pvals).astype(float)
        _require(chances.ndim == 1 and chances.size > 0, "multinomial: pvals must be a vector")
        _require(
            (chances >= 0) & (chances[:-1].sum() <= 1 + 1e-12), "multinomial: pvals must be probabilities"
        )
        (left,), rest, counts = self._spread(size, as_array(n, chances)), 1.0, []
        for chance in chances[:-1].tolist():
            counts.append(self.binomial(left, min(chance / rest, 1) if rest > 0 else 0, left.shape))
            left, rest = left - counts[-1], rest - chance
        return stack([*counts, left.astype(int)], -1)

    def multivariate_normal(self, mean: Any, cov: Any, size: Size = None) -> Array:
        """Normal vectors along a new last axis, with a covariance that is positive semidefinite. It waits."""
        mean, cov = (x.astype(float) for x in as_arrays(mean, cov))
        _require(
            mean.ndim == 1 and cov.shape == mean.shape * 2,
            "multivariate_normal: the shapes must be (n,) and (n, n)",
        )
        variances, axes = linalg.eigh(cov)
        slack = 1e-8 * (1 + abs(cov).max())
        _require(
            (variances >= -slack) & (abs(cov - cov.T) <= slack),
            "multivariate_normal: cov must be symmetric and positive semidefinite",
        )
        x, mean = self._standard(True, (*as_integers(() if size is None else size), mean.size), mean)
        return mean + x * _core.sqrt(_core.maximum(variances, 0)) @ axes.T

    def _sort_keys(self, x: Array, shape: Integers) -> Array:
        with x.device:
            return draw_integers(0, 1 << 64, self._next_key(), shape, _dtypes.uint64, False)

    def permutation(self, x: Any, axis: int = 0) -> Array:
        """The slices of x along an axis in a random order; or for an integer, those below it."""
        x = as_array(x)
        x = x if x.ndim else arange(operator.index(x), device=x.device)
        return take(x, self._sort_keys(x, x.shape[normalize_axis(axis, x.ndim)]).argsort(), axis, mode="clip")

    def permuted(self, x: Any, *, axis: int | None = None, out: Array | None = None) -> Array:
        """x with each vector along an axis in a random order of its own; with None, with all its elements so."""
        x = as_array(x)
        result = take_along_axis(x, self._sort_keys(x, x.shape).argsort(axis), axis, mode="clip")
        return store(result.reshape(x.shape), out, casting="safe")

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """`permutation` in place, of an array or a list."""
        if isinstance(x, MutableSequence) and not axis:
            for place, item in enumerate([x[index] for index in self.permutation(len(x)).tolist()]):
                x[place] = item
        elif not getattr(x, "ndim", 0):
            raise TypeError(f"shuffle: expected a list, or an array with axes, not {type(x)}")
        else:
            store(self.permutation(x, axis), x)

    def _places(self, count: int, shape: tuple[int, ...], replace: bool, p: Any) -> Array:
        """Indices below `count`."""
        wanted = math.prod(shape)
        _require(wanted <= count or (replace and count), f"choice: {wanted} cannot be drawn from {count}")
        if p is None and replace:
            return self.integers(max(count, 1), size=shape)
        if p is None and count > max(100 * wanted, 1 << 14) and self._has_values():
            # Few repeat, so dropping those costs less than a key for every choice. It waits.
            chosen: dict[int, None] = {}
            while len(chosen) < wanted:
                chosen |= dict.fromkeys(self.integers(count, size=wanted - len(chosen)).tolist())
            return asarray(list(chosen), int).reshape(shape)
        if p is None:
            return top_k(self.random(count), wanted).indices.reshape(shape)
        given = asarray(p, device=_core.current_device())
        chances, slack = given.astype(float), math.sqrt(_dtypes.finfo(_dtypes.as_inexact(given)).eps)
        _require(chances.shape == (count,), f"choice: p has shape {chances.shape}, for {count} choices")
        _require(
            (chances >= 0) & (abs(chances.sum() - 1) <= slack),
            "choice: p must be probabilities that sum to 1",
        )
        if replace:
            # A total that rounds differently must not give a share to a choice that has none.
            totals = cumulative_max(chances.cumsum() * (chances > 0))
            return searchsorted(totals / totals[-1], self.random(shape), "right")
        _require((chances > 0).sum() >= wanted, f"choice: fewer than {wanted} choices have a probability")
        return top_k(self.gumbel(_core.log(chances)), wanted).indices.reshape(shape)

    def choice(
        self,
        a: Any,
        size: Size = None,
        replace: bool = True,
        p: Any = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Draw:
        """Slices of a along an axis, or integers below a, with probabilities p. Their order is always random."""
        # No array holds text, but one of several names can be chosen.
        if size is None and isinstance(a, (list, tuple)) and any(isinstance(each, str) for each in a):
            return a[self.choice(len(a), None, replace, p, axis)]
        if size is None and p is None and type(a) is int and a > 0:
            return self.integers(a, dtype=int)
        x, shape = as_array(a, p if is_array(p) else None), as_integers(() if size is None else size)
        with x.device:
            if not x.ndim:
                return _drawn(self._places(operator.index(x), shape, replace, p), size)
            return take(
                x, self._places(x.shape[normalize_axis(axis, x.ndim)], shape, replace, p), axis, mode="clip"
            )


def draw_integers(low: int, high: int, key: int, shape: Integers, dtype: DTypeLike, endpoint: bool) -> Array:
    if high == 1 << 64 and not endpoint:
        high, endpoint = high - 1, True
    return _core.random_integers(low, high, key, shape, dtype, endpoint)
