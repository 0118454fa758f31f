"""Reading Python's numbers, and nested lists, tuples and ranges of them."""

from __future__ import annotations

import array
import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from tarry import _core, _dtypes
from tarry._devices import Device, on
from tarry._dtypes import DType
from tarry._typing import DeviceLike, Integers, check_unmasked

if TYPE_CHECKING:
    from tarry._array import Array

MAX_RANK = 32
SEQUENCES = (list, tuple, range)

# The struct module's letter for the widest dtype of each kind, or for its parts.
WIDEST_LETTER: dict[str, Any] = {"b": "?", "i": "q", "u": "Q", "f": "d", "c": "d"}

# Any host holds this many leaves, so a smaller input does not pay for asking.
_FEW_LEAVES = 1 << 20
_BYTES_PER_LEAF = 8


def is_sequence(value: Any) -> bool:
    """Whether it is a list, a deque or the like. Text and bytes are not."""
    return isinstance(value, Sequence) and not isinstance(value, (str, bytes, bytearray, memoryview))


def parsed(leaf: Any, dtype: DType) -> Any:
    """As in NumPy, a dtype says how to read text, and None is NaN."""
    if isinstance(leaf, str) and dtype.kind != "b":
        return {"f": float, "c": complex}.get(dtype.kind, int)(leaf)
    if leaf is None and dtype.kind in "fc":
        return math.nan if dtype.kind == "f" else complex(math.nan, math.nan)
    return leaf


def as_number(value: Any) -> Any:
    """NumPy's scalars and arrays of one element, as Python's numbers."""
    if not hasattr(value, "item"):
        return value
    check_unmasked(value)
    return value.item()


def default_dtype(*values: Any) -> DType:
    dtype = _dtypes.result_type(*values)
    too_large = any(type(value) is int and value >= 1 << 63 for value in values)
    return _dtypes.uint64 if dtype is _dtypes.int64 and too_large else dtype


def from_number(value: Any, shape: Integers, dtype: DType | None, device: DeviceLike | None) -> Array:
    """A constant array, from one of Python's numbers or NumPy's."""
    dtype, value = dtype or default_dtype(value), as_number(value)
    if type(value) is int and value.bit_length() > 63 and dtype.kind not in "iu":
        value = float(value)
    with on(device):
        return _core.full(value, shape, dtype)


def check_size(nested: Any, max_rank: int) -> None:
    """Refuses at once what flattening would take all memory to refuse. It reads only the first items."""
    shape: list[int] = []
    while isinstance(nested, SEQUENCES):
        if len(shape) == max_rank:
            raise ValueError(f"asarray: an array has at most {MAX_RANK} axes; does a list hold itself?")
        shape.append(len(nested))
        nested = nested[0] if nested else None
    leaves = math.prod(filter(None, shape))
    if leaves > _FEW_LEAVES and leaves * _BYTES_PER_LEAF > Device("cpu").memory()["total_bytes"]:
        raise MemoryError(f"asarray: sequences of shape {tuple(shape)} do not fit in the host's memory")


def flatten(nested: Any) -> tuple[list[int], list[Any], set[type]]:
    """The shape of nested sequences, their leaves, and the types of those."""
    shape: list[int] = []
    items = [nested]
    while True:
        types = set(map(type, items))
        if not items or not all(issubclass(each, SEQUENCES) for each in types):
            return shape, items, types
        lengths = set(map(len, items))
        if len(lengths) > 1:
            raise ValueError(f"asarray: the sequences along axis {len(shape)} have lengths {sorted(lengths)}")
        shape.append(lengths.pop())
        items = list(itertools.chain.from_iterable(items))


def from_numbers(numbers: list[Any], types: set[type], shape: list[int], dtype: DType | None) -> Array:
    """An array on the current device, from Python's numbers of these types in row-major order."""
    own = _dtypes.result_type(*types) if types else _dtypes.float64
    if own is _dtypes.float64 and numbers and dtype and dtype.kind in "iu":
        # One by one, since float64 would round the integers among them.
        numbers, own = list(map(int, numbers)), _dtypes.int64
    if own is _dtypes.int64:
        own = _dtypes.carrier(numbers, dtype, "asarray")
    if own.kind == "c":
        numbers = [part for number in numbers for part in (number.real, number.imag)]
    data = bytes(numbers) if own.kind == "b" else array.array(WIDEST_LETTER[own.kind], numbers)
    return _core.from_bytes(data, shape, own, dtype or own)


def from_range(numbers: range, dtype: DType | None) -> Array:
    """An array on the current device. If the bounds suit arange, no element is made on the host."""
    bounds = numbers.start, numbers.stop, numbers.step
    if numbers and max(map(abs, bounds)) < 1 << 63:
        own = _dtypes.carrier((numbers[0], numbers[-1]), dtype, "asarray")
        return _core.arange(*bounds, dtype or own)
    return from_numbers(list(numbers), {int} if numbers else set(), [len(numbers)], dtype)
