"""What releases have stored must open whole. Each folder of stored/ was written by the release that names it.

Every array there is `COUNTING`, cast to the dtype that is its name, or else a view or the sum of it.
"""

import pathlib
import pickle

import numpy as np
import pytest
from checks import check

import tarry as xp

STORED = pathlib.Path(__file__).with_name("stored")
COUNTING = np.arange(6).reshape(2, 3)
OTHERS = {"transposed": COUNTING.T, "empty": COUNTING[:0], "scalar": COUNTING.sum()}


def check_named(array, name):
    if name in OTHERS:
        check(array, OTHERS[name])
    else:
        assert array.dtype is getattr(xp, name)
        assert array.tolist() == (COUNTING != 0 if name == "bool" else COUNTING).tolist()


@pytest.mark.parametrize("file", ["1.0/protocol2.pickle", "1.0/protocol5.pickle"])
def test_a_pickle_loads(file):
    stored = pickle.loads((STORED / file).read_bytes())
    assert len(stored["dtypes"]) == 17
    for name, dtype in stored["dtypes"].items():
        assert dtype is getattr(xp, name)
        check_named(stored["arrays"][name], name)
    for name in OTHERS:
        check_named(stored[name], name)
    assert stored["device"] == xp.Device("cpu")
    check(stored["function"](xp.zeros(2, dtype=xp.float32)), np.ones(2, np.float32))


@pytest.mark.parametrize("name", ["bool", "int16", "uint64", "float16", "float32", "complex128", *OTHERS])
def test_a_file_loads(name):
    check_named(xp.load(STORED / "1.0" / f"{name}.npy"), name)
