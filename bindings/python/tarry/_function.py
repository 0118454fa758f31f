"""Recorded functions: choosing the recording for a call, and telling when one is out of date."""

from __future__ import annotations

import collections
import enum
import functools
import gc
import itertools
import operator
import os
import sys
import types
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from tarry import _bytecode, _core, _draws, _dtypes, _places
from tarry._conversion import asarray
from tarry._devices import Device
from tarry._dtypes import DType
from tarry._places import CONTENTS, Found, Place
from tarry._typing import is_array
from tarry.linalg import LinAlgError

if TYPE_CHECKING:
    from tarry._array import Array

MOST_RECORDINGS = 32

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

_BY_VALUE = {type(None), bool, int, str, bytes, range, types.MethodType, DType, Device}
_ENVIRONMENT = {"environ", "environb", "getenv"}
_ADDRESSES = {_bytecode.ID, "may_share_memory"}
_HOLE = object()
_clock = itertools.count()
_with_objects: weakref.WeakSet[_Recording] = (
    weakref.WeakSet()
)  # whose arguments include objects, such as `self`


def _identify(value: Any) -> Any:
    """A key for an argument that is no array. Unlike ==, it tells 1 from 1.0, and 0.0 from -0.0."""
    if type(value) in _BY_VALUE:
        return type(value), value
    if type(value) is frozenset:
        return frozenset, frozenset((_identify(item), item) for item in value)
    numpy = sys.modules.get("numpy")
    if type(value) in (float, complex, slice):
        return type(value), repr(value)
    if numpy and isinstance(value, numpy.generic):
        return value.dtype, value.tobytes()
    return id(value)


def _is_known_by_identity(value: Any) -> bool:
    return type(_identify(value)) is int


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


def _are_alike(a: Any, b: Any) -> bool:
    if a is not b and type(a) is type(b) is tuple:
        return len(a) == len(b) and all(map(_are_alike, a, b))
    return a is b or bool(_identify(a) == _identify(b))


def _is_unchanged(place: Place | None, earlier: Place | None) -> bool:
    if place is None or earlier is None:
        return False
    if place.key is CONTENTS:
        return bool(place.value == earlier.value)
    return _are_alike(place.value, earlier.value)


def _is_sequence(container: Any) -> bool:
    return isinstance(container, (list, collections.deque))


def _changes_what_it_reads(before: Found, after: Found) -> bool:
    """Whether a function keeps state in Python, such as a step's number, and not just a count or a log."""
    for key, place in before.places.items():
        is_read = place.key in before.reads or (place.is_item() and key[0] in before.containers)
        if is_read and not _is_unchanged(after.places.get(key), place):
            return True
    return any(
        key not in before.places and (key[0], CONTENTS) in before.places and place.key in before.reads
        for key, place in after.places.items()
    )


def _changes_what_it_sets(before: Found, after: Found) -> bool:
    """Whether an assignment took effect, such as one to a flag that the caller then clears."""
    sets = before.sets | after.sets
    return any(
        key[1] in sets and not _is_unchanged(after.places.get(key), before.places.get(key))
        for key in before.places.keys() | after.places.keys()
    )


def _filled_properties(before: Found, after: Found) -> set[tuple[int, str]]:
    empty = {key for key in before.properties & after.properties if before.places[key].is_empty()}
    return {key for key in empty if not after.places[key].is_empty()}


def _is_loading(before: Found, after: Found) -> bool:
    """Whether a function imported a module or filled a cache. What it made for those is from outside next time."""
    filled = _filled_properties(before, after)
    return any(
        not _is_unchanged(place, before.places.get(key))
        for key, place in after.places.items()
        if place.container is sys.modules or isinstance(place.container, _places.CACHE) or key in filled
    )


def _has_hidden_any(name: str, born: list[weakref.ref[Array]], after: Found) -> bool:
    """Whether an array that a function made lives on in a place that cannot be watched. Fails if it has no value."""
    seen = [place.value for place in after.places.values() if is_array(place.value)]

    def is_hidden(reference: weakref.ref[Array]) -> bool:
        x = reference()
        return x is not None and not any(_core.have_one_base(x, each) for each in seen)

    if any(map(is_hidden, born)):
        gc.collect()
    hidden = [x for reference in born if is_hidden(reference) and (x := reference()) is not None]
    if not all(map(_has_value, hidden)):
        raise RuntimeError(
            f"{name} keeps an array outside itself, which would happen only while it is recorded; "
            "return the array, or write it in place"
        )
    return bool(hidden)


def _has_value(x: Array) -> bool:
    try:
        _core.eval(x)
    except ValueError:
        return False
    return True


def _empty_properties(before: Found, after: Found) -> bool:
    """Empties the cached properties that a recording filled from placeholders, and says whether there were any."""
    filled = [after.places[key] for key in _filled_properties(before, after)]
    spoilt = [place for place in filled if not all(map(_has_value, _core.flatten(place.value)[1]))]
    for place in spoilt:
        del place.container[place.key]
    return bool(spoilt)


def _unchanged(name: str, before: Found, after: Found) -> list[Place]:
    """The places that a function left as they were. Fails if it put an array in another."""
    changed = {key for key, place in after.places.items() if not _is_unchanged(place, before.places.get(key))}
    is_loading = _is_loading(before, after)
    for key in changed:
        place = after.places[key]
        if is_array(place.value):
            if not is_loading:
                raise RuntimeError(
                    f"{name} assigns an array to {place}, which would happen only while it is recorded; "
                    "return the array, or write it in place"
                )
            if not _has_value(place.value):
                raise RuntimeError(
                    f"{name} keeps an array in {place} that has no value while it is recorded, since it depends on "
                    "an argument, an array from outside or fresh random numbers; make it before the first call"
                )
    return [
        place
        for key, place in after.places.items()
        if key not in changed and not (_is_sequence(place.container) and (key[0], CONTENTS) in changed)
    ]


def _namespaces(value: Any, reads: set[str]) -> list[Any]:
    if isinstance(value, type):
        return list(map(vars, value.__mro__))
    if isinstance(value, types.FunctionType) and "globals" in reads:
        return [value.__globals__]
    return [vars(value)] if isinstance(value, types.ModuleType) else []


def _snapshots(found: Found) -> Iterator[Callable[[], bool]]:
    """For state that lies in no place that is found, functions that say whether it is still as it is now."""
    if found.reads & _ENVIRONMENT or any(
        value is os.environ or value is os.getenv for value in found.objects
    ):
        variables = getattr(os.environ, "_data", os.environ)  # which need no decoding
        yield functools.partial(operator.eq, variables, dict(variables))
    if found.reads & _places.ABSENCE:
        namespaces = [each for value in found.objects for each in _namespaces(value, found.reads)]
        sizes = list(map(len, namespaces))
        yield lambda: list(map(len, namespaces)) == sizes
    if pandas := sys.modules.get("pandas"):
        for value in found.objects:
            if isinstance(value, (pandas.Series, pandas.DataFrame)):
                yield functools.partial(value.equals, value.copy())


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


class _Watch:
    """What a recording took from outside its arguments, but for the places that the function itself changes."""

    def __init__(
        self, name: str, kept: list[Place], used: list[Array], snapshots: list[Callable[[], bool]]
    ) -> None:
        self._snapshots = snapshots
        arrays = [place for place in kept if is_array(place.value)]

        # A name that alone holds an array is simply read again. Other arrays that are used must stay.
        self._inputs: list[Callable[[], Array]] = []
        fixed = [place for place in kept if place.key is not CONTENTS and not is_array(place.value)]
        for owner in used:
            holders = [place for place in arrays if _core.have_one_base(place.value, owner)]
            if not holders:
                raise RuntimeError(
                    f"{name} uses an array of shape {owner.shape} from a place that cannot be watched for "
                    "changes; pass it as an argument"
                )
            is_alone = len(holders) == 1 and holders[0].value is owner
            self._inputs.append(holders[0].read if is_alone else itertools.repeat(owner).__next__)
            fixed += [] if is_alone else holders

        contents = [place for place in kept if place.key is CONTENTS]
        self._contents = [place.read for place in contents], [place.value for place in contents]
        self._fixed = [place.read for place in fixed], [place.value for place in fixed]
        self._arrays = [place.read for place in arrays]
        self._structure = _core.flatten([place.value for place in arrays])[0]

    def holds(self) -> bool:
        (read_contents, contents), (read_fixed, fixed) = self._contents, self._fixed
        return (
            (not contents or list(map(operator.call, read_contents)) == contents)
            and (all(map(operator.is_, map(operator.call, read_fixed), fixed)) or self._accept_equal_values())
            and (not self._snapshots or all(map(operator.call, self._snapshots)))
            and (
                not self._arrays
                or _core.flatten(list(map(operator.call, self._arrays)))[0] == self._structure
            )
        )

    def _accept_equal_values(self) -> bool:
        """Watches the new objects from now on if they equal the old, so that identity serves the next check."""
        readers, earlier = self._fixed
        values = list(map(operator.call, readers))
        if are_equal := all(map(_are_alike, values, earlier)):
            self._fixed = readers, values
        return are_equal

    def inputs(self) -> Iterator[Array]:
        return map(operator.call, self._inputs)

    def arrays(self) -> Iterator[Array]:
        return map(operator.call, self._arrays)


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
        snapshots = list(_snapshots(before))
        generators = _draws.Generators(before.objects)
        with generators.watching():
            used, born = self._record(name, body, arguments, before.objects)
        after = _places.find([body, *given])
        has_emptied = _empty_properties(before, after)
        if has_emptied:
            after = _places.find([body, *given])
        self.watch = _Watch(name, _unchanged(name, before, after), used, [*snapshots, *generators.fresh])
        self.has_moved_on = (
            generators.have_moved()
            or _changes_what_it_reads(before, after)
            or not all(map(operator.call, snapshots))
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
            _has_hidden_any(name, born, after)
            or self.has_moved_on
            or _changes_what_it_sets(before, after)
            or generators.asked_the_system
            or self._returns_new_state
            or has_emptied
            or _is_loading(before, after)
        )
        self.is_stateful = False
        self.predecessors = 0  # earlier recordings under the same key
        self._misses = 0
        self._draws_afresh = bool(generators.fresh)
        self._given = [_hold(value, forget) for value in given if _is_known_by_identity(value)]
        self.forget = forget
        if self._given:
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
            if inside and _is_known_by_identity(other) and not any(other is each for each in outside):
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
        if self.obstacle or (self._repeats and self._repeats != _repeats([*arrays, *self.watch.arrays()])):
            return None
        arrays += self.watch.inputs()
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


def release_objects() -> None:
    """Called when memory runs out. A recording watches its objects' attributes, and so keeps any that is in a cycle."""
    while _with_objects:
        _with_objects.pop().forget(None)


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
        key = (structure, *map(_identify, others)) if others else structure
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
