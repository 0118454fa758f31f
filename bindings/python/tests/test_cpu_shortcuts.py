"""The CPU's shortcuts for selections, whole rows, long sorts and sums of products, beside NumPy, on one thread and on several."""

import pathlib

import numpy as np
import pytest
from checks import check, run_python

import tarry as xp

pytestmark = pytest.mark.skipif(xp.current_device() != "cpu", reason="the device under test is a GPU")


def select():
    rng = np.random.default_rng(1)
    for size, share in (1, 1), (63, 0.5), (65, 1), (5000, 0), (150001, 0.01), (150001, 0.9):
        mask = rng.random(size) < share
        m = xp.asarray(mask)
        check(xp.nonzero(m)[0], np.nonzero(mask)[0])
        check(xp.arange(size, 0, -1)[m[::-1]], np.arange(size, 0, -1)[mask[::-1]])
        for dtype in "u1", "f2", "f4", "i8", "c16":
            a = rng.integers(0, 99, size).astype(dtype)
            check((xp.asarray(a) + 1)[m], (a + 1)[mask])
    a = rng.random((37, 101))
    x = xp.asarray(a)
    check(x.T[x.T > 0.3], a.T[a.T > 0.3])
    check(xp.nonzero(xp.broadcast_to(x[:, :1] > 0.5, x.shape))[1], np.nonzero(a[:, :1] + 0 * a > 0.5)[1])


def move_rows():
    rng = np.random.default_rng(2)
    for width, count, dtype in (
        (3, 5, "u1"),
        (8, 999, "i4"),
        (37, 9000, "f4"),
        (2500, 130, "f8"),
        (9, 70, "c8"),
    ):
        a = (rng.random((2, 50, width)) * 99).astype(dtype)
        places, rows = rng.integers(-50, 50, count), (rng.random((count, width)) * 99).astype(dtype)
        x, i, values = xp.asarray(a), xp.asarray(places), xp.asarray(rows)
        check(x[:, i], a[:, places])
        check(x[1, i, 1:] + x[0, i, :-1], a[1, places, 1:] + a[0, places, :-1])
        check(x[:, i, ::-1].real.max(axis=0), a[:, places, ::-1].real.max(axis=0))
        check(x[0, i].real.max(axis=0), a[0, places].real.max(axis=0))
        for name in "add", "minimum" if dtype != "c8" else "add":
            y, b = xp.copy(x), a.copy()
            getattr(xp, name).at(y[0], i, values + 1)
            getattr(np, name).at(b[0], places, rows + 1)
            check(y, b)
        y[:, i], b[:, places] = values, rows
        check(y, b)
        y[1, i], b[1, places] = 7, 7
        check(y, b)


def sort():
    rng = np.random.default_rng(3)
    size = 70001
    spread = rng.standard_normal(size)
    spread[:6] = 0, -0.0, np.nan, 0, -np.nan, -np.inf
    # Each digit of these looks random, but the high ones go together, so insertion gives up.
    clustered = rng.integers(0, 1 << 62, 200)[rng.integers(0, 200, size)] ^ rng.integers(0, 1 << 24, size)
    repeated = rng.choice(rng.standard_normal(size // 3), size)
    for a in spread, clustered, repeated, rng.integers(0, 1 << 31, (3, 1000)).astype("i4"):
        x, order = xp.asarray(a), np.argsort(a, kind="stable")
        expected = np.sort(a, kind="stable").tobytes()
        for keys in lambda x=x: x, lambda x=x: xp.copy(x[..., ::-1])[..., ::-1]:
            assert xp.sort(keys()).tobytes() == expected
            check(xp.argsort(keys()), order)
            y = keys()
            both = xp.sort(y), xp.argsort(y)
            del y
            xp.eval(*both)
            assert both[0].tobytes() == expected
            check(both[1], order)


def sum_products():
    """Small integers add exactly in any order."""
    rng = np.random.default_rng(4)
    for rows, columns in (1, 9), (7, 8), (9, 7), (19, 33), (45, 1031), (3, 70001), (70001, 9), (517, 2100):
        for dtype in "f4", "f8":
            a, b, u, v = (
                rng.integers(-3, 4, s).astype(dtype) for s in [(rows, columns + 1)] * 2 + [rows, columns]
            )
            for sums in (
                "a[:, 1:] @ v",
                "u @ a",
                "(a * b).sum(0)",
                "(a * b).sum(1)",
                "(a**2).sum()",
                "u[::-1] @ a",
            ):
                names = {"a": a, "b": b, "u": u, "v": v}
                check(eval(sums, {name: xp.asarray(x) for name, x in names.items()}), eval(sums, names))
    tenths = xp.asarray(np.full(1 << 20, 0.1, "f4"))
    assert float(tenths @ xp.asarray(np.ones(1 << 20, "f4"))) == pytest.approx(0.1 * (1 << 20), rel=5e-7)


@pytest.mark.parametrize("threads", ["1", "3"])
def test_results_are_numpys(threads):
    source = f"""
        import sys
        sys.path.insert(0, {str(pathlib.Path(__file__).parent)!r})
        import test_cpu_shortcuts as cases
        cases.select(), cases.move_rows(), cases.sort(), cases.sum_products()
    """
    run_python(source, TARRY_THREADS=threads)
