"""Sorts, scatters, selections and sets at the sizes and skews where their kernels change course, against NumPy."""

import numpy as np
import pytest
from checks import check

import tarry as xp


@pytest.fixture
def random():
    return np.random.default_rng(0)


def check_sorts(a):
    x, order = xp.asarray(a), np.argsort(a, kind="stable")
    check(xp.argsort(x), order)
    assert np.asarray(xp.sort(x)).tobytes() == np.take_along_axis(a, order, -1).tobytes()


@pytest.mark.parametrize(
    ("length", "dtype"),
    [(2, "f4"), (16, "f8"), (17, "u1"), (25, "f4"), (64, "i2"), (113, "u8"), (128, "f2"), (700, "f4")],
)
def test_short_rows_keep_ties_in_order(random, length, dtype):
    kind = np.dtype(dtype).kind
    ends = [-np.inf, -0.0, np.nan, -np.nan] if kind == "f" else [np.iinfo(dtype).min, np.iinfo(dtype).max]
    check_sorts(random.choice(np.array([*ends, 0, 1, 2], dtype), (9001 // length, length)))


@pytest.mark.parametrize("varied", [0, 0xFF, 0xFF00, 0xFFFFF, 0xFF00FF0000FF, 0x7F << 56, 0xFF << 48])
def test_long_rows_whose_keys_share_some_bytes(random, varied):
    a = random.integers(0, 1 << 63, (2, 7001)) & varied | 0x0102030405060708 & ~varied
    check_sorts(a)
    check_sorts((a[0] >> 8).astype("i4"))


def test_one_key_that_differs_in_one_row_is_moved():
    a = np.full((3, 40000), 7, "u4")
    a[2, 39000] = 7 << 16
    a[2, 0] = 1 << 30
    check_sorts(a)


@pytest.mark.parametrize(
    ("shape", "axis", "count", "dtype"),
    [
        ((300,), 0, 70001, "f4"),
        ((70000,), 0, 3000, "f8"),
        ((40, 67), 0, 2500, "f4"),
        ((3, 500, 2), 1, 130, "c8"),
        ((2, 9), 1, 64, "f4"),
    ],
)
@pytest.mark.parametrize("skew", [1, 8, 1e9])
def test_floats_are_added_at_indices_of_any_skew(random, shape, axis, count, dtype, skew):
    indices = (random.random(count) ** skew * shape[axis]).astype("i8")
    a = np.full(shape, -0.0, dtype)
    values = random.integers(1, 4, (*shape[:axis], count, *shape[axis + 1 :])).astype(dtype)
    x, before = xp.asarray(a), (slice(None),) * axis
    xp.add.at(x, (*before, xp.asarray(indices)), xp.asarray(values))
    np.add.at(a, (*before, indices), values)
    assert np.asarray(x).tobytes() == a.tobytes()


def test_added_values_may_be_any_view(random):
    indices, block = random.integers(0, 9, 200), random.integers(0, 9, (5, 400)).astype("f4")
    for view in lambda v: v.T[::-2], lambda v: v[:, 0], lambda v: v[0, :200, None], lambda v: 2:
        x, a = xp.zeros((9, 5), xp.float32), np.zeros((9, 5), "f4")
        xp.add.at(x, indices, view(xp.asarray(block)))
        np.add.at(a, indices, view(block))
        check(x, a)


def test_sums_at_indices_have_the_same_bits_every_time(random):
    indices, weights = xp.asarray(random.integers(0, 50, 30000)), xp.asarray(random.random(30000))
    assert len({np.asarray(xp.bincount(indices, weights)).tobytes() for _ in range(4)}) == 1


@pytest.mark.parametrize(("reach", "dtype"), [(200, "u1"), (3000, "i2"), (100000, "i4")])
def test_integers_are_added_at_frequent_and_rare_indices(random, reach, dtype):
    indices = (random.random(70003) ** 6 * reach).astype(dtype)
    for values in -3, random.integers(-(1 << 40), 1 << 40, indices.size):
        x, a = xp.ones(reach, xp.int64), np.ones(reach, "i8")
        xp.add.at(x, xp.asarray(indices), values)
        np.add.at(a, indices, values)
        check(x, a)


@pytest.mark.parametrize("size", [8191, 8192, 8193, 270001])
@pytest.mark.parametrize("share", [0.001, 0.5, 1])
def test_selections_of_any_density(random, size, share):
    a = random.random(size, "f4")
    x = xp.asarray(a)
    check(x[x < share], a[a < share])
    check(xp.flatnonzero(xp.asarray(a < share)), np.flatnonzero(a < share))


def test_selections_from_views_and_from_scans(random):
    a = random.integers(0, 9, (150, 134)).astype("c16")
    x = xp.asarray(a)
    check(x.T[::-1][x.real.T > 3], a.T[::-1][a.real.T > 3])
    check(x.real.cumsum()[x.real.cumsum() % 2 == 0], a.real.cumsum()[a.real.cumsum() % 2 == 0])


@pytest.mark.parametrize(
    ("dtype", "least", "reach"),
    [
        ("?", 0, 2),
        ("i1", -128, 256),
        ("i8", -(1 << 63), 6000),
        ("u8", (1 << 63) - 50, 100),
        ("i8", -(1 << 63), 1 << 64),
    ],
)
def test_distinct_integers_that_lie_close_together_or_far_apart(random, dtype, least, reach):
    a = random.choice(random.integers(least, least + reach - 1, 900, dtype, endpoint=True), (200, 201))
    x, expected = xp.asarray(a), np.unique_all(a)
    check(xp.unique_counts(x).counts, expected.counts)
    values, inverse = xp.unique_inverse(x)
    check(values, expected.values)
    check(inverse, expected.inverse_indices)
