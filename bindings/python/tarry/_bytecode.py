"""What a function's code names, reads, changes and imports, with the functions that are defined inside it."""

from __future__ import annotations

import dis
import functools
import itertools
import types
from collections.abc import Iterator
from typing import NamedTuple

_LOADS = {"LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF", "LOAD_ATTR", "LOAD_METHOD", "IMPORT_NAME", "IMPORT_FROM"}
_CHANGES = {"STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR", "DELETE_GLOBAL", "DELETE_DEREF", "DELETE_ATTR"}
_ITEM_CHANGES = {"STORE_SUBSCR", "DELETE_SUBSCR"}
_CONSTANTS = {"LOAD_CONST", "LOAD_SMALL_INT"}
SETTERS = {"setattr", "delattr"}
_BY_TEXT = {"getattr", "hasattr", "globals", *SETTERS}

# These stand among the reads of code that names one of these builtins, or uses `is` on two variables. IS is followed
# by the name of the right operand if that is from outside the function, with a dot first if it is an attribute.
ID, IS = "id()", "is "
RUNNING_TEXT = {"eval": "eval()", "exec": "exec()"}
_BUILTINS = {"id": ID, **RUNNING_TEXT}


class Uses(NamedTuple):
    reads: frozenset[str]  # the names whose values can show in its results
    changes: frozenset[str]  # the names and keys that it assigns or deletes, other than to count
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


def _counts(instructions: list[dis.Instruction]) -> set[int]:
    """The offsets at which `+=` adds 1 to a variable or an item. An attribute is no count."""
    return {
        now.offset
        for target, step, now in zip(instructions, instructions[1:], instructions[2:], strict=False)
        if now.argrepr == "+=" and step.opname in _CONSTANTS and repr(step.argval) == "1"
        if target.opname != "LOAD_ATTR"
    }


def _changes(instructions: list[dis.Instruction], counts: set[int]) -> Iterator[str]:
    for before, now in itertools.pairwise(instructions):
        if now.opname in _CHANGES and before.offset not in counts:
            yield now.argval
        elif now.opname in _ITEM_CHANGES and before.opname in _CONSTANTS and type(before.argval) is str:
            yield before.argval


def _reads(instructions: list[dis.Instruction], counts: set[int]) -> list[str]:
    """A name that is only counted up or appended to, as in `calls += 1` or `log.append(text)`, is not read."""
    loaded: list[str] = []  # "" for what is no name
    for before, now in itertools.pairwise(instructions):
        is_logging = now.opname in ("LOAD_ATTR", "LOAD_METHOD") and now.argval in ("append", "add")
        has_variable_key = (
            now.opname == "COPY" and now.arg == 2 and before.opname not in {*_CONSTANTS, "COPY"}
        )
        if is_logging or now.offset in counts:
            del loaded[-1:]
        elif now.opname in _LOADS:
            loaded.append(now.argval)
        elif "LOAD_FAST" in now.opname or has_variable_key:
            loaded.append("")
    return [name for name in loaded if name]


def _outside_name(load: dis.Instruction, closure: tuple[str, ...]) -> str:
    if load.opname == "LOAD_GLOBAL" or (load.opname == "LOAD_DEREF" and load.argval in closure):
        return str(load.argval)
    return f".{load.argval}" if load.opname == "LOAD_ATTR" else ""


def _marks(instructions: list[dis.Instruction], closure: tuple[str, ...]) -> Iterator[str]:
    for before, now in itertools.pairwise(instructions):
        if now.opname == "IS_OP" and now.is_jump_target:
            yield IS
        elif now.opname == "IS_OP" and before.opname not in _CONSTANTS:
            yield IS + _outside_name(before, closure)
        elif now.opname == "LOAD_GLOBAL" and now.argval in _BUILTINS:
            yield _BUILTINS[now.argval]


@functools.lru_cache(maxsize=1024)
def uses(code: types.CodeType) -> Uses:
    reads: list[str] = []
    changes: list[str] = []
    modules: list[str] = []
    for each in _codes(code):
        instructions = [step for step in dis.get_instructions(each) if step.opname != "EXTENDED_ARG"]
        counts = _counts(instructions)
        reads += *_reads(instructions, counts), *_names_in_text(each), *_marks(instructions, code.co_freevars)
        changes += _changes(instructions, counts)
        modules += (
            "." * level.argval + step.argval
            for level, step in zip(instructions, instructions[2:], strict=False)
            if step.opname == "IMPORT_NAME"
        )
    return Uses(frozenset(reads), frozenset(changes), frozenset(modules))
