"""The element-wise functions, which are the rows of the library's table. The stub gives their types."""

from tarry import _core

# The standard's clip has optional bounds, so _arithmetic.py wraps it.
__all__ = [name for name in _core.operations if name != "clip"]
globals().update((name, getattr(_core, name)) for name in __all__)
