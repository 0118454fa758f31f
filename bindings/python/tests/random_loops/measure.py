"""Runs a loop in a process of its own, and counts its work, memory and kernels. Nothing is timed.

Work is what a large GPU would take, by a fixed formula, so that it is the same on every machine: 2 µs for each
launch, and for each line of TARRY_TRACE the longer of its bytes at 3 TB/s and its points times its instructions
at 2e13 a second.
"""

import dataclasses
import math
import os
import pickle
import re
import subprocess
import sys
import tracemalloc

import numpy as np

import tarry as xp

LAUNCH_SECONDS, BYTES_PER_SECOND, INSTRUCTIONS_PER_SECOND = 2e-6, 3e12, 2e13

_TRACE = re.compile(
    r"over \((?P<extents>[\d, ]*)\), (?P<instructions>\d+) instructions, (?P<bytes>\d+) bytes"
)
_HALFWAY, _END, _EVALUATED = "halfway", "end of the loop", "results evaluated"


class Failure(AssertionError):
    """A loop raised an error, or did not do as well as it must."""


@dataclasses.dataclass
class Run:
    results: list
    peak_bytes: int
    launches: int = 0
    trace: list = dataclasses.field(default_factory=list)  # the matches of _TRACE
    kernels: int = 0
    late_kernels: int = 0  # those first met in the second half of the steps
    compiles: int = 0  # on a GPU, as if the disk cache were empty
    late_compiles: int = 0

    @property
    def bytes_moved(self):
        return sum(int(line["bytes"]) for line in self.trace)

    @property
    def instructions(self):
        return sum(map(_instructions, self.trace))

    @property
    def kernel_seconds(self):
        return sum(
            max(int(line["bytes"]) / BYTES_PER_SECOND, _instructions(line) / INSTRUCTIONS_PER_SECOND)
            for line in self.trace
        )

    @property
    def work(self):
        return self.launches * LAUNCH_SECONDS + self.kernel_seconds


def _instructions(line):
    return math.prod(map(int, re.findall(r"\d+", line["extents"]))) * int(line["instructions"])


def _kernel(line):
    """A pack's kernel serves any number of the same programs, of any sizes."""
    return _TRACE.search(line)["instructions"] if " packed over " in line else line


def _define(text):
    names = {}
    exec(text, names)
    return names["loop"]


def with_numpy(text, steps):
    tracemalloc.start()
    try:
        return Run(_define(text)(np, steps, lambda *state: None), tracemalloc.get_traced_memory()[1])
    finally:
        tracemalloc.stop()


def with_tarry(text, steps, stepwise=False, memory_limit=None):
    """A new process has no kernel loaded, and can be told to trace."""
    done = subprocess.run(
        [sys.executable, __file__],
        input=pickle.dumps((text, steps, stepwise, memory_limit)),
        capture_output=True,
        env=os.environ | {"TARRY_TRACE": "1"},
        check=False,
    )
    lines = done.stderr.decode().splitlines()
    if done.returncode:
        raise Failure("\n".join([f"status {done.returncode}", *(x for x in lines if not _TRACE.search(x))]))
    run = Run(**pickle.loads(done.stdout))
    run.trace = list(filter(None, map(_TRACE.search, lines[: lines.index(_EVALUATED)])))
    # The CPU makes small writes with no program, which count as launches and leave no line.
    unread = [line for line in lines if " over " in line and not _TRACE.search(line)]
    fewest = min(run.launches, 1) if str(xp.current_device()) == "cpu" else run.launches
    if unread or len(run.trace) < fewest:
        raise Failure(f"the trace of {run.launches} launches could not be read: {unread[:1]}")
    # Kernels are told apart by their lines. Those that finish the loop off are new, but come only once.
    early, in_loop, run.kernels = (
        len(set(map(_kernel, filter(_TRACE.search, lines[: lines.index(end)]))))
        for end in (_HALFWAY, _END, _EVALUATED)
    )
    run.late_kernels = in_loop - early
    return run


def _compiles():
    stats = xp.stats()
    return stats["compiles"] + stats["disk_cache_hits"]


def _run_here(text, steps, stepwise, memory_limit):
    compiles, steps_done = {}, 0

    def mark(place):
        print(place, file=sys.stderr, flush=True)
        compiles[place] = _compiles()

    def end_of_step(*state):
        nonlocal steps_done
        if stepwise:
            xp.eval(*state)
        steps_done += 1
        if steps_done == (steps + 1) // 2:
            mark(_HALFWAY)

    xp.current_device().set_memory_limit(memory_limit)
    results = _define(text)(xp, steps, end_of_step)
    if _HALFWAY not in compiles:
        mark(_HALFWAY)
    mark(_END)
    xp.eval(*(x for x in results if isinstance(x, xp.Array)))
    mark(_EVALUATED)
    stats = xp.stats()
    return {
        "launches": stats["launches"],
        "peak_bytes": stats["peak_bytes"],
        "compiles": _compiles(),
        "late_compiles": compiles[_END] - compiles[_HALFWAY],
        "results": list(map(np.asarray, results)),
    }


if __name__ == "__main__":
    pickle.dump(_run_here(*pickle.load(sys.stdin.buffer)), sys.stdout.buffer)
