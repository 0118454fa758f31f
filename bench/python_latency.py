"""Times a small fused chain from Python, in Tarry and in CuPy, PyTorch, torch.compile and JAX, and the imports.

usage: python bench/python_latency.py

A peer that is not installed, or has no GPU to run on, is left out. Every result is checked against NumPy.
"""

import importlib.util
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import tarry as xp

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

PIXELS = (np.arange(1024) * 7 + 200).astype(np.uint8)
ROUNDS = 9


class Contender(NamedTuple):
    queue: Callable[[], Any]  # records and evaluates the chain, without waiting
    wait: Callable[[Any], Any]


def chain(x: Any, cast: Callable[[Any, Any], Any], single: Any, half: Any) -> Any:
    return cast((cast(x, single) * (1 / 255) - 0.45) * 4.4, half)


def with_tarry() -> Contender:
    x = xp.asarray(PIXELS)

    def queue() -> xp.Array:
        y = chain(x, xp.astype, xp.float32, xp.float16)
        xp.eval(y)
        return y

    return Contender(queue, lambda _: xp.synchronize())


def with_cupy() -> Contender:
    import cupy

    x = cupy.asarray(PIXELS)
    return Contender(
        lambda: chain(x, cupy.ndarray.astype, cupy.float32, cupy.float16),
        lambda _: cupy.cuda.runtime.deviceSynchronize(),
    )


def with_torch(compiled: bool) -> Contender:
    import torch

    def eager(x: Any) -> Any:
        return chain(x, lambda y, dtype: y.to(dtype), torch.float32, torch.float16)

    x = torch.from_numpy(PIXELS).cuda()
    function = torch.compile(eager, dynamic=False) if compiled else eager
    return Contender(lambda: function(x), lambda _: torch.cuda.synchronize())


def with_jax() -> Contender:
    import jax

    x = jax.numpy.asarray(PIXELS)
    function = jax.jit(lambda x: chain(x, jax.numpy.astype, jax.numpy.float32, jax.numpy.float16))
    return Contender(lambda: function(x), jax.block_until_ready)


def peers() -> dict[str, Contender]:
    makers: list[tuple[str, str, Callable[[], Contender]]] = [
        ("CuPy", "cupy", with_cupy),
        ("PyTorch", "torch", lambda: with_torch(compiled=False)),
        ("torch.compile", "torch", lambda: with_torch(compiled=True)),
        ("JAX", "jax", with_jax),
    ]
    on_gpu = xp.current_device() != "cpu"
    return {name: make() for name, module, make in makers if on_gpu and importlib.util.find_spec(module)}


def queued_microseconds(contender: Contender, calls: int = 2000) -> float:
    queue, start = contender.queue, time.perf_counter()
    for _ in range(calls):
        result = queue()
    contender.wait(result)
    return (time.perf_counter() - start) / calls * 1e6


def read_microseconds(queue: Callable[[], Any], calls: int = 500) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        float(queue()[0])
    return (time.perf_counter() - start) / calls * 1e6


def import_milliseconds(module: str) -> float:
    source = f"import time; start = time.perf_counter(); import {module}; print(time.perf_counter() - start)"
    return 1e3 * statistics.median(
        float(subprocess.check_output([sys.executable, "-c", source])) for _ in range(7)
    )


def main() -> None:
    others = peers()
    contenders = {"Tarry": with_tarry(), **others}
    x = xp.asarray(PIXELS)

    def record() -> xp.Array:
        return chain(x, xp.astype, xp.float32, xp.float16)

    # Reading needs no eval: Tarry then computes the one element alone.
    readers = {name: contender.queue for name, contender in contenders.items()}
    readers |= {"Tarry": record, "Tarry, eval first": readers["Tarry"]}
    expected = chain(PIXELS, np.ndarray.astype, np.float32, np.float16)
    for name, queue in readers.items():
        np.testing.assert_allclose(queue().tolist(), expected, atol=2e-3, err_msg=name)
        np.testing.assert_allclose(float(queue()[0]), expected[0], atol=2e-3, err_msg=name)

    # The contenders take turns, so that a slow spell of the machine falls on all of them.
    queued_rounds = [{name: queued_microseconds(c) for name, c in contenders.items()} for _ in range(ROUNDS)]
    read_rounds = [{name: read_microseconds(queue) for name, queue in readers.items()} for _ in range(ROUNDS)]

    print(f"chain on 1,024 elements, on {xp.current_device().model}; median of {ROUNDS} rounds")
    for title, rounds, target in (
        ("evaluated", queued_rounds, 1 / 4),
        ("one element read", read_rounds, 1 / 3),
    ):
        times = {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}
        print(f"\n{title}")
        for name, microseconds in times.items():
            print(f"  {name:20}{microseconds:8.2f} us")
        if others:
            share = times["Tarry"] / min(times[name] for name in others)
            print(f"  Tarry takes {share:.2f} of the fastest peer's time; the target is {target:.2f}")
    recording = statistics.median(queued_microseconds(Contender(record, id)) for _ in range(ROUNDS))
    print(f"\nTarry, recording alone: {recording:.2f} us")
    print(
        f"import tarry: {import_milliseconds('tarry'):.1f} ms; import numpy: {import_milliseconds('numpy'):.1f} ms"
    )


if __name__ == "__main__":
    main()
