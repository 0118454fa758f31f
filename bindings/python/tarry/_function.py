"""Recorded functions: making recordings, and choosing one or the plain code for a call."""

from __future__ import annotations

import collections
import contextlib
import enum
import functools
import itertools
import operator
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from tarry import _bytecode, _core, _draws, _dtypes, _places, _watch
from tarry._conversion import asarray
from tarry._dtypes import DType
from tarry._places import Found
from tarry._typing import is_array
from tarry._ufuncs import Ufunc
from tarry._watch import identify
from tarry.linalg import LinAlgError

if TYPE_CHECKING:
    from tarry._array import Array

MOST_RECORDINGS = 32

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

_ADDRESSES = {_bytecode.ID, "may_share_memory"}
_HOLE = object()
_clock = itertools.count()
# The recordings whose arguments include objects, such as `self`.
_with_objects: weakref.WeakSet[_Recording] = weakref.WeakSet()


def _is_known_by_identity(value: Any) -> bool:
    return type(identify(value)) is int


def _hold(value: Any, forget: Callable[[Any], Any]) -> Any:
    """Keeps an identity in a key from being reused. Where it can, it lets the object go, and the recording with it."""
    try:
        return weakref.ref(value, forget)
    except TypeError:
        return value


def _replace_leaves(tree: Any, replace: Callable[[Any], Any]) -> Any:
    """A copy of nested containers, which takes the leaves in the order of `_core.flatten`."""
    kind = type(tree)
    if kind is tuple or kind is list:
        return kind([_replace_leaves(item, replace) for item in tree])
    if kind is dict:
        return {key: _replace_leaves(item, replace) for key, item in tree.items()}
    if kind is collections.OrderedDict:
        return kind(_replace_leaves(dict(tree), replace))
    if isinstance(tree, tuple) and hasattr(tree, "_make"):
        return kind._make([_replace_leaves(item, replace) for item in tree])
    return replace(tree)


def _replace_arrays(tree: Any, replacements: Iterator[Any]) -> Any:
    return _replace_leaves(tree, lambda leaf: next(replacements) if leaf is _HOLE or is_array(leaf) else leaf)


def _is_foreign_array(value: Any) -> bool:
    return hasattr(type(value), "__dlpack__") or hasattr(type(value), "__cuda_array_interface__")


def _import_argument(leaf: Any) -> Any:
    """Another library's array as a copy. That is read-only, since a write to it would be lost."""
    if is_array(leaf) or not _is_foreign_array(leaf):
        return leaf
    copy = asarray(leaf)
    return _core.broadcast_to(copy, copy.shape)


def _with_imports(argument: Any) -> Any:
    """A container that needs none stays itself, so that the plain code can change it."""
    has_foreign = any(map(_is_foreign_array, _core.flatten(argument)[2]))
    return _replace_leaves(argument, _import_argument) if has_foreign else argument


def _repeats(values: Iterable[Any]) -> list[int]:
    """For each object, where it first comes."""
    firsts: dict[int, int] = {}
    return [firsts.setdefault(id(value), place) for place, value in enumerate(values)]


def _may_be_array(name: str, found: Found) -> bool:
    """Whether the right operand of an `is`, as `_bytecode.IS` names it, may be an array. An attribute may be computed,
    or be that of a named tuple, so it is ruled out only if it holds a dtype or an enumeration's member."""
    if not (bare := name.lstrip(".")):
        return True
    values = [place.value for place in found.places.values() if place.key == bare and not place.is_empty()]
    if not values:
        return not isinstance(getattr(_dtypes, bare, None), DType)
    if name == bare:
        return any(map(is_array, values))
    return not all(isinstance(value, (DType, enum.Enum, enum.property)) for value in values)


def _compares_arrays(found: Found) -> bool:
    """Whether the code uses `is` on anything that may be an array."""
    marks = (read for read in found.reads if read.startswith(_bytecode.IS))
    return any(_may_be_array(mark.removeprefix(_bytecode.IS), found) for mark in marks)


def _cannot_be_recorded(found: Found, arrays: list[Array]) -> bool:
    """Whether placeholders would give other results than these arguments, whatever the code goes on to do."""
    if any(map(_draws.is_source, found.objects)) or found.reads & {*_bytecode.RUNNING_TEXT.values()}:
        return True
    if arrays and found.reads & _ADDRESSES:
        return True
    given = set(map(id, arrays))
    repeats = len(given) < len(arrays) or any(id(place.value) in given for place in found.places.values())
    return repeats and _compares_arrays(found)


class _Recording:
    """One run of a function's code on placeholders."""

    def __init__(
        self,
        body: Callable[..., Any],
        arguments: tuple[tuple[Any, ...], dict[str, Any]],
        before: Found,
        forget: Callable[[Any], Any],
    ) -> None:
        name = getattr(body, "__name__", "the function")
        _, arrays, given = _core.flatten(arguments)
        snapshots = list(_watch.take_snapshots(before))
        generators = _draws.Generators(before.objects)
        with generators.watching():
            used, born = self._record(name, body, arguments, before.objects)
        after = _places.find([body, *given])
        has_emptied = _watch.empty_properties(before, after)
        if has_emptied:
            after = _places.find([body, *given])
        self.has_moved_on = (
            generators.have_moved()
            or _watch.changes_what_it_reads(before, after)
            or not all(map(operator.call, snapshots))
        )
        self.watch = _watch.Watch(
            _watch.unchanged(name, before, after), used, [*snapshots, *generators.fresh]
        )
        # One that has moved on serves one call, so it may use an array that it then drops, such as a gradient.
        if self.watch.unwatched and not self.has_moved_on:
            raise RuntimeError(
                f"{name} uses an array of shape {self.watch.unwatched[0].shape} from a place that cannot be "
                "watched for changes; pass it as an argument"
            )
        # Why the plain code must run in its place, if it must.
        self.obstacle = ""
        if has_emptied:
            self.obstacle = "to fill a cached property; read that before the first call"
        elif self._uses_other_dtypes and "scalar" in generators.events:
            self.obstacle = "to draw one of Python's numbers; give the draw a size"
        # Each placeholder was an object of its own, which matters only to code that uses `is`.
        self._repeats = None
        if _compares_arrays(before):
            self._repeats = _repeats([*(object() for _ in arrays), *self.watch.arrays()])
        # Whether it suits only the call that made it, and whether the recording before it did so too.
        self.is_spent = (
            _watch.has_hidden_any(name, born, after)
            or self.has_moved_on
            or _watch.changes_what_it_sets(before, after)
            or generators.asked_the_system
            or self._returns_new_state
            or has_emptied
            or _watch.is_loading(before, after)
        )
        self.is_stateful = False
        self.predecessors = 0  # earlier recordings under the same key
        self._misses = 0
        self._draws_afresh = bool(generators.fresh)
        self._given = [_hold(value, forget) for value in given if _is_known_by_identity(value)]
        self.forget = forget
        if self._given and not self.is_spent:
            _with_objects.add(self)
        self.last_use = next(_clock)

    def _record(
        self,
        name: str,
        body: Callable[..., Any],
        arguments: tuple[tuple[Any, ...], dict[str, Any]],
        outside: Iterable[Any],
    ) -> tuple[list[Array], list[weakref.ref[Array]]]:
        """Gives the arrays from outside that the code used, and those that it made."""
        _, arrays, given = _core.flatten(arguments)
        try:
            placeholders, used, born = _core.function_begin(arrays)
            results = self._run(name, body, _replace_arrays(arguments, iter(placeholders)))
            _, outputs, others = _core.flatten(results)
            self.function, self._uses_other_dtypes = _core.function_end(outputs)
        finally:
            _core.function_cancel()
        known = set(map(id, given))
        self._returns_new_state = False  # such as a NumPy array, which the callers must not share
        for other in (other for other in others if id(other) not in known and not isinstance(other, type)):
            inside = _places.find([other], every_attribute=True).places
            if any(is_array(place.value) for place in inside.values()):
                raise TypeError(f"{name} returns arrays in a {type(other)}; use tuples, lists and dicts")
            is_constant = isinstance(other, (enum.Enum, Ufunc)) or not _is_known_by_identity(other)
            if inside and not is_constant and not any(other is each for each in outside):
                self._returns_new_state = True
        self._results = _replace_arrays(results, itertools.repeat(_HOLE))
        self._is_flat = type(results) is tuple and all(map(is_array, results))
        return used, born

    @staticmethod
    def _run(name: str, body: Callable[..., Any], arguments: tuple[tuple[Any, ...], dict[str, Any]]) -> Any:
        structure, arrays, others = _core.flatten(arguments)
        results = body(*arguments[0], **arguments[1])
        now = _core.flatten(arguments)
        if now[0] != structure or not all(map(operator.is_, now[1] + now[2], arrays + others)):
            raise RuntimeError(
                f"{name} changes a list or dict that it is given, which would happen only while it is "
                "recorded; return the new one, or write its arrays in place"
            )
        return results

    def yields_to_plain_code(self) -> bool:
        """Counts a call that it does not suit, and says whether to run the plain code rather than record again."""
        self._misses += 1
        return self.is_stateful or (self.predecessors >= MOST_RECORDINGS and self._misses < MOST_RECORDINGS)

    def call(self, arrays: list[Array], in_graphs: set[object]) -> tuple[Array, ...] | None:
        """Gives None, and has written nothing, if the plain code must run instead."""
        watch = self.watch
        if self.is_spent:
            self.watch = _watch.Watch([], [], [])  # so that it keeps no object alive
        if self.obstacle or (self._repeats and self._repeats != _repeats([*arrays, *watch.arrays()])):
            return None
        arrays += watch.inputs()
        try:
            return _core.function_call(self.function, arrays, in_graphs)
        except (IndexError, LinAlgError):
            # The plain code makes the writes that come before the failed check, and may catch the error.
            if self.has_moved_on or self._draws_afresh:
                raise
            return None

    def arrange(self, arrays: tuple[Array, ...]) -> Any:
        if self._is_flat:
            return arrays
        return arrays[0] if self._results is _HOLE else _replace_arrays(self._results, iter(arrays))


def release_objects() -> bool:
    """Drops the recordings that take objects, since they keep any that is in a cycle. Says whether there were any."""
    had_any = bool(_with_objects)
    with contextlib.suppress(KeyError):
        while True:
            _with_objects.pop().forget(None)
    return had_any


def function(body: Callable[_Parameters, _Result], /) -> Callable[_Parameters, _Result]:
    """A decorator that records a function once, so that later calls run none of its Python.

    Arguments and results are arrays and other values, in nested tuples, lists and dicts. It is recorded again for
    new shapes, dtypes, devices or other values, or if a name that it reads has changed. It may write to arrays in
    place, and draws unseeded random numbers afresh. It cannot read the value of an array that it is given.
    """
    if not callable(body):
        raise TypeError(f"function: {type(body)} is not callable")
    recordings: dict[Any, _Recording] = {}
    in_graphs: set[object] = set()  # the recordings whose memory a CUDA graph uses
    passed_over: collections.deque[Any] = collections.deque(maxlen=MOST_RECORDINGS)  # keys
    unrecordable: collections.deque[Any] = collections.deque(maxlen=MOST_RECORDINGS)  # keys
    unused = 0  # how many recordings have been made since one was last used again

    def is_futile(key: Any) -> bool:
        """Recording takes far longer than the plain code, so a value that never comes twice is given up on."""
        nonlocal unused
        unused += 1
        if unused <= MOST_RECORDINGS or key in passed_over:
            return False
        passed_over.append(key)
        return True

    def record(key: Any, arguments: tuple[tuple[Any, ...], dict[str, Any]], found: Found) -> _Recording:
        earlier = recordings.get(key)
        recording = recordings[key] = _Recording(body, arguments, found, lambda _: recordings.pop(key, None))
        if earlier:
            recording.is_stateful = recording.is_spent and earlier.is_spent
            recording.predecessors = earlier.predecessors + 1
        for old, _ in sorted(recordings.copy().items(), key=lambda item: item[1].last_use)[:-MOST_RECORDINGS]:
            recordings.pop(old, None)
        return recording

    @functools.wraps(body)
    def call(*args: Any, **kwargs: Any) -> Any:
        nonlocal unused
        if _core.is_recording():
            return body(*args, **kwargs)
        arguments = args, kwargs
        structure, arrays, others = _core.flatten(arguments)
        if others and any(map(_is_foreign_array, others)):
            args, kwargs = (
                tuple(map(_with_imports, args)),
                {name: _with_imports(each) for name, each in kwargs.items()},
            )
            arguments = args, kwargs
            structure, arrays, others = _core.flatten(arguments)
        key = (structure, *map(identify, others)) if others else structure
        recording = recordings.get(key)
        if recording is None or recording.is_spent or not recording.watch.holds():
            if key in unrecordable or (recording.yields_to_plain_code() if recording else is_futile(key)):
                return body(*args, **kwargs)
            if _cannot_be_recorded(found := _places.find([body, *others]), arrays):
                unrecordable.append(key)
                return body(*args, **kwargs)
            recording = record(key, arguments, found)
        else:
            unused = 0
        recording.last_use = next(_clock)
        results = recording.call(arrays, in_graphs)
        if results is not None:
            return recording.arrange(results)
        if recording.has_moved_on:
            raise RuntimeError(
                f"{getattr(body, '__name__', 'the function')} changed a Python value or a generator while it was "
                "recorded, so its plain code cannot run again "
                + (
                    recording.obstacle
                    or "for arguments that are views or share a base; pass copies, or do not record it"
                )
            )
        return body(*args, **kwargs)

    return call
