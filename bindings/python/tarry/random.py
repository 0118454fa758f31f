"""Random arrays from the counter-based generator Philox4x32-10, which is not fit for cryptography.

An element depends only on its array's seed and its row-major position, so the arrays are lazy, take no memory and
survive slicing. `default_rng` and the older functions are NumPy's, with the same distributions and other numbers.
`uniform`, `normal` and `integers` also take a seed for the one array.
"""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any

from tarry import _core, _draws, _dtypes, _typing
from tarry._conversion import asarray
from tarry._devices import on
from tarry._generator import Draw, Generator, Seed, SeedSequence, Size, draw_integers
from tarry._typing import DeviceLike, DTypeLike, Integers

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = [
    "Generator", "RandomState", "SeedSequence", "beta", "binomial", "chisquare", "choice", "default_rng",
    "dirichlet", "exponential", "f", "gamma", "geometric", "get_state", "gumbel", "integers", "laplace",
    "logistic", "lognormal", "multinomial", "multivariate_normal", "negative_binomial", "normal", "pareto",
    "permutation", "poisson", "rand", "randint", "randn", "random", "random_sample", "rayleigh", "seed",
    "set_state", "shuffle", "standard_cauchy", "standard_exponential", "standard_gamma", "standard_normal",
    "standard_t", "triangular", "uniform", "weibull",
]  # fmt: skip

_ABSENT: Any = ...


def default_rng(seed: Seed | Generator | None = None) -> Generator:
    """A generator, which gives the same draws for the same seed. With none, the operating system supplies one."""
    return seed if isinstance(seed, Generator) else Generator(seed)


class RandomState(Generator):
    """A generator with NumPy's older methods too."""

    def seed(self, seed: Seed | None = None) -> None:
        """Start the stream again, from a seed or from the operating system."""
        Generator.__init__(self, seed)
        self._is_local = False
        _draws.note("seeding")

    def get_state(self) -> tuple[bool, int, int]:
        """What `set_state` takes to repeat the draws that follow. A generator that has no seed is given one."""
        if not self._is_seeded:
            self.seed(SeedSequence())
        return self.__getstate__()

    def set_state(self, state: tuple[bool, int, int]) -> None:
        """Go back to where `get_state` was called. NumPy's states are of another generator, and are refused."""
        if not isinstance(state, (tuple, list)) or list(map(type, state)) != [bool, int, int]:
            raise ValueError("set_state: the state must come from Tarry's get_state")
        self.__setstate__(state)
        _draws.note("seeding")

    def rand(self, *shape: int) -> Draw:
        """Uniform in [0, 1)."""
        return self.random(shape or None)

    def randn(self, *shape: int) -> Draw:
        """Normal with mean 0 and variance 1."""
        return self.standard_normal(shape or None)

    def randint(self, low: Any, high: Any = None, size: Size = None, dtype: DTypeLike = int) -> Draw:
        """Uniform over the integers from low up to but without high. One bound is `high`."""
        return self.integers(low, high, size, dtype)

    random_sample = Generator.random


class _SharedState(RandomState):
    """The module's own. Until it is seeded, each draw asks the operating system, so forked children differ."""

    def _next_key(self) -> int:
        return super()._next_key() if self._is_seeded or _core.is_recording() else _core.fresh_seed()

    def __reduce__(self) -> str:
        """A worker that is sent one of the module's functions uses its own state."""
        return "_shared"


_shared = _SharedState()

beta = _shared.beta
binomial = _shared.binomial
chisquare = _shared.chisquare
choice = _shared.choice
dirichlet = _shared.dirichlet
exponential = _shared.exponential
f = _shared.f
gamma = _shared.gamma
geometric = _shared.geometric
get_state = _shared.get_state
gumbel = _shared.gumbel
laplace = _shared.laplace
logistic = _shared.logistic
lognormal = _shared.lognormal
multinomial = _shared.multinomial
multivariate_normal = _shared.multivariate_normal
negative_binomial = _shared.negative_binomial
pareto = _shared.pareto
permutation = _shared.permutation
poisson = _shared.poisson
rand = _shared.rand
randint = _shared.randint
randn = _shared.randn
random = random_sample = _shared.random
rayleigh = _shared.rayleigh
seed = _shared.seed
set_state = _shared.set_state
shuffle = _shared.shuffle
standard_cauchy = _shared.standard_cauchy
standard_exponential = _shared.standard_exponential
standard_gamma = _shared.standard_gamma
standard_normal = _shared.standard_normal
standard_t = _shared.standard_t
triangular = _shared.triangular
weibull = _shared.weibull


def _key(seed: int | None) -> int:
    if seed is None:
        return _shared._next_key()
    if not 0 <= operator.index(seed) < 1 << 64:
        raise ValueError(f"the seed {seed} is not from 0 to 2**64 - 1")
    return operator.index(seed)


def _holds_floats(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return any(map(_holds_floats, value))
    return isinstance(value, float) or getattr(getattr(value, "dtype", None), "kind", "") == "f"


def _floats(
    name: str,
    shape: Any,
    named: dict[str, Any],
    seed: int | None,
    dtype: DTypeLike,
    device: DeviceLike | None,
) -> Draw:
    """`named` has NumPy's parameters, of which the first may have come as `shape`."""
    given = {key: value for key, value in named.items() if value is not _ABSENT}
    if not given and not _holds_floats(shape):
        with on(device):
            return _core.random_floats(name == "normal", _key(seed), shape, dtype)
    if _dtypes.as_dtype(dtype).kind != "f":
        raise TypeError(f"{name}: {_dtypes.as_dtype(dtype)} is not a real float dtype")
    first = () if isinstance(shape, tuple) and not shape else (shape,)
    draw = getattr(_shared if seed is None else Generator(seed), name)
    if dtype is _dtypes.float64 and device is None:
        return draw(*first, **given)
    with on(device):
        return asarray(draw(*first, **given), dtype)


def uniform(
    shape: Any = (),
    high: Any = _ABSENT,
    size: Size = _ABSENT,
    *,
    low: Any = _ABSENT,
    seed: int | None = None,
    dtype: DTypeLike = _dtypes.float64,
    device: DeviceLike | None = None,
) -> Draw:
    """uniform(shape) is in [0, 1). A seed gives the same bits on every device.

    With floats first, or any of NumPy's other arguments, it is NumPy's uniform(low, high, size).
    """
    return _floats("uniform", shape, {"low": low, "high": high, "size": size}, seed, dtype, device)


def normal(
    shape: Any = (),
    scale: Any = _ABSENT,
    size: Size = _ABSENT,
    *,
    loc: Any = _ABSENT,
    seed: int | None = None,
    dtype: DTypeLike = _dtypes.float64,
    device: DeviceLike | None = None,
) -> Draw:
    """normal(shape) has mean 0 and variance 1. Devices may differ in the last bits.

    With floats first, or any of NumPy's other arguments, it is NumPy's normal(loc, scale, size).
    """
    return _floats("normal", shape, {"loc": loc, "scale": scale, "size": size}, seed, dtype, device)


def integers(
    low: int,
    high: int,
    shape: Integers = (),
    *,
    endpoint: bool = False,
    seed: int | None = None,
    dtype: DTypeLike = _dtypes.int64,
    device: DeviceLike | None = None,
) -> Array:
    """Uniform over the integers from low to high, which is left out unless `endpoint`."""
    with on(device):
        return draw_integers(operator.index(low), operator.index(high), _key(seed), shape, dtype, endpoint)


__getattr__ = _typing.absent_from("tarry.random", "numpy.random")
