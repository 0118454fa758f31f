"""NumPy's functions, given Tarry arrays, record Tarry's work."""

import numpy as np
import pytest
from checks import check, counting, split

import tarry as xp

EXPRESSIONS = """
np.add(x, 1); np.arctan2(x, 2); np.power(2, x); np.absolute(-x); np.rint(x / 2); np.add(x, x, dtype="f4")
np.less(x, 2.5, dtype=bool); np.add.reduce(x); np.maximum.reduce(x, axis=1, keepdims=True)
np.maximum.accumulate(-x, 1); np.add.accumulate(x); (np.add.at(x, ([0, 0], 1), 2), x)[1]
np.add(x, 1, out=x); np.sum(x, axis=0, out=np.zeros_like(x[0])); np.mean(x, 1, dtype="f4"); np.amax(x)
np.var(x, axis=0, dtype="f4", ddof=1); np.concatenate([x, np.ones((1, 3))]); np.transpose(x); np.where(x > 1, x, 0)
np.clip(x, a_min=1, a_max=None); np.round(x / 2); np.full_like(x, 3, shape=(4,), dtype="i1"); np.ones_like(x)
np.array([1, 2], ndmin=2, like=x); np.arange(3, like=x); np.nansum(np.where(x > 1, x, np.nan))
np.isclose(x, 2 + 1e-7); np.isclose(np.where(x > 1, np.inf, np.nan), np.inf); np.pad(array=x, pad_width=1); np.take(x, [1], axis=1)
"""


@pytest.mark.parametrize("expression", split(EXPRESSIONS))
def test_a_numpy_function_gives_a_tarry_array(expression):
    x, a = counting(2, 3, dtype=np.float64)
    check(eval(expression, {"np": np, "x": x}), eval(expression, {"np": np, "x": a}), rtol=1e-14)


def test_questions_get_plain_answers():
    x, a = counting(2, 3)
    assert (np.shape(x), np.ndim(x), np.size(x, 1), np.iscomplexobj(x)) == ((2, 3), 2, 3, False)
    assert np.result_type(x, 1.0, np.float32) == np.float64
    assert np.array_equal(x, a) is np.allclose(a, x) is True
    assert np.array_equal(x, a.T) is np.allclose(x, a + 1) is False
    assert np.dtype(x.dtype) == a.dtype


@pytest.mark.parametrize(
    "call",
    [np.i0, np.isnat, np.sort_complex],
)
def test_what_tarry_lacks_is_an_error_and_not_a_copy_to_the_host(call):
    with pytest.raises(TypeError, match="tarry lacks"):
        call(counting(3)[0])


def test_numpys_array_is_updated_in_place_by_tarrys():
    x, a = counting(2, 3)
    total = before = np.ones((2, 3), "f4")
    total += x
    np.negative(x, out=total, where=x > 3)
    assert total is before
    np.testing.assert_array_equal(total, np.where(a > 3, -a, a + 1))
    total @= xp.eye(3) * 2
    np.testing.assert_array_equal(before, np.where(a > 3, -a, a + 1) * 2)
    with pytest.raises(TypeError, match="same_kind"):
        a += x / 2


def test_closeness_to_an_integer_outside_the_dtype_has_an_answer():
    x = xp.asarray([255], xp.uint8)
    assert (np.allclose(x, -1), np.allclose(256, x), np.allclose(x, 255)) == (False, False, True)


@pytest.mark.parametrize(("other", "dtype"), [(0.7, int), ([0.7], int), (1j, float), (1, np.uint8)])
def test_a_ufunc_refuses_the_casts_that_numpy_does(other, dtype):
    for x in counting(3):
        with pytest.raises(TypeError, match="same_kind"):
            np.add(x, other, dtype=dtype)


def test_round_and_reversed_give_what_they_do_for_numpy():
    x, a = counting(2, 3, dtype=np.float64)
    assert (round(x.mean() / 3, 2), round(x.mean())) == (0.83, 2)
    assert [row.tolist() for row in reversed(x)] == a[::-1].tolist()
    with pytest.raises(TypeError, match="not one number"):
        round(x)
