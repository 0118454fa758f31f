"""Assignment and accumulation at indices, histograms, and selections, against NumPy."""

import pickle

import numpy as np
import pytest
from checks import check, counting

import tarry as xp

random = np.random.default_rng(0)


def test_the_last_of_equal_indices_wins():
    rows, a = counting(30000, 2)
    x = xp.zeros((3, 2), xp.int32)
    x[xp.arange(30000) % 3] = rows
    check(x, a[-3:])


def test_only_at_counts_a_repeated_index_each_time():
    places = xp.asarray([0, 2, -1, 2] * 100)
    x, y = xp.zeros(3, xp.uint8), xp.zeros(3, xp.uint8)
    x[places] += 1
    xp.add.at(y, places, 1)
    assert (x.tolist(), y.tolist()) == ([1, 0, 1], [100, 0, 44])


def test_a_source_is_read_before_it_is_written():
    (x, a), permutation = counting(1000), random.permutation(1000)
    x[permutation] = x
    a[permutation] = a.copy()
    check(x, a)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("add", dtype) for dtype in ("?", "i1", "u4", "i8", "f2", "f4", "c16")]
    + [("minimum", "i2"), ("minimum", "f4"), ("maximum", "u8"), ("maximum", "f8")],
)
def test_accumulating_rows(name, dtype):
    a, values = (random.integers(-3, 4, shape).astype(dtype) for shape in ((50, 8), (2001, 8)))
    indices = random.integers(-40, 40, 2001)
    x = xp.asarray(a)
    getattr(xp, name).at(x, xp.asarray(indices), xp.asarray(values))
    getattr(np, name).at(a, indices, values)
    check(x, a)


@pytest.mark.parametrize("reach", [2, 900])
def test_float_rows_that_many_blocks_share(reach):
    indices, values = random.integers(0, reach, 40000), random.integers(-3, 4, (40000, 4)).astype("f4")
    x, a = xp.zeros((reach, 4), xp.float32), np.zeros((reach, 4), "f4")
    xp.add.at(x, indices, values)
    np.add.at(a, indices, values)
    check(x, a)


@pytest.mark.parametrize("reach", [1, 300, 9000])
def test_counts_and_sums_with_any_skew(reach):
    a, weights = random.integers(0, reach, 70001), random.integers(-9, 9, 70001)
    x, totals = xp.asarray(a), xp.zeros(reach, xp.int64)
    check(xp.bincount(x), np.bincount(a))
    check(xp.bincount(x, weights), np.bincount(a, weights))
    xp.add.at(totals, x, weights << 40)
    check(totals, np.bincount(a, weights, reach).astype("i8") << 40)


def test_extremes_keep_a_nan_and_do_not_wrap():
    x, small = xp.asarray([1.0, np.nan, 5.0]), xp.full(2, 100, xp.uint8)
    xp.minimum.at(x, [0, 0, 1, 2], [np.nan, 0, 0, 2])
    check(x, [np.nan, np.nan, 2])
    xp.minimum.at(small, [0, 1], [257, 3])
    assert small.tolist() == [100, 3]


def test_a_bad_index_is_named_and_nothing_is_written():
    x, a = counting(2, 3)
    with pytest.raises(IndexError, match="index 3 is out of range for axis 1"):
        x[[0, 1], [0, 3]] = 9
    with pytest.raises(IndexError, match="index -4 "):
        xp.put_along_axis(x, xp.asarray([[0], [-4]]), 9, 1)
    with pytest.raises(ValueError, match="broadcast"):
        x[x > 2] = [1, 2]
    with pytest.raises(TypeError, match="float64 cannot be cast"):
        xp.add.at(x, [0], 0.5)
    check(x, a)
    xp.put_along_axis(x, xp.asarray([[7], [-4]]), 9, 1, mode="clip")
    assert x.tolist() == [[0, 1, 9], [9, 4, 5]]


def test_a_few_writes_take_no_copy_of_the_array():
    x, a = counting(1 << 20)
    indices, before = xp.asarray([5, 9, 5]), xp.stats()["bytes_in_use"]
    xp.reset_peak()
    x[indices] += 1
    xp.add.at(x, indices, 2)
    xp.eval(x)
    assert xp.stats()["peak_bytes"] - before < x.nbytes // 8
    a[[5, 9]] += [5, 3]
    check(x, a)


def test_a_long_loop_of_checked_writes_stays_in_place():
    before = xp.stats()["bytes_in_use"]
    xp.reset_peak()
    x = xp.zeros(1 << 20)
    for indices in random.integers(0, x.size, (300, 8)):
        x[indices] += 1
        xp.add.at(x, indices, 2.0)
    xp.eval(x)
    assert xp.stats()["peak_bytes"] - before <= 3 * x.nbytes


@pytest.mark.parametrize("size", [7, 70001])
def test_selections(size):
    a = random.random(size, "f4")
    x = xp.asarray(a)
    check(x[x > 0.5] * 2, a[a > 0.5] * 2)
    check(xp.nonzero(x > 0.9)[0], np.nonzero(a > 0.9)[0])
    check(xp.repeat(x, (x * 3).astype(xp.int8)), np.repeat(a, (a * 3).astype("i1")))
    x[x < 0.5] += 1
    a[a < 0.5] += 1
    check(x, a)


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x[x * x > 0.99],
        lambda x: xp.histogram(x * x, 8, (0, 1))[0],
        lambda x: xp.nonzero(x > 0.99)[0],
    ],
)
def test_a_mask_or_a_histograms_operand_is_not_stored(call):
    x = xp.asarray(random.random(1 << 18, "f4"))
    before = xp.stats()["bytes_in_use"]
    xp.reset_peak()
    xp.eval(call(x))
    assert xp.stats()["peak_bytes"] - before < x.size // 4


def test_positions_and_values_may_be_pending_reductions():
    a = random.random((50, 100), "f4")
    x = xp.asarray(a)
    check(xp.bincount(xp.argmax(x, axis=1)), np.bincount(a.argmax(1)))
    check(xp.max(x, axis=1)[x[:, 0] > 0.5], a.max(1)[a[:, 0] > 0.5])
    check(xp.max(x)[xp.asarray(True)], a.max()[True])


@pytest.mark.parametrize(
    "expression",
    ["np.bincount(x.argmax(1))", "np.bincount(x[:, 0], x.sum(1))", "x.sum(1)[x.max(1) > 97]",
     "x[x == x.max(1, keepdims=True)]", "np.bincount(np.cumsum(x > 90))", "np.cumsum(x[:, 0])[x[:, 1] > 50]"],
)  # fmt: skip
def test_reductions_and_scans_beneath_a_scatter(expression):
    a = random.integers(0, 100, (70, 90))
    check(eval(expression, {"np": np, "x": xp.asarray(a)}), eval(expression, {"np": np, "x": a}))


def test_empty_arrays():
    empty = xp.zeros(0, xp.int32)
    assert xp.bincount(empty, minlength=2).tolist() == [0, 0]
    assert xp.bincount(empty).shape == xp.nonzero(empty)[0].shape == empty[empty > 0].shape == (0,)
    assert xp.histogram(empty, 2)[0].tolist() == [0, 0]


@pytest.mark.parametrize("bins", [10, 7, [0, 0.1, 0.1, 0.35, 1]])
def test_a_histogram_agrees_with_its_edges(bins):
    a = np.float32([*np.arange(-1, 12) / 10, np.nan, np.inf])
    counts, edges = xp.histogram(xp.asarray(a), bins, (0, 1))
    check(counts, np.histogram(a, np.asarray(edges))[0])
    check(edges, np.histogram(a, bins, (0, 1))[1])


@pytest.mark.parametrize(
    ("dtype", "elements", "factor", "count"),
    [
        ("f4", [0, 1e-30], 10, 40),
        ("f4", [0, 0], 1e10, 40),
        ("f8", [0, 1e-300], 1e10, 40),
        ("f8", [1e300, 1], 1e-200, 2),
    ],
)
def test_a_product_at_an_index_leaves_the_range_only_with_its_element(dtype, elements, factor, count):
    expected, places = np.array(elements, dtype), np.repeat([0, 1], count)
    x, factors = xp.asarray(expected, copy=True), np.full(2 * count, factor, dtype)
    xp.multiply.at(x, places, factors)
    np.multiply.at(expected, places, factors)
    check(x, expected, rtol=1e-5)


def test_a_product_at_an_index_is_right_at_the_ends_of_the_range():
    elements, factors = (
        np.array([1.5e308, np.finfo(float).max, 1.5e-323, 0, np.inf]),
        [0.7, 0.7, 1.4e100, 3, 3],
    )
    x = xp.asarray(elements, copy=True)
    xp.multiply.at(x, np.arange(5), factors)
    np.testing.assert_allclose(x.to_numpy(), elements * factors, rtol=1e-14)
    z = xp.asarray([1e300 + 1e-300j])
    xp.multiply.at(z, [0], [1.0])
    assert z.item() == 1e300 + 1e-300j


def test_functions_with_at_are_still_functions():
    assert pickle.loads(pickle.dumps(xp.add)) is xp.add
    assert xp.maximum.__name__ == "maximum"


@pytest.mark.parametrize("axis", [0, 1])
def test_counts_and_extremes_of_short_sums_agree_with_their_elements(axis):
    a = random.random((20000, 6), "f4")
    a /= a.sum(1, keepdims=True)  # so that the sums differ only by rounding
    x = xp.asarray(a if axis else a.T.copy())
    mask = x.sum(axis) > 1
    before = xp.stats()["bytes_in_use"]
    count = xp.nonzero(mask)[0].size
    assert xp.stats()["bytes_in_use"] - before < 2 * mask.size  # the sums are not stored
    xp.eval(mask)
    assert count == np.count_nonzero(np.asarray(mask))
    for _ in range(8):
        sums = xp.asarray(random.standard_normal(x.shape, "f4")).sum(axis)
        assert int(xp.histogram(sums)[0].sum()) == sums.size


@pytest.mark.parametrize(
    ("name", "dtype", "of_values"),
    [("multiply", "i8", "i1"), ("multiply", "f8", "f4"), ("logical_xor", "i4", "f4"), ("bitwise_xor", "u1", "u1"),
     ("fmax", "f4", "f4"), ("floor_divide", "i8", "i8"), ("copysign", "f4", "f4")],
)  # fmt: skip
def test_any_function_counts_each_repeat_of_an_index(name, dtype, of_values):
    a, values = random.integers(0, 9999, (3, 4)).astype(dtype), random.choice([-3, -1, 1, 5], (23, 3))
    x, indices, values = xp.asarray(a), random.integers(-2, 1, 23), values.astype(of_values)
    for count in 23, 1, 0:
        getattr(xp, name).at(x.T, indices[:count], values[:count])
        getattr(np, name).at(a.T, indices[:count], values[:count])
        check(x, a)


def test_an_associative_function_takes_few_rounds_for_many_repeats():
    a, indices, values = np.zeros(3, int), np.arange(4000) % 2, random.integers(0, 1 << 40, 4000)
    x, before = xp.asarray(a), xp.stats()["launches"]
    xp.bitwise_xor.at(x, indices, values)
    np.bitwise_xor.at(a, indices, values)
    check(x, a)
    assert xp.stats()["launches"] - before < 100


@pytest.mark.parametrize(
    "starts", [[3, 1500], [3, 1500, 2000], range(1, 3000, 7), [0, *range(1, 3000, 7)], range(3000), [9, 6, 3]]
)
def test_long_and_short_slices_are_reduced(starts):
    a = random.integers(-9, 9, 3000, "i1")
    check(xp.add.reduceat(xp.asarray(a), list(starts)), np.add.reduceat(a, starts))


@pytest.mark.parametrize("count", [300, 3000])
def test_a_long_slice_among_many_keeps_its_digits(count):
    a, starts = np.full(1 << 19, 0.1, "f4"), np.r_[0, 2:count]
    check(xp.add.reduceat(xp.asarray(a), starts), np.add.reduceat(a, starts), rtol=1e-6)


@pytest.mark.parametrize("name", ["add", "maximum", "subtract", "logical_or"])
def test_evenly_spaced_slices_are_reduced_along_any_axis(name):
    a, starts = random.integers(-9, 9, (4, 23, 2), "i2"), range(2, 20, 3)
    check(
        getattr(xp, name).reduceat(xp.asarray(a), list(starts), 1), getattr(np, name).reduceat(a, starts, 1)
    )


@pytest.mark.parametrize("dtype", ["f4", "f8", "c16"])
def test_products_at_indices_keep_special_values_to_their_own_elements(dtype):
    places, factors = random.integers(0, 6, 3000), random.uniform(0.5, 1.6, 3000).astype(dtype)
    places[:3], factors[:3] = [0, 1, 2], [np.nan, 0, -1]
    expected = np.arange(1, 8, dtype=dtype)
    x = xp.asarray(expected, copy=True)
    xp.multiply.at(x, places, factors)
    np.multiply.at(expected, places, factors)
    check(x, expected, rtol=1e-5 if dtype == "f4" else 1e-13)
