"""Times Tarry against its peers on one device, checks its results, and writes JSON, Markdown and charts.

On a GPU the peers are CuPy, PyTorch, torch.compile and JAX; on the CPU, NumPy and numexpr.
The exit status is 1 if Tarry failed or gave a wrong result. A missed target is only reported.
"""

import argparse
import importlib.util
import json
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import chart
import products
import programs
import report
import stencils
from contenders import ENTRIES
from measure import compare_samples
from primitives import PRIMITIVES
from programs import Program
from worker import PREPARED_CACHE, Worker, WorkerError
from workloads import LADDER, LARGE, SMALL, TRANSFERS, Workload

PARTS = [
    "check",
    "workloads",
    "primitives",
    "products",
    "programs",
    "interpreter",
    "stencils",
    "latency",
    "ladder",
    "transfers",
    "baselines",
    "sweep",
]
GPU_ONLY = ["interpreter", "stencils", "transfers", "baselines", "sweep"]
GPU_PEERS, CPU_PEERS = ["cupy", "torch", "compile", "jax"], ["numpy", "numexpr1", "numexpr"]
REFERENCES = ["torch", "cupy", "jax", "compile", "numpy"]  # the first that takes part checks the results

PATIENCE = 45  # seconds to wait for an answer
LONGEST_REPEATED = 5000  # µs of a product that is timed in several rounds

# What tarry_bench prints: a name, a value and its unit, a ratio, and perhaps a target for that.
NATIVE_ROW = re.compile(r"(\S.*?) +([\d.]+) (\S+) +([\d.]+)(?: +([<>]=) ([\d.]+)( +MISSED)?)?")


def python(source: str) -> str:
    return subprocess.check_output([sys.executable, "-c", source], text=True).strip()


class Benchmark:
    """Has a method for each part. Untimed work runs in all processes at once, and a timing always alone."""

    def __init__(self, options: argparse.Namespace, results: dict[str, Any], scratch: Path) -> None:
        self.options, self.results, self.scratch = options, results, scratch
        self.deadline = time.monotonic() + options.seconds
        self.workers: list[Worker] = []

    def chosen(self, among: Iterable[Workload | Program]) -> list[str]:
        return [each.name for each in among if re.search(self.options.only, each.name)]

    def note_error(self, name: str, step: str, message: str) -> None:
        self.results["errors"].append({"contender": name, "step": step, "message": message})
        print(f"  {name}, {step}: {message}", flush=True)

    def collect(self, workers: Iterable[Worker], step: str, patience: float = PATIENCE) -> dict[str, Any]:
        """The answers of those that did not fail."""
        answers, deadline = {}, min(self.deadline, time.monotonic() + patience)
        for worker in workers:
            try:
                answers[worker.name] = worker.receive(deadline)
            except WorkerError as error:
                if time.monotonic() >= self.deadline:
                    raise TimeoutError from None
                self.note_error(worker.name, step, str(error))
        return answers

    def together(self, workers: list[Worker], step: str, request: str, *arguments: Any) -> list[Worker]:
        """Returns those that succeeded."""
        for worker in workers:
            worker.send(request, *arguments)
        return [worker for worker in workers if self.collect([worker], step)]

    def in_turn(
        self, workers: list[Worker], step: str, request: str, *arguments: Any, patience: float = PATIENCE
    ) -> dict[str, Any]:
        answers: dict[str, Any] = {}
        for worker in workers:
            worker.send(request, *arguments)
            answers |= self.collect([worker], step, patience)
        return {name: answer for name, answer in answers.items() if answer is not None}

    def by_turns(self, workers: list[Worker], step: str, request: str) -> dict[str, float]:
        """The median of three rounds, so that a slow spell of the machine falls on all of them."""
        rounds = [self.in_turn(workers, step, request) for _ in range(3)]
        steady = [who for who in rounds[0] if all(who in each for each in rounds)]
        return {who: statistics.median(each[who] for each in rounds) for who in steady}

    def record(self, part: str, name: str, value: Any) -> None:
        self.results.setdefault(part, {})[name] = value
        self.save()

    def save(self) -> None:
        draft = self.options.output / "results.json.new"
        draft.write_text(json.dumps(self.results, indent=1) + "\n")
        draft.replace(self.options.output / "results.json")

    def start(self, names: list[str]) -> None:
        """The check needs no quiet, so it runs while the contenders import their libraries."""
        self.workers = [Worker(name, self.results["halvings"], self.scratch) for name in names]
        for worker in self.workers:
            worker.send("start")
        if "check" in self.options.parts:
            self.check(next(name for name in REFERENCES if name in [*names, "numpy"]))
        self.results["versions"] = self.collect(self.workers, "start", patience=90)
        for worker in self.workers:
            if worker.name not in self.results["versions"]:
                worker.stop()
        self.workers = [worker for worker in self.workers if worker.process]

    def check(self, reference: str) -> None:
        self.results["reference"] = reference
        checker = Worker(reference, self.results["halvings"], self.scratch)
        parts = self.options.parts
        families = {"primitives": PRIMITIVES, "products": products.every(0)}
        asked = [workload for part, family in families.items() if part in parts for workload in family]
        usual = [] if asked and "workloads" not in parts else [*LARGE, SMALL]
        try:
            for name in self.chosen([*usual, *asked, *(LADDER if "ladder" in parts else [])]):
                checker.send("check", name)
                answers = self.collect([checker], f"check of {name}", patience=90)
                self.record("checks", name, answers.get(reference, "could not be checked"))
        finally:
            checker.stop()

    def workloads(self) -> None:
        self.results["copy_gbs"] = self.in_turn(self.workers, "copy", "copy")
        self.time_large("workloads", LARGE)

    def primitives(self) -> None:
        self.time_large("primitives", PRIMITIVES)

    def products(self) -> None:
        if "copy_gbs" not in self.results:
            self.results["copy_gbs"] = self.in_turn(self.workers, "copy", "copy")
        self.time_large("products", products.every(0))

    def time_large(self, part: str, among: list[Workload]) -> None:
        for name in self.chosen(among):
            ready = self.together(self.workers, name, "prepare", name)
            row = self.in_turn(ready, name, "large")
            # A card slows itself under a large product, by an amount that depends on what ran just before.
            if part == "products" and all(each["us"] < LONGEST_REPEATED for each in row.values()):
                for who, us in self.by_turns(ready, name, "steady").items():
                    row[who] |= {"us": us, "gbs": row[who]["gbs"] * row[who]["us"] / us}
            self.record(part, name, row)

    def programs(self) -> None:
        """Tarry gets new processes for each program, so that it shares no kernel with another."""
        peers = [worker for worker in self.workers if worker.name not in report.OURS]
        has_jax = any(peer.name == "jax" for peer in peers)
        whole_loops = [Worker("jaxloop", self.results["halvings"], self.scratch)] if has_jax else []
        ways = ["tarry", "stepwise", "function", *(["tarry1"] if self.results["device"] == "cpu" else [])]
        ours = {
            name: [Worker(who, self.results["halvings"], self.scratch) for who in ways]
            for name in self.chosen(programs.every())
        }
        fresh = [worker for own in ours.values() for worker in own] + whole_loops
        try:
            self.together(fresh, "start", "start")
            for name, own in ours.items():
                self.program(name, self.together(own + peers + whole_loops, name, "prepare_program", name))
                for worker in own:
                    worker.stop()
        finally:
            for worker in fresh:
                worker.stop()

    def program(self, name: str, workers: list[Worker]) -> None:
        first = self.in_turn(workers, name, "first_run", patience=240)
        times = self.by_turns([worker for worker in workers if worker.name in first], name, "warm_runs")
        outcomes = self.in_turn([worker for worker in workers if worker.name in times], name, "outcome")
        row = {
            who: {"us": times[who], "first_ms": first[who], **counts} for who, (counts, _) in outcomes.items()
        }
        self.record("programs", name, row)
        reference = next((who for who in [*REFERENCES, "stepwise"] if who in outcomes), None)
        for who in report.OURS:
            if reference and who in outcomes and who != reference:
                program = programs.find(name, self.results["halvings"])
                verdict = compare_samples(program, outcomes[who][1], outcomes[reference][1])
                self.record("program_checks", f"{name}, {who}", {"reference": reference, "verdict": verdict})

    def interpreter(self) -> None:
        """First calls with the interpreter prepared. Each program has a new process, as in `programs`."""
        cache, began = {"TARRY_CACHE_DIR": str(self.scratch / PREPARED_CACHE)}, time.monotonic()
        subprocess.run([sys.executable, "-m", "tarry", "prepare"], env=os.environ | cache, check=True)
        self.record("interpreter", "prepare_seconds", time.monotonic() - began)
        names = self.chosen(programs.every())
        fresh = [Worker("prepared", self.results["halvings"], self.scratch) for _ in range(1 + len(names))]
        try:
            self.together(fresh, "start", "start")
            main = fresh[:1]
            for each in self.in_turn(main, "new expressions", "new_expressions").values():
                self.record("interpreter", "new_expression_us", each)
            ready = self.together(main, "copy", "prepare", stencils.COPY)
            for who, figures in self.in_turn(ready, "copy", "on_both_paths").items():
                self.record("copy_gbs", who, figures["gbs"])
            for name in self.chosen(LARGE):
                ready = self.together(main, name, "prepare", name)
                self.record("both_paths", name, self.in_turn(ready, name, "on_both_paths"))
            for name, worker in zip(names, fresh[1:], strict=True):
                ready = self.together([worker], name, "prepare_program", name)
                self.record("first_runs", name, self.in_turn(ready, name, "first_run", patience=240))
                worker.stop()
        finally:
            for worker in fresh:
                worker.stop()

    def stencils(self) -> None:
        """Only Tarry runs them, since they are held against a copy."""
        ours = [worker for worker in self.workers if worker.name == "tarry"]

        def timed(name: str) -> dict[str, Any]:
            return self.in_turn(self.together(ours, name, "prepare", name), name, "large")

        for who, figures in timed(stencils.COPY).items():
            self.record("copy_gbs", who, figures["gbs"])
        for name in self.chosen(stencils.every(self.results["halvings"])):
            self.record("stencils", name, timed(name))

    def latency(self) -> None:
        ready = self.together(self.workers, "latency", "warm", SMALL.name)
        for name, request in (("evaluated", "steady"), ("one element read", "read")):
            self.record("latency", name, self.by_turns(ready, name, request))
        for module in ("tarry", "numpy"):
            source = f"from time import perf_counter as now; t = now(); import {module}; print(now() - t)"
            self.record("import_ms", module, 1e3 * statistics.median(float(python(source)) for _ in range(5)))

    def ladder(self) -> None:
        for name in self.chosen(LADDER):
            ready = self.together(self.workers, name, "warm", name)
            self.record("ladder", name, self.in_turn(ready, name, "steady"))

    def transfers(self) -> None:
        for name in TRANSFERS:
            self.record("transfers", name, self.in_turn(self.workers, name, "transfer", name))

    def baselines(self) -> None:
        for name in ("calls", "compiles", "transfers", "custom"):
            self.native(name)

    def sweep(self) -> None:
        self.results["sweep_seed"] = self.options.seed
        self.native("sweep")

    def native(self, name: str) -> None:
        """Runs a part of tarry_bench, and keeps whatever it printed even if it fails."""
        self.stop()
        environment = {
            "TARRY_SWEEP_SEED": str(self.options.seed),
            "TARRY_CACHE_DIR": str(self.scratch / name),
        }
        with tempfile.TemporaryFile("w+") as output:
            try:
                subprocess.run(
                    [self.options.native, name],
                    stdout=output,
                    env=os.environ | environment,
                    timeout=min(300, self.deadline - time.monotonic()),
                    check=True,
                )
            except (OSError, subprocess.SubprocessError) as error:
                self.note_error("tarry", f"tarry_bench {name}", str(error))
            output.seek(0)
            lines = output.read().splitlines()
        for line in lines:
            if line.startswith("case "):
                self.results.setdefault("sweep_cases", []).append(line.removeprefix("case "))
            elif match := NATIVE_ROW.fullmatch(line):
                title, value, unit, ratio, relation, target, missed = match.groups()
                row = {"value": float(value), "unit": unit, "ratio": float(ratio)}
                if relation:
                    row |= {"relation": relation, "target": float(target), "met": not missed}
                self.record("native", title, row)

    def stop(self) -> None:
        for worker in self.workers:
            worker.stop()


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("--output", type=Path, default=Path("bench-output"), help="the folder to write to (bench-output)")
    add("--parts", nargs="+", choices=PARTS, default=PARTS, metavar="PART", help=f"of {', '.join(PARTS)}")
    peers = GPU_PEERS + CPU_PEERS
    add("--peers", nargs="*", choices=peers, metavar="PEER", help=f"of {', '.join(peers)} (those installed)")
    add("--only", default="", metavar="REGEX", help="only the workloads and programs whose names match")
    add(
        "--halvings", type=int, choices=range(13), metavar="N", help="of the sizes (0 on a GPU, 6 on the CPU)"
    )
    add("--native", default="tarry_bench", metavar="PATH", help="the C benchmark, for baselines and sweep")
    add("--seed", type=int, default=1, help="of the sweep (1)")
    add("--seconds", type=float, default=math.inf, help="stop after this long, and report what there is")
    add("--redraw", type=Path, metavar="JSON", help="measure nothing; write the tables and charts of a run")
    return parser.parse_args()


def measure(options: argparse.Namespace) -> dict[str, Any]:
    device, model = python("import tarry; d = tarry.current_device(); print(d, d.model)").split(" ", 1)
    on_gpu = device != "cpu"
    peers = options.peers
    if peers is None:
        usual = GPU_PEERS if on_gpu else CPU_PEERS
        peers = [name for name in usual if importlib.util.find_spec(ENTRIES[name].module)]
    results: dict[str, Any] = {
        "device": device,
        "model": model,
        "cores": len(os.sched_getaffinity(0)),
        "halvings": (0 if on_gpu else 6) if options.halvings is None else options.halvings,
        "versions": {},
        "errors": [],
    }
    parts = [part for part in PARTS[1:] if part in options.parts and (on_gpu or part not in GPU_ONLY)]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        benchmark, began, part = Benchmark(options, results, Path(scratch)), time.monotonic(), "start"
        try:
            print(f"starting on {model}, with {', '.join(peers) or 'no peer'}", flush=True)
            benchmark.start([*(["tarry"] if on_gpu else ["tarry1", "tarry"]), *peers])
            for part in parts:
                print(f"{time.monotonic() - began:4.0f} s: {part}", flush=True)
                getattr(benchmark, part)()
        except (TimeoutError, KeyboardInterrupt):
            results["stopped_in"] = part
        finally:
            benchmark.stop()
            benchmark.save()
        print(f"{time.monotonic() - began:4.0f} s: done\n")
    return results


def main() -> int:
    options = parse_options()
    options.output.mkdir(parents=True, exist_ok=True)
    results = json.loads(options.redraw.read_text()) if options.redraw else measure(options)
    text = report.markdown(results)
    (options.output / "results.md").write_text(text)
    print(text)
    for draw in chart.bandwidth, chart.programs:
        if picture := draw(results):
            (options.output / f"{draw.__name__}.svg").write_text(picture)
    wrong = any(verdict != "ok" for checks in report.checks(results).values() for verdict in checks.values())
    return int(wrong or any(error["contender"] in report.OURS for error in results["errors"]))


if __name__ == "__main__":
    sys.exit(main())
