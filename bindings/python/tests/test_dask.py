"""Tarry arrays as the chunks of Dask arrays."""

import pathlib
import subprocess
import sys

import numpy as np
import pytest
from checks import check, counting, split

import tarry as xp

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")

EXPRESSIONS = """
np.sqrt(x * 2 + 1) - x; da.where(x > 9, x, -x).astype("f4"); da.clip(x, 3, 9); x + np.arange(8); x[1:5, ::-3]
x[2]; x[None, :, 3]; x[[4, 0, 1]]; x.rechunk((2, 8)) + x.rechunk((6, 1)); x.T; x.reshape(3, 2, 8); da.concatenate([x, x])
da.stack([x, x], axis=1); x.sum(); x.sum(axis=0); x.prod(axis=1); x.min(); x.max(axis=1); x.mean(); x.mean(axis=0)
x.var(); x.std(axis=1, ddof=1); (x > 46).any(); (x > 0).all(axis=0); x.argmax(axis=1); (x % 7).argmin()
(x - x.mean(axis=0)) / x.std(axis=0); da.zeros_like(x); da.nansum(x); da.roll(x, 3, axis=1)
x.map_overlap(lambda block: block * 2, depth=1, boundary="reflect"); da.nanmax(da.where(x % 5, x, np.nan), axis=0)
(x * (1 + 2j)).var(); (x * 1j).std(axis=0); x @ x.T; da.tensordot(x, x); x.cumsum(axis=1); da.histogram(x, 4, (0, 40))[0]
da.linalg.svd(da.sin(x * x).T.rechunk((8, 6)))[1]; (x.__setitem__(np.s_[1:5, [0, 7]], -1), x)[1]
"""


@pytest.mark.parametrize("expression", split(EXPRESSIONS))
def test_chunks_stay_tarry_arrays_and_agree_with_numpys(expression):
    own, expected = (
        eval(expression, {"da": da, "np": np, "x": da.from_array(source, chunks=(3, 3))}).compute()
        for source in counting(6, 8, dtype=np.float64)
    )
    check(own, expected, rtol=1e-13)


def test_a_tasks_operations_are_one_kernel():
    source, a = counting(6, 8, dtype=np.float64)
    x = da.from_array(source, chunks=(3, 8))
    y = np.sqrt(x * 2 + 1) - x
    before = xp.stats()["launches"]
    blocks = [block.compute() for block in y.blocks]
    for block in blocks:
        xp.eval(block)
    assert xp.stats()["launches"] - before == len(blocks) == 2
    check(xp.concat(blocks), np.sqrt(a * 2 + 1) - a)


def test_an_argmax_keeps_to_the_memory_of_a_chunk():
    def chunk(block):
        return xp.asarray(block, device="cpu")

    x = da.ones((12, 1 << 20), chunks=(1, -1), dtype="i4").map_blocks(chunk, meta=xp.zeros((0, 0), "i4"))
    before = xp.stats()["bytes_in_use"]
    xp.reset_peak()
    check(x.argmax().compute(scheduler="sync"), 0)
    assert xp.stats()["peak_bytes"] - before < 3 * x.blocks[0].nbytes


def test_chunks_travel_between_two_worker_processes():
    a = np.arange(4096.0).reshape(64, 64)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster, distributed.Client(cluster) as client:
        halves = [
            client.persist(da.from_array(half, chunks=16).map_blocks(xp.asarray), workers=worker)
            for half, worker in zip(np.split(a, 2), client.nthreads(), strict=True)
        ]
        distributed.wait(halves)
        x = da.concatenate(halves)
        y = (x * 2 + x.T)[1:, ::2].rechunk((63, 8))
        check(y.compute(), (a * 2 + a.T)[1:, ::2])
        check(y.mean(axis=0).compute(), (a * 2 + a.T)[1:, ::2].mean(axis=0), rtol=1e-13)
        assert [stats["launches"] > 0 for stats in client.run(xp.stats).values()] == [True, True]


def test_the_example_runs():
    example = pathlib.Path(__file__).resolve().parents[1] / "examples" / "dask_cluster.py"
    output = subprocess.run([sys.executable, example], capture_output=True, text=True, check=True).stdout
    assert "result: tarry.Array" in output
    assert float(output.split("pi is about ")[1].split()[0]) == pytest.approx(np.pi, abs=0.01)
