"""Checks that calls run one way within a folder: that no C files reach each other in a ring."""

import graphlib
import pathlib
import re
import sys

ROOT = pathlib.Path(__file__).resolve().parents[2]
FOLDERS = [
    "base",
    "jit/program",
    "bindings/python/core",
    "src/cpu",
    "src/graph",
    "src/interop",
    "src/lower",
    "src/memory",
    "src/module",
    "src/transfer",
]

COMMENT_OR_STRING = re.compile(r'/\*.*?\*/|"(?:\\.|[^"\\\n])*"', re.DOTALL)
# A function or a variable, as clang-format lays out a definition. The group is its name.
DEFINITION = r"(?:\w+[ *]+)+(\w+)(?:\([^;{]*\) \{|(?:\[\w*\])?(?: =|;))"
EXTERNAL = re.compile(rf"^(?!static |typedef |extern |struct \w+;){DEFINITION}", re.MULTILINE)
INLINE = re.compile(
    r"^static inline [^;{]*?(\w+)\([^;{]*\) \{(.*?\}$(?=\n\S|\n\n|\n\Z))", re.MULTILINE | re.DOTALL
)


def code_of(file):
    return COMMENT_OR_STRING.sub(" ", file.read_text())


def names_in(code):
    """All but those of members."""
    return set(re.findall(r"(?<![\w.])(?<!->)\w+", code))


def uses_by_file(folder):
    """For each C file, the others whose definitions it names, itself or through a header's inline functions."""
    codes = {file.name: code_of(file) for file in folder.glob("*.c")}
    homes = {name: file for file, code in codes.items() for name in EXTERNAL.findall(code)}
    inline = {name: body for file in folder.glob("*.h") for name, body in INLINE.findall(code_of(file))}
    uses = {}
    for file, code in codes.items():
        names, known = names_in(code), set()
        while fresh := (names & inline.keys()) - known:
            known |= fresh
            names.update(*(names_in(inline[name]) for name in fresh))
        uses[file] = {homes[name] for name in names & homes.keys()} - {file}
    return uses


def problems():
    for folder in FOLDERS:
        try:
            graphlib.TopologicalSorter(uses_by_file(ROOT / folder)).prepare()
        except graphlib.CycleError as error:
            yield f"{folder} has a ring, in which each file uses the next: {', '.join(reversed(error.args[1]))}"


if __name__ == "__main__":
    sys.exit("\n".join(problems()) or None)
