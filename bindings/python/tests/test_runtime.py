"""Laziness, devices, streams, memory, threads, and the start and end of the process."""

import gc
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from checks import check, counting, needs_gpu, run_python

import tarry as xp


def test_nothing_runs_until_asked_and_then_outputs_share_a_kernel():
    x, a = counting(64, dtype=np.uint8)
    before = xp.stats()
    unit = x.astype(xp.float32) / 256
    outputs = [unit + step for step in range(6)]
    assert "divide" in xp.explain(unit)
    assert xp.explain(unit, "graphviz").startswith("digraph")
    assert xp.stats() == before
    xp.eval(*outputs)
    assert xp.stats()["launches"] == before["launches"] + 1
    check(outputs[5], a / np.float32(256) + 5)


def test_memory_is_counted_and_freed_with_its_array():
    gc.collect()
    xp.synchronize()
    xp.reset_peak()
    before = xp.stats()["bytes_in_use"]
    x = xp.asarray(np.ones(1 << 20, np.uint8))
    assert xp.stats()["bytes_in_use"] - before == 1 << 20 < sys.getsizeof(x)
    del x
    xp.current_device().trim()
    assert xp.stats()["bytes_in_use"] == before == xp.stats()["peak_bytes"] - (1 << 20)


def test_operations_leak_no_references():
    x, a = counting(4)
    factor = float("1.5")
    objects = x, a, factor, xp.float32, xp.Array
    gc.collect()
    before = list(map(sys.getrefcount, objects))
    for _ in range(10):
        xp.concat([(x * factor + a).astype(xp.float32, copy=False)[1:]] * 9)
        x += 1
        with pytest.raises(TypeError):
            xp.where(x, factor, "text")
        xp.asarray(a, copy=False)
    xp.synchronize()
    gc.collect()
    assert list(map(sys.getrefcount, objects)) == before


@pytest.fixture
def room_for_four_megabytes():
    device = xp.current_device()
    gc.collect()
    gc.disable()
    device.set_memory_limit(device.memory()["bytes_in_use"] + (4 << 20))
    yield
    device.set_memory_limit(None)
    gc.enable()


@pytest.mark.usefixtures("room_for_four_megabytes")
def test_running_out_of_memory_runs_the_collector_and_retries():
    for step in range(20):
        cycle = [xp.asarray(np.full(1 << 20, step, np.uint8))]
        cycle.append(cycle)
    check(cycle[0], np.full(1 << 20, 19, np.uint8))
    assert not gc.isenabled()
    with pytest.raises(MemoryError, match="memory"):
        xp.asarray(np.zeros(5 << 20, np.uint8))


@pytest.mark.usefixtures("room_for_four_megabytes")
@pytest.mark.parametrize("keeps_time", [False, True])
def test_running_out_of_memory_frees_the_objects_that_only_recordings_keep(keeps_time):
    class Simulation:
        def __init__(self, start):
            self.state = xp.asarray(np.full(1 << 20, start, np.uint8))
            self.rule = self.add_one  # a cycle
            self.time = 0.0

        def add_one(self):
            return self.state + 1

        @xp.function
        def step(self):
            self.state[...] = self.rule()
            if keeps_time:
                self.time += 0.5

    for start in range(20):
        simulation = Simulation(start)
        for _ in range(3):
            simulation.step()
        assert simulation.state[-1].item() == start + 3


@pytest.mark.usefixtures("room_for_four_megabytes")
def test_a_recording_stays_if_the_collector_finds_enough():
    runs, owner = [], object()
    step = xp.function(lambda owner, x: runs.append(1) or x + 1)
    for _ in range(20):
        cycle = [xp.asarray(np.zeros(1 << 20, np.uint8))]
        cycle.append(cycle)
        step(owner, xp.ones(1))
    assert len(runs) == 1


@pytest.mark.usefixtures("room_for_four_megabytes")
def test_a_function_with_state_stays_plain_code_after_running_out_of_memory():
    class Clock:
        steps = 0

        @xp.function
        def step(self, x):
            self.steps += 1
            return float(x) if self.steps > 2 else 0

    clock = Clock()
    assert [clock.step(xp.ones(())) for _ in range(3)] == [0, 0, 1]
    with pytest.raises(MemoryError):
        xp.asarray(np.zeros(5 << 20, np.uint8))
    assert clock.step(xp.ones(())) == 1


@pytest.mark.usefixtures("room_for_four_megabytes")
def test_a_finalizer_cannot_write_to_the_array_whose_evaluation_ran_it():
    class Cycle:
        def __del__(self):
            try:
                x[0] = 9
            except RuntimeError as error:
                errors.append(str(error))

    errors, x = [], xp.copy(xp.ones(3 << 20, xp.uint8))
    cycle = Cycle()
    cycle.held = cycle, xp.asarray(np.zeros(3 << 20, np.uint8))
    del cycle
    xp.eval(x)
    assert errors == ["a finalizer cannot wait for an array that is in use"]
    assert x[0] == 1


def test_a_device_block_nests_and_is_the_threads_own():
    outer = xp.current_device()
    with xp.Device("cpu"), ThreadPoolExecutor() as pool:
        with outer:
            assert xp.ones(1).device == outer
        assert xp.ones(1).device == xp.asarray([1]).device == "cpu"
        assert pool.submit(xp.current_device).result() == outer
    assert xp.current_device() == outer
    assert outer in xp.devices()


@needs_gpu
def test_arrays_move_between_devices_only_when_asked():
    x, a = counting(5)
    host = x.to_device("cpu")
    assert (host.device, xp.zeros_like(host).device, (host + a).device) == ("cpu",) * 3
    check(host.to_device(x.device, stream=xp.Stream()) + x, a + a)
    assert repr(x) == f"Array([0, 1, 2, 3, 4], dtype=int32, device='{x.device}')"
    with pytest.raises(ValueError, match="cpu"):
        x + host


def test_work_on_two_streams_is_ordered():
    x, a = counting(1000)
    first, second = xp.Stream(), xp.Stream()
    with first:
        xp.eval(y := x + 1)
        with second:
            assert xp.current_stream().native == second.native
            xp.eval(z := y + 1)
        assert xp.current_stream().native == first.native
    assert xp.current_stream().native == 0
    first.wait(second)
    first.synchronize()
    check(z, a + 2)


@needs_gpu
def test_a_wrapped_stream_is_the_same_stream():
    stream = xp.Stream()
    assert xp.Stream.wrap(stream).native == xp.Stream.wrap(stream.native).native == stream.native != 0


def test_streams_are_equal_if_they_are_one_queue():
    stream = xp.Stream()
    with stream:
        assert {xp.current_stream()} == {stream}
    # The CPU runs all work at once, so it has one queue.
    assert (xp.current_stream() == stream) == (xp.current_device() == "cpu")


def test_threads_may_update_and_read_one_array():
    x = xp.zeros((4, 8), xp.int32, device="cpu")

    def work(row):
        nonlocal x
        for _ in range(50):
            x[row, 0] = row
            x += xp.asarray([0] + [1] * 7, xp.int32)
            first, *others = x[row].tolist()
            assert first == row
            assert len(set(others)) == 1

    with ThreadPoolExecutor(4, initializer=xp.set_device, initargs=("cpu",)) as pool:
        list(pool.map(work, range(4)))
    assert x.tolist() == [[row] + [200] * 7 for row in range(4)]


def test_other_threads_run_during_evaluation():
    """With this switch interval, only a call that releases the GIL lets the other thread in."""
    x = xp.arange(1 << 22, dtype=xp.float64, device="cpu")
    go, ran = threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: go.wait() and ran.set())
    other.start()
    pending = [xp.sin(x) for _ in range(20)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        go.set()
        assert any(xp.eval(y) or ran.is_set() for y in pending)
    finally:
        sys.setswitchinterval(interval)
        other.join()


def test_importing_loads_neither_numpy_nor_the_driver():
    source = """
        import sys, tarry
        print(tarry.arange(3, device="cpu").tolist(), "numpy" in sys.modules)
        print([line for line in open("/proc/self/maps") if "cuda" in line or "nvrtc" in line])
    """
    assert run_python(source) == "[0, 1, 2] False\n[]\n"


def test_exit_is_clean_with_live_arrays_and_busy_threads():
    source = """
        import threading, numpy, tarry as xp
        x = xp.asarray([1, 2, 3], dtype=xp.int32)
        shared = xp.asarray(numpy.ones(3), copy=False) * 2
        exported, unused = numpy.from_dlpack(xp.ones(3, device="cpu")), x.__dlpack__()
        cycle = [x + 1, xp.Stream()]
        cycle.append(cycle)
        def spin():
            while True:
                (shared + 1).tolist()
        threading.Thread(target=spin, daemon=True).start()
        xp.eval(cycle[0])
    """
    # The busy thread keeps the script's arrays alive to the end, which is no leak.
    assert run_python(source, TARRY_STANDIN_ALLOW_LEAKS="1") == ""
