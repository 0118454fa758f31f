"""Running sums, products, minima and maxima, against NumPy."""

import numpy as np
import pytest
from checks import check, run_python

import tarry as xp

random = np.random.default_rng(0)

# Short, ragged and split rows, along memory and across it.
LAYOUTS = [((1,), 0), ((5,), 0), ((4099,), 0), ((70001,), 0), ((37, 252), 1), ((300, 3), 1), ((2, 40000), 1),
           ((3, 300), 0), ((700, 132), 0), ((20000, 3), 0), ((3, 50, 5), 1), ((300, 2500), 0), ((0, 3), 1)]  # fmt: skip


@pytest.mark.parametrize(("shape", "axis"), LAYOUTS)
def test_sums_of_every_layout(shape, axis):
    a = random.integers(-9, 10, shape).astype("f4")
    check(xp.cumulative_sum(xp.asarray(a), axis=axis), np.cumsum(a, axis))


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i4", "u8", "f2", "f4", "f8", "c8", "c16"])
def test_every_scan_of_a_dtype(dtype):
    a = random.choice([1, 1, -1, 2, 0.5], (6, 24)).astype("f8" if dtype[0] in "fc" else "i8").astype(dtype)
    x = xp.asarray(a)
    check(
        xp.cumulative_sum(x, axis=1, include_initial=True), np.cumulative_sum(a, axis=1, include_initial=True)
    )
    check(xp.cumulative_prod(x, axis=0), np.cumulative_prod(a, axis=0))
    if a.dtype.kind != "c":
        check(xp.cumulative_min(x, axis=1), np.minimum.accumulate(a, 1))
        check(xp.cumulative_max(x, axis=0), np.maximum.accumulate(a, 0))


@pytest.mark.parametrize(
    "expression",
    ["np.cumsum(x.T)", "np.cumsum(x[::-1, ::2], 0)[::-1]", "np.cumsum(x, 1).T * 2", "np.cumsum(x).reshape(10, 12).T + 1",
     "np.cumsum(np.cumsum(x, 0), 1)", "np.cumsum(x, 1) - x.sum(1, keepdims=True)", "np.cumsum(x, 1).sum(0)",
     "np.cumsum(x[0]) + x", "np.cumsum(x, 0)[1:] - x[1:]", "np.pad(np.cumsum(x, 1), 1)", "np.cumsum(x, 0) + np.cumsum(x, 1)",
     "np.cumsum(np.broadcast_to(x[:, :1], (6, 9)), 1)", "np.cumsum(np.ones_like(x))"],
)  # fmt: skip
def test_scans_among_views_and_reductions(expression):
    a = random.integers(-9, 10, (6, 20))
    check(eval(expression, {"np": np, "x": xp.asarray(a)}), eval(expression, {"np": np, "x": a}))


def test_work_before_and_after_is_in_the_scans_kernel():
    a = random.integers(0, 4, 1 << 18).astype("f4")
    x = xp.asarray(a)
    y, before = xp.sqrt(xp.cumulative_sum(x * x)) + x, xp.stats()
    xp.reset_peak()
    xp.eval(y)
    assert xp.stats()["launches"] == before["launches"] + 1
    assert xp.stats()["peak_bytes"] - before["bytes_in_use"] < 1.05 * y.nbytes
    check(y, np.sqrt(np.cumsum(a * a)) + a)


def test_a_row_of_more_blocks_than_two_levels_count():
    size = 9_000_001
    totals = xp.cumulative_sum(xp.arange(size) % 3)
    check(totals[::3001], np.cumsum(np.arange(size) % 3)[::3001])


def test_narrow_floats_accumulate_in_float32_and_integers_wrap():
    assert xp.cumulative_sum(xp.ones(5000, xp.float16))[-1].item() == 5000
    assert xp.cumulative_sum(xp.ones(261, xp.uint8), dtype=xp.uint8)[-1].item() == 5


def test_extremes_keep_a_nan_and_start_from_the_dtypes_end():
    x = xp.asarray([2.0, 3.0, np.nan, 1.0])
    check(xp.cumulative_min(x, include_initial=True), [np.inf, 2, 2, np.nan, np.nan])
    check(xp.cumulative_max(xp.asarray([-3, 2], xp.int8), include_initial=True), np.int8([-128, -3, 2]))


def test_the_number_of_threads_changes_no_bit():
    source = """
        import hashlib, tarry as xp
        x = xp.sin(xp.arange(1 << 20, dtype=xp.float32, device="cpu"))
        xp.eval(x)
        for y in x, x.reshape(-1, 8), x.reshape(2, -1).T:
            print(hashlib.sha1(xp.cumulative_sum(y, axis=0).tobytes()).hexdigest())
        print(hashlib.sha1(x[x > 0].tobytes()).hexdigest(), xp.histogram(x, 9, (-1, 1))[0].tolist())
    """
    assert run_python(source, TARRY_THREADS="1") == run_python(source, TARRY_THREADS="7")


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="needs an axis"):
        xp.cumulative_sum(xp.ones((2, 2)))
    with pytest.raises(TypeError, match="no order"):
        xp.cumulative_max(xp.ones(2, xp.complex64))


@pytest.mark.parametrize("dtype", ["u1", "f4"])
@pytest.mark.parametrize("method", ["accumulate", "reduce"])
def test_a_running_difference_is_a_sum(dtype, method):
    a = random.integers(0, 99, (2, 3000)).astype(dtype)
    x, before = xp.asarray(a), xp.stats()["launches"]
    check(getattr(xp.subtract, method)(x, 1), getattr(np.subtract, method)(a, 1))
    assert xp.stats()["launches"] - before < 10
