"""The code in docs/python.md."""

import pathlib
import re

import pytest
from checks import run_python


def test_the_guides_code_runs():
    pytest.importorskip("dask.array")
    guide = (pathlib.Path(__file__).resolve().parents[3] / "docs" / "python.md").read_text()
    printed = run_python("\n".join(re.findall(r"```python\n(.*?)```", guide, re.DOTALL)))
    assert printed == "[[-0.5  0.5]\n [-0.3 -0.1]\n [ 0.5 -0.5]]\n"
