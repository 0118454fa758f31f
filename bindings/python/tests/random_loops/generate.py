"""Writes the loop of one seed, as plain Python.

The text defines `loop(xp, steps, end_of_step)`, which returns a list of results. At the end of each step it
passes its state to `end_of_step`, with what the step added to its histories.
"""

import ast
import contextlib
import dataclasses
import math
import random

from . import expressions
from .expressions import Expressions, Variable, element, key

_PREAMBLE = """import numpy as np


def data(seed, shape, dtype):
    values = np.random.default_rng(seed).random(shape, np.float32) * 2 - 1
    return values > 0 if dtype == "bool" else (values if "float" in dtype else abs(values) * 99).astype(dtype)


def loop(xp, steps, end_of_step):"""

_FEATURES = (*expressions.FEATURES, "writes", "histories", "reads", "temporaries", "inner loops", "integers")
_STYLES = ("at once", "one by one", "in place", "mixed", "list")
_OPERATIONS = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.Call, ast.Subscript, ast.AugAssign)

# A loop records about this many operations, unless it would then compute more than this many elements.
_RECORDED, _COMPUTED, _FEWEST_STEPS = 12_000, 1.5e9, 24


@dataclasses.dataclass(frozen=True)
class Loop:
    text: str
    steps: int
    arrays: int
    elements: int  # of the largest array
    operations: int  # in a step, roughly


def _grid(random, elements):
    rank = random.choice([1, 2, 2, 2, 3])
    side = max(4, round(elements ** (1 / rank) / 2) * 2)
    return (side,) * rank if random.random() < 0.6 else (*(side,) * (rank - 1), side + random.choice([1, 6]))


class _Writer:
    def __init__(self, seed, scale):
        self.random = r = random.Random(seed)
        density = r.choice([0.15, 0.35, 0.6])
        self.features = {feature for feature in _FEATURES if r.random() < density}
        self.features |= {"stencils"} if r.random() < 0.3 else set()
        self.style = r.choice(_STYLES)
        self.arrays = r.choice([1, 1, 2, 2, 3, 3, 4, 5, 6, 8, 12, 20, 30])
        self.leaves = r.choice([n for n in (0, 1, 2, 2, 3, 5, 8, 16) if n * self.arrays <= 64])
        affordable = _COMPUTED / _FEWEST_STEPS / (self.arrays * (4 + 6 * self.leaves))
        elements = min(r.choice([200, 4000, 60_000, 250_000, 1_000_000, 2_000_000]), affordable)
        self.shape = _grid(r, elements * scale)
        self.dtypes = r.choice([["float32"], ["float32"], ["float64"], ["float32", "float64"]])
        self.setup, self.body = [], []
        self.state, self.results, self.pool = [], [], []
        self.expressions = Expressions(r, self.features, self.pool)
        self.operations, self._repeats, self._depth, self._names = 0, 1, 0, 0

    def uses(self, feature, probability=1.0):
        return feature in self.features and self.random.random() < probability

    def name(self, prefix):
        self._names += 1
        return f"{prefix}{self._names}"

    def line(self, statement, repeats=1):
        self.body.append("    " * self._depth + statement)
        count = sum(isinstance(node, _OPERATIONS) for node in ast.walk(ast.parse(statement)))
        self.operations += count * self._repeats * repeats

    @contextlib.contextmanager
    def block(self, header, repeats=1):
        self.body.append("    " * self._depth + header)
        self._depth, self._repeats = self._depth + 1, self._repeats * repeats
        yield
        self._depth, self._repeats = self._depth - 1, self._repeats // repeats

    def sometimes(self, periods):
        period = self.random.choice(periods)
        return self.block(f"if step % {period} == 0:") if period > 1 else contextlib.nullcontext()

    def host_data(self, shape, dtype):
        return f"data({self.random.randrange(1000)}, {shape}, {dtype!r})"

    def declare(self, prefix, shape, dtype):
        x = Variable(self.name(prefix), shape, dtype)
        if shape:
            self.setup.append(f"{x} = xp.asarray({self.host_data(shape, dtype)})")
        else:
            self.setup.append(f"{x} = xp.mean(xp.asarray({self.host_data((4,), dtype)}))")
        self.pool.append(x)
        return x

    def other_shape(self):
        """A scalar, a row of the grid, a coarser grid, or a shape that has nothing to do with it."""
        coarse = tuple(max(4, extent // 2) for extent in self.shape)
        unrelated = _grid(self.random, math.prod(self.shape) * self.random.uniform(0.01, 0.5))
        return self.random.choice([(), self.shape[-1:], coarse, unrelated])

    def target(self, x):
        """What x moves towards."""
        text = self.expressions.tree(x, max(1, self.leaves))
        return f"(0.5 - {x} * 0.5)" if text == str(x) else text

    def following(self, x):
        """x's next value."""
        rate = self.random.choice([0.01, 0.05, 0.25])
        if not self.leaves:
            return f"{x} * 0.999 + {'phase * ' * self.uses('changing scalars')}0.001"
        target = self.target(x)
        return self.random.choice(
            [f"{x} + ({target} - {x}) * {rate}", f"{x} * {1 - rate} + {target} * {rate}"]
        )

    def temporary(self, like):
        """It stays bound until the next step replaces it."""
        t = dataclasses.replace(like, name=self.name("t"))
        self.line(f"{t} = {self.expressions.tree(like, max(2, self.leaves // 2))}")
        self.pool.append(t)

    def update_in_place(self, x):
        """A view that is taken before the loop needs a base that is never rebound."""
        rank, target = len(x.shape), self.target(x)
        form = self.random.choice(
            ["operator", "operators", "all", "interior", "view"] if rank else ["operator"]
        )
        inner = ", ".join(["1:-1"] * rank)
        if form == "operator":
            self.line(f"{x} += ({target} - {x}) * 0.05")
        elif form == "operators":
            self.line(f"{x} *= 0.95")
            self.line(f"{x} += {target} * 0.05")
        elif form == "all":
            self.line(f"{x}[...] = {x} * 0.9 + {target} * 0.1")
        elif form == "view" and self.style == "in place":
            view = self.name("inner")
            self.setup.append(f"{view} = {x}[{inner}]")
            self.line(f"{view} += ({target}[{inner}] - {view}) * 0.1")
        else:
            terms = [f"{x}[{key(rank, a, side, '1:-1')}]" for a in range(rank) for side in (":-2", "2:")]
            self.line(
                f"{x}[{inner}] = ({' + '.join(terms)}) * {0.9 / len(terms):.3} + {target}[{inner}] * 0.1"
            )

    def write(self, x):
        rank, form = (
            len(x.shape),
            self.random.choice(["fixed", "copied", "periodic", "source", "mask", "row"]),
        )
        borders = {"fixed": ("0", "0.5"), "copied": ("1", "-2"), "periodic": ("-2", "1")}
        if form in borders:
            for axis in range(self.random.randint(1, rank)):
                for side, source in zip(("0", "-1"), borders[form], strict=True):
                    value = source if form == "fixed" else f"{x}[{key(rank, axis, source)}]"
                    self.line(f"{x}[{key(rank, axis, side)}] = {value}")
        elif form == "source":
            self.line(f"{element(self.random, x)} = (step % 10) / 10")
        elif form == "mask":
            self.line(f"{x}[{x} > 0.5] = 0.5")
        else:
            self.line(f"{x}[step % {x.shape[0]}] *= 0.5")

    def update(self, x):
        if self.uses("temporaries", 0.5):
            self.temporary(x)
        if self.style == "in place" or (self.style == "mixed" and self.random.random() < 0.5):
            self.update_in_place(x)
        else:
            self.line(f"{x} = {self.following(x)}")
        if x.shape and self.uses("writes", 0.6):
            self.write(x)

    def update_at_once(self, arrays):
        for x in arrays:
            if self.uses("temporaries", 0.5):
                self.temporary(x)
        names, values = list(map(str, arrays)), list(map(self.following, arrays))
        if len(arrays) > 1 and arrays[-1].shape == arrays[0].shape and arrays[-1].dtype == arrays[0].dtype:
            # As in a leapfrog scheme, which keeps the step before.
            values[-1] = self.random.choice([values[-1], values[-1], names[0]])
        self.line(f"{', '.join(names)} = {', '.join(values)}")
        for x in arrays:
            if x.shape and self.uses("writes", 0.6):
                self.write(x)

    def named_arrays(self):
        mixed = self.random.random() < 0.4
        shapes = [self.other_shape() if mixed and i % 2 else self.shape for i in range(self.arrays)]
        arrays = [self.declare("a", shape, self.random.choice(self.dtypes)) for shape in shapes]
        self.state += map(str, arrays)
        if self.style == "at once":
            with self.inner_loop(1):
                self.update_at_once(arrays)
            return arrays
        for x in arrays:
            with self.inner_loop(1 / len(arrays)):
                self.update(x)
        return arrays

    def inner_loop(self, probability):
        if not self.uses("inner loops", probability):
            return contextlib.nullcontext()
        turns = self.random.choice([2, 3, 5, 10] if self.arrays * self.leaves < 16 else [2])
        return self.block(f"for _ in range({turns}):", turns)

    def listed_arrays(self):
        """A ring of arrays that each read their neighbours, or as in an optimiser, pairs of many sizes."""
        dtype, ragged = self.dtypes[0], self.arrays > 3 and self.random.random() < 0.4
        lists = ["xs", "ms"] if ragged else ["xs"]
        count = self.arrays // len(lists)
        smallest = (max(4, self.shape[0] // count), *self.shape[1:]) if ragged else self.shape
        shape = f"({smallest[0]} * (i + 1), *{smallest[1:]})" if ragged else self.shape
        for number, name in enumerate(lists):
            upload = f"xp.asarray(data(i + {100 * number}, {shape}, {dtype!r}))"
            self.setup.append(f"{name} = [{upload} for i in range({count})]")
            self.state.append(f"*{name}")
        outer = list(self.pool)
        members = ["xs[i]", "ms[i]"] if ragged else ["xs[i - 1]", f"xs[(i + 1) % {count}]", "xs[i]"]
        if ragged:
            # Only the first has the shape that the expressions are written for, and no other is square.
            smallest = (smallest[0] - (smallest[0] == smallest[-1]), *smallest[1:])
            self.pool[:] = [x for x in outer if not x.shape]
        self.pool += [Variable(member, smallest, dtype) for member in members]
        with self.inner_loop(1):
            for name in lists:
                x = Variable(f"{name}[i]", smallest, dtype)
                if self.random.random() < 0.5:
                    self.line(f"{name} = [{self.following(x)} for i in range({count})]", count)
                else:
                    with self.block(f"for i in range({count}):", count):
                        self.update(x)
                if ragged:  # a temporary is left with the shape of the last array
                    self.pool[:] = [x for x in self.pool if not x.name.startswith("t")]
        self.pool[:] = outer
        return [Variable("xs[0]", smallest, dtype), Variable("xs[-1]", smallest, dtype)]

    def inputs(self):
        """What the step reads beside its arrays."""
        if self.uses("changing scalars"):
            self.line("phase = (step * 0.37) % 1")
        if self.random.random() < 0.4:
            self.declare("c", self.shape, self.dtypes[0])
        if self.uses("masks"):
            self.declare("mask", self.shape, "bool")
        if self.uses("integers"):
            n = self.declare("n", self.shape, self.random.choice(["int32", "uint8", "int64"]))
            self.line(f"{n} = ({n} * 5 + {f'xp.roll({n}, 1, axis=0)' if self.uses('stencils') else 3}) % 101")
            self.state.append(str(n))
        if self.uses("uploads"):
            x = Variable("batch", self.random.choice([self.shape, self.shape[-1:]]), self.dtypes[0])
            self.setup.append(f"batches = [data(i, {x.shape}, {x.dtype!r}) for i in range(3)]")
            with self.sometimes([1, 1, 4]):
                self.line("batch = xp.asarray(batches[step % 3])")
            self.pool.append(x)

    def history(self, x):
        log, kind = (
            self.name("log"),
            self.random.choice(["scalar", "scalar", "element", "row", "whole", "sum"]),
        )
        if kind == "sum":
            self.setup.append(f"{log} = 0")
            self.line(f"{log} = {log} + xp.astype({self.expressions.scalar(x)}, xp.float64) / steps")
            self.state.append(log)
            return
        self.setup.append(f"{log} = []")
        if kind == "whole":
            with self.block("if step % 10 == 0:"):
                self.line(f"{log} = [*{log}[-7:], xp.copy({x})]")
        else:
            row = f"xp.copy({x}[{', '.join(['1'] * (len(x.shape) - 1))}])" if len(x.shape) > 1 else None
            value = {"element": element(self.random, x), "row": row}.get(kind) or self.expressions.scalar(x)
            with self.sometimes([1, 1, 1, 3]):
                self.line(f"{log}.append({value})")
        self.results.append(log)

    def read(self, x):
        self.setup.append("seen = []")
        with self.sometimes([1, 2, 5, 12]):
            whole = x.shape and self.random.random() < 0.25
            self.line(
                f"seen.append(float({f'np.asarray({x}).max()' if whole else self.expressions.scalar(x)}))"
            )

    def loop(self):
        self.inputs()
        arrays = self.listed_arrays() if self.style == "list" else self.named_arrays()
        observed = arrays + [x for x in self.pool if x.name.startswith("t")]
        for _ in range(self.random.randint(1, 3) * self.uses("histories")):
            self.history(self.random.choice(observed))
        if self.uses("reads"):
            self.read(self.random.choice(observed))
        self.body.append(f"end_of_step({', '.join(self.state + [f'*{log}[-1:]' for log in self.results])})")
        results = self.state + [f"*{log}" for log in self.results + ["seen"] * self.uses("reads")]
        lines = [*self.setup, "for step in range(steps):", *(f"    {line}" for line in self.body)]
        lines.append(f"return [{', '.join(results)}]")
        return "\n    ".join([_PREAMBLE, *lines]) + "\n"


def generate(seed, scale=1.0):
    """`scale` multiplies the sizes of the arrays, and leaves the number of steps about the same."""
    writer = _Writer(seed, scale)
    text, elements = writer.loop(), math.prod(writer.shape)
    steps = min(_RECORDED, _COMPUTED * scale / elements) / writer.operations
    return Loop(text, max(_FEWEST_STEPS, round(steps)), writer.arrays, elements, writer.operations)
