"""What tarry.function changes outside itself: flags, clocks, counts and logs."""

import collections
import dataclasses
import enum
import functools
import logging
import types

import numpy as np
import pytest

import tarry as xp


def test_a_log_file_and_iterators_of_its_own_leave_it_recorded(tmp_path):
    rng, runs = xp.random.default_rng(), []
    with open(tmp_path / "log", "w") as log:

        @xp.function
        def f(x):
            print("recording", file=log)
            runs.append(1)
            return x * next(iter([getattr(rng, "gain", 2)])) + 0 * rng.random(1)

        assert [f(xp.ones(1)).item() for _ in range(4)] == [2] * 4
    assert len(runs) == 1


@pytest.mark.parametrize("entry", [lambda total: total, lambda total: types.SimpleNamespace(loss=total)])
def test_it_cannot_log_an_array(entry):
    log = []
    with pytest.raises(RuntimeError, match="only while it is recorded"):
        xp.function(lambda x: log.append(entry(x.sum())))(xp.ones(2))


def test_counts_logs_and_what_is_set_once_leave_it_recorded():
    calls, boxed, by_name, log = 0, [0], collections.Counter(), []
    state = types.SimpleNamespace(gain=None)

    @xp.function
    def f(x):
        nonlocal calls
        calls += 1
        boxed[0] += 1
        by_name["f"] += 1
        state.last = x.ndim, x.dtype
        log.append(x.shape)
        if state.gain is None:
            state.gain = 2
        return x * state.gain

    for size in [1, 1, 2] * 4:
        assert f(xp.ones(size)).tolist() == [2] * size
    assert calls == boxed[0] == by_name["f"] == len(log) == 3


@pytest.mark.parametrize("start", [{}, {"stale": True}, {"stale": False}])
def test_a_flag_that_the_caller_clears_is_set_by_each_call(start):
    state = types.SimpleNamespace(**start)

    @xp.function
    def step(x):
        state.stale, state.shape = True, x.shape
        return x + 1

    for size in [1, 1, 2] * 3:
        step(xp.ones(size))
        assert state.stale and state.shape == (size,)
        state.stale = False


def test_a_flag_that_stays_set_leaves_it_recorded():
    state, runs = types.SimpleNamespace(training=False), []

    @xp.function
    def step(x):
        state.training = True
        runs.append(1)
        return x + 1

    for _ in range(5):
        step(xp.ones(1))
    assert len(runs) == 2


def test_a_clock_and_an_objects_count_of_steps_advance():
    clock, state = {"time": 0.0}, types.SimpleNamespace(steps=0)

    @xp.function
    def tick(x):
        clock["time"] += 0.25
        return x + 1

    @xp.function
    def step(x):
        state.steps += 1
        return x + 1

    for _ in range(8):
        step(tick(xp.ones(1)))
    assert (clock["time"], state.steps) == (2, 8)


def test_a_variable_that_grows_by_more_than_one_is_no_count():
    seconds = 0

    @xp.function
    def step(x):
        nonlocal seconds
        seconds += 60
        return x + 1

    for _ in range(6):
        step(xp.ones(1))
    assert seconds == 360


def test_it_may_drop_an_array_that_it_has_used():
    parameter = types.SimpleNamespace(value=xp.zeros(1), gradient=None)

    @xp.function
    def descend(rate):
        parameter.value -= rate * parameter.gradient
        parameter.gradient = None

    for gradient in range(6):
        parameter.gradient = xp.full(1, gradient)
        descend(0.5)
    assert (parameter.value.item(), parameter.gradient) == (-7.5, None)


def test_a_count_that_it_may_reset_is_kept():
    pending = 0

    @xp.function
    def step(x, applies):
        nonlocal pending
        if applies:
            pending = 0
        else:
            pending += 1
        return x + 1

    for _ in range(4):
        for expected in 1, 2, 3:
            step(xp.ones(1), False)
            assert pending == expected
        step(xp.ones(1), True)
        assert pending == 0


def test_flags_that_it_reaches_by_no_name_are_set_by_each_call():
    class Flags(dict):
        @xp.function
        def step(self, x):
            self["stale"] = True
            return x + 1

    def update(target, **values):
        for name, value in values.items():
            setattr(target, name, value)

    flags, state = Flags(), types.SimpleNamespace()
    mark = xp.function(lambda x: update(state, stale=True) or x)
    for _ in range(4):
        mark(flags.step(xp.ones(1)))
        assert flags == vars(state) == {"stale": True}
        flags["stale"] = state.stale = False


def test_setattr_does_not_make_it_follow_attributes_that_it_never_reads():
    unread = memoryview(b"released")
    unread.release()
    state = types.SimpleNamespace(unread=unread, __gain__=0)
    f = xp.function(lambda x: setattr(state, "on", True) or x * state.__gain__)
    for gain in range(4):
        state.__gain__ = gain
        assert f(xp.ones(1)).item() == gain


@pytest.mark.parametrize("start", [{}, {"stale": False}])
def test_setattr_and_del_take_effect_at_each_call(start):
    state = types.SimpleNamespace(**start)

    @xp.function
    def clear(x):
        del state.cache
        return x

    mark = xp.function(lambda x: setattr(state, "stale", True) or x)
    for _ in range(4):
        state.cache = 1
        clear(mark(xp.ones(1)))
        assert vars(state) == {"stale": True}
        state.stale = False


class Slotted:
    __slots__ = ("stale",)


@pytest.mark.parametrize(
    "make", [Slotted, lambda: type("Settings", (), {}), lambda: types.ModuleType("settings")]
)
def test_setattr_takes_effect_on_slots_classes_and_modules(make):
    state, name = make(), "stale"
    mark = xp.function(lambda x: setattr(state, name, True) or x)
    for _ in range(4):
        mark(xp.ones(1))
        assert state.stale
        state.stale = False


def advance(clock, x):
    clock["time"] += 0.5
    return x * clock["time"]


def in_a_tuple(clock):
    pairs = [("first", clock)]
    return lambda x: advance(pairs[0][1], x)


def in_a_default(clock):
    return lambda x, clock=clock: advance(clock, x)


def in_a_partial(clock):
    return functools.partial(advance, clock)


def in_a_wrapper(clock):
    wrapper = collections.UserDict(clock)
    return lambda x: advance(wrapper, x)


def in_attributes(clock):
    state = types.SimpleNamespace(**clock)
    return lambda x: advance(vars(state), x)


def under_a_computed_name(clock):
    state, name = types.SimpleNamespace(kept=clock), "kept"
    return lambda x: advance(getattr(state, name), x)


def beside_a_name_that_is_only_set(clock, order):
    pair = (types.SimpleNamespace(clocks=[clock]), types.SimpleNamespace(current=clock))[::order]

    def step(x):
        owner, other = pair[::order]
        other.current = owner.clocks[0]
        return advance(owner.clocks[0], x)

    return step


@pytest.mark.parametrize(
    "hold",
    [
        in_a_tuple,
        in_a_default,
        in_a_partial,
        in_a_wrapper,
        in_attributes,
        under_a_computed_name,
        lambda clock: beside_a_name_that_is_only_set(clock, 1),
        lambda clock: beside_a_name_that_is_only_set(clock, -1),
    ],
)
def test_a_clock_advances_however_it_is_reached(hold):
    step = xp.function(hold({"time": 0.0}))
    assert [step(xp.ones(1)).item() for _ in range(5)] == [0.5, 1, 1.5, 2, 2.5]


def test_it_takes_the_next_item_of_a_deque_that_it_is_given():
    gains = collections.deque(range(5))
    step = xp.function(lambda x, gains: x * gains.popleft())
    assert [step(xp.ones(1), gains).item() for _ in range(5)] == [0, 1, 2, 3, 4]


def test_a_users_own_add_is_no_log():
    class Meter(collections.Counter):
        def add(self, key, amount):
            self[key] += amount

    meter, meters = Meter(), {"inner": Meter()}
    steps = [
        xp.function(lambda x: meter.add("time", 0.5) or x),
        xp.function(lambda x: meters["inner"].add("time", 0.5) or x),
    ]
    for step in steps * 6:
        step(xp.ones(1))
    assert meter == meters["inner"] == {"time": 3}


def test_each_call_returns_objects_of_its_own():
    @dataclasses.dataclass
    class Report:
        notes: list

    with_array = xp.function(lambda x: (x + 1, np.zeros(1)))
    with_report = xp.function(lambda x: (x + 1, Report([])))
    for _ in range(4):
        total, report = with_array(xp.ones(1))[1], with_report(xp.ones(1))[1]
        total += 1
        report.notes.append("seen")
        assert (total.tolist(), report.notes) == ([1], ["seen"])


def test_returning_constants_and_outside_objects_leaves_it_recorded():
    settings, runs, kinds = types.SimpleNamespace(gain=2), [], enum.Enum("Kind", "FIRST")
    f = xp.function(
        lambda x: (
            runs.append(1)
            or (x * settings.gain, settings, x.device, x.dtype, np.float32(1), kinds(1), xp.tanh)
        )
    )
    for _ in range(4):
        assert f(xp.ones(1))[1] is settings
    assert len(runs) == 1


def test_getattr_does_not_make_state_of_a_log_or_a_logger():
    state = types.SimpleNamespace(log=[])
    logger = logging.Logger("steps", logging.INFO)  # noqa: LOG001, since pytest's handlers hold readable files

    @xp.function
    def add(a, b):
        logger.debug("step")
        state.log.append(1)
        a += b * getattr(state, "gain", 1)

    rows = xp.ones((2, 1))
    add(rows[0], rows[1])
    assert rows.tolist() == [[2], [1]]
    state.log.clear()
    for _ in range(4):
        add(xp.ones(2), xp.ones(2))
    assert state.log == [1]
