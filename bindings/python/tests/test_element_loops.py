"""Loops over elements and short slices, beside NumPy. The CPU computes their writes with no schedule."""

import numpy as np
import pytest
from checks import check

import tarry as xp

# Each writes to a part of `a`, from the small integers in a, b and v. They are exact in every dtype.
STEPS = {
    "element": "a[i, 2] = a[i - 1, 3] + b[i, i]",
    "dot": "a[i, 0] = m.dot(a[i, 1:i], b[1:i, i])",
    "own_row_reversed": "a[i, : i + 1] += m.flip(a[i, : i + 1])",
    "overlapping_copy": "a[i, 1:] = a[i, :-1]",
    "columns": "a[::2, i] = b[i, ::2] * v[i] + a[1::2, i - 1]",
    "broadcast": "a[i : i + 2, :5] = b[:2, None, i] + v[:5]; a[i, 30:] = 3",
    "small_product": "a[i : i + 2, :3] = b[:2, : i + 20] @ b[: i + 20, 3:6]",
    "reductions": "a[i, :4] = b[:4, :i].sum(axis=1) + b[: i + 1, :4].T.reshape(2, 2, -1).sum(axis=2).ravel()",
    "extremes": "a[i, :3] = b.real[: i + 1, :3].max(axis=0) - b.real[:3, i:].min(axis=1)",
    "choice": "a[i, :9] = m.where(b[i, :9] == v[:9], v[9:18], 2)",
    "gather": "a[i, :3] = v[k[i : i + 3]] + b[k[:2], i : i + 3][1]",
    "kept_values": "s = s + a[i - 1, :2].sum(); t = a[i, :3] * 2; a[i, :3] = s == 0; kept.append(t)",
    "two_targets": "b[i, 1] = a[i - 1, :3].sum() == 2; a[i, :3] = b[i, :3]",
    "no_tiny_operation": "a[i, :4] = m.cumsum(b[i, :4]) + m.arange(4) + m.argmax(v.real[:i + 1])",
    "large_work": "a[i, 1] = (m.tile(b, (4, 4)) == 7).sum() + a[i - 1, 1]",
}


def run(step, m, dtype):
    rng = np.random.default_rng(1)
    a, b, v = (m.asarray(rng.integers(0, 3, shape).astype(dtype)) for shape in ((40, 40), (40, 40), 40))
    names = {"m": m, "a": a, "b": b, "v": v, "k": m.asarray(rng.integers(-40, 40, 40)), "s": v[0], "kept": []}
    before = a + 0
    for i in range(1, 21):
        names["i"] = i
        exec(step, names)
    return [a, b, before, names["s"], *names["kept"]]


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float16", "float32", "complex128"])
@pytest.mark.parametrize("name", STEPS)
def test_a_loop_of_small_writes(name, dtype):
    if xp.current_device() != "cpu" and dtype != "float32":
        pytest.skip("a GPU records these writes like any others")
    for got, wanted in zip(run(STEPS[name], xp, dtype), run(STEPS[name], np, dtype), strict=True):
        check(got, wanted)


@pytest.mark.skipif(xp.current_device() != "cpu", reason="a GPU may select among writes in a new array")
def test_a_loop_of_small_writes_copies_nothing_else():
    x = xp.asarray(np.ones((300, 300)))
    xp.reset_peak()
    before = xp.stats()["peak_bytes"]
    for i in range(1, 100):
        x[i, :i] += x[i - 1, :i]
    xp.eval(x)
    assert xp.stats()["peak_bytes"] - before < x.nbytes / 4
    assert x[99, 0] == 100


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float32", "complex64"])
def test_numpys_scalars_keep_their_dtype_every_time(dtype):
    scalar, a = np.dtype(dtype).type(3), np.arange(3, dtype=np.uint8)
    for _ in range(2):
        check(scalar * xp.asarray(a), scalar * a)
        check(xp.asarray(a) + scalar, a + scalar)


def test_integer_scalars_index_as_ints_do():
    a = np.arange(12).reshape(3, 4)
    x = xp.asarray(a)
    for one in np.int8(1), np.int8(1), x[0, 1]:
        x[one][one] += 10
        a[1, 1] += 10
        check(x[one, ..., None, -one], a[1, ..., None, -1])
        with pytest.raises(IndexError, match="index 3 is out of range for axis 0"):
            x[one * 3, 0]
        with pytest.raises(OverflowError):
            xp.zeros(2, xp.int8)[0] = np.int64(300)
    check(x, a)


def outcome(function, *operands):
    try:
        result = function(*operands)
    except (TypeError, OverflowError) as error:
        return type(error)
    return result.dtype, repr(result.item())


@pytest.mark.skipif(xp.current_device() != "cpu", reason="only the CPU's scalars hold their value")
@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int32", "int64", "uint64", "float32", "float64"])
def test_an_element_computes_as_an_array_of_it_does(dtype):
    x = xp.asarray(np.array([0, 3, -1]).astype(dtype))
    numbers = [
        True,
        2,
        -3,
        200,
        1 << 31,
        (1 << 53) + 1,
        1 << 63,
        0.1,
        0.5,
        1e300,
        np.nan,
        np.float64(0.1),
        np.float32(0.5),
    ]
    for name in xp._core.operations:
        function = getattr(xp, name)
        for i in range(3 if getattr(function, "nin", 0) else 0):
            if function.nin == 1:
                assert outcome(function, x[i]) == outcome(function, x[i : i + 1]), name
                continue
            for other in *numbers, x[1]:
                assert outcome(function, x[i], other) == outcome(function, x[i : i + 1], other), (name, other)
            assert outcome(function, 2, x[i]) == outcome(function, 2, x[i : i + 1]), name


def test_an_element_is_a_value_of_its_own():
    a = np.arange(12.0).reshape(3, 4)
    x = xp.asarray(a)
    first, second, row = x[1, 2], x[1, 2], x.T[::-1][1]
    total, doubled = row.sum(), x * 2
    first[...] = -1
    for each, view in (a, a.T[::-1][1]), (x, row):
        each[1, 2] = 50
        view[-1] = view[1] + each[0, 1]
    check(x, a)
    assert (first, second, total, doubled[1, 2], row.sum()) == (-1, 6, 18, 12, 103)
    assert xp.function(lambda y: (y + second, second))(x[0, 1]) == (7, 6)
    with pytest.raises(ValueError, match="read-only"):
        xp.broadcast_to(x, (3, 4))[0, 0] = 1
    with pytest.raises(OverflowError):
        xp.asarray(np.zeros(2, np.uint8))[0] = -1


def test_an_element_keeps_its_bits():
    words = np.array([0x7FA00001, 1, 0x80000000, 0xFF800000], np.uint32)
    x, y = xp.asarray(words.view(np.float32)), xp.asarray(np.zeros((4, 2), np.float32))
    for i in range(4):
        y[i] = x[i]
    check(y.view(xp.uint32)[:, 1], words)
