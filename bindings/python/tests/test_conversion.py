"""Making arrays from other objects, and reading them back."""

import array
import copy
import ctypes
import pickle

import ml_dtypes
import numpy as np
import pytest
from checks import check, counting

import tarry as xp

NUMPY_DTYPES = ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
NARROW_DTYPES = [ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]


@pytest.mark.parametrize(
    "value",
    [
        True,
        -3,
        2**63,
        1.5,
        2j,
        [],
        [[], []],
        [True, False],
        [True, 2],
        [[1, 2], [3, 4.5]],
        ((1, 2j), (3, 4)),
        range(3),
        [2**64 - 1, 2**63],
        [np.float32(1), np.float32(2)],
        [np.arange(2), [3, 4]],
        np.float16(3),
    ],
    ids=repr,
)
def test_python_values_get_numpys_dtype_and_shape(value):
    x = xp.asarray(value)
    check(x, np.asarray(value))
    assert repr(x.tolist()) == repr(np.asarray(value).tolist())


def test_a_list_may_hold_arrays():
    x, a = counting(2)
    check(xp.asarray([[x, x + 2]]), np.asarray([[a, a + 2]]))
    check(xp.asarray([x[1], 2.5]), [1, 2.5])


@pytest.mark.parametrize(
    ("value", "dtype", "error", "cause"),
    [
        ([[1], [2, 3]], None, ValueError, "lengths"),
        ([1, [2]], None, ValueError, "shape"),
        ([1, 256], xp.uint8, OverflowError, "256 does not fit in uint8"),
        ([-1], xp.uint64, OverflowError, "-1 does not fit in uint64"),
        (-1, xp.uint8, OverflowError, "-1 does not fit in uint8"),
        ([2**64], None, OverflowError, "does not fit"),
        ([1j], xp.float32, TypeError, "complex"),
        ("text", None, TypeError, "str"),
        ([None], None, TypeError, "NoneType"),
        (np.array(["a"]), None, TypeError, "U1"),
        (1, "float7", TypeError, "float7"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(value, dtype, error, cause):
    with pytest.raises(error, match=cause):
        xp.asarray(value, dtype=dtype)


def test_a_list_that_contains_itself_is_refused():
    endless = []
    endless.append(endless)
    with pytest.raises(ValueError, match="at most 32 axes"):
        xp.asarray(endless)


def test_huge_integers_convert_to_floats():
    check(xp.asarray([2**70, -1], dtype=xp.float64), [2.0**70, -1])
    check(xp.asarray(2**70, dtype=xp.float64), 2.0**70)


@pytest.mark.parametrize("dtype", NUMPY_DTYPES + NARROW_DTYPES)
def test_every_dtype_crosses_from_numpy_and_back(dtype):
    x, a = counting(2, 3, dtype=dtype)
    check(x, a)
    assert np.asarray(x).dtype == a.dtype
    assert x.tolist() == a.tolist()
    assert x.tobytes() == a.tobytes()


@pytest.mark.parametrize("dtype", [">i2", ">f8", ">c8"])
def test_the_other_byte_order_is_swapped(dtype):
    a = (np.arange(6) * 300).reshape(2, 3).astype(dtype).T
    check(xp.asarray(a), a.astype(a.dtype.newbyteorder("=")))


def test_any_strides_and_alignment_are_read():
    a = np.arange(24.0).reshape(4, 6)
    records = np.zeros(3, "u1,f8")
    records["f1"] = [1, 2, 3]
    for view in a.T, a[::-1, ::2], np.broadcast_to(a[0], (3, 6)), a[:0], records["f1"]:
        check(xp.asarray(view), view)
    check(xp.asarray(a.T, dtype=xp.int8), a.T.astype(np.int8))


def test_any_buffer_is_read():
    check(xp.asarray(b"\1\2"), np.uint8([1, 2]))
    check(xp.asarray(array.array("h", [-1, 2])), np.int16([-1, 2]))
    check(xp.asarray((ctypes.c_float * 2 * 1)((1, 2))), np.float32([[1, 2]]))
    check(xp.asarray(memoryview(b"abcd")[::-2]), np.uint8([100, 98]))


def test_a_later_write_to_the_source_is_not_seen():
    a = np.ones(3)
    doubled = xp.asarray(a, device="cpu") * 2
    a[:] = 7
    check(doubled, [2.0, 2, 2])


def test_an_array_is_returned_itself_unless_it_must_change():
    x, a = counting(3)
    assert xp.asarray(x) is xp.asarray(x, dtype=xp.int32, device=x.device, copy=False) is x
    assert x.astype(xp.int32, copy=False) is x.to_device(x.device) is x
    for other in xp.asarray(x, copy=True), x.astype(xp.int32), xp.copy(x), copy.copy(x), copy.deepcopy(x):
        other[0] = 9
        check(other, np.int32([9, 1, 2]))
    check(x, a)


@pytest.mark.parametrize(
    ("value", "dtype"), [([1], None), (np.ones(1), xp.int8), (np.ones(1, ">f4"), None), (xp.ones(1), xp.int8)]
)
def test_copy_false_fails_where_a_copy_is_needed(value, dtype):
    with pytest.raises(ValueError, match=r"cop|share"):
        xp.asarray(value, dtype=dtype, copy=False)


def test_one_element_becomes_a_python_number():
    assert xp.asarray([[2**64 - 1]], dtype=xp.uint64).item() == 2**64 - 1
    assert (int(xp.asarray(-2.7)), float(xp.asarray(3)), complex(xp.asarray(1 - 2j))) == (-2, 3.0, 1 - 2j)
    assert xp.asarray(True).item() is True
    assert not xp.asarray(0.0)
    assert "abc"[xp.asarray(1)] == "b"
    assert f"{xp.asarray(0.126):.2f}" == "0.13"
    with pytest.raises(ValueError, match="2 elements"):
        bool(xp.ones(2))
    with pytest.raises(TypeError, match="complex"):
        float(xp.asarray(1j))
    with pytest.raises(TypeError, match="integer"):
        range(xp.asarray(1.0))


def test_iteration_gives_the_rows():
    x, a = counting(3, 2)
    assert len(x) == 3
    assert [row.tolist() for row in x] == a.tolist()
    assert 5 in x
    assert 6 not in x
    with pytest.raises(TypeError, match="no axes"):
        iter(x[0, 0])


@pytest.mark.parametrize("shape", [(3,), (2, 2, 3), (2, 40), (40, 50)])
@pytest.mark.parametrize("dtype", ["?", "i2", "f4", "c8"])
def test_text_is_laid_out_as_numpys(shape, dtype):
    a = (np.arange(np.prod(shape)).reshape(shape) * 0.25).astype(dtype)
    x = xp.asarray(a, device="cpu")
    assert str(x) == str(a)
    elements = np.array2string(a, separator=", ", prefix="Array(", suffix=")")
    assert repr(x) == f"Array({elements}, {f'shape={shape}, ' * (a.size > 1000)}dtype={a.dtype})"


@pytest.mark.parametrize("protocol", [2, 5])
def test_pickling_keeps_the_value_and_the_device(protocol):
    x, a = counting(2, 3, dtype=ml_dtypes.bfloat16)
    y, empty, dtype, device, function = pickle.loads(
        pickle.dumps((x.T, x[:0], x.dtype, x.device, xp.exp), protocol)
    )
    check(y, a.T)
    check(empty, a[:0])
    assert (dtype, function) == (xp.bfloat16, xp.exp)
    assert y.device == device == x.device


def test_a_pickles_buffer_travels_out_of_band_and_may_arrive_unaligned():
    x, a = counting(100, dtype=np.float64)
    buffers = []
    header = pickle.dumps(x, 5, buffer_callback=buffers.append)
    assert len(header) < a.nbytes
    check(pickle.loads(header, buffers=[memoryview(b"?" + buffers[0].raw())[1:]]), a)
    with pytest.raises(ValueError, match="799 bytes"):
        pickle.loads(header, buffers=[bytes(799)])


def test_a_pickle_from_a_missing_device_goes_to_the_current_one():
    function, arguments = xp.ones(2).__reduce_ex__(4)
    assert function(*arguments[:-1], "cuda:15").device == xp.current_device()


def test_files_are_exchanged_with_numpy(tmp_path):
    x, a = counting(2, 3)
    xp.save(tmp_path / "x.npy", x)
    np.testing.assert_array_equal(np.load(tmp_path / "x.npy"), a)
    np.save(tmp_path / "a.npy", a * 0.5)
    check(xp.load(tmp_path / "a.npy"), a * 0.5)
    with pytest.raises(FileNotFoundError):
        xp.load(tmp_path / "absent.npy")
    with pytest.raises(OSError, match="absent"):
        xp.save(tmp_path / "absent" / "x.npy", x)
