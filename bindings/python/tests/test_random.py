"""NumPy's random generators: the same distributions, shapes and refusals, though not the same numbers."""

import copy
import pickle

import numpy as np
import pytest
from checks import split

import tarry as xp

COUNT = 4000

DRAWS = """
random(size); standard_normal(size, "f4"); uniform(-2, 5, size); normal(3, 0.5, size); lognormal(1, 0.5, size)
integers(-3, 4, size); integers(5, size=size, dtype="u1", endpoint=True); integers([-9] * size, 7); exponential(2, size)
standard_exponential(size); standard_cauchy(size); laplace(1, 2, size); logistic(1, 2, size); gumbel(1, 2, size)
rayleigh(2, size); weibull(1.5, size); pareto(3, size); geometric(0.3, size); triangular(1, 2, 5, size)
gamma(0.3, 2, size); standard_gamma(4, size); beta(0.5, 3, size); chisquare(3, size); standard_t(4, size); f(3, 7, size)
poisson(3, size); poisson(12, size); poisson([0.1, 1e6] * (size // 2)); binomial(5, 0.7, size); binomial(60, 0.2, size)
binomial(10**9, 0.9, size); negative_binomial(3, 0.4, size); dirichlet([1, 0.5, 4], size)[:, 1]
multinomial(20, [0.2, 0.5, 0.3], size)[:, 1]; multivariate_normal([1, 2], [[2, -1], [-1, 1]], size).sum(1)
choice(7, size); choice([1.5, 2, 9], size, p=[0.2, 0, 0.8]); choice(10 * size, size, replace=False)
permuted(np.tile(np.arange(5), (size, 1)), axis=1)[:, 0]; permutation(4 * size)[:size]
choice(4 * size, size, False, np.arange(4 * size) / (8 * size**2 - 2 * size))
"""


@pytest.fixture(autouse=True)
def on_the_cpu():
    with xp.Device("cpu"):
        yield
    xp.random.seed()


def distance(a, b):
    """Kolmogorov and Smirnov's: the largest gap between two samples' distribution functions."""
    a, b = np.sort(a), np.sort(b)
    both = np.concatenate([a, b])
    return abs(a.searchsorted(both, "right") / a.size - b.searchsorted(both, "right") / b.size).max()


@pytest.mark.parametrize("draw", split(DRAWS))
def test_a_distribution_is_numpys(draw):
    own, expected = (
        eval(f"rng.{draw}", {"rng": each.random.default_rng(1), "size": COUNT, "np": np}) for each in (xp, np)
    )
    assert (type(own), own.dtype, own.shape) == (xp.Array, expected.dtype, expected.shape)
    # Two samples of one distribution lie further apart once in 10,000 times.
    assert distance(np.asarray(own), expected) < 2.23 * np.sqrt(2 / COUNT)


SINGLE_DRAWS = """
random(); standard_normal(); uniform(-2, 5); exponential(2); gamma(0.3, 2); standard_gamma(4); beta(0.5, 3)
poisson(3); poisson(26); poisson(1e9); binomial(5, 0.7); binomial(60, 0.45); binomial(10**9, 0.9); choice(7)
integers(-3, 4, dtype=int, endpoint=True)
"""


@pytest.mark.parametrize("draw", split(SINGLE_DRAWS))
def test_single_numbers_have_numpys_distribution(draw):
    own, expected = (
        eval(f"[rng.{draw} for _ in range(1000)]", {"rng": each.random.default_rng(1)}) for each in (xp, np)
    )
    assert distance(own, expected) < 2.23 * np.sqrt(2 / 1000)


def test_a_single_draw_is_one_of_pythons_numbers_where_numpys_is():
    with_no_size = [draw for draw in split(DRAWS) if draw.count("size") == 1]
    draws = [f"rng.{draw}" for draw in with_no_size if "[" not in draw and "* size" not in draw]
    draws += split("""rng.normal(np.array(1.0)); rng.poisson(np.array(2)); rng.gamma(np.float32(2)); rng.integers(2, dtype=bool)
        rng.choice(3, p=[0, 0, 1]); rng.choice([1, 2]); rng.lognormal(1e9); rng.weibull(0); rng.f(1e-9, 1e-9)
        rng.beta(1e-9, 1e-9); rng.geometric(1); rng.binomial(3, 1); rng.standard_gamma(2, dtype="f4")
        np.random.rand(); np.random.randn(); np.random.randint(3); np.random.randint(3, dtype="i4")
        np.random.uniform(0, 1); np.random.normal(1.0)""")
    for draw in draws:
        own, expected = (
            eval(draw, {"rng": each.random.default_rng(1), "size": None, "np": each}) for each in (xp, np)
        )
        assert type(own) is (xp.Array if isinstance(expected, np.generic) else type(expected)), draw


def test_a_few_choices_of_many_are_distinct_and_uniform():
    assert xp.random.default_rng(0).choice(10**15, (2, 3), replace=False).shape == (2, 3)
    own, expected = (
        each.random.default_rng(1).choice(101 * COUNT, COUNT, False).tolist() for each in (xp, np)
    )
    assert len(set(own)) == COUNT and distance(own, expected) < 2.23 * np.sqrt(2 / COUNT)


@pytest.mark.parametrize(
    "draw",
    split("""random(); normal([0, 1], [[1], [2]]); integers(3); integers(2, size=3, dtype=bool); gamma(2); gamma(0, size=2)
    poisson(0, 2); poisson(); binomial(3, [0, 1]); binomial(0, 0.5); beta(1e-9, 1e-9, (2, 0)); choice(3); choice(0, 0)
    choice(np.ones((2, 3)), 4, axis=1); choice(np.ones((2, 3))); permutation(np.ones((2, 3)), 1); multinomial(3, [1])
    triangular(0, 0, 1); dirichlet([1, 1]); geometric(1, 2); uniform(size=())"""),
)
def test_a_draw_has_numpys_shape_and_dtype(draw):
    own, expected = (eval(f"rng.{draw}", {"rng": each.random.default_rng(1), "np": np}) for each in (xp, np))
    assert (np.shape(own), np.asarray(own).dtype) == (np.shape(expected), np.asarray(expected).dtype)


@pytest.mark.parametrize(
    "draw",
    split("""normal(0, -1); normal([0, 1], size=3); normal([[0], [1]], size=2); integers(3, 3); integers([0, 3], 3); gamma(-1)
    poisson(np.nan); binomial(3, 1.5); beta(0, 1); geometric(0); choice(0); choice(3, 4, replace=False)
    choice(2, p=[0.5, 0.6]); choice(3, p=[0.5, 0.5]); choice(2, 2, False, [1, 0]); triangular(0, 2, 1)
    multinomial(3, [0.7, 0.7, 0]); multivariate_normal([0], [[1, 0]])"""),
)
def test_parameters_that_numpy_refuses_are_refused(draw):
    for library in np, xp:
        with pytest.raises(ValueError):
            eval(f"rng.{draw}", {"rng": library.random.default_rng(1), "np": np})


def test_a_seed_gives_one_stream_which_a_copy_continues():
    rng = xp.random.default_rng([1, 2**70])
    first = rng.random(3).tolist()
    assert first == xp.random.default_rng([1, 2**70]).random(3).tolist()
    twins = copy.deepcopy(rng), pickle.loads(pickle.dumps(rng))
    second = rng.random(3).tolist()
    assert [twin.random(3).tolist() for twin in twins] == [second, second]
    others = *rng.spawn(2), xp.random.default_rng(), xp.random.default_rng(), xp.random.default_rng([1, 0])
    assert len({*first, *second, *(each.random() for each in others)}) == 11


def test_a_state_repeats_the_draws_that_follow_it():
    for seed in None, 4:
        xp.random.seed(seed)
        xp.random.rand()
        state = pickle.loads(pickle.dumps(xp.random.get_state()))
        first = xp.random.rand(), xp.random.randn(2).tolist()
        xp.random.set_state(state)
        assert (xp.random.rand(), xp.random.randn(2).tolist()) == first
    with pytest.raises(ValueError, match="Tarry's get_state"):
        xp.random.set_state(np.random.get_state())


def test_seed_sequences_spawn_as_numpys_do():
    found = []
    for library in xp, np:
        root = library.random.SeedSequence(7)
        seeds = [root, *root.spawn(2), *root.spawn(1)[0].spawn(1)]
        found.append([(seed.spawn_key, xp.random.default_rng(seed).random()) for seed in seeds])
    assert found[0] == found[1] and found[0][0][1] == xp.random.default_rng(7).random()
    assert len({number for _, number in found[0]} | {xp.random.default_rng([7, 0]).random()}) == 5


def test_the_older_functions_share_one_seed():
    def draws():
        return [xp.random.rand(2, 1), xp.random.randn(), xp.random.randint(9, size=3), xp.random.normal(2)]

    runs = []
    for seed in 4, 4, None:
        xp.random.seed(seed)
        runs.append([np.asarray(each).tolist() for each in draws()])
    assert runs[0] == runs[1] != runs[2]
    assert [np.shape(each) for each in draws()] == [(2, 1), (), (3,), (2,)]


def test_uniform_and_normal_take_a_shape_or_numpys_arguments():
    assert (xp.random.normal(5, 0, 2).tolist(), xp.random.normal(loc=5, scale=0)) == ([5, 5], 5)
    assert xp.random.uniform(7, 7, (1, 2)).tolist() == [[7, 7]]
    assert [np.shape(xp.random.normal(first)) for first in (3, 3.0, (1, 2))] == [(3,), (), (1, 2)]
    assert xp.round(xp.random.normal([100, 200.0]), -2).tolist() == [100, 200]
    assert xp.random.uniform(size=4, dtype="f4").dtype == xp.float32


def test_a_shuffle_is_in_place():
    rng, x, items = xp.random.default_rng(0), xp.arange(40).reshape(20, 2), list(range(20))
    rng.shuffle(x[::-1])
    rng.shuffle(items)
    assert x.tolist() != sorted(x.tolist()) == np.arange(40).reshape(20, 2).tolist()
    assert items != sorted(items) == list(range(20))


def test_a_draw_is_lazy():
    before = xp.stats()["launches"]
    noise = xp.random.default_rng(0).normal(1, 2, 10**12)
    assert xp.stats()["launches"] == before
    assert noise[-5:].tolist()[2:] == noise[-3:].tolist()


def test_a_recorded_function_never_repeats_a_draw():
    unseeded, seeded = xp.random.default_rng(), xp.random.default_rng(0)
    draw = xp.function(lambda: unseeded.normal(size=2))
    assert len({tuple(draw().tolist()) for _ in range(3)}) == 3
    own = xp.function(lambda: xp.random.default_rng(0).random(2))
    assert own().tolist() == own().tolist() == xp.random.default_rng(0).random(2).tolist()
    outside, twin = xp.function(lambda: seeded.normal(size=2)), xp.random.default_rng(0)
    assert [outside().tolist() for _ in range(4)] == [twin.normal(size=2).tolist() for _ in range(4)]


@pytest.mark.parametrize("dtype", ["f8", "f4", "i4"])
def test_a_single_draw_in_a_recorded_function_is_fresh_and_keeps_the_dtype(dtype):
    def body(m, x):
        return x.astype(dtype) * m.random.rand(), x.astype(dtype) * m.random.randint(1 << 30)

    f, x = xp.function(lambda x: body(xp, x)), xp.ones(1)
    calls = [f(x) for _ in range(3)]
    assert {tuple(each.dtype for each in call) for call in calls} == {
        tuple(xp.dtype(each.dtype) for each in body(np, np.ones(1)))
    }
    assert len({each.item() for call in calls for each in call}) == 6


def test_a_seed_reaches_a_function_that_was_recorded_without_one():
    f = xp.function(lambda: xp.random.rand(2))
    f()
    found = []
    for draw in f, f.__wrapped__:
        xp.random.seed(3)
        found.append([draw().tolist() for _ in range(3)])
    assert found[0] == found[1]
