"""The assertions of numpy.testing, which compare Tarry's arrays as copies on the host. They need NumPy."""

import functools
import importlib
from typing import Any

from tarry._typing import is_array


def __getattr__(name: str) -> Any:
    if not name.startswith("assert_"):
        raise AttributeError(
            f"module {__name__!r} has no attribute {name!r}; it has NumPy's `assert_` functions"
        )
    assertion = getattr(importlib.import_module("numpy.testing"), name)

    def on_host(value: Any) -> Any:
        return value.to_numpy()[()] if is_array(value) else value

    @functools.wraps(assertion)
    def call(*arguments: Any, **keywords: Any) -> Any:
        return assertion(*map(on_host, arguments), **{key: on_host(value) for key, value in keywords.items()})

    return call
