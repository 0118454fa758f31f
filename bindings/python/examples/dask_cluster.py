"""Estimates pi on a Dask cluster of two worker processes, with Tarry arrays as the chunks."""

from typing import Any

import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import tarry as xp

CHUNKS, POINTS_PER_CHUNK = 8, 1 << 20


def random_points(block_id: tuple[int, ...]) -> xp.Array:
    """Made on the worker's own device, and still pending: the points are never stored."""
    return xp.random.uniform((POINTS_PER_CHUNK, 2), seed=block_id[0], dtype=xp.float32)


def main() -> None:
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        points: Any = da.map_blocks(
            random_points,
            chunks=((POINTS_PER_CHUNK,) * CHUNKS, (2,)),
            meta=xp.empty((0, 0), xp.float32, device="cpu"),
        )
        inside = np.hypot(points[:, 0], points[:, 1]) < 1
        share = inside.mean().compute()
        print(f"result: {type(share).__module__}.{type(share).__name__} on {share.device}")
        print(f"pi is about {4 * share.item():.4f}")
        for worker, stats in client.run(xp.stats).items():
            print(f"{worker}: {stats['launches']} launches, at most {stats['peak_bytes']} bytes")


if __name__ == "__main__":
    main()
