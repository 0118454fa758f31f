"""Checks many random programs on the current device: python -m differential FIRST COUNT --processes N"""

import argparse
import faulthandler
import multiprocessing
import sys
import time
import traceback

import tarry as xp

from .generate import check, check_both_paths

COUNTS = ("programs", "statements", "launches", "compiles", "failures")


def work(options, next_seed, current_seed, totals):
    """Takes seeds until none is left. The counts are shared, so that they outlast a crash."""
    faulthandler.enable()
    deadline = time.monotonic() + options.seconds
    while totals[-1] < options.most_failures and time.monotonic() < deadline:
        with next_seed.get_lock():
            seed = current_seed.value = next_seed.value
            next_seed.value += 1
        if seed >= options.first + options.count:
            return
        before, statements, failed = xp.stats(), 0, False
        try:
            run = check_both_paths if options.both_paths else check
            statements = run(seed, seed % options.stepwise_every == 0, options.echo)
        except Exception:  # noqa: BLE001 - whatever a program raises is its failure
            print(traceback.format_exc(), flush=True)
            failed = True
        work_done = (xp.stats()[name] - before[name] for name in COUNTS[2:4])
        with totals.get_lock():
            totals[:] = list(map(sum, zip(totals, (1, statements, *work_done, failed), strict=True)))


def main():
    parser = argparse.ArgumentParser("python -m differential", description=__doc__.split(":")[0])
    parser.add_argument("first", type=int, help="the first seed")
    parser.add_argument("count", type=int, help="how many programs")
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--most-failures", type=int, default=10, help="stop after this many")
    parser.add_argument(
        "--seconds", type=float, default=float("inf"), help="start no program after this long"
    )
    parser.add_argument("--echo", action="store_true", help="print each statement before it runs")
    parser.add_argument(
        "--stepwise-every", type=int, default=1, metavar="N", help="run only every Nth step by step as well"
    )
    parser.add_argument(
        "--both-paths", action="store_true", help="on a GPU, compare the interpreter with compiled kernels"
    )
    options = parser.parse_args()

    # Nothing has touched a GPU yet, so the children of a fork may.
    context, start = multiprocessing.get_context("fork"), time.monotonic()
    next_seed, totals = context.Value("q", options.first), context.Array("q", len(COUNTS))
    seeds = [context.Value("q") for _ in range(options.processes)]
    workers = [context.Process(target=work, args=(options, next_seed, seed, totals)) for seed in seeds]
    for worker in workers:
        worker.start()
    for worker, seed in zip(workers, seeds, strict=True):
        worker.join()
        if worker.exitcode:
            print(f"a process ended with status {worker.exitcode} at seed {seed.value}; try it with --echo")
            totals[-1] += 1
    counts = ", ".join(f"{count} {name}" for name, count in zip(COUNTS, totals, strict=True))
    print(f"{xp.current_device()}: {counts}, in {time.monotonic() - start:.0f} s")
    sys.exit(totals[-1] > 0)


main()
