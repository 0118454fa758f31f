"""Custom operations, modules, kernels and symbols."""

import gc
import pickle
import struct
import threading
import weakref

import numpy as np
import pytest

import tarry as xp

on_gpu = pytest.mark.skipif(xp.current_device() == "cpu", reason="modules need a GPU or the stand-in driver")

SOURCE = """
__constant__ float table[4] = {1, 2, 3, 4};
struct Line { double slope, offset; };
struct Pair { float re, im; };
extern "C" __global__ void step(int by, const float *x, float *y, float *z) {
    y[threadIdx.x] += by * x[threadIdx.x];
    z[threadIdx.x] = table[threadIdx.x];
}
extern "C" __global__ void values(Line line, Pair c, unsigned short half, double *out) {
    out[0] = line.slope - line.offset, out[1] = c.im, out[2] = half;
}
"""
STEP = "step", "int32, const float32*, float32*, float32*"


def mix(host=lambda x, n: x * 3 + n):
    return xp.Operation("mix", {"x": xp.float16, "n": xp.int8}, xp.float16, "return x * 3 + n;", host=host)


def test_an_operation_fuses_and_rounds_once():
    x = xp.asarray([[683, 1], [2, 3]], dtype=xp.float16)
    xp.eval(x)
    before = xp.stats()["launches"]
    y = xp.max(mix()(x, 1), axis=0)
    xp.eval(y)
    assert xp.stats()["launches"] == before + 1
    assert (y.dtype, y.tolist()) == (xp.float16, [2050, 10])


def test_bad_operands_and_definitions_raise():
    x = xp.ones(2, dtype=xp.float16)
    with pytest.raises(TypeError, match="float64, which does not promote to float16"):
        mix()(xp.ones(2), 1)
    with pytest.raises(OverflowError, match="300 does not fit"):
        mix()(x, 300)
    with pytest.raises(ValueError, match="takes 2 operands, not 1"):
        mix()(x)
    with pytest.raises(ValueError, match="not an identifier"):
        xp.Operation("f", {"a b": xp.int8}, xp.int8, "return 0;")
    with pytest.raises(ValueError, match="no host function"):
        mix(host=None)(x.to_device("cpu"), 1)


def test_an_evaluation_raises_what_the_host_function_did():
    x = xp.ones(2, dtype=xp.float16, device="cpu")
    with pytest.raises(ZeroDivisionError):
        mix(lambda x, n: 1 / 0)(x, 1).tolist()
    with pytest.raises(ValueError, match="broadcast"):
        mix(lambda x, n: np.zeros(3))(x, 1).tolist()


def test_a_host_function_must_be_callable_and_return_results():
    with pytest.raises(TypeError, match="host is a function"):
        mix(host=3)
    with pytest.raises(TypeError, match="returned None"):
        mix(lambda x, n: None)(xp.ones(2, dtype=xp.float16, device="cpu"), 1).tolist()


def test_an_operation_survives_pickling():
    add = xp.Operation("add", {"x": xp.int8, "y": "int16"}, xp.int16, "return x + y;", host=np.add)
    y = pickle.loads(pickle.dumps(add))(xp.asarray([1, 2], xp.int8), 300)
    assert (y.dtype, y.tolist()) == (xp.int16, [301, 302])


def test_a_host_function_lives_as_long_as_its_expressions():
    def host(x, n):
        return x - n

    alive = weakref.ref(host)
    y = mix(host)(xp.ones(2, dtype=xp.float16, device="cpu"), 4)
    del host
    gc.collect()
    assert y.tolist() == [-3, -3]
    del y
    xp.synchronize()
    assert alive() is None


@on_gpu
def test_a_kernel_writes_only_the_arrays_passed_and_sees_symbols():
    module = xp.Module(SOURCE)
    step, table = module.kernel(*STEP), module.symbol("table", xp.float32)
    del module
    assert table.tolist() == [1, 2, 3, 4]
    table[...] = np.array([5.0, 6.0, 7.0, 8.0])
    y, z = xp.ones(4, dtype=xp.float32), xp.zeros(4, dtype=xp.float32)
    earlier = y + z
    step(1, (4, 1), 10, xp.arange(8, dtype=xp.float32)[::2], y, z)
    assert (y.tolist(), z.tolist(), earlier.tolist()) == ([1, 21, 41, 61], [5, 6, 7, 8], [1, 1, 1, 1])


@on_gpu
def test_a_kernel_may_change_an_array_that_was_counted():
    x, y, z = (xp.asarray([0, 1, 0, 0], dtype=xp.float32) for _ in range(3))
    assert xp.nonzero(z)[0].tolist() == [1]
    xp.Module(SOURCE).kernel(*STEP)(1, 4, 1, x, y, z)
    assert xp.nonzero(z)[0].tolist() == [0, 1, 2, 3]


@on_gpu
def test_values_of_any_dtype_and_structs_are_passed():
    out = xp.zeros(3)
    kernel = xp.Module(SOURCE).kernel("values", "bytes[16], complex64, bfloat16, float64*")
    kernel(1, 1, struct.pack("dd", 5, 2), 1 + 7j, 1.0, out)
    assert out.tolist() == [3, 7, 0x3F80]
    with pytest.raises(TypeError, match="length 16"):
        kernel(1, 1, b"short", 0, 0, out)


@on_gpu
def test_threads_may_launch_on_the_same_arrays():
    step = xp.Module(SOURCE).kernel(*STEP)
    x, y, z = (xp.ones(4, dtype=xp.float32) for _ in range(3))

    def work():
        for _ in range(50):
            step(1, 4, 1, x, y, z)

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert y.tolist() == [201] * 4


@on_gpu
def test_bad_code_and_arguments_raise():
    with pytest.raises(RuntimeError, match=r"module\.cu[(:]2\b"):
        xp.Module("\n__device__ int f() { return missing; }")
    with pytest.raises(RuntimeError, match="did not load"):
        xp.Module.load("nonsense")
    module, x = xp.Module(SOURCE), xp.ones(4, dtype=xp.float32)
    with pytest.raises(ValueError, match="has 16 bytes.* has 12"):
        module.symbol("table", xp.float32, 3)
    step = module.kernel(*STEP)
    with pytest.raises(TypeError, match="takes 4 arguments, not 1"):
        step(1, 4, 1)
    for number in (1.5, 1 << 31):
        with pytest.raises(TypeError, match="argument 0 of step"):
            step(1, 4, number, x, x, x)
    with pytest.raises(TypeError, match="expected a tarry array"):
        step(1, 4, 1, x, [0.0] * 4, x)
