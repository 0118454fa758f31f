"""The manual's pages, and the blocks of code in them."""

import dataclasses
import pathlib
import re

ROOT = pathlib.Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^( *)```([^\n]*)\n(.*?)^\1```\n", re.MULTILINE | re.DOTALL)


@dataclasses.dataclass
class Block:
    line: int
    language: str
    needs_gpu: bool
    code: str
    output: str = ""


def blocks(page):
    """A fence such as "```c gpu" needs a GPU. A block that follows "prints:" is the output of the one before."""
    text, found = page.read_text(), []
    for fence in FENCED.finditer(text):
        before, (language, _, mark) = text[: fence.start()], fence[2].partition(" ")
        content = re.sub(f"^{fence[1]}", "", fence[3], flags=re.MULTILINE)
        if before.rstrip().endswith("prints:"):
            found[-1].output = content
        else:
            found.append(Block(before.count("\n") + 2, language, mark == "gpu", content))
    return found


def prose(page):
    return FENCED.sub("", page.read_text())
