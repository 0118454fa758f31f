"""A program as it is being written. Each statement runs at once, twice over: as it stands, and step by step,
where every result is stored and checked before the next statement."""

import dataclasses
import random

import numpy as np

from . import runtime
from .casts import Unspecified, differences
from .reductions import Interval
from .runtime import Mismatch, require

MOST_ELEMENTS = 1 << 21


@dataclasses.dataclass(eq=False)
class Variable:
    name: str
    value: np.ndarray  # what the model says; it shares memory, and is read-only, wherever Tarry's array must
    is_scalar: bool | None = False  # None where the manual leaves that open
    has_open_strides: bool = False  # those that Tarry chose for an export
    is_promised: bool = False  # of memory that is imported as constant, and so detached before a write

    def __str__(self):
        return self.name

    def __getattr__(self, name):
        return getattr(self.value, name)


class Program:
    def __init__(self, seed, stepwise, echo):
        self.random = random.Random(seed)
        self.lines = ["from differential.runtime import *"]
        self.variables = []
        self.memories = []  # vectors that another library owns
        self.borrowers = []  # another library's arrays over Tarry's memory
        self.uses_streams = self.chance(0.3)
        self.readings = []  # each expression that was read, and its value
        self._echo = echo
        self._names = (f"v{number}" for number in range(1 << 30))
        self._lazy = dict(vars(runtime))
        self._stepwise = [dict(vars(runtime))] if stepwise else []

    def chance(self, probability):
        return self.random.random() < probability

    def close(self):
        for names in (self._lazy, *self._stepwise):
            names.clear()

    def _note(self, statement):
        if self.uses_streams and self.chance(0.6) and not statement.startswith(("with ", "del ", "for ")):
            statement = f"with stream({self.random.randrange(3)}): {statement}"
        self.lines.append(statement)
        if self._echo:
            print(statement, flush=True)
        return compile(statement, "<program>", "exec")

    def run(self, statement):
        code = self._note(statement)
        for names in (self._lazy, *self._stepwise):
            exec(code, names)

    def attempt(self, statement, model):
        """Runs a statement and returns the model's value for it, or None if both refuse it."""
        try:
            value = model()
        except (TypeError, OverflowError, ValueError, IndexError) as error:
            kind = next(k for k in type(error).__mro__ if k.__module__ == "builtins")
            self.run(f"with raises({kind.__name__}): {statement}")
            return None
        if isinstance(value, np.ndarray) and value.size > MOST_ELEMENTS:
            raise Unspecified
        self.run(statement)
        return value

    def declare(self, expression, value, **traits):
        """A variable that is no operand."""
        variable = Variable(next(self._names), value, **traits)
        self.run(f"{variable} = {expression}")
        return variable

    def share(self, expression, value, **traits):
        """A new variable whose model is `value` itself, and so shares whatever that does."""
        return self._add(self.declare(expression, value, **traits))

    def define(self, expression, model, is_scalar=None):
        """A new row-major array, or None if the expression is an error. `is_scalar` is for one of rank 0."""
        name = next(self._names)
        value = self.attempt(f"{name} = {expression}", model)
        if value is None:
            return None
        value = np.array(self._settle(name, value) if isinstance(value, Interval) else value, order="C")
        return self._add(Variable(name, value, False if value.ndim else is_scalar))

    def _add(self, variable):
        self.variables.append(variable)
        self.check_step(variable)
        return variable

    def sharers(self, x):
        """The variables that may see a write to x, which is among them."""
        return [y for y in self.variables if y is x or np.may_share_memory(x.value, y.value)]

    def _settle(self, name, interval):
        """Fusion may change a reduction's last bits, so the program goes on from those that it reads."""
        value = self._read(name)
        for actual in (value, *(np.asarray(names[name]) for names in self._stepwise)):
            _check_type(name, actual, interval.low)
            require(interval.excludes(actual), f"{name} is out of bounds", actual, *interval)
        for names in self._stepwise:
            names[name] = runtime.xp.asarray(value)[()]
        return value

    def _read(self, expression, reader="np.array"):
        exec(self._note(f"seen = {reader}({expression})"), self._lazy)
        self.readings.append((str(expression), np.array(self._lazy["seen"])))
        return self._lazy["seen"]

    def check(self, expression, expected):
        _compare(str(expression), self._read(expression), expected)

    def check_number(self, expression, expected):
        """Reads one element as a Python number."""
        _compare(expression, np.asarray(self._read(expression, "xp.Array.item"), expected.dtype), expected)

    def check_step(self, variable):
        for names in self._stepwise:
            x = names[variable.name]
            runtime.xp.eval(x)
            _compare(f"{variable}, step by step,", np.asarray(x), variable.value)

    def release(self, variable):
        self.variables.remove(variable)
        self.run(f"del {variable}")


def _check_type(what, actual, expected):
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        raise Mismatch(f"{what} is {actual.dtype} {actual.shape}, not {expected.dtype} {expected.shape}")


def _compare(what, actual, expected):
    _check_type(what, actual, expected)
    if actual.tobytes() != expected.tobytes():
        require(differences(actual, expected), f"{what} differs", actual, expected)
