"""Objects that could lose part of their meaning on the way in, and host copies that could lose a write."""

import numpy as np
import pytest
from checks import check, counting, needs_gpu, split

import tarry as xp


@pytest.mark.parametrize(
    "read",
    [np.asarray, np.asanyarray, np.ascontiguousarray, lambda x: np.asarray(x, np.int32), np.ma.asarray],
)
def test_a_host_copy_that_stands_for_the_array_is_read_only(read):
    host = read(counting(3)[0])
    with pytest.raises(ValueError, match="read-only"):
        host[0] = 5
    with pytest.raises(ValueError, match="WRITEABLE"):
        host.flags.writeable = True


@pytest.mark.parametrize(
    "read", [np.array, lambda x: np.asarray(x, copy=True), lambda x: np.asarray(x, ">i4")]
)
def test_a_host_copy_that_was_asked_for_is_writable(read):
    x, a = counting(3)
    host = read(x)
    host[0] = 5
    assert host.tolist() == [5, 1, 2]
    check(x, a)


@pytest.mark.parametrize(
    "write",
    [
        "np.random.default_rng(0).random(out=x)",
        "a.cumsum(out=x)",
        "np.nditer(x, op_flags=['readwrite'])",
    ],
)
def test_numpy_cannot_write_to_a_copy_in_the_arrays_place(write):
    x, a = counting(3, dtype=np.float64)
    with pytest.raises((TypeError, ValueError)):
        eval(write, {"np": np, "x": x, "a": a})


MASKED_USES = """
x * m; x == m; x.__iadd__(m); np.add(x, m); np.where(x > 0, x, m); np.concatenate([x, m]); xp.asarray(m)
xp.asarray(m, copy=False); xp.from_dlpack(m); xp.asarray([m, m]); xp.asarray([1.0, m[2]]); x + m[2]; x.fill(m[2])
x.__setitem__(..., m); x[m.astype(int) % 3]; xp.diff(x, prepend=m); np.isclose(x, m); xp.asarray([m.data, m])
"""


@pytest.mark.parametrize("expression", split(MASKED_USES))
def test_what_lies_under_a_mask_is_never_used(expression):
    m = np.ma.array([1.0, 2, 999], mask=[0, 0, 1])
    with pytest.raises(TypeError, match=r"[Mm]ask"):
        eval(expression, {"xp": xp, "np": np, "x": xp.ones(3), "m": m})


def test_a_masked_array_on_the_left_keeps_its_mask():
    assert (np.ma.array([1.0, 999], mask=[0, 1]) * xp.ones(2)).tolist() == [1, None]


def test_an_object_that_only_converts_to_an_array_is_compared_by_its_elements():
    class Image:
        def __array__(self, dtype=None, copy=None):
            return np.array([0, 5])

    check(xp.arange(2) == Image(), [True, False])


def test_two_huge_integers_are_not_taken_for_equal():
    with pytest.raises(OverflowError, match="64 bits"):
        xp.equal(2**70, 2**71)


@needs_gpu
def test_an_array_made_like_another_is_on_its_device():
    x = xp.ones(1, device="cpu")
    assert np.ones(2, like=x).device == np.asarray([1], like=x).device == np.arange(2, like=x).device == "cpu"


def test_a_mask_that_hides_nothing_is_dropped():
    check(xp.asarray(np.ma.array([1, 2], mask=[0, 0])), [1, 2])


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_a_subclass_is_an_operand_only_if_its_arithmetic_is_plain():
    class Metres(np.ndarray):
        def __array_ufunc__(self, *arguments, **keywords):
            return NotImplemented

    class Labelled(np.ndarray):
        pass

    x, a = counting(2, 2)
    for other in np.matrix(a), a.view(Metres):
        with pytest.raises(TypeError, match="arithmetic of its own"):
            x * other
        check(xp.asarray(other), a)
    check(x * a.view(Labelled), a * a)


@pytest.mark.parametrize(
    ("value", "dtype"),
    [
        ([2**53 + 1, 0.0], "i8"),
        ([[2**64 - 1], [-0.5]], "u8"),
        ([-(2**63) + 1, True, -2.9], "i8"),
        ([np.int64(2**53 + 1), 0.5], "i8"),
        ([np.int64(-(2**53) - 1), np.uint64(2**53 + 1)], "i8"),
        ([np.float32(1.5), 2**53 + 1, np.True_], "i8"),
        ([np.array([2**53 + 1]), np.array([0.5])], "i8"),
        ([np.array([0.5]), [2**53 + 1]], "i8"),
        ([np.array(0.5), 2**53 + 1], "i8"),
        ([np.float32(0.1), 0.1], "f8"),
        ([np.int8(1), 300], None),
        ([np.int8([1]), np.uint8([200])], None),
        (range(250, 3, -7), "u1"),
        (range(-3, 3), "f4"),
        (range(2**64 - 3, 2**64), None),
        (range(0), None),
        ([range(2), (2.5, 3)], None),
        (-2.9, "i1"),
    ],
    ids=repr,
)
def test_each_item_of_a_list_is_converted_by_itself(value, dtype):
    check(xp.asarray(value, dtype), np.asarray(value, dtype))


@pytest.mark.parametrize(
    "value",
    [[np.int64(1), 300], [0.5, 300], [np.float32(1), -1], [np.uint8([1]), [300]], [300.0], 300.0, range(257)],
    ids=repr,
)
def test_an_item_that_does_not_fit_is_refused_whatever_is_beside_it(value):
    with pytest.raises(OverflowError, match="does not fit in uint8"):
        xp.asarray(value, xp.uint8)
    with pytest.raises(OverflowError):
        np.asarray(value, np.uint8)


def test_a_nan_is_no_integer():
    with pytest.raises(ValueError, match="NaN"):
        xp.asarray([1, np.nan], xp.int64)


def test_sequences_too_large_for_memory_are_refused_unread():
    for value in (
        range(10**12),
        [range(10**12)],
        [[[0] * 10**4] * 10**4] * 10**4,
        [[[[]] * 10**4] * 10**4] * 10**4,
    ):
        with pytest.raises(MemoryError, match="do not fit"):
            xp.asarray(value)


@pytest.mark.parametrize("first", [[], [0], [np.ones(2)]], ids=repr)
def test_a_list_that_holds_itself_twice_is_refused(first):
    endless = list(first)
    endless += [endless, endless]
    with pytest.raises(ValueError, match="at most 32 axes"):
        xp.asarray(endless)


SWAPPED_USES = """
x.astype(">i2"); xp.asarray([1], ">i2"); xp.zeros(1, ">f8"); xp.bitcast(x, ">i4"); x.sum(dtype=">i8")
np.zeros_like(x, ">i2"); xp.arange(2, dtype=np.dtype(">i2"))
"""


@pytest.mark.parametrize("expression", split(SWAPPED_USES))
def test_no_array_can_be_made_in_the_other_byte_order(expression):
    with pytest.raises(TypeError, match="byte order"):
        eval(expression, {"xp": xp, "np": np, "x": counting(2)[0]})


def test_a_dtype_differs_from_its_swapped_form():
    assert xp.int16 == "<i2"
    assert xp.int16 != ">i2"


def test_questions_about_values_take_either_byte_order():
    swapped = np.dtype(">i2")
    assert (xp.iinfo(swapped).max, xp.result_type(swapped, xp.int8)) == (32767, xp.int16)
    check(xp.full(2, np.array(3, swapped)), np.int16([3, 3]))


class Producer:
    """Another library's array, which says that it is on `device` and notes what it is asked for."""

    def __init__(self, device):
        self.device, self.values, self.asked = device, np.arange(3), []

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, *, stream=None, max_version=None, dl_device=None, copy=None):
        self.asked.append((stream, dl_device, copy))
        moves = self.device != (1, 0)
        if moves and (dl_device != (1, 0) or copy is False):
            raise BufferError("only a copy can reach the host")
        return self.values.__dlpack__(max_version=max_version, copy=moves or copy)


METAL, CUDA = (8, 0), (2, 0)


@pytest.mark.parametrize("place", [METAL, CUDA])
@pytest.mark.parametrize("copy", [None, True])
def test_a_producer_is_asked_to_bring_its_data_to_the_host(place, copy):
    producer = Producer(place)
    x = xp.from_dlpack(producer, device="cpu", copy=copy)
    x += 1
    assert (x.device, x.tolist(), producer.asked) == ("cpu", [1, 2, 3], [(None, (1, 0), copy)])


def test_data_on_a_foreign_device_needs_a_device_and_leave_to_copy():
    for keywords in {}, {"copy": True}, {"device": "cpu", "copy": False}:
        with pytest.raises(BufferError):
            xp.from_dlpack(Producer(METAL), **keywords)
    for convert in xp.from_dlpack, xp.asarray:
        x = convert(Producer(METAL), device=xp.current_device())
        assert (x.device, x.tolist()) == (xp.current_device(), [0, 1, 2])


@pytest.mark.parametrize("copy", [None, False, True])
def test_a_producer_is_told_whether_to_copy(copy):
    producer = Producer((1, 0))
    xp.from_dlpack(producer, copy=copy)[0] = 9
    assert (producer.values[0], producer.asked) == (0 if copy else 9, [(None, None, copy)])


@pytest.mark.parametrize("refusal", [TypeError, BufferError])
def test_a_copy_that_the_producer_declines_is_made_by_tarry(refusal):
    class Unwilling(Producer):
        def __dlpack__(self, *, stream=None, max_version=None, **others):
            if others:
                raise refusal
            return super().__dlpack__(max_version=max_version)

    producer = Unwilling((1, 0))
    x = xp.from_dlpack(producer, copy=True)
    producer.values[:] = 9
    check(x, [0, 1, 2])


@needs_gpu
@pytest.mark.parametrize("error", [BufferError, ValueError])
def test_a_move_to_another_device_is_a_copy(error):
    with pytest.raises(error, match="no copy"):
        xp.from_dlpack(np.ones(2), device=xp.current_device(), copy=False)


@pytest.mark.parametrize("place", [(13, 0), (3, 0), (11, 0), (1, 1), METAL])
def test_an_export_is_on_the_device_asked_for_or_is_refused(place):
    with pytest.raises(BufferError):
        xp.ones(2).__dlpack__(max_version=(1, 0), dl_device=place)


@pytest.mark.parametrize("count", [2, 4])
def test_repeat_blames_counts_that_no_array_could_hold(count):
    with pytest.raises(ValueError, match="repeat: the counts add up to"):
        xp.repeat(xp.ones(count), [2**62] * count)
