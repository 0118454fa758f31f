"""What the tests share. NumPy supplies the expected values."""

import os
import re
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import tarry as xp

needs_gpu = pytest.mark.skipif(xp.current_device() == "cpu", reason="the device under test is the CPU")


def split(cases):
    """The cases in a text, which lie on separate lines or between semicolons."""
    return re.split(r"; |\n *", cases.strip())


def check(actual, expected, rtol=0.0):
    """The array has the expected dtype, shape and values."""
    assert type(actual) is xp.Array
    expected = np.asarray(expected)
    assert actual.dtype == expected.dtype
    assert actual.shape == expected.shape
    if rtol:
        np.testing.assert_allclose(np.asarray(actual), expected, rtol=rtol)
    else:
        np.testing.assert_array_equal(np.asarray(actual), expected)


def counting(*shape, dtype=np.int32):
    """The same stored array in Tarry and in NumPy."""
    values = np.arange(np.prod(shape, dtype=int)).astype(dtype).reshape(shape)
    return xp.asarray(values), values


def unload_peers(monkeypatch):
    """As in a program that has imported neither, whichever tests ran before."""
    for name in "torch", "cupy":
        monkeypatch.delitem(sys.modules, name, raising=False)


def run_python(source, **environment):
    """The output of a script that ends cleanly, with nothing on standard error."""
    command = [sys.executable, "-c", textwrap.dedent(source)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment, check=False)
    assert (done.returncode, done.stderr) == (0, ""), done
    return done.stdout


class DLPackArray:
    """Offers another array's DLPack and no other protocol."""

    def __init__(self, owner):
        self.__dlpack__, self.__dlpack_device__ = owner.__dlpack__, owner.__dlpack_device__


class CudaArray:
    """Offers another object's __cuda_array_interface__ and no other protocol."""

    def __init__(self, owner, **changes):
        self.owner = owner
        self.__cuda_array_interface__ = owner.__cuda_array_interface__ | changes
