"""Fits the costs in jit/plan/box_search.c to the first GPU, and prints them. It changes no file.

    cmake --build build-bench --target tarry_bench_boxes
    python3 bench/fit_boxes.py build-bench/bench/tarry_bench_boxes

It scales one cost at a time, and keeps a change that makes the sweep's boxed cases faster. Last, it compares the old
costs with the new on the cases of another seed. Take the new ones only if they gain there too.
"""

import argparse
import os
import pathlib
import re
import statistics
import subprocess
import time

SOURCE = pathlib.Path(__file__).resolve().parents[1] / "jit/plan/box_search.c"
FACTORS = [2, 1 / 2, 1.4, 1 / 1.4]
LEAST_GAIN = 1.002  # anything less is taken for noise

Costs = dict[str, float]


def present_costs() -> Costs:
    return {name: float(value) for name, value in re.findall(r"(\w+_cost) = ([\d.]+)", SOURCE.read_text())}


def speed(program: str, costs: Costs, seed: int) -> float:
    """Of the boxed cases, over that of the others. The costs do not touch those, so a drift of the GPU cancels."""
    settings = {name: str(value) for name, value in costs.items()} | {"TARRY_SWEEP_SEED": str(seed)}
    sweep = subprocess.run(
        [program, "sweep"], env=os.environ | settings, stdout=subprocess.PIPE, text=True, check=True
    )
    cases = re.findall(r"^case (\S+) (\S+)", sweep.stdout, re.MULTILINE)
    boxed = statistics.geometric_mean(float(share) for share, shape in cases if shape == "boxed")
    return boxed / statistics.geometric_mean(float(share) for share, shape in cases if shape != "boxed")


def fit(program: str, costs: Costs, seed: int, seconds: float) -> Costs:
    """Goes round the costs until no change is kept, or the time is up."""
    end = time.monotonic() + seconds
    best = speed(program, costs, seed)
    print(f"the present costs give {best:.4f}", flush=True)
    before = None
    while costs != before:
        before = costs
        for factor, name in [(factor, name) for factor in FACTORS for name in costs]:
            if time.monotonic() > end:
                return costs
            trial = costs | {name: float(f"{costs[name] * factor:.2g}")}
            found = speed(program, trial, seed)
            is_kept = found > best * LEAST_GAIN
            print(
                f"{name} = {trial[name]:g} gives {found:.4f}{', and is kept' if is_kept else ''}", flush=True
            )
            if is_kept:
                best, costs = found, trial
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("program", help="the path of tarry_bench_boxes")
    parser.add_argument(
        "--seed", type=int, default=1, help="of the sweep that is fitted (1); the next one checks"
    )
    parser.add_argument("--seconds", type=float, default=1800, help="after which no trial is begun (1800)")
    options = parser.parse_args()
    old = present_costs()
    new = fit(options.program, old, options.seed, options.seconds)
    if new == old:
        print("No change gained.")
        return
    gain = speed(options.program, new, options.seed + 1) / speed(options.program, old, options.seed + 1)
    print(", ".join(f"{name} = {value:g}" for name, value in new.items()))
    print(f"With seed {options.seed + 1}, these change the boxed cases' speed by {gain - 1:+.1%}.")


if __name__ == "__main__":
    main()
