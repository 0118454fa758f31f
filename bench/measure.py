"""What one contender's process does. The public methods of Trial are the requests that it answers."""

import functools
import itertools
import math
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import primitives
import products
import programs
import stencils
import workloads
from contenders import ENTRIES, Contender
from programs import Program, State
from workloads import Shape, Workload

BATCHES = 5
PERIOD = 1_000_003  # of the inputs; a prime, so that no layout lines up with it
SAMPLES = 100_000  # the most elements of a program's array that are compared


@functools.cache
def random_block(dtype: str, seed: int, size: int = PERIOD) -> Any:
    generator = np.random.default_rng(seed)
    if np.dtype(dtype).kind in "iu":
        return generator.integers(0, 127, size).astype(dtype)
    real, imaginary = generator.random((2, size))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


def make_inputs(contender: Contender, descriptions: list[tuple[Shape, str]]) -> list[Any]:
    """The same values for every contender."""
    inputs = [
        contender.repeat(
            contender.upload(random_block(dtype, seed, min(PERIOD, math.prod(shape))), dtype), shape
        )
        for seed, (shape, dtype) in enumerate(descriptions)
    ]
    contender.wait(inputs)
    return inputs


def inputs_of(contender: Contender, workload: Workload) -> list[Any]:
    inputs = make_inputs(contender, workload.inputs)
    if workload.prepare:
        inputs = workload.prepare(contender.xp, *inputs)
        contender.evaluate(*inputs)
        contender.wait(inputs)
    return inputs


def find_workload(name: str, halvings: int) -> Workload:
    found = primitives.find(name, halvings) or products.find(name, halvings) or stencils.find(name, halvings)
    return found or workloads.find(name, halvings)


def as_tuple(result: Any) -> tuple[Any, ...]:
    return result if isinstance(result, tuple) else (result,)


def batch_seconds(call: Callable[[], Any], wait: Callable[[Any], Any], calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        result = call()
    wait(result)
    return (time.perf_counter() - start) / calls


def microseconds(call: Callable[[], Any], wait: Callable[[Any], Any], most_calls: int) -> float:
    """Per call: the median of some batches, each timed until the device is idle. Slow calls get short batches."""
    calls = max(1, min(most_calls, int(0.02 / batch_seconds(call, wait, 2))))
    return 1e6 * statistics.median(batch_seconds(call, wait, calls) for _ in range(BATCHES))


class Loop:
    """A program, ready to run from its first state any number of times."""

    def __init__(self, contender: Contender, program: Program, step: Callable[..., State]) -> None:
        self.contender, self.program, self.step = contender, program, step
        self.whole = contender.build_loop(step, program.steps) if contender.build_loop else None
        self.start = self._finished(program.start(contender.xp, *make_inputs(contender, program.inputs)))
        self.counters_at_start, self.runs = contender.counters(), 0

    def _finished(self, state: State) -> State:
        self.contender.evaluate(*state)
        self.contender.wait(state)
        return state

    def _step_by_step(self, *state: Any) -> State:
        for _ in range(self.program.steps):
            state = self.step(*state)
            if self.program.reads:
                float(state[0])
        return state

    def seconds(self) -> float:
        self.end: State = ()  # so that every run has the same memory free
        began = time.perf_counter()
        self.end = self._finished((self.whole or self._step_by_step)(*self.start))
        self.runs += 1
        return time.perf_counter() - began

    def counts(self) -> dict[str, float]:
        added = {name: n - self.counters_at_start[name] for name, n in self.contender.counters().items()}
        steps = self.runs * self.program.steps
        return {"compiles": added["compiles"], "launches": added["launches"] / steps} if added else {}

    def samples(self) -> list[Any]:
        """Elements of the last state, from the same places for every contender."""
        arrays = (self.contender.to_numpy(x).reshape(-1) for x in self.end)
        return [
            x[np.random.default_rng(0).choice(x.size, min(x.size, SAMPLES), replace=False)] for x in arrays
        ]


def compare_samples(program: Program, found: list[Any], expected: list[Any]) -> str:
    for number, (ours, theirs) in enumerate(zip(found, expected, strict=True)):
        if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
            return f"array {number} is {ours.dtype} {ours.shape}, not {theirs.dtype} {theirs.shape}"
        agree = abs(ours - theirs) <= program.tolerance * abs(theirs).max()
        if (wrong := int((~agree).sum())) > program.outliers * ours.size:
            return f"{wrong} of {ours.size} samples of array {number} differ, by up to {abs(ours - theirs).max():.3g}"
    return "ok"


class Trial:
    def __init__(self, name: str, halvings: int) -> None:
        self.name, self.halvings = name, halvings
        self.contender = ENTRIES[name].make()
        self.inputs: list[Any] = []
        self.loop: Loop | None = None

    def start(self) -> str:
        """Starts the device and the compiler, on a kernel that no workload shares, and returns the version."""
        workload = Workload("start", [((1000,), "int32")], lambda xp, x: x * x + 1)
        if function := self.contender.build(workload):
            self.contender.wait(function(*make_inputs(self.contender, workload.inputs)))
        return self.contender.version

    def _release(self) -> None:
        self.inputs, self.loop = [], None
        self.contender.release()

    def prepare(self, name: str) -> None:
        """Makes the inputs of the workload that `large`, `steady` or `read` is to time."""
        self._release()
        self.workload = find_workload(name, self.halvings)
        self.function = self.contender.build(self.workload)
        if self.function:
            self.inputs = inputs_of(self.contender, self.workload)

    def warm(self, name: str) -> None:
        """Prepares a workload whose first call is not timed, and makes that call."""
        self.prepare(name)
        if self.function:
            self.contender.wait(self.function(*self.inputs))

    def large(self) -> dict[str, float] | None:
        if not self.function:
            return None
        call, wait = functools.partial(self.function, *self.inputs), self.contender.wait
        start = time.perf_counter()
        wait(result := call())
        first = time.perf_counter() - start
        written = sum(x.nbytes for x in as_tuple(result))
        moved = written + (written if self.workload.view else sum(x.nbytes for x in self.inputs))
        del result
        each = microseconds(call, wait, 20)
        return {"us": each, "gbs": moved / each / 1e3, "first_ms": first * 1e3}

    def on_both_paths(self) -> dict[str, float]:
        """Tarry's first call, its steady state once the kernel has taken over, and the interpreter alone."""
        assert self.function
        xp = self.contender.xp
        call, wait = functools.partial(self.function, *self.inputs), self.contender.wait
        first = batch_seconds(call, wait, 1)
        wait(call())  # a small workload is queued only when it comes again
        xp.await_compiles()
        before = xp.stats()["interpreted"]
        steady, compiled = self.large(), as_tuple(call())
        if not steady or xp.stats()["interpreted"] > before:
            raise ValueError("the kernel did not take over")
        xp.set_gpu_mode("interpret")
        try:
            if not all(bool(xp.all(a == b)) for a, b in zip(as_tuple(call()), compiled, strict=True)):
                raise ValueError("the interpreter's result differs")
            interpreted_gbs = steady["gbs"] * steady["us"] / microseconds(call, wait, 3)
        finally:
            xp.set_gpu_mode("auto")
        return {"first_ms": first * 1e3, "gbs": steady["gbs"], "interpreted_gbs": interpreted_gbs}

    def new_expressions(self) -> float:
        """Median microseconds to compute a small expression that has never run, and read its result."""
        xp, times = self.contender.xp, []
        (x,) = make_inputs(self.contender, [((1024,), "float32")])
        functions = [xp.sin, xp.cos, xp.exp, xp.sqrt, xp.abs, xp.tanh, xp.floor, xp.square]
        for inner, outer in itertools.product(functions, repeat=2):
            start = time.perf_counter()
            np.asarray(outer(inner(x) * 2) + x)
            times.append(time.perf_counter() - start)
        return 1e6 * statistics.median(times)

    def steady(self) -> float | None:
        """Microseconds for a call that has been made before."""
        if not self.function:
            return None
        return microseconds(functools.partial(self.function, *self.inputs), self.contender.wait, 1000)

    def read(self) -> float | None:
        """Microseconds to run the workload and read one element. Tarry needs no eval for that."""
        if not self.function:
            return None
        lazy = ENTRIES[self.name].module == "tarry"
        run = functools.partial(self.workload.run, self.contender.xp) if lazy else self.function
        (x,) = self.inputs
        expected = self.workload.run(np, self.contender.to_numpy(x)[:1])[0]
        if not math.isclose(float(run(x)[0]), expected, rel_tol=self.workload.tolerance[0]):
            raise ValueError(f"read {float(run(x)[0])}, not {expected}")
        return microseconds(lambda: float(run(x)[0]), lambda _: None, 500)

    def prepare_program(self, name: str) -> None:
        self._release()
        program = programs.find(name, self.halvings)
        if step := self.contender.build_step(program.step):
            self.loop = Loop(self.contender, program, step)

    def first_run(self) -> float | None:
        """Milliseconds for all of the program's steps, compiling included."""
        return 1e3 * self.loop.seconds() if self.loop else None

    def warm_runs(self) -> float:
        """Microseconds per step. A slow program runs only once."""
        assert self.loop
        times = [self.loop.seconds()]
        times += [self.loop.seconds() for _ in range(min(BATCHES - 1, int(0.1 / times[0])))]
        return 1e6 * statistics.median(times) / self.loop.program.steps

    def outcome(self) -> tuple[dict[str, float], list[Any]]:
        assert self.loop
        return self.loop.counts(), self.loop.samples()

    def copy(self) -> float | None:
        """The bandwidth of a plain copy, in GB/s read and written."""
        if not self.contender.copy:
            return None
        to, source = make_inputs(self.contender, [((1 << 28 >> self.halvings,), "float32")] * 2)
        call = functools.partial(self.contender.copy, to, source)
        return 2 * source.nbytes / microseconds(call, self.contender.wait, 20) / 1e3

    def transfer(self, name: str) -> float | None:
        """Milliseconds, from or to pageable memory that has been touched before."""
        upload, download, wait = self.contender.upload, self.contender.download, self.contender.wait
        if not download:
            return None
        direction, host_dtype, device_dtype = workloads.TRANSFERS[name]
        block = random_block(host_dtype, 0)
        host = np.resize(block, workloads.TRANSFER_SIZE >> self.halvings)
        x = upload(host, device_dtype)
        wait(x)
        if direction == "upload":
            each = microseconds(lambda: upload(host, device_dtype), wait, 1)
            host = np.zeros(host.shape, device_dtype)
            download(host, x)
        else:
            host.fill(0)
            each = microseconds(lambda: download(host, x), wait, 1)
        wait(x)
        positions = np.arange(host.size - 1, 0, -997)
        if not np.array_equal(host[positions], block[positions % PERIOD].astype(device_dtype)):
            raise ValueError("the values changed on the way")
        return each / 1e3

    @functools.cached_property
    def _tarry(self) -> Contender:
        return ENTRIES["tarry"].make()

    def check(self, name: str) -> str:
        """Compares every element of Tarry's result with this peer's."""
        workload, peer = find_workload(name, self.halvings), self.contender
        peer.release()
        assert peer.adopt
        found = tuple(map(peer.adopt, tarry_results(self._tarry, workload)))
        inputs = inputs_of(peer, workload)
        expected = as_tuple(workload.run(WideSums(peer.xp), *inputs))
        if workload.invariants:
            found, expected = (workload.invariants(peer.xp, each, *inputs) for each in (found, expected))
        for ours, theirs in zip(found, expected, strict=True):
            if (ours.shape, ours.dtype) != (theirs.shape, theirs.dtype):
                return f"is {ours.dtype} {ours.shape}, not {theirs.dtype} {theirs.shape}"
            relative, absolute = workload.tolerance
            if relative and ours.dtype not in (peer.xp.float64, peer.xp.complex64):
                ours, theirs = peer.xp.astype(ours, peer.xp.float32), peer.xp.astype(theirs, peer.xp.float32)
            agree = abs(ours - theirs) <= abs(theirs) * relative + absolute if relative else ours == theirs
            if not bool(agree.all()):
                return f"{int((~agree).sum())} elements differ"
        return "ok"


class WideSums:
    """A namespace whose sums are in float64, so that a peer's own rounding does not fail a check."""

    def __init__(self, xp: Any) -> None:
        self.xp = xp

    def __getattr__(self, name: str) -> Any:
        return getattr(self.xp, name)

    def sum(self, x: Any, **keywords: Any) -> Any:
        return self.astype(self.xp.sum(self.astype(x, self.float64), **keywords), x.dtype)

    def cumulative_sum(self, x: Any, axis: int) -> Any:
        return self.astype(self.xp.cumulative_sum(self.astype(x, self.float64), axis=axis), x.dtype)


def tarry_results(tarry: Contender, workload: Workload) -> tuple[Any, ...]:
    """Also shows that a timed call does the work: it launches each time, and leaves row-major results."""
    function, inputs = tarry.build(workload), inputs_of(tarry, workload)
    assert function
    results = [function(*inputs)]
    launches = tarry.xp.stats()["launches"]
    results.append(function(*inputs))
    tarry.wait(results)
    if tarry.xp.stats()["launches"] == launches:
        raise ValueError("a repeated call launched nothing")
    for x in as_tuple(results[-1]):
        on_host = x.device == "cpu"
        interface = np.from_dlpack(x).__array_interface__ if on_host else x.__cuda_array_interface__
        if interface["strides"] is not None:
            raise ValueError("a result is not row-major")
    return as_tuple(results[-1])
