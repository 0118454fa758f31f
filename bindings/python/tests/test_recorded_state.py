"""tarry.function and Python's own state: what it reads from outside, and when it records again."""

import array
import collections
import contextvars
import enum
import functools
import io
import itertools
import os
import queue as queues
import random
import sys
import types
import weakref

import numpy as np
import pytest

import tarry as xp

GAIN = 2


@pytest.fixture(autouse=True)
def forget_seeds():
    yield
    for module in xp.random, np.random, random:
        module.seed(None)
    os.environ.pop("RECORDED_GAIN", None)


def results(make, wrap):
    """Four calls, with a change before the last. `make` gives the code and the change."""
    body, change = make()
    f, x = wrap(body), xp.ones(1)
    found = [f(x).item() for _ in range(3)]
    change()
    return [*found, f(x).item()]


def step_number():
    state = types.SimpleNamespace(t=0)

    def body(x):
        state.t += 1
        return x * state.t

    return body, lambda: setattr(state, "t", 9)


def clock():
    now, dt = 0.0, 0.5

    def body(x):
        nonlocal now
        now += dt
        return x * now

    return body, lambda: None


def decay_in_a_nested_dict():
    settings = {"adam": {"rate": 1.0}}

    def body(x):
        settings["adam"]["rate"] *= 0.5
        return x * settings["adam"]["rate"]

    return body, lambda: None


def counted_index():
    place = -1

    def body(x):
        nonlocal place
        place += 1
        bins = xp.zeros(4)
        bins[place] += 1
        return x * xp.argmax(bins)

    return body, lambda: None


def queue():
    rates = [1, 2, 3, 4]
    return lambda x: x * rates.pop(), lambda: None


def set_at_first_use():
    class Model:
        @functools.cached_property
        def gain(self):
            return 2

    model = Model()
    return lambda x: x * model.gain, lambda: setattr(model, "gain", 5)


def dict_that_grows():
    settings = {"gain": 2}

    def body(x):
        settings["used"] = True
        return x * settings["gain"]

    return body, lambda: settings.update(gain=5)


def absent_attribute():
    state = types.SimpleNamespace()
    return lambda x: x * getattr(state, "gain", 1), lambda: setattr(state, "gain", 5)


def hidden_by_a_subclass():
    class Base:
        gain = 2

    class Derived(Base):
        pass

    return lambda x: x * Derived.gain, lambda: setattr(Derived, "gain", 5)


def read_by_a_constructor():
    state = types.SimpleNamespace(gain=2)

    class Scale:
        def __init__(self):
            self.by = state.gain

    return lambda x: x * Scale().by, lambda: setattr(state, "gain", 5)


def attribute_by_text():
    module, name = types.ModuleType("settings"), "gain"
    module.gain = 2
    return lambda x: x * getattr(module, name), lambda: setattr(module, "gain", 5)


def global_by_text():
    globals().update(GAIN=2)
    return lambda x: x * globals()["GAIN"], lambda: globals().update(GAIN=5)


def item_of(kind, key=0):
    def make():
        items = kind()
        return lambda x: x * items[key], lambda: items.__setitem__(key, 5)

    return make


def dict_through(view, read):
    def make():
        items = {0: 2}
        seen = view(items)
        return lambda x: x * read(seen), lambda: items.update({0: 5})

    return make


def cached_array(cache):
    def make():
        table = cache(xp.ones)
        return lambda x: x * table(1), lambda: table(1).fill(5)

    return make


def cached_dict():
    settings = functools.cache(lambda: {"gain": 2})
    return lambda x: x * settings()["gain"], lambda: settings().update(gain=5)


def cleared_cache():
    table = functools.lru_cache(2)(xp.ones)
    table(1).fill(5)
    return lambda x: x * table(1), table.cache_clear


def drawn_from(seeded):
    def make():
        generator = seeded(0)
        return lambda x: x * generator.random(), lambda: None

    return make


def globally_seeded(module):
    return drawn_from(lambda seed: module.seed(seed) or module)


def taken_from(source, take=next):
    def make():
        items = source()
        return lambda x: x * take(items), lambda: None

    return make


def filled_queue():
    items = queues.Queue()
    for item in range(4):
        items.put(item)
    return items


def environment(read):
    def make():
        os.environ["RECORDED_GAIN"] = "2"
        return lambda x: x * int(read("RECORDED_GAIN")), lambda: os.environ.update(RECORDED_GAIN="5")

    return make


def added_to(owner, read):
    def make():
        settings = owner()
        return lambda x: x * read(settings), lambda: setattr(settings, "gain", 5)

    return make


class Holder:
    gain = 2


def object_through(view, read):
    def make():
        holder = Holder()
        seen = view(holder)
        return lambda x: x * read(seen).gain, lambda: setattr(holder, "gain", 5)

    return make


@pytest.mark.parametrize(
    "make",
    [
        step_number,
        clock,
        decay_in_a_nested_dict,
        counted_index,
        queue,
        set_at_first_use,
        dict_that_grows,
        absent_attribute,
        hidden_by_a_subclass,
        read_by_a_constructor,
        attribute_by_text,
        global_by_text,
        cached_array(functools.cache),
        cached_array(functools.lru_cache(2)),
        cached_dict,
        cleared_cache,
        *map(
            drawn_from, [xp.random.default_rng, np.random.default_rng, np.random.RandomState, random.Random]
        ),
        *map(globally_seeded, [xp.random, np.random, random]),
        taken_from(lambda: itertools.cycle([1, -1])),
        taken_from(lambda: iter([1, 2, 3, 4])),
        taken_from(lambda: (k * k for k in range(4))),
        taken_from(lambda: iter(np.arange(4.0).reshape(4, 1))),
        taken_from(lambda: itertools.count().__next__, lambda take: take()),
        taken_from(lambda: io.StringIO("1234"), lambda file: int(file.read(1))),
        taken_from(filled_queue, lambda items: items.get()),
        environment(lambda name: os.environ[name]),
        environment(os.getenv),
        environment(os.environ.get),
        added_to(lambda: type("Settings", (), {}), lambda kind: kind.__dict__.get("gain", 1)),
        added_to(lambda: types.ModuleType("settings"), lambda module: getattr(module, "gain", 1)),
        item_of(lambda: collections.UserDict({0: 2})),
        item_of(lambda: collections.ChainMap({0: 2})),
        item_of(lambda: collections.UserList([2])),
        item_of(lambda: bytearray([2])),
        item_of(lambda: array.array("d", [2])),
        dict_through(types.MappingProxyType, lambda proxy: proxy[0]),
        dict_through(dict.values, sum),
        dict_through(lambda items: items.get, lambda get: get(0)),
        object_through(weakref.ref, lambda reference: reference()),
        object_through(lambda holder: {holder}, max),
        object_through(lambda holder: {holder: 0}, max),
    ],
)
def test_it_gives_what_the_plain_code_gives(make):
    expected = results(make, lambda body: body)
    assert expected[0] != expected[-1]
    assert results(make, xp.function) == expected


def test_a_pandas_object_is_watched():
    pandas = pytest.importorskip("pandas")

    def frame():
        table = pandas.DataFrame({"gain": [2.0], "name": ["a"]})
        return lambda x: x * table.loc[0, "gain"], lambda: table.loc.__setitem__((0, "gain"), 5.0)

    for make in item_of(lambda: pandas.Series([2.0])), frame:
        assert results(make, xp.function) == [2, 2, 2, 5]


def test_a_cache_that_it_fills_leaves_it_recorded():
    table, runs = functools.cache(xp.arange), []
    f = xp.function(lambda x: runs.append(1) or x * table(2))
    assert [f(xp.ones(2)).tolist() for _ in range(5)] == [[0, 1]] * 5
    assert len(runs) == 2


@pytest.mark.parametrize("make", [lambda: xp.random.default_rng().random(1), lambda: xp.zeros(1)])
def test_it_cannot_cache_an_array_that_changes_with_each_call(make):
    total = functools.cache(make)
    with pytest.raises(RuntimeError, match="keeps an array in the cache"):
        xp.function(lambda x: total().__iadd__(x) * 1)(xp.ones(1))


@pytest.mark.parametrize(
    "fill", [lambda self: xp.ones(2), lambda self: self.source * 1, lambda self: (self.source * 1,)]
)
def test_a_cached_property_that_it_fills_leaves_it_recorded(fill):
    class Model:
        source = xp.ones(2)
        table = functools.cached_property(fill)

    model, runs = Model(), []
    f = xp.function(lambda x: runs.append(1) or x.__iadd__(model.table[0]))
    x = xp.zeros(2)
    assert [f(x).tolist() for _ in range(3)] == [[1, 1], [2, 2], [3, 3]]
    count = len(runs)
    Model.source += 1
    assert f(x).tolist() == [4, 4] and len(runs) == count
    del model.table
    assert f(x).tolist() == (4 + xp.ones(2) * fill(model)[0]).tolist()


@pytest.mark.parametrize(
    "draw",
    [
        lambda: np.random.default_rng().random(),
        lambda: np.random.RandomState().random(),
        lambda: xp.random.default_rng(xp.random.SeedSequence()).random(),
        lambda: random.Random().random(),
        random.SystemRandom().random,
        lambda: int.from_bytes(os.urandom(6)),
    ],
)
def test_numbers_with_no_seed_are_drawn_afresh(draw):
    f = xp.function(lambda x: x * draw())
    assert len({f(xp.ones(1, xp.float64)).item() for _ in range(5)}) == 5
    assert sys.getprofile() is None


@pytest.mark.parametrize("seeded", [np.random.default_rng, random.Random])
def test_a_generator_that_it_seeds_leaves_it_recorded(seeded):
    runs = []
    f = xp.function(lambda x: runs.append(1) or x * seeded(0).random())
    assert {f(xp.ones(1, xp.float64)).item() for _ in range(4)} == {seeded(0).random()}
    assert len(runs) == 1


def test_tarrys_own_generator_with_no_seed_leaves_it_recorded():
    runs = []
    f = xp.function(lambda x: runs.append(1) or x * xp.random.default_rng().random())
    assert len({f(xp.ones(1, xp.float64)).item() for _ in range(4)}) == 4
    assert len(runs) == 1


def test_an_array_that_it_hides_is_not_frozen():
    hidden = contextvars.ContextVar("hidden", default=None)

    @xp.function
    def f(x):
        if hidden.get() is None:
            hidden.set(xp.ones(1))
        return x * hidden.get()

    assert f(xp.ones(1)).item() == 1
    hidden.get().fill(5)
    with pytest.raises(RuntimeError, match="cannot be watched"):
        f(xp.ones(1))


def test_a_value_that_never_comes_twice_is_not_recorded_for_ever():
    was_recorded = []

    @xp.function
    def f(x, t):
        was_recorded.append(xp._core.is_recording())
        return x + t

    times = [*range(40), 39, 39, 39]
    assert [f(xp.zeros(1), t).item() for t in times] == times
    assert was_recorded == [True] * 32 + [False] * 8 + [True]


def test_the_plain_code_is_given_imported_arrays_too():
    f = xp.function(lambda x, k: x * k)
    assert {type(f(np.ones(2), k)) for k in range(40)} == {xp.Array}


def test_a_subclass_of_an_ordered_dict_keeps_its_attributes():
    class Scaled(collections.OrderedDict):
        scale = 1

    given = Scaled(w=xp.ones(1))
    given.scale = 5
    assert xp.function(lambda p: p["w"] * p.scale)(given).item() == 5


def test_it_does_not_draw_twice_for_one_call():
    generator, x = xp.random.default_rng(0), xp.ones(2)
    f = xp.function(lambda a, b: a.__iadd__(generator.random(2)) + b)
    with pytest.raises(RuntimeError, match="cannot run again"):
        f(x, x)
    assert x.tolist() == [1, 1]


def test_a_module_that_it_imports_is_watched(tmp_path, monkeypatch):
    (tmp_path / "late_settings.py").write_text("import tarry\ngain, bias = 2, tarry.ones(1)\n")
    monkeypatch.syspath_prepend(tmp_path)

    @xp.function
    def f(x):
        from late_settings import bias, gain

        return x * gain + bias

    assert f(xp.ones(1)).item() == 3
    module = sys.modules["late_settings"]
    module.bias += 1
    assert f(xp.ones(1)).item() == 4
    module.gain = 5
    assert f(xp.ones(1)).item() == 7
    del sys.modules["late_settings"]


def test_an_installed_package_that_imports_from_tarry_is_watched():
    names = {"__name__": "plugin", "__file__": "/site-packages/plugin.py", "gain": 2}
    exec("from tarry import sort\ndef scale(x): return sort(x) * gain", names)
    make = lambda: (names["scale"], lambda: names.update(gain=5))
    assert results(make, xp.function) == [2, 2, 2, 5]


def test_outside_state_that_keeps_changing_is_seldom_recorded():
    state, is_recorded = types.SimpleNamespace(), []
    f = xp.function(lambda x: is_recorded.append(xp._core.is_recording()) or x * state.gain)
    for gain in range(200):
        state.gain = gain
        assert f(xp.ones(1)).item() == gain
    assert sum(is_recorded) < 40
    for _ in range(100):
        f(xp.ones(1))
    assert len(is_recorded) <= 200 + 32


def test_text_that_it_runs_reads_its_names_afresh():
    names = {}
    f = xp.function(eval("lambda x: eval('x * k')", names))
    for k in 1, 2, 3:
        names["k"] = k
        assert f(xp.ones(1)).item() == k


def test_it_reads_a_polynomial_from_outside():
    p = xp.poly1d([1.0, 2])
    f = xp.function(lambda x: p(x))
    assert f(xp.ones(1)).item() == 3
    p.coeffs[1] = 5
    assert f(xp.ones(1)).item() == 6


def test_constants_and_namesakes_leave_it_recorded():
    modes, missing = enum.Enum("Mode", "FAST SLOW"), object()

    class Model:
        def __init__(self):
            self.runs, self.mode, self.bias = [], modes.FAST, missing

        @xp.function
        def step(self, a, b):
            self.runs.append(1)
            return (
                a + b if isinstance(self, Model) and self.mode is modes.FAST and self.bias is missing else a
            )

    model, x = Model(), xp.ones(1)
    assert [model.step(x, x).item() for _ in range(4)] == [2] * 4
    assert model.runs == [1]
    names = {"runs": [], "eval": lambda x: x * 2}
    f = xp.function(eval("lambda x: runs.append(1) or eval(x)", names))
    assert [f(x).item() for _ in range(3)] == [2] * 3
    assert names["runs"] == [1]


def test_an_equal_value_of_another_type_is_a_change():
    state = types.SimpleNamespace()
    f = xp.function(lambda x: x * min(state.gains))
    for gains in (1,), (1.0,), frozenset([1]), frozenset([1.0]):
        state.gains = gains
        assert f(xp.ones(1, "i4")).dtype == (xp.ones(1, "i4") * min(gains)).dtype


def test_a_loader_written_in_python_gives_each_call_its_next_batch():
    class Loader:
        def __init__(self):
            self.batches = [xp.full(1, value) for value in (3.0, 2.0, 1.0)]

        def __next__(self):
            return self.batches.pop()

    loader = Loader()
    f = xp.function(lambda x: x * next(loader))
    assert [f(xp.ones(1)).item() for _ in range(3)] == [1, 2, 3]
