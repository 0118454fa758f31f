"""A GPU's interpreter gives the same bits as its compiled kernels."""

import itertools
import random

import numpy as np
import pytest
from checks import needs_gpu
from differential import generate
from differential.runtime import data

import tarry as xp

pytestmark = [needs_gpu, pytest.mark.filterwarnings("ignore:overflow encountered in cast")]

DTYPES = ["bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"]
DTYPES += ["float16", "float32", "float64", "complex64", "complex128"]
UNARY = """abs acos acosh asin asinh atan atanh bitwise_invert cbrt ceil conj cos cosh erf erfc exp exp2 expm1 floor
    gamma isfinite isinf isnan lgamma log log10 log1p log2 negative reciprocal round rsqrt sign signbit sin sinh
    sqrt square tan tanh trunc"""
BINARY = """add atan2 bitwise_and bitwise_left_shift bitwise_right_shift bitwise_xor copysign divide equal floor_divide
    fmax fmin fmod greater hypot less_equal logaddexp maximum minimum multiply nextafter pow remainder subtract"""


@pytest.fixture(autouse=True)
def keep_mode():
    mode = xp.gpu_mode()
    yield
    xp.set_gpu_mode(mode)


def bits(x):
    """The sign and payload of a NaN are unspecified."""
    values = np.array(x).reshape(-1)
    if values.dtype.kind in "fc":
        values = values.view(values.real.dtype)
        values[np.isnan(values)] = np.nan
    return values.tobytes()


def needs_a_kernel(x):
    plan = xp.explain(x)
    return "kernel 1" in plan and "memcpy" not in plan


def check_both_paths(compute):
    """`compute` gives a dict of arrays."""
    found = {}
    for mode in ("interpret", "compile"):
        xp.set_gpu_mode(mode)
        before = xp.stats()
        results = compute()
        xp.eval(*results.values())
        launches, interpreted = (xp.stats()[name] - before[name] for name in ("launches", "interpreted"))
        assert launches > 0
        assert interpreted == (launches if mode == "interpret" else 0)
        found[mode] = {name: bits(x) for name, x in results.items()}
    assert [name for name in results if found["interpret"][name] != found["compile"][name]] == []


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_operation(dtype):
    a, b = (
        xp.asarray(np.concatenate([data(seed, style, dtype, (5001,)) for style in ("wild", "plain")]))
        for seed in (1, 2)
    )

    def compute():
        results = {}
        for names, operands in ((UNARY, (a,)), (BINARY, (a, b))):
            for name in names.split():
                try:
                    result = getattr(xp, name)(*operands)
                except (TypeError, ValueError):
                    continue
                if needs_a_kernel(result):
                    results[name] = result
        return results

    check_both_paths(compute)


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_cast(dtype):
    x = xp.asarray(data(3, "wild", dtype, (5001,)))
    targets = ["bool", "complex64", "complex128"] if "complex" in dtype else DTYPES
    narrow = [] if "complex" in dtype else [xp.bfloat16, xp.float8_e4m3fn, xp.float8_e5m2]
    check_both_paths(
        lambda: (
            {to: xp.astype(x, to) for to in targets if to != dtype}
            | {str(to): xp.astype(xp.astype(x, to), xp.float32) for to in narrow}
        )
    )


def test_random_programs():
    for seed in range(40):
        generate.check_both_paths(seed)


def softmax(x, axis):
    e = xp.exp(x - xp.max(x, axis=axis, keepdims=True))
    return e / xp.sum(e, axis=axis, keepdims=True)


@pytest.mark.parametrize("seed", range(60))
def test_reductions_of_any_layout(seed):
    choose = random.Random(seed)
    extents = [1, 2, 3, 5, 7, 12, 16, 33, 64, 100, 257, 1000, 1024, 4099, 30000, 65536, 1 << 20]
    shapes = (tuple(choose.choices(extents, k=choose.randint(1, 3))) for _ in itertools.count())
    shape = next(shape for shape in shapes if 1 < np.prod(shape) <= 1 << 22)
    dtype = choose.choice(["float16", "float32", "float32", "float64", "complex64", "uint8"])
    x = xp.asarray(data(seed, "plain", dtype, (np.prod(shape) + 1,)))[choose.randrange(2) :]
    x = xp.reshape(x[: np.prod(shape)], shape)
    x = xp.permute_dims(x, choose.sample(range(x.ndim), x.ndim))
    x = xp.flip(x, axis=0) if choose.random() < 0.3 else x
    axis = (x.shape.index(max(shape)),) if choose.random() < 0.5 else None
    axis = axis or tuple(choose.sample(range(x.ndim), choose.randint(1, x.ndim)))
    others = [lambda y: xp.var(y, axis=axis), lambda y: xp.prod(1 + y / 999, axis=axis)]
    if dtype != "complex64":
        others += [lambda y: softmax(y, axis), lambda y: xp.argmax(y, axis=axis[0]) + 1]
    other = choose.choice(others)

    def compute():
        y = xp.astype(x, xp.float32) / 7 if dtype == "uint8" else x * 3
        return {"sum": xp.sum(y, axis=axis), "other": other(y)}

    check_both_paths(compute)
