"""What masks and arrays of indices cost in an update, and that a mask agrees with the elements that it selects."""

import numpy as np
import pytest
from checks import check

import tarry as xp

random = np.random.default_rng(0)


def run_both(statement, **arrays):
    """Runs a statement on copies in Tarry and on the arrays themselves, and returns the copies."""
    copies = {name: xp.asarray(array, copy=True) for name, array in arrays.items()}
    exec(statement, {"np": xp}, dict(copies))
    exec(statement, {"np": np}, dict(arrays))
    return copies


@pytest.mark.parametrize(
    ("statement", "fuses"),
    [
        ("x[m] *= -1", True),
        ("x[m] = x[m] * x[m] + y[m]", True),
        ("x[x > 3] = x[x > 3] - y.max()", True),
        ("x.T[m.T] += np.ones_like(y.T[m.T])", True),
        ("x[m] = np.where(y[m] > 4, x[m].astype('u1'), 9)", True),
        ("x[m] = x[m][::-1]", False),
        ("x[m] = x[m] + y[m[::-1]]", False),
        ("x[m] = x[m] + np.arange(x[m].size)", False),
        ("k = m.copy(); old = x[k]; k[...] = m[::-1]; x[k] = old + 1", False),
    ],
)
def test_an_element_wise_update_under_a_mask_selects_nothing(statement, fuses):
    arrays = {name: random.integers(0, 9, (150, 100)).astype(float) for name in "xy"}
    x = run_both(statement, m=random.random((150, 100)) < 0.4, **arrays)["x"]
    assert ("scatter" not in xp.explain(x)) == fuses
    check(x, arrays["x"])


@pytest.mark.parametrize(
    "statement",
    [
        "x[i, i] += 1",
        "x[np.ix_(i, i)] -= 2",
        "x.ravel()[i * 7] += 1",
        "x.T[i, i + 1] = 5",
        "x[-2:0:-1, 1::2][i, i] *= 2",
        "np.add.at(x[1:].T, (i, i // 4), 1.5)",
        "np.put(x, i * 300, [1, 2])",
    ],
)
def test_a_loop_that_updates_a_few_elements_copies_no_array(statement):
    expected = random.integers(0, 9, (300, 400)).astype(float)
    xp.reset_peak()
    before = xp.stats()["bytes_in_use"]
    x = run_both(f"for _ in range(30): {statement}", x=expected, i=np.array([1, 9, 5]))["x"]
    xp.eval(x)
    assert xp.stats()["peak_bytes"] - before < 1.5 * expected.nbytes
    check(x, expected)


def test_a_histogram_stays_within_the_region_that_it_is_assigned_to():
    statement = "x[4:-4] = np.histogram(y, np.arange(41.0))[0]"
    expected = np.zeros(48, int)
    check(run_both(statement, x=expected, y=np.array([-3, 7, 42.0]))["x"], expected)


@pytest.mark.parametrize(
    "mask",
    [
        "s > 1",
        "(s > 1) & (x[:, :4].sum(1) > 0)",
        "(s > 1) & (s > s.mean() - 1)",
        "(s > 1) & (s.cumsum() > 0)",
    ],
)
@pytest.mark.parametrize("is_evaluated", [False, True])
def test_the_sums_that_a_mask_selects_satisfy_it(mask, is_evaluated):
    a = random.random((20000, 6), "f4")
    x = xp.asarray(a / a.sum(1, keepdims=True), copy=True)  # so that the sums differ only by rounding
    s = x.sum(1)
    mask = eval(mask)
    if is_evaluated:
        xp.eval(mask)
    selected = np.asarray(s[mask])
    assert selected.size and (selected > 1).all()


@pytest.mark.parametrize(
    "mask", ["abs(a[:, None] - a) < 1e-4 * a.mean()", "abs(xp.sort(a)[:, None] - a) < 1e-4"]
)
def test_a_large_mask_on_a_small_reduction_is_not_stored(mask):
    a = xp.asarray(random.random(1000), copy=True)
    xp.reset_peak()
    before = xp.stats()["bytes_in_use"]
    assert xp.flatnonzero(eval(mask)).size >= a.size
    assert xp.stats()["peak_bytes"] - before < a.size**2 / 4
