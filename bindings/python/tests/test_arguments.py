"""Arguments at the edges of their types: narrow integers, bounds beyond a dtype, ranges that underflow."""

import numpy as np
import pytest
from checks import check, counting, split

import tarry as xp

# Each is evaluated with `n` as int, and as each other way to give an integer.
WITH_INTEGERS = """
xp.eye(n(100)); xp.eye(n(100), n(127), k=n(100)); xp.zeros((n(100), n(100))); xp.full(n(127), 1)
xp.arange(n(100), n(0), -7); xp.arange(n(1), n(127), n(100)); xp.linspace(n(127), n(0), n(127))
xp.linspace(0, 1, n(0)); xp.tril(x, k=n(1)); xp.triu(x, k=n(127)); xp.diff(x, n=n(2), axis=n(1)); x.sum(n(1))
x.argmax(n(0)); x.var((n(0), n(1)), ddof=n(127)); x.mean(n(1), dtype=xp.int64); xp.scale(x, n(100))
xp.random.integers(n(1), n(127), (n(100), n(2)), seed=n(5), endpoint=True); xp.random.uniform(n(3), seed=n(5))
np.stack(np.unravel_index(x, (n(100), n(100)))); np.array(x, ndmin=n(1), like=x); np.isclose(x, n(100))
"""


@pytest.mark.parametrize("expression", split(WITH_INTEGERS))
def test_an_integer_argument_means_the_same_in_any_type(expression):
    names = {"xp": xp, "np": np, "x": counting(2, 130)[0]}
    expected = np.asarray(eval(expression, names | {"n": int}))
    for n in np.int8, np.uint8, np.uint64, lambda v: np.array(v, "u1"), lambda v: xp.asarray(v, xp.uint8):
        check(eval(expression, names | {"n": n}), expected)


@pytest.mark.parametrize(
    ("x", "low", "high", "expected"),
    [
        (np.uint8([1, 2]), 300.0, None, np.float64([300, 300])),
        (np.uint8([1, 2]), None, -0.5, np.float64([-0.5, -0.5])),
        (np.bool([0, 1]), 2, None, np.int64([2, 2])),
        (np.int8([1, 100]), None, np.int64(-200), np.int8([-128, -128])),
        (np.int8([1, 100]), np.uint8([0, 200]), None, np.int8([1, 127])),
        (np.int8([1, 100]), [300, -300], 1000, np.int8([127, 100])),
        (np.uint8([1, 200]), np.int64(300), None, np.int64([300, 300])),
        (np.uint8([1, 200]), np.uint16(300), None, np.uint8([255, 255])),
        (np.uint64([2**64 - 1, 0]), np.int64(2**53 + 1), None, np.uint64([2**64 - 1, 2**53 + 1])),
        (np.int64([2**53 + 1]), None, np.uint64(2**63), np.int64([2**53 + 1])),
        (np.float32([1, 3]), np.float64(2), None, np.float32([2, 3])),
    ],
)
def test_clip_keeps_the_dtype_of_its_kind_and_never_wraps(x, low, high, expected):
    check(xp.clip(xp.asarray(x), low, high), expected)


@pytest.mark.parametrize(
    "expression",
    [
        "xp.linspace(-5, 5, 5, dtype=xp.int64)",
        "xp.linspace(0, -1, 3, dtype=xp.int8, endpoint=False)",
        "xp.linspace(0, 1.5e-323, 9)",
        "xp.linspace(2, 3, 1)",
        "xp.linspace(0, complex(xp.inf, 1), 2)[1]",
        "xp.arange(254, 258, dtype=xp.uint8)",
        "xp.linspace(2, 3, 0, dtype=xp.uint8)",
        "xp.arange(0, 1e-300, 1e300)",
        "xp.arange(0, -1e-300, -1e300)",
        "xp.arange(0, 1e-300, -1e300)",
        "xp.arange(1.0, 1.0)",
        "xp.diff(xp.asarray([1, 2]), n=0, prepend=0)",
    ],
)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_an_edge_case_is_as_in_numpy(expression):
    check(eval(expression, {"xp": xp}), eval(expression, {"xp": np}))


def test_a_range_of_integers_gets_a_dtype_that_holds_it():
    check(xp.arange(-1, 2**63, 2**62), np.int64([-1, 2**62 - 1, 2**63 - 1]))
    check(xp.arange(2**63, -1, -(2**62)), np.uint64([2**63, 2**62, 0]))
    for arguments in (-1, 2**64 - 1, 2**62), (-1, 2, 1, xp.uint8), (300, 302, 1, xp.uint8):
        with pytest.raises(OverflowError, match="does not fit"):
            xp.arange(*arguments)


def test_a_range_has_no_arrays_for_bounds():
    with pytest.raises(ValueError, match=r"one number, not shape \(1,\)"):
        xp.arange(np.zeros(1), 3)


def test_a_masked_element_is_no_fill():
    with pytest.raises(TypeError, match="masked"):
        xp.full(2, np.ma.masked)


@pytest.mark.parametrize(
    "call",
    [
        "np.sum(x, axis=0, out=x)",
        "np.add.reduce(x, out=x)",
        "np.add(x[:1], 1, out=x[0])",
        "np.unravel_index(x - 1, (2, 3))",
        "np.unravel_index(x, (2, 2))",
        "np.ravel_multi_index((x - 1,), (6,))",
    ],
)
def test_numpy_raises_the_same_for_a_shape_or_place_that_does_not_fit(call):
    for x in counting(2, 3):
        with pytest.raises(ValueError):
            eval(call, {"np": np, "x": x})
