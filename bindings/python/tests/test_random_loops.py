"""A few of the random loops. `python -m random_loops` runs any number of them."""

import dataclasses
import os

import pytest
from random_loops import measure
from random_loops.compare import compare, wrong_results
from random_loops.generate import generate

import tarry as xp

pytestmark = pytest.mark.skipif("TARRY_CUDA_DRIVER" in os.environ, reason="too many kernels for the stand-in")
once = pytest.mark.skipif(xp.current_device() != "cpu", reason="it tests the checks, and once is enough")


@pytest.mark.parametrize("seed", range(12 if xp.current_device() == "cpu" else 4))
def test_a_random_loop_needs_no_eval(seed):
    loop = generate(seed)
    assert not compare(loop).faults, loop.text


@once
@pytest.mark.parametrize(
    "seed",
    [
        pytest.param(694, id="an inner loop that reduces a short array"),
        pytest.param(551, id="an inner loop that does not fill its last segment"),
        pytest.param(505, id="a first step with work that later ones merge"),
        pytest.param(5249, id="an inner loop that records the same value in each step"),
        pytest.param(296, id="rolls that nearly fill a kernel"),
    ],
)
def test_a_loop_of_small_arrays_takes_few_more_launches_than_with_evals(seed):
    assert not compare(generate(seed)).faults


@once
def test_a_lost_step_is_noticed():
    loop = generate(1, scale=0.01)
    expected = measure.with_numpy(loop.text, 20)
    assert not wrong_results(measure.with_tarry(loop.text, 20), expected)
    assert wrong_results(measure.with_tarry(loop.text, 19), expected)


# It finds out whether its first step was evaluated, and wastes only if not.
WASTEFUL = """
import numpy as np

def loop(xp, steps, end_of_step):
    x, kept = xp.asarray(np.ones(1000)), []
    for step in range(steps):
        x = x * 0.5
        end_of_step(x)
        if xp is not np and step == 0:
            launches = xp.stats()["launches"]
            xp.eval(x)
            lazy = xp.stats()["launches"] > launches
        if xp is not np and lazy:
            kept.append(xp.arange(500_000 + step) * 2)
            xp.eval(kept[-1])
            xp.eval(x + 1)
    return [x]
"""


@once
def test_needless_work_memory_and_kernels_are_noticed():
    work, memory, kernels = compare(dataclasses.replace(generate(0), text=WASTEFUL, steps=16)).faults
    assert "times the work" in work and "a peak of" in memory and "new kernels" in kernels
