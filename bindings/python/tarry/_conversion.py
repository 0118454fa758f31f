"""Turning other objects into arrays, and arrays into other dtypes, devices and Python's lists."""

from __future__ import annotations

import array
import itertools
import sys
from typing import TYPE_CHECKING, Any

from tarry import _core, _dtypes, _exchange
from tarry._creation import full
from tarry._devices import Device, current_stream, on
from tarry._dtypes import DType, as_dtype
from tarry._typing import DeviceLike, DTypeLike, Operand, is_array

if TYPE_CHECKING:
    from tarry._array import Array

_MAX_RANK = 32
_SEQUENCES = (list, tuple, range)

# The struct module's letters, by kind, and the one for the widest dtype of each.
_LETTERS = {"b": "?", "i": "bhilqn", "u": "BHILQNc", "f": "efd", "c": "FD"}
_WIDEST_LETTER: dict[str, Any] = {"b": "?", "i": "q", "u": "Q", "f": "d", "c": "d"}


class _NoDLPackError(TypeError, AttributeError):
    """An argument of the wrong type, for which the standard asks from_dlpack to raise AttributeError."""


def copy(x: Array, /) -> Array:
    """A new array with x's value, which evaluates to new, dense memory.

    It is lazy, and fuses, unless x itself shares its memory with another library. For a view of such an array,
    or an expression over one, use `x.copy()`, which is always queued at once.
    """
    return copy_now(x) if x._sharing else _core.copy(x)


def copy_now(x: Array, /) -> Array:
    """A copy in new, dense memory. It is queued at once, so it sees no later write by another library."""
    result = _core.copy(x)
    _core.eval(result)
    return result


def astype(x: Array, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike | None = None) -> Array:
    """tarry.astype, for the calls that are more than a plain cast."""
    if not is_array(x):
        raise TypeError(f"astype: expected a tarry array, not {type(x)}")
    return _convert(x, as_dtype(dtype), device, copy or None)


def _convert(x: Array, dtype: DType | None, device: DeviceLike | None, must_copy: bool | None) -> Array:
    result = x if dtype is None or dtype is x.dtype else _core.astype(x, dtype)
    if device is not None and Device(device) != x.device:
        result = _core.to_device(result, str(device))
    if result is not x and must_copy is False:
        raise ValueError(
            f"{x.dtype} on {x.device} cannot become {result.dtype} on {result.device} with no copy"
        )
    return copy(x) if result is x and must_copy else result


def _adopt(shared: Array, dtype: DType | None, device: DeviceLike | None, must_copy: bool | None) -> Array:
    """Converts an array over another library's memory. A copy is complete on return."""
    result = _convert(shared, dtype, device, must_copy)
    if result is not shared:
        _core.eval(result)
        current_stream(result.device).synchronize()
    return result


def from_dlpack(x: Any, /, *, device: DeviceLike | None = None, copy: bool | None = None) -> Array:
    """An array over the memory of another library's, ordered after that library's work on it.

    Writes to the result go through to x. With copy=True, or another device, it is a copy instead.
    """
    if not (hasattr(x, "__dlpack__") and hasattr(x, "__dlpack_device__")):
        raise _NoDLPackError(f"from_dlpack: {type(x)} does not support DLPack; asarray copies other objects")
    return _adopt(_exchange.import_dlpack(x), None, device, copy)


def _buffer_dtype(memory: memoryview) -> DType:
    letter = memory.format.lstrip("@=<>!").replace("Zf", "F").replace("Zd", "D")
    for kind, letters in _LETTERS.items():
        if letter in set(letters):
            return _dtypes.BY_KIND_AND_SIZE[kind, memory.itemsize]
    raise TypeError(f"asarray: a buffer of format {memory.format!r} holds none of tarry's dtypes")


def _as_buffer(obj: Any) -> tuple[memoryview, DType] | None:
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(obj, (numpy.ndarray, numpy.generic)):
        # The buffer protocol has no format for bfloat16 or float8.
        obj, dtype = numpy.asarray(obj), as_dtype(obj.dtype)
        return memoryview(obj.view(f"u{dtype.itemsize}") if dtype in _dtypes.NOT_IN_NUMPY else obj), dtype
    if hasattr(obj, "__dlpack__"):
        return None
    try:
        memory = memoryview(obj)
    except TypeError:
        return None
    return memory, _buffer_dtype(memory)


def _from_buffer(
    memory: memoryview, own: DType, dtype: DType | None, device: DeviceLike | None, must_copy: bool | None
) -> Array:
    swapped = memory.format[0] in (">!" if sys.byteorder == "little" else "<") and own.itemsize > 1
    if must_copy is not False:
        with on(device):
            return _core.from_buffer(memory, own, dtype or own, swapped)
    if swapped:
        raise ValueError("asarray: elements in the other byte order must be copied")
    return _convert(_core.wrap_memoryview(memory, own), dtype, device, False)


def _flatten(nested: Any) -> tuple[list[int], list[Any], set[type]]:
    """The shape of nested sequences, their leaves, and the types of those."""
    shape: list[int] = []
    items = [nested]
    while True:
        types = set(map(type, items))
        if not items or not all(issubclass(each, _SEQUENCES) for each in types):
            return shape, items, types
        lengths = set(map(len, items))
        if len(lengths) > 1:
            raise ValueError(f"asarray: the sequences along axis {len(shape)} have lengths {sorted(lengths)}")
        if len(shape) == _MAX_RANK:
            raise ValueError(f"asarray: an array has at most {_MAX_RANK} axes")
        shape.append(lengths.pop())
        items = list(itertools.chain.from_iterable(items))


def _from_numbers(numbers: list[Any], types: set[type], shape: list[int], dtype: DType | None) -> Array:
    own = _dtypes.result_type(*types) if types else _dtypes.float64
    if own is _dtypes.int64:
        low, high = min(numbers), max(numbers)
        if high >= 1 << 63 and low >= 0:
            own = _dtypes.uint64
        limits = _dtypes.iinfo(dtype if dtype and dtype.kind in "iu" else own)
        if low < limits.min or high > limits.max:
            if dtype is None or dtype.kind in "iu":
                raise OverflowError(
                    f"asarray: {low if low < limits.min else high} does not fit in {limits.dtype}"
                )
            own = _dtypes.float64
    if own.kind == "c":
        numbers = [part for number in numbers for part in (number.real, number.imag)]
    data = bytes(numbers) if own.kind == "b" else array.array(_WIDEST_LETTER[own.kind], numbers)
    return _core.from_bytes(data, shape, own, dtype or own)


def _from_sequence(nested: Any, dtype: DType | None, device: DeviceLike | None) -> Array:
    shape, leaves, types = _flatten(nested)
    if types <= _dtypes.OF_PYTHON_TYPE.keys():
        with on(device):
            return _from_numbers(leaves, types, shape, dtype)
    numpy = sys.modules.get("numpy")
    if numpy and all(issubclass(each, (numpy.ndarray, numpy.generic, int, float, complex)) for each in types):
        return asarray(numpy.asarray(nested), dtype, device=device)
    if device is None:
        device = next((leaf.device for leaf in leaves if is_array(leaf)), None)
    stacked = _core.join(0, True, *(asarray(leaf, dtype, device=device) for leaf in leaves))
    return _core.mark_view(_core.reshape(stacked, (*shape, *stacked.shape[1:])), False)


def _from_python(obj: Any, dtype: DType | None, device: DeviceLike | None) -> Array:
    if isinstance(obj, _SEQUENCES):
        return _from_sequence(obj, dtype, device)
    for number_type in _dtypes.OF_PYTHON_TYPE:
        if isinstance(obj, number_type):
            return full((), number_type(obj), dtype, device=device)
    raise TypeError(f"asarray: cannot make an array from {type(obj)}")


def asarray(
    obj: Any, /, dtype: DTypeLike = None, *, device: DeviceLike | None = None, copy: bool | None = None
) -> Array:
    """An array from a number, nested lists, a buffer, or an array of any library.

    A Tarry array of the right dtype and device is returned itself, unless copy=True. Anything else is copied,
    so that pending work never sees a later write to it; copy=False shares its memory instead, or fails.
    Host data goes to the current device, and data on a GPU stays there.
    """
    dtype = None if dtype is None else as_dtype(dtype)
    if is_array(obj):
        if not copy:
            return _convert(obj, dtype, device, copy)
        if device is not None and Device(device) != obj.device:
            return _adopt(obj, dtype, device, True)
        return copy_now(_convert(obj, dtype, None, None))
    if buffer := _as_buffer(obj):
        return _from_buffer(*buffer, dtype, device, copy)
    if hasattr(obj, "__dlpack__"):
        shared = _exchange.import_dlpack(obj)
        if device is None and shared.device == "cpu" and copy is not False:
            device = _core.current_device()
        return _adopt(shared, dtype, device, copy is not False)
    if hasattr(obj, "__cuda_array_interface__"):
        return _adopt(_exchange.import_cuda_array(obj), dtype, device, copy is not False)
    if copy is False:
        raise ValueError(f"asarray: {type(obj)} has no memory to share")
    if hasattr(obj, "__array__"):
        return asarray(obj.__array__(), dtype, device=device)
    return _from_python(obj, dtype, device)


def operand(value: Any, beside: Array | None, operation: str) -> Operand | Any:
    """What an operation should take for something that is neither an array nor a weak scalar."""
    if type(value) is int:
        if operation == "divide" or (beside is not None and beside.dtype.kind in "fc"):
            return float(value)
        if operation.startswith(("less", "greater", "equal", "not_equal")):
            return float("inf" if value > 0 else "-inf")
        raise OverflowError(f"{operation}: {value} does not fit in 64 bits")
    numpy = sys.modules.get("numpy")
    device = None if beside is None else beside.device
    if numpy and isinstance(value, numpy.generic) and value.dtype.name in _dtypes.BY_NAME:
        return full((), value, device=device)
    if operation == "assign" and beside is not None and isinstance(value, _SEQUENCES):
        return asarray(value, beside.dtype, device=device)
    if isinstance(value, (*_SEQUENCES, int, float, complex)) or (numpy and isinstance(value, numpy.ndarray)):
        return asarray(value, device=device)
    return NotImplemented


def to_bytes(x: Array, dtype: DType) -> bytearray:
    """x's elements as `dtype`, in row-major order."""
    data = bytearray(x.size * dtype.itemsize)
    _core.read_into(x, dtype, data)
    return data


def tolist(x: Array, /) -> Any:
    """The elements as nested lists of Python numbers; for an array with no axes, one number."""
    kind, shape = x.dtype.kind, x.shape
    items: list[Any] = memoryview(to_bytes(x, _dtypes.WIDEST[kind])).cast(_WIDEST_LETTER[kind]).tolist()
    if kind == "c":
        items = list(map(complex, items[::2], items[1::2]))
    counts = list(itertools.accumulate(shape, int.__mul__, initial=1))
    for extent, count in zip(reversed(shape), reversed(counts[:-1]), strict=True):
        items = [items[i * extent : (i + 1) * extent] for i in range(count)]
    return items[0]


def unpickle(data: Any, shape: tuple[int, ...], dtype: str, device: str) -> Array:
    """Pickles name this function. The array goes to the current device if this process lacks its own."""
    try:
        place: Device | None = Device(device)
    except RuntimeError:
        place = None
    with on(place):
        return _core.from_bytes(data, shape, dtype, dtype)
