"""What programs that were written for NumPy pass besides arrays: containers, None, text and lists of elements."""

import collections
import itertools

import numpy as np
import pytest
from checks import check, counting, split

import tarry as xp

on_the_cpu = pytest.mark.skipif(
    xp.current_device() != "cpu", reason="only the CPU's scalars hold their value"
)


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
    check(xp.mean(s, out=xp.ones(())), 1.5)
    check(xp.cumsum(s, out=xp.ones(2)), [1.0, 3])
    check(xp.clip(s, 0, 1.5, out=xp.ones((3, 2))), [[1, 1.5]] * 3)
    with pytest.raises(TypeError, match="where"):
        xp.mean(s, where=xp.asarray([True, False]))
    check(xp.erf(s * 0), [0.0, 0])
    with pytest.raises(ValueError, match="keepdims"):
        xp.sum(s, keepdims=True)


@pytest.mark.parametrize(
    "program",
    split(
        "s == x; s != x; x == s; s > x; s[s > x.mean()]; x.max() >= s; pd.isna(x); pd.Index(x); pd.cut(s, np.sort(x)[:2])"
    ),
)
def test_pandas_does_not_take_an_array_for_a_scalar(program):
    pd = pytest.importorskip("pandas")
    names = {"pd": pd, "s": pd.Series([1.0, 2, 4])}
    own, expected = (eval(program, names | {"np": each, "x": each.asarray([1.0, 3, 2])}) for each in (xp, np))
    assert repr(own) == repr(expected)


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


@pytest.mark.parametrize(
    "program",
    split("np.array(q); np.mean(q); np.array([q, q], 'f4'); x * q; np.dot(q, x); np.full((2, 3), q)"),
)
def test_any_sequence_is_taken_as_a_list_is(program):
    (x, a), q = counting(3), collections.deque([1, 2.5, 4])
    check(eval(program, {"np": xp, "x": x, "q": q}), eval(program, {"np": np, "x": a, "q": q}))


def test_text_and_none_need_a_dtype_that_can_hold_them():
    for value, dtype in ("1", None), ([1, None], None), ([1, None], int), ("1", bool):
        with pytest.raises(TypeError):
            xp.array(value, dtype)
    with pytest.raises(OverflowError):
        xp.uint8("300")


def test_the_read_only_result_of_frombuffer_says_so():
    with pytest.raises(ValueError, match="frombuffer"):
        xp.frombuffer(bytearray(8))[0] = 1


def test_a_view_with_another_item_size_shares_both_ways():
    def steps(np):
        z = np.arange(6).reshape(2, 3) * (1 + 2j)
        parts = z[::-1].view(float)
        before = z + 0, parts + 0
        parts[0, 1::2] = -1
        z[0] += 5
        words = np.arange(8, dtype="u1")
        words.view("u4")[1] += 256
        words.view("u2")[...] = words[::-1][:4]
        return *before, z, parts, words

    for own, expected in zip(steps(xp), steps(np), strict=True):
        check(own, expected)
    with pytest.raises(ValueError, match="read-only"):
        xp.frombuffer(b"abcd", "u1").view("u4")[0] = 1
    x, _ = counting(8, dtype=np.uint8)
    with pytest.raises(ValueError, match="align"):
        x[1:5].view("u4")


def test_views_know_their_base_and_what_they_share():
    def answers(np, x):
        views = x, x[1], x.T[::2], x[:, 1::2], x[0][1:], x.copy(), x + 1
        return (
            [(each.base is x, each.base is None, each.flags["OWNDATA"]) for each in views],
            [np.shares_memory(a, b) for a in views for b in (*views, x[0, :1].view("u1"))],
        )

    x, a = counting(2, 4)
    assert answers(xp, x) == answers(np, a.copy())
    assert np.shares_memory(a[0], xp.from_dlpack(a)) and not np.shares_memory(a[0], xp.from_dlpack(a)[1])


def test_binary_digits_are_numpys():
    for number, width in itertools.product((0, 5, -1, -4, -5, 2**70), (None, 3, 80)):
        if width == 3 and number in (-5, 2**70):
            with pytest.raises(ValueError, match="does not fit"):
                xp.binary_repr(number, width)
        else:
            assert xp.binary_repr(number, width) == np.binary_repr(number, width)


@pytest.mark.parametrize("dtype", ["int64", "float32"])
def test_one_point_is_interpolated_as_an_array_of_it_is(dtype):
    places, samples = np.array([0, 2, 2, 5, 6, 8], dtype), np.array([1, 4, -3, 0.1, np.inf, 2])
    tables = xp.asarray(places), xp.asarray(samples)
    points = np.array([-1, 0, 0.3, 2, 4.7, 5, 5.5, 7, 8, 9, np.nan])
    for point, element in zip(points.tolist(), xp.asarray(points), strict=True):
        for own in point, element:
            check(xp.interp(own, *tables), np.interp(point, places, samples), rtol=1e-15)
    before = xp.stats()["launches"]
    pending = xp.interp(0.5, tables[0], tables[1] * 2)
    assert xp.stats()["launches"] == before
    assert pending == 3.5


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.float32, np.complex128])
def test_cross_takes_vectors_of_two_as_numpy_did_before_2_5(dtype):
    a, b = np.array([[1, 2, 0], [3, -4, 0]], dtype), np.array([[5, 6, 7], [-1, 0, 2]], dtype)
    flat, full = xp.asarray(a[:, :2]), xp.asarray(b)
    check(xp.cross(flat, full), np.cross(a, b))
    check(xp.cross(full, flat[0]), np.cross(b, a[0]))
    check(xp.cross(flat, full[:, :2]), np.cross(a, b)[:, 2])
    check(xp.cross(flat[1], [1, 2]), np.cross(a[1], [1, 2, 0])[2])
