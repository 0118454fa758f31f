"""The places outside a function that its code can read: globals, closures, attributes and containers.

A recorded function runs no Python when it is called, so it watches these instead. The search follows the
names that the code mentions, through the functions that it can reach, and stays out of Python's own library.
"""

from __future__ import annotations

import array
import collections
import contextlib
import functools
import gc
import importlib.util
import itertools
import operator
import sys
import types
import weakref
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

from tarry import _bytecode
from tarry._dtypes import DType
from tarry._typing import is_array

_LIBRARIES = sys.stdlib_module_names | {"tarry", "numpy"}
_PLAIN = (type(None), int, float, complex, str, bytes, DType)
_INTROSPECTION = {"getattr", "vars", "__dict__", "attrgetter", "astuple", "asdict"}
# Code that names one of these may see what an object lacks.
ABSENCE = {"hasattr", "globals", "AttributeError", *_INTROSPECTION}
_MISSING = object()

# Python's own objects that only lead to others.
_DICT_VIEWS: tuple[type, ...] = (types.MappingProxyType, type({}.keys()), type({}.values()), type({}.items()))
_WRAPPERS = (collections.UserDict, collections.UserList, collections.ChainMap)

# What can serve as a log, or hold counts. A class of the user's may give `append` or `add` any meaning.
_LOGS = {list, set, dict, collections.deque, collections.Counter, collections.defaultdict}

CACHE = type(functools.cache(len))

# The key of the place that stands for a container's length, keys or bytes.
CONTENTS = object()


class Place(NamedTuple):
    container: Any
    key: Any
    read: Callable[[], Any]
    value: Any  # when it was found

    def is_empty(self) -> bool:
        return self.value is _MISSING

    def is_item(self) -> bool:
        """Whether code that has the container can read it without naming it."""
        return self.key is CONTENTS or isinstance(self.container, (dict, list, collections.deque, *_WRAPPERS))

    def __str__(self) -> str:
        if isinstance(self.container, CACHE):
            return f"the cache of {self.container.__wrapped__!r}"
        return self.key if isinstance(self.key, str) else f"item {self.key!r} of a container"


# By the identity of the container, and the key.
Places = dict[tuple[int, Any], Place]


class Found(NamedTuple):
    places: Places
    reads: set[str]  # the names whose values can show in the results
    sets: set[str]  # the names that it may assign or delete, other than to count
    objects: Iterable[Any]  # all that it reaches, but for arrays, numbers and text
    properties: set[tuple[int, str]]  # the places that a `functools.cached_property` fills
    containers: set[int]  # the objects whose items can show in the results, which leaves out logs


def _is_library(module: Any) -> bool:
    return isinstance(module, str) and module.partition(".")[0] in _LIBRARIES


def _is_tarrys(value: Any) -> bool:
    if type(value) in (types.FunctionType, types.BuiltinFunctionType, type):
        return str(value.__module__).partition(".")[0] == "tarry"
    return value is sys.modules["tarry"] or is_array(value)


def _is_foreign(namespace: dict[str, Any]) -> bool:
    """Whether a module is an installed one that knows nothing of Tarry. Its own state is then not watched."""
    return "-packages/" in (namespace.get("__file__") or "") and not any(map(_is_tarrys, namespace.values()))


def _contents(values: Any) -> tuple[Any, ...]:
    return values.shape, values.dtype, values.tobytes()


def _cached_results(cache: Any) -> list[Any]:
    """Those that a `functools.cache` or `lru_cache` holds, but for numbers and text. Only the collector can tell."""
    parts = [part for part in gc.get_referents(cache) if part is not vars(cache)]
    table = next(part for part in reversed(parts) if type(part) is dict)
    if cache.cache_parameters()["maxsize"] is None:
        parts = list(table.values())
    others = set(map(id, (table, *table, cache.__wrapped__)))
    return [part for part in parts if id(part) not in others and not isinstance(part, (*_PLAIN, type))]


def _still_caches(cache: Any, identities: set[int]) -> bool:
    return identities.issubset(map(id, _cached_results(cache)))


class _Search:
    def __init__(self, names: set[str]) -> None:
        self.names = names  # of the attributes to follow; it grows
        self.reads: set[str] = set()
        self.changes: set[str] = set()
        self.places: Places = {}
        self.properties: set[tuple[int, str]] = set()
        self.seen: dict[int, Any] = {}
        self.waiting: list[Any] = []
        self.values: list[Any] = []  # those of places, which are waiting too
        self.unnamed: set[int] = set()  # reached through no place, as an argument or a tuple's item is

    def run(self, roots: Iterable[Any]) -> None:
        self.waiting += roots
        while self.waiting or self.values:
            if self.waiting:
                self.unnamed.add(id(self.waiting[-1]))
            value = (self.waiting or self.values).pop()
            if not (isinstance(value, _PLAIN) or is_array(value) or id(value) in self.seen):
                self.seen[id(value)] = value
                self.visit(value)

    def containers(self) -> set[int]:
        """The objects that were found, without the logs. A log is reached only through names that are not read."""
        found = set(self.unnamed)
        inner = collections.defaultdict(list)
        for place in self.places.values():
            if place.key in self.reads or type(place.value) not in _LOGS:
                found.add(id(place.value))
            elif place.is_item():
                inner[id(place.container)].append(id(place.value))
        waiting = list(found)
        while waiting:
            items = inner.pop(waiting.pop(), [])
            found.update(items)
            waiting += items
        return found

    def note(self, container: Any, key: Any, reader: Callable[..., Any], *arguments: Any) -> Place:
        read = functools.partial(reader, *arguments)
        place = self.places[id(container), key] = Place(container, key, read, read())
        return place

    def add(self, container: Any, key: Any, reader: Callable[..., Any], *arguments: Any) -> None:
        """Notes a place, and follows its value."""
        place = self.note(container, key, reader, *arguments)
        if key is not CONTENTS:
            self.values.append(place.value)
        if isinstance(place.value, type):
            # The code may call a class that it names, but not one that it only has an instance of.
            self.waiting += (vars(base).get("__init__") for base in place.value.__mro__)

    def chosen(self, names: Iterable[str]) -> list[str]:
        if self.names.isdisjoint(_INTROSPECTION):
            return [name for name in names if name in self.names]
        return [name for name in names if not name.startswith("__")]

    def add_members(
        self, container: Any, names: Collection[str], reader: Callable[..., Any], *arguments: Any
    ) -> None:
        """Follows the attributes that the code names. `setattr` may assign any other, so those are only noted."""
        if not self.names.isdisjoint(_bytecode.SETTERS):
            for name in names:
                self.note(container, name, reader, *arguments, name, _MISSING)
        for name in self.chosen(names):
            self.add(container, name, reader, *arguments, name, _MISSING)
            if name not in self.names and not name.startswith("_"):
                self.reads.add(name)  # perhaps, by a computed name

    def visit(self, value: Any) -> None:
        numpy = sys.modules.get("numpy")
        if isinstance(value, types.FunctionType):
            self.visit_function(value)
        elif isinstance(value, types.ModuleType):
            self.visit_module(vars(value))
        elif isinstance(value, type):
            self.visit_class(value)
        elif isinstance(value, (types.MethodType, classmethod, staticmethod)):
            self.waiting += value.__func__, getattr(value, "__self__", None)
        elif isinstance(value, types.BuiltinMethodType):
            self.waiting.append(value.__self__)
        elif isinstance(value, weakref.ref):
            self.waiting.append(value())
        elif isinstance(value, _DICT_VIEWS):
            self.waiting += gc.get_referents(value)
        elif isinstance(value, (bytearray, memoryview, array.array)):
            self.add(value, CONTENTS, bytes, value)
        elif isinstance(value, property):
            self.waiting += value.fget, value.fset
        elif isinstance(value, functools.cached_property):
            self.waiting.append(value.func)
        elif isinstance(value, functools.partial):
            self.waiting += value.func, value.args, value.keywords
        elif isinstance(value, CACHE):
            self.visit_cache(value)
        elif numpy and isinstance(value, numpy.ndarray):
            self.add(value, CONTENTS, _contents, value)
        else:
            self.visit_items(value)
            self.visit_attributes(value)

    def visit_module(self, namespace: dict[str, Any]) -> None:
        if _is_library(namespace.get("__name__")):
            return
        if _is_foreign(namespace):
            members = (namespace[name] for name in self.names & namespace.keys())
            self.waiting += (member for member in members if type(member) is types.FunctionType)
        else:
            self.add_members(namespace, namespace, namespace.get)

    def visit_import(self, name: str, package: str | None) -> None:
        with contextlib.suppress(ImportError):  # a relative import, in no package
            whole = importlib.util.resolve_name(name, package)
            for module in () if _is_library(whole) else (whole, whole.partition(".")[0]):
                self.reads.add(module)
                self.add(sys.modules, module, sys.modules.get, module)

    def visit_function(self, function: types.FunctionType) -> None:
        self.waiting += map(vars(function).get, ("__wrapped__", "registry"))  # the latter of singledispatch
        namespace = function.__globals__
        if _is_library(namespace.get("__name__")):
            return
        names = _bytecode.names(function.__code__)
        if _is_foreign(namespace):
            self.names |= names - _INTROSPECTION
        else:
            uses = _bytecode.uses(function.__code__)
            self.names |= names
            self.reads |= uses.reads - {
                mark for name, mark in _bytecode.RUNNING_TEXT.items() if name in namespace
            }
            self.changes |= uses.changes
            for module in uses.modules:
                self.visit_import(module, namespace.get("__package__"))
            for name in names & namespace.keys():
                self.add(namespace, name, namespace.get, name, _MISSING)
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            if cell != types.CellType():
                self.add(cell, name, getattr, cell, "cell_contents")
        self.waiting += function.__defaults__, function.__kwdefaults__
        self.visit_attributes(function)

    def visit_class(self, kind: type) -> None:
        for base in kind.__mro__:
            members = {} if _is_library(base.__module__) else vars(base)
            self.add_members(base, members, members.get)
            self.add_members(kind, members, vars(kind).get)  # which may come to hide them
            # Operators are called with no name.
            self.waiting += (
                member
                for name, member in members.items()
                if name.startswith("__") and name != "__init__" and isinstance(member, types.FunctionType)
            )

    def visit_cache(self, cache: Any) -> None:
        self.waiting.append(cache.__wrapped__)
        results = [result for result in _cached_results(cache) if type(result) is not object]
        if results:
            self.add(cache, CONTENTS, _still_caches, cache, set(map(id, results)))
        for result in results:
            self.add(cache, id(result), next, itertools.repeat(result))

    def visit_items(self, value: Any) -> None:
        if isinstance(value, dict):
            self.add(value, CONTENTS, len, value)
            for key in list(value):
                self.waiting.append(key)
                self.add(value, key, dict.get, value, key, _MISSING)
        elif isinstance(value, (list, collections.deque)):
            self.add(value, CONTENTS, len, value)
            for index in range(len(value)):
                self.add(value, index, operator.getitem, value, index)
        elif isinstance(value, tuple):
            self.waiting += value
            for index in (index for index, item in enumerate(value) if is_array(item)):
                self.add(value, index, operator.getitem, value, index)
        elif isinstance(value, set):
            self.add(value, CONTENTS, frozenset, value)
        elif isinstance(value, _WRAPPERS):
            for name in vars(value).keys() & {"data", "maps"}:
                self.add(value, name, getattr, value, name)
        if isinstance(value, (set, frozenset)):
            self.waiting += value

    def visit_attributes(self, value: Any) -> None:
        bases = [base for base in type(value).__mro__ if not _is_library(base.__module__)]
        self.waiting += bases[:1]
        members = [member for base in bases for member in vars(base).items()]
        attributes = getattr(value, "__dict__", None)
        if isinstance(attributes, dict):
            self.waiting.append(attributes.get("__wrapped__"))
            if not self.names.isdisjoint(ABSENCE):
                self.add(attributes, CONTENTS, len, attributes)
            # Tarry's own code is not searched, so follow every array, such as a polynomial's coefficients.
            if _is_tarrys(type(value)):
                self.names.update(name for name, each in attributes.items() if is_array(each))
            # An attribute of the class may come to be hidden by one of the instance.
            self.add_members(attributes, {*attributes, *dict(members)}, attributes.get)
            cached = (name for name, member in members if isinstance(member, functools.cached_property))
            self.properties.update((id(attributes), name) for name in self.chosen(cached))
        slots = [name for name, member in members if isinstance(member, types.MemberDescriptorType)]
        self.add_members(value, slots, getattr, value)


def find(roots: Iterable[Any], *, every_attribute: bool = False) -> Found:
    """The places that can be reached from some objects."""
    roots, names = list(roots), set(_INTROSPECTION if every_attribute else ())
    while True:
        search = _Search(set(names))
        search.run(roots)
        if search.names == names:
            if search.reads & _bytecode.SETTERS:
                search.changes.update(name for _, name in search.places if type(name) is str)
            return Found(
                search.places,
                search.reads,
                search.changes,
                search.seen.values(),
                search.properties,
                search.containers(),
            )
        names = search.names
