"""Telling whether a function drew random numbers, or an iterator's items, that its recording would repeat."""

from __future__ import annotations

import contextlib
import contextvars
import io
import os
import sys
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, TypeAlias

# What one of Tarry's own generators did during a recording:
# - "seeding": it was given a new state.
# - "seeded draw": it moved on, and the recording did not make it.
# - "scalar": it gave a scalar, where the plain code gets one of Python's numbers.
Event: TypeAlias = Literal["seeding", "seeded draw", "scalar"]
_watcher: contextvars.ContextVar[Generators | None] = contextvars.ContextVar("watcher", default=None)


def note(event: Event) -> None:
    if watcher := _watcher.get():
        watcher.events.add(event)


def note_fresh_draw(is_unseeded: Callable[[], bool]) -> None:
    """Each call makes this draw anew, so the recording holds only while its generator has no seed."""
    if watcher := _watcher.get():
        watcher.fresh.add(is_unseeded)


def is_source(value: Any) -> bool:
    """Whether it is an iterator, a readable file or a queue. Nothing shows if an item has been taken from one."""
    if isinstance(value, types.MethodWrapperType):
        value = value.__self__
    if isinstance(value, io.IOBase):
        return not value.closed and value.readable()
    return hasattr(type(value), "__next__") or hasattr(type(value), "get_nowait")


def _comparable(state: Any) -> Any:
    if isinstance(state, dict):
        return list(map(_comparable, state.values()))
    return state.tobytes() if hasattr(state, "tobytes") else state


def _state_of(value: Any) -> Any:
    """Its state, or None if it is no generator that has one."""
    python, numpy = sys.modules.get("random"), sys.modules.get("numpy.random")
    if python and (value is python or isinstance(value, python.Random)):
        return None if isinstance(value, python.SystemRandom) else value.getstate()
    if numpy and (value is numpy or isinstance(value, numpy.RandomState)):
        return _comparable(value.get_state(legacy=False))
    return _comparable(value.bit_generator.state) if numpy and isinstance(value, numpy.Generator) else None


class Generators:
    """Python's and NumPy's generators among some objects, and the global ones. Another thread's draw counts too."""

    def __init__(self, objects: Iterable[Any]) -> None:
        self._own = list(filter(_state_of, objects))
        self._first = self._states()
        self.events: set[Event] = set()
        self.fresh: set[Callable[[], bool]] = set()
        self.asked_the_system = False  # for random bytes, as a generator with no seed does

    def _states(self) -> tuple[Any, ...]:
        modules = map(sys.modules.get, ("random", "numpy.random"))
        return tuple(map(_state_of, (*modules, *self._own)))

    def have_moved(self) -> bool:
        return not self.events.isdisjoint(("seeding", "seeded draw")) or self._states() != self._first

    def _see_call(self, frame: types.FrameType, event: str, function: Any) -> None:
        if event == "c_call":
            self.asked_the_system |= function is os.urandom and frame.f_globals.get("__package__") != "tarry"
        elif event == "call" and frame.f_code.co_qualname == "Random.seed":
            self.asked_the_system |= frame.f_locals.get("a", 0) is None

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        """A generator that is made and dropped shows only to the thread's profiling hook, if that is free."""
        is_free = sys.getprofile() is None
        token = _watcher.set(self)
        try:
            if is_free:
                sys.setprofile(self._see_call)
            yield
        finally:
            _watcher.reset(token)
            if is_free:
                sys.setprofile(None)
