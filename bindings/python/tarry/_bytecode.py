"""What a function's code names, reads, sets and imports, with the functions that are defined inside it."""

from __future__ import annotations

import dis
import functools
import itertools
import types
from collections.abc import Iterator
from typing import NamedTuple

_LOADS = {"LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF", "LOAD_ATTR", "LOAD_METHOD", "IMPORT_NAME", "IMPORT_FROM"}
_STORES = {"STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR"}
_CONSTANTS = {"LOAD_CONST", "LOAD_SMALL_INT"}
_BY_TEXT = {"getattr", "hasattr", "globals"}

# These stand among the reads of code that uses the builtin `id`, or `is` on two variables. IS is followed by the
# name of the right operand if that is a global, and by a dot and its name if it is an attribute.
ID, IS = "id()", "is "
# This stands there if it runs text as code, which may read any name.
EVAL = "eval()"
_BUILTINS = {"id": ID, "eval": EVAL, "exec": EVAL}


class Uses(NamedTuple):
    reads: frozenset[str]  # the names whose values can show in its results
    sets: frozenset[str]  # the names that it assigns, but for counts
    modules: frozenset[str]  # as it imports them, so with a dot for each level of a relative import


def _codes(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _codes(constant)


def _names_in_text(code: types.CodeType) -> list[str]:
    return (
        [] if _BY_TEXT.isdisjoint(code.co_names) else [each for each in code.co_consts if type(each) is str]
    )


def names(code: types.CodeType) -> set[str]:
    """The globals and attributes that it mentions."""
    return {name for each in _codes(code) for name in (*each.co_names, *_names_in_text(each))}


def _is_counting(before: dis.Instruction, now: dis.Instruction) -> bool:
    return now.opname == "BINARY_OP" and now.argrepr == "+=" and before.opname in _CONSTANTS


def _sets(instructions: list[dis.Instruction]) -> Iterator[str]:
    is_count = False
    for before, now in itertools.pairwise(instructions):
        if now.opname in _STORES and not is_count:
            yield now.argval
        is_count = _is_counting(before, now) or (is_count and now.opname == "SWAP")


def _reads(instructions: list[dis.Instruction]) -> list[str]:
    """A name that is only counted up or appended to, as in `calls += 1` or `log.append(text)`, is not read."""
    loaded: list[str] = []  # "" for what is no name
    for before, now in itertools.pairwise(instructions):
        is_logging = now.opname in ("LOAD_ATTR", "LOAD_METHOD") and now.argval in ("append", "add")
        has_variable_key = (
            now.opname == "COPY" and now.arg == 2 and before.opname not in {*_CONSTANTS, "COPY"}
        )
        if is_logging or _is_counting(before, now):
            del loaded[-1:]
        elif now.opname in _LOADS:
            loaded.append(now.argval)
        elif "LOAD_FAST" in now.opname or has_variable_key:
            loaded.append("")
    return [name for name in loaded if name]


def _marks(instructions: list[dis.Instruction]) -> Iterator[str]:
    for before, now in itertools.pairwise(instructions):
        if now.opname == "IS_OP" and now.is_jump_target:
            yield IS
        elif now.opname == "IS_OP" and before.opname not in _CONSTANTS:
            yield IS + {"LOAD_GLOBAL": "{}", "LOAD_ATTR": ".{}"}.get(before.opname, "").format(before.argval)
        elif now.opname == "LOAD_GLOBAL" and now.argval in _BUILTINS:
            yield _BUILTINS[now.argval]


@functools.lru_cache(maxsize=1024)
def uses(code: types.CodeType) -> Uses:
    reads: list[str] = []
    sets: list[str] = []
    modules: list[str] = []
    for each in _codes(code):
        instructions = [step for step in dis.get_instructions(each) if step.opname != "EXTENDED_ARG"]
        reads += *_reads(instructions), *_names_in_text(each), *_marks(instructions)
        sets += _sets(instructions)
        modules += (
            "." * level.argval + step.argval
            for level, step in zip(instructions, instructions[2:], strict=False)
            if step.opname == "IMPORT_NAME"
        )
    return Uses(frozenset(reads), frozenset(sets), frozenset(modules))
