"""What programs that were written for NumPy pass besides arrays: containers, None, text and lists of elements."""

import numpy as np
import pytest
from checks import check, counting

import tarry as xp

on_the_cpu = pytest.mark.skipif(
    xp.current_device() != "cpu", reason="only the CPU's scalars hold their value"
)


def split(programs):
    return programs.strip().replace("\n", "; ").split("; ")


WITH_PANDAS = """
np.sum(s); np.prod(s); np.mean(s); np.min(s); np.amax(s); np.std(s); np.var(s, ddof=1); np.argmin(s); np.argmax(s)
np.any(s * 0); np.all(s); np.cumsum(s); np.cumprod(df); np.sum(df); np.mean(df, axis=0); np.max(df, 1)
np.round(s / 3, 1); np.clip(s, -1, s[::-1] * 0); np.add(s, s[::-1]); np.log(df.b).diff(); np.abs(s).mean()
df.iloc[np.argmax(df.b)]; df[np.abs(df.a) > 1]; np.multiply(2, df.b, dtype=np.float32)
"""


@pytest.mark.parametrize("program", split(WITH_PANDAS))
def test_a_container_keeps_the_calls_that_numpy_leaves_to_it(program):
    df = pytest.importorskip("pandas").DataFrame({"a": [1, np.nan, -3], "b": [3, 9, 1]})
    own, expected = (eval(program, {"np": each, "df": df, "s": df.a}) for each in (xp, np))
    assert (type(own), repr(own)) == (type(expected), repr(expected))


def test_a_container_is_converted_for_other_calls_and_refuses_options_for_itself():
    s = pytest.importorskip("pandas").Series([1.0, 2])
    check(xp.add(s, xp.ones(2)), [2.0, 3])
    check(xp.sqrt(s * s, out=xp.ones(2)), [1.0, 2])
    check(xp.erf(s * 0), [0.0, 0])
    with pytest.raises(ValueError, match="keepdims"):
        xp.sum(s, keepdims=True)


@pytest.mark.parametrize("other", [None, "auto", object(), {}], ids=lambda other: type(other).__name__)
def test_what_is_no_number_differs_from_each_element(other):
    x, a = counting(2, 3)
    check(x == other, a == other)
    check(other != x.T, other != a.T)
    check(x[x != other], a[a != other])
    assert other not in x and 5 in x
    assert xp.function(lambda y: y + 1 if y.sum() != other else y)(x)[0, 0] == 1


LISTS = """
[x[0], x[1], 1.0]; (x[2], True); [[x[0], 0], (-1, x[2])]; [x[1], y[1]]; [x[1] != 0, False]; list(x); [x, x[::-1]]
[[x, y], [y, x]]; [x[0], 2**63 - 1]; [y[0], np.float32(2)]; [x[1], 1j]; [[x[2]]]
"""


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float16", "float32", "complex64"])
def test_a_list_of_elements_becomes_numpys_array(dtype):
    a, b = np.array([0, 3, -1]).astype(dtype), np.uint8([200, 1, 2])
    x, y = xp.asarray(a), xp.asarray(b)
    for source in split(LISTS):
        for wanted in None, "complex128":
            expected = np.array(eval(source, {"np": np, "x": a, "y": b}), wanted)
            for own in x, xp.where(y > 0, x, x[::-1]):
                check(xp.array(eval(source, {"np": np, "x": own, "y": y}), wanted), expected)


def test_a_list_of_pending_elements_stays_pending():
    x, a = counting(3, dtype=np.float64)
    before = xp.stats()["launches"]
    result = xp.array([[x.sum(), 1], [x[1], (x * 2)[2]]])
    assert xp.stats()["launches"] == before
    check(result, [[a.sum(), 1], [a[1], 4]])


@on_the_cpu
def test_a_list_of_elements_that_were_read_is_stored_at_once():
    x, a = counting(100)
    before = xp.stats()["launches"]
    result = xp.array([*x, 0.5])
    xp.eval(result)
    assert xp.stats()["launches"] == before
    check(result, [*a, 0.5])


def test_a_recorded_function_reads_the_elements_in_a_list_at_each_call():
    x, _ = counting(3, dtype=np.float64)
    outside = x[1]
    step = xp.function(lambda s: xp.array([s[1], -s[0], outside, 1]))
    check(step(x), [1.0, 0, 1, 1])
    outside[...] = 7
    check(step(x + 1), [2.0, -1, 7, 1])
