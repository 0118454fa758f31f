"""Writes and checks the program of one seed."""

import contextlib

import numpy as np

import tarry as xp

from . import choices, effects, exchange, expressions, graphs, loops, ordered, sorts, views
from .casts import Unspecified, differences
from .program import Program, Variable
from .runtime import Mismatch, require

# How likely each step is, by family. A program favours some families and lacks others.
_FAMILIES = [
    {
        expressions.unary: 8,
        expressions.binary: 18,
        expressions.compare: 2,
        expressions.neighbours: 4,
        expressions.where: 2,
        expressions.clip: 1.5,
        expressions.convert: 7,
        expressions.custom: 2,
        expressions.source: 1,
        loops.iterate: 0.4,
    },
    {
        views.index: 7,
        views.permute: 7,
        views.reshape: 5,
        views.part: 2,
        views.row: 1,
        views.windows: 2,
        expressions.spread: 3,
        expressions.rearrange: 4,
    },
    {
        expressions.pad: 4,
        expressions.shift: 1,
        expressions.join: 4,
        expressions.gather: 3,
        expressions.index_by_arrays: 0.5,
    },
    {expressions.reduce: 9, expressions.pool: 2, expressions.nest: 2},
    {ordered.scan: 4, ordered.select: 2, ordered.scatter: 3, ordered.update: 3, ordered.count: 0.5},
    {sorts.sort: 2, sorts.top_k: 0.7, sorts.search: 0.7, sorts.unique: 0.7},
    {effects.assign: 4, effects.assign_overlapping: 3, effects.update: 3, effects.assign_where: 1},
    {views.write_through: 5, views.accumulate: 1.5, views.alias: 0.5},
    {exchange.wrap: 2, exchange.export: 1.5, exchange.overwrite: 3, exchange.give_back: 0.5},
    {
        graphs.repeat: 3,
        graphs.nearly_repeat: 1,
        graphs.fan_out: 0.4,
        graphs.write_often: 1,
        loops.couple: 0.2,
    },
    {effects.evaluate: 2, effects.read: 2, effects.release: 1, expressions.copy: 2},
]


def _take_step(p, step):
    """Most operands are then released, so that only pending values keep them."""
    newest = p.variables[-1]
    used = step(p, choices.variable(p))
    for x in dict.fromkeys(x for x in used if isinstance(x, Variable)):
        has_successor = newest is not p.variables[-1] and len(p.sharers(x)) == 1
        if x is not p.variables[-1] and p.chance(0.8 if has_successor else 0.5):
            p.release(x)


def _write(p):
    weights = {}
    for family in _FAMILIES:
        favour = p.random.choice([0.1, 1, 1, 3])
        weights |= {step: weight * favour for step, weight in family.items()}
    expressions.source(p)
    # A long program reaches the limits of a kernel, where the engine cuts its graph.
    is_long = p.variables[0].size < 500 and p.chance(0.01)
    count = p.random.randint(60, 200) if is_long else p.random.randint(3, 14)
    if is_long:
        weights |= {step: weight * 30 for step, weight in _FAMILIES[0].items()}
    for step in p.random.choices(list(weights), list(weights.values()), k=count):
        with contextlib.suppress(Unspecified):
            _take_step(p, step)
    p.random.shuffle(p.variables)
    for x in p.variables:
        p.check(x, x.value)
    for memory in p.memories + p.borrowers:
        p.check(memory, memory.value)


def _check_freed(bytes_before):
    xp.synchronize()  # which runs the deleters of wrapped memory
    if (leaked := xp.stats()["bytes_in_use"] - bytes_before) > 0:
        raise Mismatch(f"{leaked} bytes are still in use")


def _run(seed, stepwise, echo):
    p, bytes_before = Program(seed, stepwise, echo), xp.stats()["bytes_in_use"]
    with np.errstate(all="ignore"):
        try:
            _write(p)
            p.close()
            _check_freed(bytes_before)
        except Exception as error:
            error.add_note("\n".join([f"# The program of seed {seed}, on {xp.current_device()}:", *p.lines]))
            raise
        finally:
            p.close()
    return p


def check(seed, stepwise=True, echo=False):
    """Raises on a mismatch, with the seed and the program's text as a note. Returns its length."""
    return len(_run(seed, stepwise, echo).lines) - 1


def check_both_paths(seed, stepwise=False, echo=False):
    """The same on a GPU's interpreter and then with compiled kernels, which must also give the same bits."""
    runs, mode = [], xp.gpu_mode()
    try:
        for forced in "interpret", "compile":
            xp.set_gpu_mode(forced)
            runs.append(_run(seed, stepwise, echo))
    finally:
        xp.set_gpu_mode(mode)
    for (name, interpreted), (_, compiled) in zip(*(p.readings for p in runs), strict=True):
        what = f"{name} in the program of seed {seed} differs between the paths"
        require(differences(interpreted, compiled), what, interpreted, compiled)
    return len(runs[0].lines) - 1
