"""A contender in a process of its own, with empty caches, so that its crash or hang loses nothing else."""

import contextlib
import multiprocessing
import os
import shutil
import signal
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from contenders import ENTRIES
from measure import Trial

CACHES = [
    "TARRY_CACHE_DIR",
    "CUPY_CACHE_DIR",
    "TRITON_CACHE_DIR",
    "TORCHINDUCTOR_CACHE_DIR",
    "CUDA_CACHE_PATH",
]
MOST_STARTS = 3
PREPARED_CACHE = "prepared"  # in the scratch folder; it holds the interpreter and no other kernel


class WorkerError(Exception):
    pass


def serve(connection: Connection, name: str, halvings: int, folder: str) -> None:
    os.setpgid(0, 0)  # so that the compilers that it starts end with it
    os.environ.update({variable: os.path.join(folder, variable) for variable in CACHES})
    os.environ.update(XLA_PYTHON_CLIENT_PREALLOCATE="false", JAX_ENABLE_COMPILATION_CACHE="false")
    # The others' figures are those of their kernels, and of the waits for them.
    os.environ["TARRY_GPU_MODE"] = "auto" if name == "prepared" else "compile"
    if name == "prepared":
        shutil.copytree(Path(folder).parent / PREPARED_CACHE, os.environ["TARRY_CACHE_DIR"])
    threads = "1" if ENTRIES[name].one_thread else str(len(os.sched_getaffinity(0)))
    os.environ.update(TARRY_THREADS=threads, NUMEXPR_NUM_THREADS=threads, NUMEXPR_MAX_THREADS=threads)
    trial = Trial(name, halvings)
    with contextlib.suppress(EOFError):
        while True:
            request, arguments = connection.recv()
            try:
                connection.send((getattr(trial, request)(*arguments), None))
            except Exception as error:  # noqa: BLE001 - whatever a library raises goes in the report
                connection.send((None, f"{type(error).__name__}: {error}"[:300]))


class Worker:
    """Passes requests to a Trial. After a crash, the next request starts a new process."""

    def __init__(self, name: str, halvings: int, scratch: Path) -> None:
        self.name, self.halvings, self.scratch = name, halvings, scratch
        self.process: multiprocessing.process.BaseProcess | None = None
        self.starts = 0

    def send(self, request: str, *arguments: Any) -> None:
        if not self.process and self.starts < MOST_STARTS:
            self.starts += 1
            context = multiprocessing.get_context("spawn")
            self.connection, theirs = context.Pipe()
            folder = tempfile.mkdtemp(dir=self.scratch)
            self.process = context.Process(target=serve, args=(theirs, self.name, self.halvings, folder))
            self.process.start()
            theirs.close()
        with contextlib.suppress(OSError):  # `receive` reports a dead process
            self.connection.send((request, arguments))

    def receive(self, deadline: float) -> Any:
        try:
            if not self.connection.poll(max(0, deadline - time.monotonic())):
                self.stop()
                raise WorkerError("no answer in time")
            value, error = self.connection.recv()
        except (EOFError, OSError):
            self.stop()
            raise WorkerError("the process died") from None
        if error:
            raise WorkerError(error)
        return value

    def stop(self) -> None:
        if self.process and self.process.pid:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.kill()
            self.process.join()
            self.connection.close()
        self.process = None
