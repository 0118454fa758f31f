"""What a recording changed outside its arguments, and whether what it took from there is still as it was."""

from __future__ import annotations

import collections
import functools
import gc
import itertools
import operator
import os
import sys
import types
import weakref
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from tarry import _core, _places
from tarry._devices import Device
from tarry._dtypes import DType
from tarry._places import CONTENTS, Found, Place
from tarry._typing import is_array

if TYPE_CHECKING:
    from tarry._array import Array

_BY_VALUE = {type(None), bool, int, str, bytes, range, types.MethodType, DType, Device}
_ENVIRONMENT = {"environ", "environb", "getenv"}


def identify(value: Any) -> Any:
    """A key for an argument that is no array. Unlike ==, it tells 1 from 1.0, and 0.0 from -0.0."""
    if type(value) in _BY_VALUE:
        return type(value), value
    if type(value) is frozenset:
        return frozenset, frozenset((identify(item), item) for item in value)
    numpy = sys.modules.get("numpy")
    if type(value) in (float, complex, slice):
        return type(value), repr(value)
    if numpy and isinstance(value, numpy.generic):
        return value.dtype, value.tobytes()
    return id(value)


def _are_alike(a: Any, b: Any) -> bool:
    if a is not b and type(a) is type(b) is tuple:
        return len(a) == len(b) and all(map(_are_alike, a, b))
    return a is b or bool(identify(a) == identify(b))


def _is_unchanged(place: Place | None, earlier: Place | None) -> bool:
    if place is None or earlier is None:
        return False
    if place.key is CONTENTS:
        return bool(place.value == earlier.value)
    return _are_alike(place.value, earlier.value)


def _is_sequence(container: Any) -> bool:
    return isinstance(container, (list, collections.deque))


def changes_what_it_reads(before: Found, after: Found) -> bool:
    """Whether a function keeps state in Python, such as a step's number, and not just a count or a log."""
    for key, place in before.places.items():
        is_read = place.key in before.reads or (place.is_item() and key[0] in before.containers)
        if is_read and not _is_unchanged(after.places.get(key), place):
            return True
    return any(
        key not in before.places and (key[0], CONTENTS) in before.places and place.key in before.reads
        for key, place in after.places.items()
    )


def changes_what_it_sets(before: Found, after: Found) -> bool:
    """Whether an assignment took effect, such as one to a flag that the caller then clears."""
    sets = before.sets | after.sets
    return any(
        key[1] in sets and not _is_unchanged(after.places.get(key), before.places.get(key))
        for key in before.places.keys() | after.places.keys()
    )


def _filled_properties(before: Found, after: Found) -> set[tuple[int, str]]:
    empty = {key for key in before.properties & after.properties if before.places[key].is_empty()}
    return {key for key in empty if not after.places[key].is_empty()}


def is_loading(before: Found, after: Found) -> bool:
    """Whether a function imported a module or filled a cache. What it made for those is from outside next time."""
    filled = _filled_properties(before, after)
    return any(
        not _is_unchanged(place, before.places.get(key))
        for key, place in after.places.items()
        if place.container is sys.modules or isinstance(place.container, _places.CACHE) or key in filled
    )


def has_hidden_any(name: str, born: list[weakref.ref[Array]], after: Found) -> bool:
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


def empty_properties(before: Found, after: Found) -> bool:
    """Empties the cached properties that a recording filled from placeholders, and says whether there were any."""
    filled = [after.places[key] for key in _filled_properties(before, after)]
    spoilt = [place for place in filled if not all(map(_has_value, _core.flatten(place.value)[1]))]
    for place in spoilt:
        del place.container[place.key]
    return bool(spoilt)


def unchanged(name: str, before: Found, after: Found) -> list[Place]:
    """The places that a function left as they were. Fails if it put an array in another."""
    changed = {key for key, place in after.places.items() if not _is_unchanged(place, before.places.get(key))}
    may_keep_arrays = is_loading(before, after)
    for key in changed:
        place = after.places[key]
        if is_array(place.value):
            if not may_keep_arrays:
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


def take_snapshots(found: Found) -> Iterator[Callable[[], bool]]:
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


class Watch:
    """What a recording took from outside its arguments, but for the places that the function itself changes."""

    def __init__(self, kept: list[Place], used: list[Array], snapshots: list[Callable[[], bool]]) -> None:
        self._snapshots = snapshots
        self.unwatched: list[Array] = []  # those that are used, and that no place holds
        arrays = [place for place in kept if is_array(place.value)]

        # A name that alone holds an array is simply read again. Other arrays that are used must stay.
        self._inputs: list[Callable[[], Array]] = []
        fixed = [place for place in kept if place.key is not CONTENTS and not is_array(place.value)]
        for owner in used:
            holders = [place for place in arrays if _core.have_one_base(place.value, owner)]
            if not holders:
                self.unwatched.append(owner)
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
