"""A run's results as Markdown: the tables, and each target beside its figure."""

import math
import operator
import re
import statistics
from collections.abc import Iterable, Iterator
from typing import Any

import products
from contenders import ENTRIES

OURS = ("tarry", "tarry1", "stepwise", "function", "prepared")
NOT_PEERS = (*OURS, "jaxloop")  # a whole-loop compile is the mark for recorded functions alone
MEAN = "**geometric mean**"
RELATIONS = {">=": operator.ge, "<=": operator.le, "<": operator.lt}

Results = dict[str, Any]
Figures = dict[str, dict[str, float]]  # by row, then by contender


def field(results: Results, key: str, part: str = "workloads") -> Figures:
    rows = results.get(part, {})
    return {name: {who: x[key] for who, x in row.items() if key in x} for name, row in rows.items()}


def copy_bandwidth(results: Results) -> float | None:
    """The fastest plain copy of the run, in GB/s."""
    copies = list(results.get("copy_gbs", {}).values())
    if native := results.get("native", {}).get("device copy"):
        copies.append(native["value"])
    return max(copies, default=None)


def shares(results: Results, part: str = "workloads") -> Figures:
    """Of the copy's bandwidth."""
    copy, rows = copy_bandwidth(results), field(results, "gbs", part)
    if not copy:
        return {}
    return {name: {who: gbs / copy for who, gbs in row.items()} for name, row in rows.items() if row}


def complete_columns(figures: Figures) -> dict[str, list[float]]:
    """Those of the contenders that have every row, since a mean over fewer could not be compared."""
    rows = list(figures.values())
    return {who: [row[who] for row in rows] for who in ENTRIES if rows and all(who in row for row in rows)}


def geometric_means(figures: Figures) -> dict[str, float]:
    return {who: statistics.geometric_mean(column) for who, column in complete_columns(figures).items()}


def speedups(times: Figures, ours: str = "tarry", over: str | None = None) -> dict[str, float]:
    """By row: the time of one contender, or else of the best peer, over ours."""
    found = {}
    for name, row in times.items():
        others = [time for who, time in row.items() if (who == over if over else who not in NOT_PEERS)]
        if others and ours in row:
            found[name] = min(others) / row[ours]
    return found


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def comparison(
    title: str, figures: Figures, digits: int, gains: dict[str, float] | None = None
) -> Iterator[str]:
    """The figures are times, unless `gains` gives the last column."""
    if not figures:
        return
    columns = [who for who in ENTRIES if any(who in row for row in figures.values())]
    gains = speedups(figures) if gains is None else gains
    rows = [
        [
            name,
            *(f"{row[who]:.{digits}f}" if who in row else "" for who in columns),
            f"{gains[name]:.2f}" if name in gains else "",
        ]
        for name, row in figures.items()
    ]
    yield f"## {title}"
    yield table(["", *(ENTRIES[who].title for who in columns), "Tarry's speed ÷ best peer's"], rows)


def program_tables(results: Results) -> Iterator[str]:
    if not (times := field(results, "us", "programs")):
        return
    first, gains = field(results, "first_ms", "programs"), speedups(times, over="stepwise")
    with_mean, best = times | {MEAN: geometric_means(times)}, speedups(times)
    # The best peer differs from row to row, so the mean of the ratios is not a ratio of the means.
    overall = {MEAN: statistics.geometric_mean(best.values())} if len(best) == len(times) else {}
    yield from comparison("Whole programs, µs per step", with_mean, 0, best | overall)
    yield from comparison("Their first run, with empty caches, ms", first, 0)
    rows = [
        [
            name,
            *(f"{row[who]['compiles']}" for who in ("tarry", "stepwise")),
            *(f"{row[who]['launches']:.2f}" for who in ("tarry", "stepwise")),
            f"{gains[name]:.2f}",
        ]
        for name, row in results["programs"].items()
        if name in gains
    ]
    yield "## The programs with no eval, and with one at each step"
    yield table(["", "compiles", "with evals", "launches per step", "with evals", "speed ÷ with evals"], rows)


def target(name: str, figure: float, relation: str, bound: float) -> list[str]:
    verdict = "met" if RELATIONS[relation](figure, bound) else "MISSED"
    return [name, f"{figure:.3f}", f"{relation} {bound:.3g}", verdict]


def worst(name: str, gains: dict[str, float], bound: float) -> Iterator[list[str]]:
    if gains:
        row, under = min(gains, key=gains.__getitem__), sum(gain < bound for gain in gains.values())
        yield target(f"{name}, at worst ({row}; {under} of {len(gains)} under)", gains[row], ">=", bound)


def stencil_shares(results: Results) -> dict[str, float]:
    return {name: row["tarry"] for name, row in shares(results, "stencils").items()}


def both_paths(results: Results) -> Figures:
    """By workload: its first call in ms, and its shares of a copy when interpreted and in the steady state."""
    copy = copy_bandwidth(results) or math.nan
    found = {name: row["prepared"] for name, row in results.get("both_paths", {}).items() if row}
    return {
        name: {"first": x["first_ms"], "interpreted": x["interpreted_gbs"] / copy, "steady": x["gbs"] / copy}
        for name, x in found.items()
    }


def first_runs(results: Results) -> Figures:
    """Of the programs in ms, with the interpreter prepared, beside those of the part `programs`."""
    others = field(results, "first_ms", "programs")
    return {name: others.get(name, {}) | row for name, row in results.get("first_runs", {}).items()}


def interpreter_tables(results: Results) -> Iterator[str]:
    if rows := both_paths(results):
        yield f"## With the interpreter prepared, which took {results['interpreter']['prepare_seconds']:.0f} s"
        header = ["", "first call, ms", "share of a copy, interpreted", "once compiled"]
        yield table(header, ([name, *(f"{x:.2f}" for x in row.values())] for name, row in rows.items()))
    yield from comparison(
        "The programs' first run, with the interpreter prepared, ms", first_runs(results), 0, {}
    )


def interpreter_targets(results: Results) -> Iterator[list[str]]:
    if rows := both_paths(results):
        first = statistics.median(row["first"] for row in rows.values())
        yield target(f"prepared: first call in ms, median of {len(rows)}", first, "<=", 5)
    if chain := rows.get("chain_u8_f16"):
        yield target("interpreted chain_u8_f16's share of a copy", chain["interpreted"], ">=", 0.3)
    if each := results.get("interpreter", {}).get("new_expression_us"):
        yield target("prepared: a new small expression, read back, in ms", each / 1e3, "<=", 0.2)
    gains = speedups(first_runs(results), "prepared", over="jax")
    yield from worst("prepared: a program's first run, speed ÷ JAX's", gains, 1)


def gpu_targets(results: Results) -> Iterator[list[str]]:
    times = field(results, "us")
    if mean := geometric_means(shares(results)).get("tarry"):
        yield target(f"share of copy bandwidth, geometric mean of {len(times)}", mean, ">=", 0.96)
    yield from worst("a workload's speed ÷ best peer's", speedups(times), 0.98)
    if stencils := stencil_shares(results):
        name = f"random stencils' share of a copy, median of {len(stencils)}"
        yield target(name, statistics.median(stencils.values()), ">=", 0.85)
        yield from worst("a random stencil's share of a copy", stencils, 0.55)
    yield from worst("4 KiB to 64 MiB, speed ÷ best peer's", speedups(results.get("ladder", {})), 1)
    first = complete_columns(field(results, "first_ms"))
    if "tarry" in first and "jax" in first:
        ratio = statistics.median(first["tarry"]) / statistics.median(first["jax"])
        yield target("median first call ÷ JAX's", ratio, "<=", 0.5)
    for name, gain in speedups(results.get("latency", {})).items():
        bound = 1 / 4 if name == "evaluated" else 1 / 3
        yield target(f"chain from Python, {name}, time ÷ best peer's", 1 / gain, "<=", bound)


def cpu_targets(results: Results) -> Iterator[list[str]]:
    times = field(results, "us")
    if gains := speedups(times, "tarry1", over="numpy"):
        mean = statistics.geometric_mean(gains.values())
        yield target(f"one thread's speed ÷ NumPy's, geometric mean of {len(gains)}", mean, ">=", 2)
        yield from worst("one thread's speed ÷ NumPy's", gains, 0.9)
    if gains := speedups(times, over="tarry1"):
        name = f"speed on {results['cores']} threads ÷ on one, geometric mean"
        yield [
            name,
            f"{statistics.geometric_mean(gains.values()):.3f}",
            "near linear, up to memory's limit",
            "",
        ]


def program_targets(results: Results) -> Iterator[list[str]]:
    times = field(results, "us", "programs")
    yield from worst("a program's speed ÷ that with an eval per step", speedups(times, over="stepwise"), 0.95)
    on_cpu = results["device"] == "cpu"
    if gains := speedups(times, "tarry1", over="numpy") if on_cpu else speedups(times):
        name = "programs, one thread's speed ÷ NumPy's" if on_cpu else "programs' speed ÷ best peer's"
        mean = statistics.geometric_mean(gains.values())
        yield target(f"{name}, geometric mean of {len(gains)}", mean, ">=", 2.5 if on_cpu else 1.7)
        yield from worst(name, gains, 1)
    if on_cpu:
        return
    if gains := speedups(times, "function", over="jaxloop"):
        name = "a recorded function's speed ÷ JAX's whole loop"
        yield target(
            f"{name}, geometric mean of {len(gains)}", statistics.geometric_mean(gains.values()), ">=", 1.3
        )
        yield from worst(name, gains, 0.5)
    counts = field(results, "compiles", "programs")
    if compiles := {name: row["tarry"] for name, row in counts.items() if "tarry" in row}:
        most = max(compiles, key=compiles.__getitem__)
        yield target(f"a program's compiles, at most ({most})", compiles[most], "<=", 8)


def primitive_targets(results: Results) -> Iterator[list[str]]:
    times, on_cpu = field(results, "us", "primitives"), results["device"] == "cpu"
    if not (gains := speedups(times, "tarry1", over="numpy") if on_cpu else speedups(times)):
        return
    name = "primitives, one thread's speed ÷ NumPy's" if on_cpu else "primitives' speed ÷ best peer's"
    mean = statistics.geometric_mean(gains.values())
    yield target(f"{name}, geometric mean of {len(gains)}", mean, ">=", 1 if on_cpu else 1.6)
    if not on_cpu:
        yield from worst(name, gains, 0.8)


def product_targets(results: Results) -> Iterator[list[str]]:
    times = field(results, "us", "products")
    aims = products.CPU_TARGETS if results["device"] == "cpu" else products.GPU_TARGETS
    for names, (mark, bound) in aims.items():
        if mark == "copy":
            what = "share of a copy"
            gains = {
                name: row["tarry"] for name, row in shares(results, "products").items() if "tarry" in row
            }
        elif mark in ENTRIES:
            what, gains = f"speed ÷ {ENTRIES[mark].title}'s", speedups(times, over=mark)
        else:
            what, gains = "speed ÷ best peer's", speedups(times)
        yield from (
            target(f"{name}, {what}", gains[name], ">=", bound) for name in gains if re.fullmatch(names, name)
        )


def targets(results: Results) -> Iterator[list[str]]:
    yield from (cpu_targets if results["device"] == "cpu" else gpu_targets)(results)
    yield from primitive_targets(results)
    yield from product_targets(results)
    yield from program_targets(results)
    yield from interpreter_targets(results)
    if len(imports := results.get("import_ms", {})) == 2:
        name = f"import tarry ({imports['tarry']:.0f} ms) ÷ import numpy"
        yield target(name, imports["tarry"] / imports["numpy"], "<", 1)
    for name, row in results.get("native", {}).items():
        if "target" in row:
            title = f"C: {name} ({row['value']:g} {row['unit']}) ÷ baseline"
            bound = f"{row['relation']} {row['target']:g}"
            yield [title, f"{row['ratio']:.3f}", bound, "met" if row["met"] else "MISSED"]


def checks(results: Results) -> dict[tuple[str, str], dict[str, str]]:
    """The verdicts by name, for each kind of result and the contender that it was compared with."""
    found = {("workloads", results["reference"]): results["checks"]} if "checks" in results else {}
    for name, check in results.get("program_checks", {}).items():
        found.setdefault(("runs of programs", check["reference"]), {})[name] = check["verdict"]
    return found


def problems(results: Results) -> Iterator[str]:
    if "checks" not in results and results.keys() & {"workloads", "primitives", "products"}:
        yield "- The workloads' results were not compared with a peer's."
    for (kind, reference), verdicts in checks(results).items():
        agreed = list(verdicts.values()).count("ok")
        yield f"- {agreed} of {len(verdicts)} {kind} agree with the reference: {ENTRIES[reference].title}."
        yield from (f"- WRONG: {name}: {verdict}" for name, verdict in verdicts.items() if verdict != "ok")
    for error in results["errors"]:
        yield f"- FAILED: {error['contender']}, {error['step']}: {' '.join(error['message'].split())}"
    if "stopped_in" in results:
        yield f"- The run was stopped early, in: {results['stopped_in']}."


def sections(results: Results) -> Iterator[str]:
    yield f"# Tarry on {results['model']}"
    versions = [f"{ENTRIES[who].title}: {version}" for who, version in results["versions"].items()]
    sizes = f"sizes ÷ {2 ** results['halvings']}" if results["halvings"] else "full sizes"
    yield "; ".join([f"{results['cores']} host cores", sizes, *versions])
    if figures := shares(results):
        title = f"Bandwidth, as a share of a plain copy's {copy_bandwidth(results):,.0f} GB/s"
        times = field(results, "us")
        figures[MEAN], times[MEAN] = geometric_means(figures), geometric_means(times)
        yield from comparison(title, figures, 2, speedups(times))
    else:
        yield from comparison("Time per call, µs", field(results, "us"), 0)
    if first := complete_columns(field(results, "first_ms")):
        summaries = {"median": {who: statistics.median(column) for who, column in first.items()}}
        summaries["slowest"] = {who: max(column) for who, column in first.items()}
        yield from comparison("First call of a workload, with empty caches, ms", summaries, 0)
    yield from comparison("Primitives, µs per call", field(results, "us", "primitives"), 0)
    yield from comparison(
        "Products, transforms and decompositions, µs per call", field(results, "us", "products"), 0
    )
    yield from program_tables(results)
    yield from interpreter_tables(results)
    if stencils := stencil_shares(results):
        slowest = sorted(stencils, key=stencils.__getitem__)[:10]
        yield f"## The slowest of {len(stencils)} random stencils"
        yield table(["", "share of a copy"], ([name, f"{stencils[name]:.2f}"] for name in slowest))
    yield from comparison("`chain` on 1,024 elements, µs per call", results.get("latency", {}), 1)
    yield from comparison("By size of input, µs per call", results.get("ladder", {}), 1)
    yield from comparison("Transfers from or to pageable memory, ms", results.get("transfers", {}), 1)
    if native := results.get("native"):
        rows = ([name, f"{r['value']:g} {r['unit']}", f"{r['ratio']:.3f}"] for name, r in native.items())
        yield "## From C, beside the bare driver"
        yield table(["", "measured", "÷ baseline"], rows)
    if cases := results.get("sweep_cases"):
        yield f"## The slowest of the sweep's {len(cases)} cases, with seed {results['sweep_seed']}"
        yield "\n".join(["```", *sorted(cases)[:5], "```"])
    yield "## Targets"
    yield table(["", "figure", "target", ""], targets(results))
    yield "\n".join(problems(results))


def markdown(results: Results) -> str:
    return "\n\n".join(sections(results)) + "\n"
