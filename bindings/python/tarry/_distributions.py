"""The gamma, Poisson and binomial distributions, which are drawn by rejection or by search, and so wait.

Each takes a source of arrays that are uniform in (0, 1], and float64 parameters that have the result's shape.
Those whose names begin with `one_` draw a single number on the host, from a source of numbers.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from tarry import _core
from tarry._creation import zeros_like

if TYPE_CHECKING:
    from tarry._array import Array

# Gives an array of the shape of the one that it is given, on its device.
Source: TypeAlias = Callable[["Array"], "Array"]
NumberSource: TypeAlias = Callable[[], float]

# The transformed rejection methods hold from this mean up. Below it a search is short.
_LEAST_MEAN = 10
_STEPS_PER_WAIT = 8
# On the host a search is used below this mean, where the probability of 0 is still above 2**-60.
_LEAST_HOST_MEAN = 25


def _by_rejection(propose: Callable[..., tuple[Array, Array]], *parameters: Array) -> Array:
    """`propose` gives values, and which of them to keep. The others are drawn again."""
    values, is_kept = propose(*parameters)
    values, is_rejected = _core.as_new(values), ~is_kept
    _core.eval(values, is_rejected)
    if is_rejected.any():
        values[is_rejected] = _by_rejection(propose, *(each[is_rejected] for each in parameters))
    return values


def gamma(uniform: Source, normal: Source, shape: Array) -> Array:
    """Marsaglia and Tsang's method. A shape below 1 is drawn as one more, and scaled down."""

    def propose(d: Array) -> tuple[Array, Array]:
        x = normal(d)
        v = (1 + x * _core.rsqrt(9 * d)) ** 3
        bound = x * x / 2 + d * (1 - v + _core.log(v))
        return d * v, (_core.log(uniform(d)) < bound) | ~_core.isfinite(d)

    values = _by_rejection(propose, shape + (shape < 1) - 1 / 3)
    return _core.where(shape < 1, _core.where(shape > 0, values * uniform(shape) ** (1 / shape), 0), values)


def _by_search(uniform: Source, mass: Array, ratio: Callable[[int], Array]) -> Array:
    """Inversion: walks up from 0, whose probability is `mass`. `ratio(k)` is that of k over that of k - 1."""
    rest, count, k = uniform(mass), zeros_like(mass), 0
    # Rounding may leave a little of a draw when the probabilities have run out.
    while ((rest > mass) & (mass > 2.0**-60)).any():
        for _ in range(_STEPS_PER_WAIT):
            k += 1
            count, rest = count + ((rest > mass) & (mass > 0)), rest - mass
            mass = mass * ratio(k)
        _core.eval(count, rest, mass)
    return count


def _transformed(uniform: Source, a: Array, b: Array, centre: Array) -> tuple[Array, Array]:
    """The proposal of Hörmann's transformed rejection, and a uniform height under its hat."""
    u = uniform(a) - 0.5
    margin = 0.5 - abs(u)
    return _core.floor((2 * a / margin + b) * u + centre), uniform(a) / (a / (margin * margin) + b)


def _by_mean(
    mean: Array, small: Callable[..., Array], large: Callable[..., Array], *parameters: Array
) -> Array:
    counts = zeros_like(mean, "int64")
    for method, chosen in (small, mean < _LEAST_MEAN), (large, mean >= _LEAST_MEAN):
        if chosen.any():
            counts[chosen] = method(*(each[chosen] for each in parameters))
    return counts


def poisson(uniform: Source, mean: Array) -> Array:
    def search(lam: Array) -> Array:
        return _by_search(uniform, _core.exp(-lam), lambda k: lam / k)

    def propose(lam: Array) -> tuple[Array, Array]:
        b = 0.931 + 2.53 * _core.sqrt(lam)
        k, height = _transformed(uniform, 0.02483 * b - 0.059, b, lam + 0.43)
        log_mass = k * _core.log(lam) - lam - _core.lgamma(k + 1)
        return k, (k >= 0) & (_core.log(height * (1.1239 + 1.1328 / (b - 3.4))) <= log_mass)

    return _by_mean(mean, search, lambda lam: _by_rejection(propose, lam), mean)


def binomial(uniform: Source, trials: Array, chance: Array) -> Array:
    def search(n: Array, p: Array) -> Array:
        return _by_search(uniform, _core.exp(n * _core.log1p(-p)), lambda k: (n - k + 1) * p / (k * (1 - p)))

    def propose(n: Array, p: Array) -> tuple[Array, Array]:
        def log_mass(k: Array) -> Array:
            return k * _core.log(p / (1 - p)) - _core.lgamma(k + 1) - _core.lgamma(n - k + 1)

        deviation = _core.sqrt(n * p * (1 - p))
        b = 1.15 + 2.53 * deviation
        k, height = _transformed(uniform, 0.0248 * b + 0.01 * p - 0.0873, b, n * p + 0.5)
        below = _core.log(height * (2.83 + 5.1 / b) * deviation) <= log_mass(k) - log_mass(
            _core.floor((n + 1) * p)
        )
        return k, (k >= 0) & (k <= n) & below

    rarer = _core.minimum(chance, 1 - chance)
    counts = _by_mean(trials * rarer, search, lambda n, p: _by_rejection(propose, n, p), trials, rarer)
    return _core.where(chance > 0.5, trials.astype("int64") - counts, counts)


def one_normal(uniform: NumberSource) -> float:
    """Box and Muller's method."""
    return math.sqrt(-2 * math.log(uniform())) * math.cos(math.tau * uniform())


def one_gamma(uniform: NumberSource, shape: float) -> float:
    """By the method of `gamma`."""
    if shape in (0, math.inf):
        return shape
    if shape < 1:
        return one_gamma(uniform, shape + 1) * math.pow(uniform(), 1 / shape)
    d = shape - 1 / 3
    while True:
        x = one_normal(uniform)
        v = (1 + x / math.sqrt(9 * d)) ** 3
        if v > 0 and math.log(uniform()) < x * x / 2 + d * (1 - v + math.log(v)):
            return d * v


def _one_by_search(uniform: NumberSource, mass: float, ratio: Callable[[int], float]) -> int:
    rest, k = uniform(), 0
    while rest > mass > 2.0**-60:
        k += 1
        rest, mass = rest - mass, mass * ratio(k)
    return k if mass > 0 else k - 1  # rounding may leave a little of a draw after the last count


def one_poisson(uniform: NumberSource, mean: float) -> int:
    """Counts the arrivals before time `mean`. That of a given rank comes at a time that is a gamma draw."""
    if mean < _LEAST_HOST_MEAN:
        return _one_by_search(uniform, math.exp(-mean), lambda k: mean / k)
    rank = int(mean)
    time = one_gamma(uniform, rank)
    if time < mean:
        return rank + one_poisson(uniform, mean - time)
    return one_binomial(uniform, rank - 1, mean / time)


def one_binomial(uniform: NumberSource, n: int, p: float) -> int:
    """Counts how many of n uniform numbers are below p. That of a given rank is a beta draw."""
    if p > 0.5:
        return n - one_binomial(uniform, n, 1 - p)
    if n * p < _LEAST_HOST_MEAN:
        return _one_by_search(
            uniform, math.exp(n * math.log1p(-p)), lambda k: (n - k + 1) * p / (k * (1 - p))
        )
    rank = int(n * p)
    below = one_gamma(uniform, rank)
    x = below / (below + one_gamma(uniform, n + 1 - rank))
    if x < p:
        return rank + one_binomial(uniform, n - rank, (p - x) / (1 - x))
    return one_binomial(uniform, rank - 1, p / x)
