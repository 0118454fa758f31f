"""tarry.function gives what the plain code gives, or an error that says why not."""

import ast
import collections
import concurrent.futures
import contextvars
import copy
import csv
import dataclasses
import gc
import itertools
import re
import threading
import types
import weakref

import numpy as np
import pytest
from checks import check, counting
from random_loops.generate import generate

import tarry as xp

Pair = collections.namedtuple("Pair", "first second")
WEIGHTS = None


def counted(body):
    """The recorded function, and a list that grows each time that its code runs."""
    runs = []

    def run(*args, **kwargs):
        runs.append(None)
        return body(*args, **kwargs)

    return xp.function(run), runs


def waves(m, h, u):
    u = u - (m.roll(h, -1, axis=1) - m.roll(h, 1, axis=1)) // 2
    return h - (m.roll(u, -1, axis=0) - m.pad(u, 1)[:-2, 1:-1]) // 3, u


def borders(m, a, b):
    a[0], a[:, -1] = a[1] + 1, b[:, 0]
    b.T[::2] -= a.T[::2] % 5
    return a, b


def rearranges(m, a, b):
    joined = m.concatenate([a[::-1], b]) if m is np else m.concat([a[::-1], b])
    return joined.reshape(2, -1)[1].reshape(a.shape), (a.T * 2).T % 7


def reduces(m, a, b):
    rows = m.max(a, axis=1, keepdims=True) - m.asarray([1, 2, 3, 4, 5, 6], dtype=m.int64)
    return rows + m.argmin(b, axis=0) + m.arange(6), m.cumulative_sum(m.sort(b, axis=0), axis=1) % 11


def indexes(m, a, b):
    a = a.copy()
    a[a > 20] = 3
    a[b[:, 0] % 2, 1] = 7
    return a[b[:, 1] % len(a)], m.where(a > b, a, b + 1)


def many_results(m, a, b):
    return tuple(a + i * b for i in range(10))[::-1]


@pytest.mark.parametrize("step", [waves, borders, rearranges, reduces, indexes, many_results])
@pytest.mark.parametrize("rows", [4, 20_000])
def test_a_loop_gives_numpys_values(step, rows):
    recorded, runs = counted(lambda *state: step(xp, *state))
    values = np.random.default_rng(0).integers(0, 50, (2, rows, 6))
    ours, theirs = [xp.asarray(each) for each in values], list(values)
    for _ in range(4):
        ours, theirs = recorded(*ours[:2]), step(np, *theirs[:2])
    for actual, expected in zip(ours, theirs, strict=True):
        check(actual, expected)
    assert len(runs) <= 2  # the second for results that NumPy would lay out otherwise


def test_it_records_again_for_each_new_kind_of_argument():
    f, runs = counted(lambda x, k=1: x * k)
    for count, (x, k) in enumerate(
        [((2,), 2), ((3,), 2), ((3,), 3), ((3,), 3.0), ((3,), 0.0), ((3,), -0.0)], 1
    ):
        for _ in range(2):
            result = f(xp.ones(x, xp.int32), k=k)
        assert len(runs) == count
        assert np.asarray(result).tobytes() == (np.ones(x, np.int32) * k).tobytes()
    check(f(xp.ones(2, xp.int8), k=2), np.full(2, 2, np.int8))
    check(f(xp.ones(2, xp.int32), k=2), np.full(2, 2, np.int32))
    assert len(runs) == 7


def test_the_least_recently_used_recording_goes():
    f, runs = counted(lambda x, k: x + k)
    x = xp.zeros(2)
    for k in range(1, 100):
        f(x, 0), f(x, k)
    assert len(runs) == 100
    f(x, 1)
    assert len(runs) == 101


def test_containers_nest_and_results_share_as_in_plain_code():
    @xp.function
    def f(state, *, scale):
        product = state["x"] * scale
        return {"same": state["x"], "pair": Pair(product, [product[1:], "text"]), "view": state["y"][0].T}

    (x, values), (y, _) = counting(3), counting(2, 2)
    for _ in range(2):
        result = f({"x": x, "y": (y,)}, scale=2)
    assert result["same"] is x
    assert type(result["pair"]) is Pair
    assert result["pair"].second[1] == "text"
    result["pair"].second[0][0] = result["view"][0, 1] = 9
    check(result["pair"].first, np.array([0, 9, 4], np.int32))
    check(y, np.array([[0, 1], [9, 3]], np.int32))
    check(x, values)


def test_an_ordered_dict_keeps_its_type_and_its_order():
    f, runs = counted(lambda d: type(d)((key, x * (i + 2)) for i, (key, x) in enumerate(d.items())))
    state = collections.OrderedDict(b=xp.ones(()), a=xp.ones(()))
    state.move_to_end("b")
    for _ in range(3):
        state = f(state)
    assert type(state) is collections.OrderedDict and len(runs) <= 2
    assert [(key, x.item()) for key, x in state.items()] == [("a", 8), ("b", 27)]


def test_writes_go_through_views_and_aliases():
    def step(a, b):
        a += 1
        b[1:] += a[:-1]
        return b[::2]

    recorded, (x, values) = xp.function(step), counting(4, 4)
    for pick in lambda z: (z[0], z[1]), lambda z: (z[1], z[1]), lambda z: (z[2] * 1, z[:, 3]):
        recorded(*pick(x))[0] = 5
        step(*pick(values))[0] = 5
        check(x, values)
    with pytest.raises(ValueError, match="read-only"):
        recorded(xp.broadcast_to(x[0, 0], (4,)), x[1])


def test_a_view_that_is_written_needs_no_python():
    (f, runs), (x, values) = counted(lambda row: row.__imul__(2) + 1), counting(3, 4)
    for i in range(3):
        check(f(x[i]), values[i] * 2 + 1)
    check(x, values * 2)
    assert len(runs) == 1


def test_a_scalar_stays_one():
    total = xp.function(xp.sum)(xp.ones(3))
    other = total
    other += 1
    assert (float(total), float(other)) == (3, 4)


def test_a_global_array_is_read_afresh():
    global WEIGHTS
    f, runs = counted(lambda x: x * WEIGHTS[1:])
    x, WEIGHTS = xp.ones(2), xp.asarray([1.0, 2.0, 3.0])
    first = f(x)
    WEIGHTS[2] = 5
    written, former = f(x), WEIGHTS
    WEIGHTS = former * 10
    assert [each.tolist() for each in (first, written, f(x))] == [[2, 3], [2, 5], [20, 50]]
    assert len(runs) == 1
    WEIGHTS = xp.asarray([1, 7])
    assert f(x).tolist() == [7, 7]


@dataclasses.dataclass(slots=True)
class Layer:
    bias: object


class Model:
    rate = 1

    def __init__(self):
        self.layers = [Layer(xp.zeros(2))]
        self.settings = {"gain": 1}

    def forward(self, x):
        return sum((layer.bias for layer in self.layers), x * self.settings["gain"]) * self.rate

    recorded = xp.function(forward)


def test_every_change_to_an_object_is_seen():
    model, x, grid = Model(), xp.ones(2), xp.full((2, 2), 2.0)
    changes = [
        lambda: model.layers[0].bias.__iadd__(1),
        lambda: setattr(model.layers[0], "bias", grid[0]),
        lambda: grid.__imul__(3),
        lambda: setattr(model.layers[0], "bias", grid[:, 1] * 2),
        lambda: model.layers.append(Layer(np.full(2, 4.0))),
        lambda: model.layers[1].bias.fill(6),
        lambda: model.settings.update(gain=2),
        lambda: setattr(model, "rate", 3),
        model.layers.pop,
    ]
    for change in changes:
        before = model.recorded(x).tolist()
        change()
        assert before != model.recorded(x).tolist() == model.forward(x).tolist()


def test_an_array_from_outside_may_be_written_in_place():
    state = types.SimpleNamespace(total=xp.zeros(3))

    @xp.function
    def add(x):
        state.total += x
        state.total[0] -= 1

    for _ in range(3):
        add(xp.ones(3))
    assert state.total.tolist() == [0, 3, 3]


def test_shared_memory_is_read_and_written_at_the_call():
    values = np.ones(100_000)
    x = xp.asarray(values, copy=False, device="cpu")

    @xp.function
    def f(x):
        x *= 2
        return x + 1

    result = f(x)
    assert values[0] == 2
    values[:] = 0
    check(result, np.full(100_000, 3.0))


def test_numpys_arrays_are_arguments_too():
    f, runs = counted(lambda x: x + 1)
    for i in range(2):
        check(f(np.full(2, i)), np.full(2, i + 1))
    assert len(runs) == 1
    with pytest.raises(ValueError, match="read-only"):
        xp.function(lambda x: x.fill(0))(np.ones(2))


def test_only_unseeded_random_numbers_change():
    f = xp.function(
        lambda: (xp.random.normal(4), xp.random.normal(4), xp.random.integers(0, 1 << 60, seed=3))
    )
    draws = [[each.tolist() for each in f()] for _ in range(2)]
    assert len({value for draw in draws for each in draw[:2] for value in each}) == 16
    assert draws[0][2] == draws[1][2] == xp.random.integers(0, 1 << 60, seed=3).item()


def test_indices_are_checked_at_each_call():
    f, (x, _) = xp.function(lambda x, i: x[i]), counting(3)
    assert f(x, xp.asarray([2, -3])).tolist() == [2, 0]
    with pytest.raises(IndexError, match="index 3 is out of range"):
        f(x, xp.asarray([0, 3]))


@pytest.mark.parametrize("size", [3, 1 << 20])
def test_a_failed_check_keeps_the_writes_before_it(size):
    def step(x, i):
        x += 1
        picked = x[i]
        x += 10
        return picked

    recorded, (x, values) = xp.function(step), counting(size)
    for _ in range(2):
        for f, array in (recorded, x), (step, values):
            f(array, np.array([0]))
            with pytest.raises(IndexError):
                f(array, np.array([size]))
    check(x, values)


def test_an_argument_is_assigned_under_a_mask_of_its_own():
    def fill(v):
        lower = xp.ones((3, 3))
        mask = xp.tri(3, dtype=bool)
        lower[mask] = lower[mask] + v
        return lower

    f = xp.function(fill)
    for scale in 1, 2:
        expected = np.ones((3, 3))
        expected[np.tri(3, dtype=bool)] += np.arange(6) * scale
        check(f(xp.arange(6.0) * scale), expected)


def test_what_cannot_be_recorded_runs_once_for_each_call():
    state = types.SimpleNamespace(steps=0, batches=iter([xp.ones(1), xp.zeros(1), xp.ones(1)]))

    def step(x):
        state.steps += 1
        return (x + next(state.batches)) * state.steps

    f = xp.function(step)
    assert [f(xp.ones(1)).item() for _ in range(3)] == [2, 2, 6]


def test_a_librarys_iterator_gives_a_new_item_to_each_call():
    for items in np.ndindex(5), np.ndenumerate(np.ones(5)), csv.DictReader("k012"):
        seen = []
        f = xp.function(lambda x, items=items, seen=seen: seen.append(str(next(items))) or x)
        for _ in range(3):
            f(xp.ones(1))
        assert len(set(seen)) == 3


def test_other_generators_and_identities_leave_it_recorded():
    rng, other, x = xp.random.default_rng(), xp.random.RandomState(), xp.ones(2)
    f, runs = counted(lambda a, b: a + rng.random(2) if b.dtype is xp.float64 else b)
    for seed in range(3):
        other.seed(seed)
        assert (f(x, x) >= 1).all()
    assert len(runs) == 1


def test_it_tells_which_arrays_are_the_same_object():
    x, y, outside = xp.ones(1), xp.ones(1), xp.ones(1)
    rates = {id(x): 7}
    model = type("Model", (), {"weight": property(lambda self: outside)})()
    for body in [
        lambda a, b: a * (2 if a is b else 3),
        lambda a, b: a * (2 if b is outside else 3),
        lambda a, b: a * (2 if b is model.weight else 3),
        lambda a, b: a * (2 if a is (b if b.ndim else None) else 3),
        lambda a, b: a * rates.get(id(b), 3),
        lambda a, b: a * (2 if xp.may_share_memory(a, b) else 3),
    ]:
        f = xp.function(body)
        for pair in (x, x), (x, y), (x, outside), (x, x):
            assert f(*pair).item() == body(*pair).item()
    f, runs = counted(lambda a, b: a if a is b else a + b)
    assert [f(x, y).item() for _ in range(3)] == [2] * 3 and len(runs) == 1


@pytest.mark.parametrize(
    "read", [lambda x: float(x[0]), lambda x: bool(x.any()), str, np.asarray, lambda x: x[x > 0], np.from_dlpack,
             lambda x: float(xp.random.uniform())]
)  # fmt: skip
def test_reading_a_placeholder_says_why_it_cannot(read):
    x = xp.ones(2, device="cpu")
    with pytest.raises((ValueError, BufferError), match=r"placeholder.*no value"):
        xp.function(read)(x)
    assert float(x[0] + 1) == 2


def test_what_would_happen_only_once_is_an_error():
    state = types.SimpleNamespace(w=xp.ones(2))
    hidden = contextvars.ContextVar("hidden", default=xp.ones(2)).get  # noqa: B039
    for body, words in [
        (lambda d: setattr(state, "w", state.w + d["x"]), "assigns an array to w"),
        (lambda d: d.update(x=d["x"] + 1), "changes a list or dict"),
        (lambda d: d["x"] + hidden(), "cannot be watched"),
        (lambda d: Layer(d["x"] + 1), "returns arrays in a"),
        (lambda d: xp.asarray(np.ones(2), copy=False, device="cpu") + 1, "imported or shared inside"),
    ]:
        with pytest.raises((RuntimeError, TypeError, ValueError), match=words):
            xp.function(body)({"x": xp.ones(2)})


def test_functions_nest():
    twice = xp.function(lambda x: x * 2)
    outer = xp.function(lambda x: twice(twice(x)) + 1)
    assert (twice(xp.ones(1)).item(), outer(xp.ones(1)).item(), outer(xp.zeros(1)).item()) == (2, 5, 1)


def test_empty_arrays_pass():
    f = xp.function(lambda a, b: (a + 1, xp.sum(a) + b))
    first, second = f(xp.ones((0, 3)), xp.ones(2))
    assert (first.shape, second.tolist()) == ((0, 3), [1, 1])


def test_threads_share_a_function_and_what_it_reads():
    offset, results = xp.ones(2), {}
    f = xp.function(lambda x, k: x + offset * k)

    def work(k):
        x = xp.zeros(2)
        for _ in range(50):
            x = f(x, k % 2)
        results[k] = x.tolist()

    threads = [threading.Thread(target=work, args=(k,)) for k in range(4)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert results == {k: [50 * (k % 2)] * 2 for k in range(4)}


def test_threads_share_a_long_loop_of_small_kernels_and_read_its_scalar():
    def step(x, moments):
        for axis in [0, 1] * 4:
            x = x.max(axis=axis, keepdims=True) - x + 1
        return x.sum(), x, [each + x[i] for i, each in enumerate(moments)]

    def loop(f, x):
        totals, moments = [], [x[0] * 0] * 8
        for _ in range(30):
            total, x, moments = f(x, moments)
            totals.append(int(total))
        return totals, x.tolist(), [each.tolist() for each in moments]

    f, starts = xp.function(step), np.random.default_rng(0).integers(0, 99, (3, 8, 9))
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda start: loop(f, xp.asarray(start, copy=True)), starts))
    assert found == [loop(step, start) for start in starts]


def test_a_function_keeps_no_argument_and_nothing_once_it_is_gone():
    gc.collect()
    before = xp.stats()["bytes_in_use"]
    f = xp.function(lambda x: many_results(xp, x, xp.asarray([1, 2, 3, 4], xp.int32)))
    xp.eval(*f(counting(100, 4)[0]))
    assert xp.stats()["bytes_in_use"] == before + 16
    del f
    gc.collect()
    assert xp.stats()["bytes_in_use"] == before


def test_a_method_does_not_keep_its_object():
    model = Model()
    model.recorded(xp.ones(2))
    bias = weakref.ref(model.layers[0].bias)
    del model
    assert bias() is None


def as_steps(text):
    """A random loop as a function for its first state, and one for a step. A state is a dict of its variables."""
    *definitions, loop = ast.parse(text).body
    first = next(place for place, line in enumerate(loop.body) if isinstance(line, ast.For))
    names = {"xp": xp, "end_of_step": xp.eval, "step": 1, "steps": 2}
    exec(compile(ast.Module(definitions, []), "loop", "exec"), names)

    def run(lines, state):
        scope = names | {
            name: copy.copy(value) if type(value) is list else value for name, value in state.items()
        }
        exec(compile(ast.Module(lines, []), "loop", "exec"), scope)
        return {name: value for name, value in scope.items() if type(value) in (xp.Array, list)}

    return lambda: run(loop.body[:first], {}), lambda state: run(loop.body[first].body, state)


def leaves(tree):
    return (
        [leaf for item in tree for leaf in leaves(item)]
        if type(tree) in (list, tuple)
        else [np.asarray(tree)]
    )


def test_random_steps_give_what_the_plain_code_gives():
    loops = (generate(seed, 0.01) for seed in itertools.count())
    for loop in itertools.islice(
        (loop for loop in loops if not re.search(r"\b(float|int|bool)\(|np\.asarray", loop.text)), 8
    ):
        start, step = as_steps(loop.text)
        recorded, ours, theirs = xp.function(step), start(), start()
        for _ in range(3):
            ours, theirs = recorded(ours), step(theirs)
        for actual, expected in zip(leaves(list(ours.values())), leaves(list(theirs.values())), strict=True):
            np.testing.assert_allclose(actual, expected, atol=2e-4)


@pytest.mark.parametrize("kind", [np.asarray, np.sum])  # an array with no axes, and a scalar
def test_a_placeholder_with_no_axes_is_an_index(kind):
    def step(x, i):
        element = other = x[i, i - 1]
        other += 1
        x[i, 0] += 10
        x[:, i] = x[0]
        return element, x[i, [0, 2]]

    recorded, (x, values) = xp.function(step), counting(3, 3)
    for i in 2, -1, 0:
        index = getattr(xp, kind.__name__)(xp.asarray(i))
        for actual, expected in zip(recorded(x, index), step(values, kind(i)), strict=True):
            check(actual, np.asarray(expected))
        check(x, values)
    with pytest.raises(IndexError, match="index 3 is out of range"):
        recorded(x, xp.asarray(3))


def test_a_view_cannot_lie_at_a_placeholder():
    x, values = counting(3, 3)
    check(xp.function(lambda x, i: x[i])(x, xp.asarray(1)), values[1])
    with pytest.raises(ValueError, match="a view cannot lie at"):
        xp.function(lambda x: x[xp.argmax(x[0])])(x)
