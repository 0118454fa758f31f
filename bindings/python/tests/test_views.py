"""Views share with their base, and scalars do not change, as in NumPy."""

import copy
import gc
import pickle
import threading
from fractions import Fraction

import numpy as np
import pytest
from checks import check, counting, run_python

import tarry as xp


def check_as_in_numpy(program):
    """Every array that the program leaves in a variable is NumPy's."""
    ours, theirs = ({"xp": module, "np": np, "copy": copy, "pickle": pickle} for module in (xp, np))
    for names in (ours, theirs):
        names["a"] = names["xp"].asarray(np.arange(24.0).reshape(2, 3, 4))
        names["z"] = names["xp"].asarray(np.arange(6.0) * (1 + 2j))
        exec(program, names)
    for name, expected in theirs.items():
        if isinstance(expected, (np.ndarray, np.generic)):
            check(ours[name], expected)


def launches(action):
    before = xp.stats()["launches"]
    action()
    return xp.stats()["launches"] - before


def bytes_taken(action):
    before = xp.stats()["bytes_in_use"]
    xp.reset_peak()
    action()
    return xp.stats()["peak_bytes"] - before


@pytest.mark.parametrize(
    "program",
    [
        "a = xp.zeros(4); v = a[1:]; v += 1; v.sum()",
        "p = xp.ones(3); w = p[:2]; w.tolist(); p -= 1",
        "a = xp.zeros((2, 3)); a[0][1] = 5; a.T[2] = 7; a.reshape(-1)[3] = 9",
        "for row in a: row /= row.sum()",
        "np.add(a[1], 3, out=a[0])",
        "a[1][1:].fill(7); a[0][a[0] > 5] = -1; a.T[1, a.T[1, :, 0] > 2] = -2",
        "v = a[:, 1]; before = v * 2; a += 1; after = v * 2; v *= v",
        "v = a[0]; v[1:] = v[:-1]; v += v[::-1]; a[1] = v",
        "a[0], a[1] = a[1], a[0]",
        "a[0, 0, 0], a[0, 0, 1] = a[0, 0, 1], a[0, 0, 0]",
        "v = a[0, :, :3]; v[...] = v.T",
        "z.real = 3; z.imag += 1; z.real[...] = z.imag; z.imag[:2] = [7, 8]",
        "t = (a + 1).T; t += 1; flat = t.reshape(-1); flat[0] = -5",
        "t = (a + 1)[::-1].T[1:]; t.tolist(); v = t[0]; v[...] = 0",
        "u = xp.zeros(6); u[0] = 1; inner = u[1:-1]\nfor _ in range(9): inner += (u[2:] - 2 * inner + u[:-2]) / 4",
    ],
)
def test_a_program_with_views_gives_what_it_does_in_numpy(program):
    check_as_in_numpy(program)


@pytest.mark.parametrize("pending", ["", "a = a + 1; z = z * 2; "])
@pytest.mark.parametrize(
    "derived",
    [
        "a[1]", "a[:, ::-2, None, 1:]", "a[np.int8(1)]", "a[0, 1, 2, ...]", "a[()]", "a.T", "a.mT",
        "next(reversed(a))", "xp.permute_dims(a, (1, 2, 0))", "xp.moveaxis(a, 0, -1)", "a.swapaxes(0, 1)",
        "xp.flip(a, 1)", "a[:1].squeeze()", "xp.expand_dims(a, 1)", "xp.unstack(a, axis=1)[2]", "a.real",
        "z.real", "xp.imag(z)[1:]", "a.view('int64')", "a.reshape(4, 6)",
        "a.reshape(-1)[1:21].reshape(5, 4)[:, 1::2]", "a[:, :, ::2].reshape(-1)", "a[1].ravel()",
        "a.reshape(-1)[1::2][:11][::2].reshape(2, 3)[:, ::2]", "a.T.reshape(2, 2, 3, 2)", "a.conj()",
        "a.astype(a.dtype, copy=False)", "xp.asarray(a)", "xp.broadcast_arrays(a, a[0])[0]",
        "a.T.reshape(-1)", "a[:, :, ::2].ravel()", "a[:, 1:].reshape(-1)", "a.flatten()", "a[1].copy()",
        "a[[1]]", "a[xp.asarray(1)]", "a[a[0, 0, 0].astype('int64')]", "a.astype(a.dtype)",
        "xp.roll(a, 0)", "xp.roll(a, 0, 1)", "xp.tile(a, 1)", "xp.repeat(a, 1, 0)",
        "xp.pad(a, 0, 'edge')", "xp.pad(a, 0)", "xp.concat([a])", "+a", "xp.meshgrid(z)[0]",
        "copy.copy(a[1])", "copy.deepcopy(a.T)", "pickle.loads(pickle.dumps(a[1]))",
        "xp.reshape(a, (-1,), copy=True)",
    ],
)  # fmt: skip
def test_a_result_shares_exactly_where_numpys_does(derived, pending):
    check_as_in_numpy(f"{pending}v = {derived}; first = v + 0; v += 100; between = a + 0; a *= 2; z *= 2")


@pytest.mark.parametrize(
    "program",
    [
        "t = 0; h = []\nfor _ in range(3): t += xp.ones(2).sum(); h.append(t)\nh = xp.stack(h)",
        "first = total = a[0, 1, 2]; total += 5; a[0, 1, 2] = -1",
        "s = t = (a.max() * 2 + a[0, 0, 1]).astype('int32'); t /= 2; u = s; u += z",
        "s = t = pickle.loads(pickle.dumps(a.sum())); t += 1; u = v = copy.copy(s); v += 1",
        "s = t = xp.zeros(()); t += 1; u = v = s + 1; v += 1",
        "s = t = xp.asarray(a.sum()); t += 1",
        "s = t = a[0, 1, 2, ...]; t += 1",
        "s = a.sum(); v = s[None]; v += 1; w = s.reshape(1, 1); w[0] = 3",
        "for element in z: element += 1",
    ],
)
def test_scalars_do_not_change_in_place_and_arrays_with_no_axes_do(program):
    check_as_in_numpy(program)


def test_a_scalar_can_still_be_assigned_to():
    total = xp.ones(2).sum()
    total[...] = 5
    total[total > 1] = 7
    total[()] += 1
    check(total, 8.0)


@pytest.mark.parametrize("write", ["v[0] = 1", "v += 1", "v[0][...] = 1", "v[v > 0] = 1", "v[...] = v"])
@pytest.mark.parametrize(
    "view", ["xp.broadcast_to(x, (2, 3))", "xp.broadcast_to(x + 1, 3)[None]", "x.imag[None]"]
)
def test_broadcasts_and_the_imaginary_part_of_real_numbers_are_read_only(view, write):
    x, a = counting(3)
    with pytest.raises(ValueError, match="read-only"):
        exec(f"v = {view}; {write}", {"xp": xp, "x": x})
    check(x, a)


def test_a_broadcast_sees_writes_to_its_base():
    x, _ = counting(2)
    v = xp.broadcast_to(x, (2, 2))
    xp.eval(v)
    x[0] = 7
    assert v.tolist() == [[7, 1], [7, 1]]


def test_ravel_copies_a_broadcast_scalar():
    flat = xp.ravel(xp.broadcast_to(xp.ones(3).sum(), 2))
    flat[0] = 5
    assert flat.tolist() == [5, 3]


def test_reshape_refuses_to_copy_if_told_not_to():
    x, _ = counting(2, 3)
    xp.reshape(x, -1, copy=False)[0] = 7
    assert x[0, 0] == 7
    with pytest.raises(ValueError, match="no copy"):
        xp.reshape(x.T, -1, copy=False)


def test_a_view_of_a_pending_array_computes_only_itself():
    huge = xp.arange(10**12) * 2
    assert huge[1:].reshape(-1, 3)[5:7, ::2].tolist() == [[32, 36], [38, 42]]
    sparse = slice(1, None, 10**9 + 1)
    check(huge[sparse].reshape(10, 100)[:, ::7], 2 * np.array(range(10**12)[sparse]).reshape(10, 100)[:, ::7])


@pytest.mark.parametrize(
    "write", ["z.reshape(-1)[3] = 9", "z[1].reshape(-1)[3] = 9", "z.real[5, 5] = 1", "z[2] += 1"]
)
def test_live_views_make_no_write_copy_the_array(write):
    z, _ = counting(500, 500, dtype=np.complex64)
    views = [z.T, z[1:], z.reshape(-1), z.imag]
    xp.eval(*views)
    assert bytes_taken(lambda: (exec(write, {"z": z}), xp.eval(z))) <= z[0].nbytes


def test_a_view_keeps_no_old_value_of_its_base_alive():
    x, _ = counting(100_000)
    v = x[1:]
    xp.eval(v)
    before = xp.stats()["bytes_in_use"]
    x += 1
    xp.eval(x)
    assert xp.stats()["bytes_in_use"] <= before
    assert v[0] == 2


def test_a_view_whose_base_has_no_other_user_keeps_only_its_own_value():
    gc.collect()
    before = xp.stats()["bytes_in_use"]
    v = (counting(100_000)[0] * 2)[:10]
    xp.eval(v)
    assert xp.stats()["bytes_in_use"] - before < 1000


def test_updating_a_slice_writes_it_once():
    x, _ = counting(100)

    def through_a_name():
        v = x[1:]
        v += 1
        xp.eval(x)

    assert launches(lambda: (exec("x[1:] += 1", {"x": x}), xp.eval(x))) == launches(through_a_name)


def test_a_long_chain_of_views_is_one_view():
    x = xp.zeros(200_002, xp.int8)
    v = x
    for _ in range(100_000):
        v = v.reshape(-1, 2).T[:, 1:].T.reshape(-1)
    v += 1
    assert x[-3:].tolist() == [0, 1, 1]


def test_threads_that_update_views_of_one_array_lose_no_write():
    x = xp.zeros((2, 3), xp.int32)

    def count(view):
        for _ in range(100):
            view += 1
            view.tolist()

    threads = [threading.Thread(target=count, args=(view,)) for view in (x, x.T, x[0], x[:, 1:])]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert x.tolist() == [[300, 400, 400], [200, 300, 300]]


def test_a_child_forked_during_a_write_gets_an_error_and_can_use_other_arrays():
    output = run_python("""
        import os, signal, threading, warnings, tarry as xp
        warnings.simplefilter("ignore", DeprecationWarning)
        xp.set_device("cpu")
        inside, forked = threading.Event(), threading.Event()
        def stall(block):
            inside.set()
            forked.wait()
            return block
        slow = xp.Operation("slow", {"x": "int64"}, "int64", "return x;", host=stall)
        memory = bytearray(2)
        x, read = xp.asarray(memory, copy=False), xp.asarray([1, 2])
        source = slow(read)
        writer = threading.Thread(target=x.__setitem__, args=(..., source))
        writer.start()
        inside.wait()
        if not os.fork():
            signal.alarm(20)
            read += 1
            try:
                x[1:].tolist()
            except RuntimeError as error:
                print(read.tolist(), error, flush=True)
            os._exit(0)
        forked.set()
        os.wait()
        writer.join()
        print(x.tolist())
    """)
    assert output.splitlines() == [
        "[2, 3] the array has no value here: another thread was writing to it when this process forked",
        "[1, 2]",
    ]


@pytest.mark.parametrize("other", [Fraction(2), np.longdouble(2), memoryview(b"\2\3")])
def test_equality_with_foreign_numbers_is_never_plain_false(other):
    x = xp.asarray([2, 3])
    for compare in (lambda: x == other, lambda: other != x):
        with pytest.raises(TypeError):
            compare()


def test_bytes_of_an_array_are_numpys():
    for a in (np.array([1, 2], np.int16), np.array(3), np.array(1.5)):
        assert bytes(xp.asarray(a)) == bytes(a)


@pytest.mark.parametrize("take", [bytearray, bytearray().extend, memoryview])
def test_elements_are_never_taken_for_bytes(take):
    with pytest.raises(TypeError):
        take(xp.asarray([1, 2], xp.int16))


@pytest.mark.parametrize("count", ["x.max()", "x[1]", "x[1, ...]", "x[1:2]"])
@pytest.mark.parametrize("program", ["r = [5] * n", "r = n * (5, 6)", "r = [5, 6]; r *= n"])
def test_an_integer_scalar_repeats_a_list_and_an_array_multiplies_it(count, program):
    ours, theirs = ({"x": x} for x in counting(4))
    for names in ours, theirs:
        exec(f"n = {count}; {program}", names)
    if isinstance(theirs["r"], np.ndarray):
        check(ours["r"], theirs["r"])
    else:
        assert (type(ours["r"]), ours["r"]) == (type(theirs["r"]), theirs["r"])


@pytest.mark.parametrize("integer", [np.int8, np.uint8, np.uint64, lambda n: xp.asarray(n, xp.int8)])
def test_narrow_and_unsigned_integer_arguments_are_plain_numbers(integer):
    x, a = counting(120, 2)
    one, ten, hundred = map(integer, (1, 10, 100))
    for mode in ("constant", "edge", "reflect", "wrap"):
        check(xp.pad(x, [(ten, hundred), (one, one)], mode), np.pad(a, [(10, 100), (1, 1)], mode))
    check(xp.pad(x, ten, "edge"), np.pad(a, 10, "edge"))
    check(xp.roll(x, (hundred, hundred)), np.roll(a, 200))
    check(xp.repeat(x, hundred, one), np.repeat(a, 100, 1))
    check(xp.repeat(x, [hundred, hundred], one), np.repeat(a, 100, 1))
    check(xp.tile(x, (one, hundred)), np.tile(a, (1, 100)))
    check(xp.swapaxes(x, 0, one), a.T)
    check(xp.diff(x, one, one), np.diff(a))


def test_indexing_a_huge_broadcast_costs_what_it_takes():
    x = xp.broadcast_to(xp.asarray([[4.0], [5.0]]), (2, 10**12))
    check(x[1, xp.asarray([7])], [5.0])
    check(x[[1, 0], [7, -(10**12)]], [5.0, 4.0])
    with pytest.raises(IndexError, match="out of range"):
        x[[1], [10**12]]


def test_repeat_with_a_count_for_each_element():
    long = xp.repeat(xp.asarray([1.0, 2.0]), [5 * 10**11, 1])
    assert long[-2:].tolist() == [1, 2]
    for length in (5, 50):
        x, a = counting(length)
        check(xp.repeat(x, x % 3), np.repeat(a, a % 3))
