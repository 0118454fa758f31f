"""Turning other objects into arrays, and arrays into other dtypes, devices and Python's lists."""

from __future__ import annotations

import itertools
import sys
from typing import TYPE_CHECKING, Any

from tarry import _core, _dtypes, _exchange, _nested
from tarry._devices import Device, current_stream, on
from tarry._dtypes import Casting, DType, as_dtype
from tarry._layout import Order, in_order, is_column_order
from tarry._nested import SEQUENCES, WIDEST_LETTER, from_number, is_sequence
from tarry._typing import DeviceLike, DTypeLike, Operand, check_unmasked, is_array

if TYPE_CHECKING:
    from tarry._array import Array

# The struct module's letters, by kind.
_LETTERS = {"b": "?", "i": "bhilqn", "u": "BHILQNc", "f": "efd", "c": "FD"}


class _NoDLPackError(TypeError, AttributeError):
    """An argument of the wrong type, for which the standard asks from_dlpack to raise AttributeError."""


class _CopyNeededError(BufferError, ValueError):
    """copy=False cannot be met, for which the standard's from_dlpack names both of these."""


def copy(x: Array, /, order: Order = "K") -> Array:
    """A new array with x's value, which evaluates to new, dense memory. It is lazy, and fuses."""
    x = as_array(x)
    if order != "K" and is_column_order(order, x):
        return _unscalar(_core.copy(x.T).T)
    return _unscalar(_core.copy(x))


def _unscalar(x: Array) -> Array:
    """x, or for a scalar an array with no axes."""
    return _core.as_new(x) if x._is_scalar else x


def copy_now(x: Array, /, order: Order = "C") -> Array:
    """A copy in new, dense memory. It is queued at once."""
    if order != "C" and is_column_order(order, x):
        return copy_now(x.T).T
    result = _core.copy(x)
    _core.eval(result)
    return result


def _may_drop_imaginary(x: Array) -> bool:
    """Whether the caller has said that it is meant, by ignoring NumPy's warning of it, as Dask's variance does.

    If there is nothing to lose, ignoring that warning's base class will do.
    """
    import warnings

    names = ("ComplexWarning",) if x.size else ("ComplexWarning", "RuntimeWarning")
    return any(
        action == "ignore" and getattr(kind, "__name__", "") in names
        for action, _, kind, *_ in warnings.filters
    )


def astype(
    x: Array,
    /,
    dtype: DTypeLike,
    order: Order = "K",
    casting: Casting = "unsafe",
    subok: bool = True,
    copy: bool = True,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """tarry.astype, for the calls that are more than a plain cast. Array has no subclasses for `subok`."""
    if not is_array(x):
        raise TypeError(f"astype: expected a tarry array, not {type(x)}")
    dtype = as_dtype(dtype)
    _dtypes.check_cast(x.dtype, dtype, casting, "astype")
    if x.dtype.kind == "c" and dtype.kind in "iuf" and _may_drop_imaginary(x):
        x = _core.copy(x.real)
    return in_order(_convert(x, dtype, device, copy or None), "F" if is_column_order(order, x) else order)


def _convert(x: Array, dtype: DType | None, device: DeviceLike | None, must_copy: bool | None) -> Array:
    result = x if dtype is None or dtype is x.dtype else _core.astype(x, dtype)
    if device is not None and device is not x.device and Device(device) != x.device:
        result = _core.to_device(result, str(device))
    if result is not x and must_copy is False:
        raise _CopyNeededError(
            f"{x.dtype} on {x.device} cannot become {result.dtype} on {result.device} with no copy"
        )
    return _core.copy(x) if result is x and must_copy else result


def _converted_now(x: Array, dtype: DType | None, device: DeviceLike | None, must_copy: bool | None) -> Array:
    """The same, but a copy is complete on return."""
    result = _convert(x, dtype, device, must_copy)
    if result is not x:
        _core.eval(result)
        current_stream(result.device).synchronize()
    return result


def _adopt(
    imported: Array, dtype: DType | None, device: DeviceLike | None, must_copy: bool | None, constant: bool
) -> Array:
    """Converts a new array over another library's memory, which is `constant` if that will not write to it."""
    # A conversion is over before anything else can write, so it needs no copy of its operand.
    _core.assume_constant(imported, True)
    result = _converted_now(imported, dtype, device, must_copy)
    _core.assume_constant(imported, constant)
    return result


def from_dlpack(
    x: Any, /, *, device: DeviceLike | None = None, copy: bool | None = None, assume_constant: bool = False
) -> Array:
    """An array over the memory of another library's, ordered after that library's work on it.

    Writes to the result go through to x. With copy=True, or another device, it is a copy instead. Given a
    device, x may be on one that Tarry does not run on, if its library can copy it to the host.

    An operation reads the memory when it is recorded. `assume_constant` promises that nothing but Tarry will
    write to it, so that operations stay lazy and fuse.
    """
    if is_array(x):
        return _converted_now(x[...], None, device, copy) if copy else _convert(x[...], None, device, copy)
    if not (hasattr(x, "__dlpack__") and hasattr(x, "__dlpack_device__")):
        raise _NoDLPackError(f"from_dlpack: {type(x)} does not support DLPack; asarray copies other objects")
    check_unmasked(x)
    imported, is_copy = _exchange.import_dlpack(x, None if device is None else Device(device), copy)
    return _adopt(imported, None, device, None if is_copy else copy, assume_constant)


def _buffer_dtype(memory: memoryview) -> DType:
    letter = memory.format.lstrip("@=<>!").replace("Zf", "F").replace("Zd", "D")
    for kind, letters in _LETTERS.items():
        if letter in set(letters):
            return _dtypes.BY_KIND_AND_SIZE[kind, memory.itemsize]
    raise TypeError(f"asarray: a buffer of format {memory.format!r} holds none of tarry's dtypes")


def _as_buffer(obj: Any) -> tuple[memoryview, DType] | None:
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(obj, (numpy.ndarray, numpy.generic)):
        check_unmasked(obj)
        obj, dtype = numpy.asarray(obj), _dtypes.of_elements(obj.dtype)
        if dtype in _dtypes.NOT_IN_NUMPY:
            # The buffer protocol has no format for bfloat16 or float8.
            obj = obj.view(f"{obj.dtype.byteorder}u{dtype.itemsize}")
        return memoryview(obj), dtype
    if hasattr(obj, "__dlpack__"):
        return None
    try:
        memory = memoryview(obj)
    except TypeError:
        return None
    return memory, _buffer_dtype(memory)


def _is_swapped(memory: memoryview) -> bool:
    return memory.format[0] in (">!" if sys.byteorder == "little" else "<") and memory.itemsize > 1


def _wrap_buffer(memory: memoryview, own: DType) -> Array:
    if _is_swapped(memory):
        raise ValueError("asarray: elements in the other byte order must be copied")
    return _core.wrap_memoryview(memory, own)


def _from_numpy_leaves(leaves: list[Any], shape: list[int], dtype: DType | None) -> Array:
    """For NumPy's scalars, perhaps among Python's numbers."""
    numpy = sys.modules["numpy"]
    if dtype is None or dtype.kind not in "iu":
        return asarray(numpy.asarray(leaves).reshape(shape), dtype)
    # Their common dtype might round them, and a cast from it would wrap those that do not fit.
    numbers = [leaf.item() if isinstance(leaf, numpy.generic) else leaf for leaf in leaves]
    return _nested.from_numbers(numbers, set(map(type, numbers)), shape, dtype)


def _from_sequence(nested: Any, dtype: DType | None, device: DeviceLike | None, max_rank: int) -> Array:
    with on(device):
        if (joined := _core.from_nested(nested, dtype)) is not None:
            return _convert(joined, None, device, None)
    _nested.check_size(nested, max_rank)
    if isinstance(nested, range):
        with on(device):
            return _nested.from_range(nested, dtype)
    shape, leaves, types = _nested.flatten(nested)
    if dtype is not None and types & {str, type(None)}:
        leaves = [_nested.parsed(leaf, dtype) for leaf in leaves]
        types = set(map(type, leaves))
    others = types - _dtypes.OF_PYTHON_TYPE.keys()
    numpy = sys.modules.get("numpy")
    with on(device):
        if not others:
            return _nested.from_numbers(leaves, types, shape, dtype)
        if numpy and all(issubclass(each, numpy.generic) for each in others):
            return _from_numpy_leaves(leaves, shape, dtype)
        if numpy and types == {numpy.ndarray} and len({leaf.dtype for leaf in leaves}) == 1:
            return asarray(numpy.asarray(nested), dtype)
    if device is None:
        device = next((leaf.device for leaf in leaves if is_array(leaf)), None)
    parts = (
        _from_sequence(leaf, dtype, device, max_rank - len(shape))
        if isinstance(leaf, SEQUENCES)
        else asarray(leaf, dtype, device=device)
        for leaf in leaves
    )
    stacked = _core.join(0, True, list(parts))
    return _core.reshape(stacked, (*shape, *stacked.shape[1:]))


def _from_python(obj: Any, dtype: DType | None, device: DeviceLike | None) -> Array:
    if is_sequence(obj):
        return _from_sequence(
            obj if isinstance(obj, SEQUENCES) else list(obj), dtype, device, _nested.MAX_RANK
        )
    obj = obj if dtype is None else _nested.parsed(obj, dtype)
    if isinstance(obj, float) and dtype and dtype.kind in "iu":
        obj = int(obj)
    for number_type in _dtypes.OF_PYTHON_TYPE:
        if isinstance(obj, number_type):
            return from_number(number_type(obj), (), dtype, device)
    raise TypeError(f"asarray: cannot make an array from {type(obj)}")


def asarray(
    obj: Any,
    /,
    dtype: DTypeLike = None,
    order: Order = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    like: Array | None = None,
    assume_constant: bool = False,
) -> Array:
    """An array from a number, nested sequences, a buffer, or an array of any library.

    A Tarry array of the right dtype and device is returned itself, unless copy=True. Anything else is copied;
    copy=False shares its memory instead, or fails, and `assume_constant` is then as for `from_dlpack`.
    Host data goes to the current device, and data on a GPU stays there.
    """
    if order is not None or like is not None:
        x = asarray(obj, dtype, device=device_like(like, device), copy=copy, assume_constant=assume_constant)
        if (ordered := in_order(x, order)) is not x and copy is False:
            raise _CopyNeededError(f"asarray: the array cannot have order {order!r} with no copy")
        return ordered
    dtype = None if dtype is None else as_dtype(dtype)
    if is_array(obj):
        if copy is False:
            return _convert(obj, dtype, device, False)
        if not copy:
            return _convert(_unscalar(obj), dtype, device, None)
        if device is not None and Device(device) != obj.device:
            return _converted_now(_unscalar(obj), dtype, device, True)
        return copy_now(_convert(_unscalar(obj), dtype, None, None))
    if device is None and copy is not False and (joined := _core.from_nested(obj, dtype)) is not None:
        return joined
    if buffer := _as_buffer(obj):
        memory, own = buffer
        if copy is False:
            return _adopt(_wrap_buffer(memory, own), dtype, device, False, assume_constant)
        with on(device):
            return _core.from_buffer(memory, own, dtype or own, _is_swapped(memory))
    if hasattr(obj, "__dlpack__"):
        place = None if device is None else Device(device)
        shared, _ = _exchange.import_dlpack(obj, place, False if copy is False else None)
        if device is None and shared.device == "cpu" and copy is not False:
            device = _core.current_device()
        return _adopt(shared, dtype, device, copy is not False, assume_constant)
    if hasattr(obj, "__cuda_array_interface__"):
        return _adopt(_exchange.import_cuda_array(obj), dtype, device, copy is not False, assume_constant)
    if hasattr(obj, "__array_interface__"):
        import numpy

        return asarray(numpy.asarray(obj), dtype, device=device, copy=copy, assume_constant=assume_constant)
    if copy is False:
        raise ValueError(f"asarray: {type(obj)} has no memory to share")
    if hasattr(obj, "__array__"):
        return asarray(obj.__array__(), dtype, device=device)
    return _from_python(obj, dtype, device)


def device_like(like: Array | None, device: DeviceLike | None) -> DeviceLike | None:
    """The device of a new array, given NumPy's argument `like` too."""
    if like is not None and not is_array(like):
        raise TypeError(f"like must be a tarry array, not {type(like)}")
    return like.device if device is None and like is not None else device


def as_array(value: Any, beside: Array | None = None, operation: str = "tarry") -> Array:
    """An argument as an array. Unlike a weak scalar, a Python number gets the widest dtype of its kind."""
    if isinstance(value, _core.ArrayBase):
        return value  # type: ignore[return-value]
    check_plain_arithmetic(value, operation)
    return asarray(value, device=None if beside is None else beside.device)


def as_arrays(*values: Any) -> list[Array]:
    """Several arguments as arrays. Those that are not yet go to the device of the first that is."""
    for value in values:
        if not isinstance(value, _core.ArrayBase):
            beside = next(filter(is_array, values), None)
            return [as_array(each, beside) for each in values]
    return list(values)


def as_operands(*values: Any) -> list[Any]:
    """The same, but Python's numbers stay weak."""
    beside = next(filter(is_array, values), None)
    return [value if type(value) in _dtypes.OF_PYTHON_TYPE else as_array(value, beside) for value in values]


def check_plain_arithmetic(value: Any, operation: str) -> None:
    """Refuses an ndarray whose class gives arithmetic another meaning: a mask, units, a matrix product."""
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.ndarray):
        own, plain = type(value), numpy.ndarray
        if own.__array_ufunc__ is not plain.__array_ufunc__ or own.__mul__ is not plain.__mul__:
            raise TypeError(
                f"{operation}: a {own.__name__} has arithmetic of its own, which would be lost; "
                "convert it to a plain array first"
            )


def as_element(value: Any, x: Array) -> Array:
    """A value to store in x. As in NumPy, a number must fit, but one of NumPy's integers wraps to unsigned."""
    if _dtypes.of_numpy_scalar(value):
        if value.dtype.kind in "iu" and x.dtype.kind == "u":
            return from_number(value, (), None, x.device).astype(x.dtype)
        value = value.item()
    return asarray(value, x.dtype, device=x.device)


def operand(value: Any, beside: Array | None, operation: str, is_operator: bool) -> Operand | Any:
    """What an operation should take for something that is neither an array nor a weak scalar."""
    numpy = sys.modules.get("numpy")
    is_numpy_scalar = _dtypes.of_numpy_scalar(value)
    if (
        operation == "assign"
        and beside is not None
        and (is_numpy_scalar or isinstance(value, (int, float)) or is_sequence(value))
    ):
        return as_element(value, beside)
    if type(value) is int:
        if operation == "divide" or (beside is not None and beside.dtype.kind in "fc"):
            return float(value)
        if beside is not None and operation.startswith(("less", "greater", "equal", "not_equal")):
            return float("inf" if value > 0 else "-inf")
        raise OverflowError(f"{operation}: {value} does not fit in 64 bits")
    device = None if beside is None else beside.device
    if is_numpy_scalar:
        return from_number(value, (), None, device)
    if operation != "assign":
        check_plain_arithmetic(value, operation)
    if (
        isinstance(value, (int, float, complex))
        or is_sequence(value)
        or (numpy and isinstance(value, numpy.ndarray))
    ):
        return asarray(value, device=device)
    # An operator leaves a container, such as a column of pandas, to its own class, unless Python would then
    # compare identities. Another library's tensor must be converted in so many words.
    if is_operator:
        converts = operation in ("equal", "not_equal") and type(value).__eq__ is object.__eq__
    else:
        converts = not hasattr(value, "__dlpack__")
    return asarray(value, device=device) if converts and hasattr(type(value), "__array__") else NotImplemented


def to_bytes(x: Array, dtype: DType) -> bytearray:
    """x's elements as `dtype`, in row-major order."""
    data = bytearray(x.size * dtype.itemsize)
    _core.read_into(x, dtype, data)
    return data


def tolist(x: Array, /) -> Any:
    """The elements as nested lists of Python numbers; for an array with no axes, one number."""
    kind, shape = x.dtype.kind, x.shape
    items: list[Any] = memoryview(to_bytes(x, _dtypes.WIDEST[kind])).cast(WIDEST_LETTER[kind]).tolist()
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
