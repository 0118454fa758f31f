"""Prints the speed of Fourier transforms on one CPU thread, over NumPy's, as a table."""

import functools
import os
import time
import timeit
from collections.abc import Callable

os.environ.update(TARRY_DEVICE="cpu", TARRY_THREADS="1")

import numpy as np

import tarry as xp

# The function, the shape of its operand, and its length if that is not the usual one.
CASES: list[tuple[str, tuple[int, ...], *tuple[int, ...]]] = [
    ("fft", (1024,)),
    ("fft", (1 << 20,)),
    ("fft", (100003,)),
    ("fft", (65536, 8)),
    ("fft", (1024, 1024)),
    ("fft", (256, 1009)),
    ("ifft", (1000, 1000)),
    ("fft2", (1024, 1024)),
    ("rfft", (1024, 1024)),
    ("rfft", (1000, 1001)),
    ("rfft", (3**12,)),
    ("irfft", (1024, 513)),
    ("irfft2", (1024, 513)),
    ("irfft", (16, 9842), 3**9),
]


def seconds(run: Callable[[], object]) -> float:
    """The least processor time of several tries, each of about 10 ms."""
    timer = timeit.Timer(run, timer=time.process_time)
    count = 1 + int(0.01 / min(timer.repeat(2, 1)))
    return min(timer.repeat(7, count)) / count


def speed(name: str, shape: tuple[int, ...], dtype: str, *n: int) -> float:
    a = np.random.default_rng(0).standard_normal(shape).astype(dtype)
    x, transform = xp.asarray(a, copy=True), getattr(xp.fft, name)
    return seconds(functools.partial(getattr(np.fft, name), a, *n)) / seconds(
        lambda: xp.eval(transform(x, *n))
    )


if __name__ == "__main__":
    print("| call | shape | single | double |\n| --- | --- | --- | --- |")
    for name, shape, *n in CASES:
        dtypes = ("float32", "float64") if name.startswith("r") else ("complex64", "complex128")
        print(
            f"| `{name}` | {shape}{f', n = {n[0]}' if n else ''} |",
            *(f"{speed(name, shape, dtype, *n):.1f} |" for dtype in dtypes),
        )
