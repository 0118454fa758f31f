"""What tarry.function changes outside itself: flags, clocks, counts and logs."""

import collections
import types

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
