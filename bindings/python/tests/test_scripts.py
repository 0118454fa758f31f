"""What ordinary scripts do around their arithmetic, with Tarry in NumPy's place."""

import collections
import math

import numpy as np
import pytest
from checks import check

import tarry as xp


def test_scalars_are_keys_as_their_numbers_are():
    assert collections.Counter(xp.asarray([1, 2, 2])) == {1: 1, 2: 2}
    assert {0.5: "half"}[xp.asarray([0.0, 1.0]).mean()] == "half"
    nan = xp.float64(math.nan)
    assert nan in {nan: 1}
    with pytest.raises(ValueError, match="hashed"):
        nan[...] = 7
    nan += 1
    with pytest.raises(TypeError, match="unhashable"):
        hash(xp.zeros(()))


def test_scalars_have_the_methods_of_floats():
    x = xp.asarray([-1.5, 2.0])
    assert (math.trunc(x[0]), x[0].is_integer(), x[1].is_integer()) == (-1, False, True)


def test_arrays_are_printed_by_numpys_options_once_those_are_asked_for():
    x = xp.asarray([1 / 3, 1e-9])
    plain = str(x)
    with xp.printoptions(precision=2, suppress=True):
        assert (str(x), repr(x)[:18], str(x[0])) == ("[0.33 0.  ]", "Array([0.33, 0.  ]", str(1 / 3))
    with np.printoptions(precision=2):
        assert str(x) == plain
    with xp.printoptions():
        xp.set_printoptions(precision=1, suppress=True)
        assert str(x) == "[0.3 0. ]"
    assert xp.array2string(x[:1], precision=3) == "[0.333]"


def test_text_with_gaps_and_raw_elements_are_read(tmp_path):
    check(xp.genfromtxt(["1,,3"], delimiter=","), [1, np.nan, 3])
    xp.arange(6, dtype=xp.int16).reshape(2, 3).T.tofile(tmp_path / "raw")
    check(xp.fromfile(tmp_path / "raw", xp.int16), np.array([0, 3, 1, 4, 2, 5], np.int16))


def test_fields_of_text_are_numbers_only_if_a_dtype_says_so():
    check(xp.array([["1.5", " 2"], ["nan", 4]], dtype=float), [[1.5, 2], [np.nan, 4]])
    check(xp.array(["-7"], dtype=int), [-7])
    with pytest.raises(ValueError, match="'1.5'"):
        xp.array(["1.5"], dtype=int)
    with pytest.raises(TypeError, match="str"):
        xp.array(["1.5"])


def test_numpys_assertions_take_arrays():
    xp.testing.assert_allclose(xp.ones(2), desired=xp.ones(2) + 1e-9)
    xp.testing.assert_equal(xp.ones(2).sum(), 2)
    with pytest.raises(AssertionError, match="Mismatched elements: 1 / 2"):
        xp.testing.assert_array_equal(xp.arange(2), [0, 2])
    assert xp.typing.NDArray[xp.float32].__origin__ is xp.Array


@pytest.mark.parametrize("coefficients", [[0.0, 1, -3, 2], [5.0], [0.0]])
def test_a_polynomial_is_called_and_differentiated(coefficients):
    own, numpys = xp.poly1d(coefficients), np.poly1d(coefficients)
    for got, wanted in (own, numpys), (own.deriv(), numpys.deriv()), (own.integ(2), numpys.integ(2)):
        assert got.order == wanted.order
        assert got([0.5, 3]).tolist() == pytest.approx(wanted([0.5, 3]))
    assert sorted(own.roots.real.tolist()) == pytest.approx(sorted(numpys.roots))


def test_one_of_several_names_is_chosen():
    assert xp.random.default_rng(0).choice(["rock", "paper"], p=[0, 1]) == "paper"


def test_functions_convert_a_container_and_operators_leave_it_to_its_class():
    class Column:
        def __array__(self, dtype=None, copy=None):
            return np.array([4.0, 0.0])

        def __radd__(self, other):
            return "its own"

    check(xp.sqrt(Column()), [2.0, 0.0])
    check(xp.where(Column(), 1, 0), [1, 0])
    assert xp.ones(2) + Column() == "its own"
