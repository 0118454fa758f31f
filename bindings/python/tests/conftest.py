"""The tests' environment, and the peers, as fixtures that skip a test where one is not installed."""

import os

import pytest

# A test must not depend on whether an earlier one has left an interpreter in the disk cache.
os.environ.setdefault("TARRY_GPU_MODE", "compile")

# With AVX-512, NumPy's `power.reduce` and `arctan2.reduce` combine only the first and last elements of a row.
os.environ.setdefault("NPY_DISABLE_CPU_FEATURES", "X86_V4 AVX512_ICL AVX512_SPR")


def pytest_collection_modifyitems(items):
    """Once used, JAX polls its streams every few seconds, which invalidates any global graph capture. So it goes last."""
    items.sort(key=lambda item: "jax" in item.name)


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def jax():
    return pytest.importorskip("jax")
