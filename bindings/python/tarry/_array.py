"""The array type. Its operators, basic indexing, astype and item are in C; its other methods are here."""

from __future__ import annotations

import functools
import math
import operator
import sys
from collections.abc import Collection, Iterator
from types import GenericAlias, ModuleType
from typing import Any, SupportsIndex

from tarry import (
    _arithmetic,
    _containers,
    _conversion,
    _core,
    _creation,
    _dtypes,
    _exchange,
    _files,
    _function,
    _indexing,
    _layout,
    _manipulation,
    _math,
    _matrices,
    _printing,
    _products,
    _reductions,
    _scans,
    _selection,
    _sorting,
)
from tarry._devices import Device, Stream, device_named
from tarry._layout import Order
from tarry._typing import Axes, DeviceLike, DTypeLike, Integers

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


@functools.cache
def _protocols() -> Any:
    """Imported when NumPy first asks, and once, since an import statement takes as long as an operation."""
    from tarry import _numpy

    return _numpy


class FlatIterator:
    """`x.flat`: the elements in row-major order, to iterate over, index and write through."""

    def __init__(self, x: Array) -> None:
        self._line = _core.reshape_view(x, -1)
        self._elements = iter(self._line)

    def __iter__(self) -> FlatIterator:
        return self

    def __next__(self) -> Array:
        return next(self._elements)

    def __len__(self) -> int:
        return self._line.size

    def __getitem__(self, key: Any) -> Array:
        return _core.copy(self._line[key])

    def __setitem__(self, key: Any, value: Any) -> None:
        values = _conversion.as_element(value, self._line)
        if values.ndim:
            shape = self._line[key].shape
            values = _indexing.cycled(values, math.prod(shape)).reshape(shape)
        self._line[key] = values

    def __eq__(self, other: object) -> Array:  # type: ignore[override]
        return self._line == other

    def __ne__(self, other: object) -> Array:  # type: ignore[override]
        return self._line != other

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self._line.__array__(dtype, copy)


class Array(_core.ArrayBase):
    """A value that is stored on a device, or still pending as a recorded expression.

    Make one with `asarray` or another of the package's functions. Operations record work and return at once;
    reading elements, exporting memory or `tarry.eval` runs it, fused. Views share with their base as NumPy's do.
    """

    __module__ = "tarry"
    __slots__ = ("__weakref__",)

    # Dask asks the operand that has the highest priority how to combine chunks.
    __array_priority__ = 100

    def __class_getitem__(cls, key: Any) -> GenericAlias:
        """For annotations such as `ndarray[Any, Any]`."""
        return GenericAlias(cls, key)

    def __new__(cls, shape: Integers, dtype: DTypeLike = None, *, order: Order = None) -> Array:  # noqa: PYI034
        """`empty`, as NumPy's `ndarray(shape)` is."""
        return _creation.empty(shape, dtype, order)

    @property
    def device(self) -> Device:
        """Where the array lives and its kernels run."""
        return device_named(self._device_name)

    @property
    def itemsize(self) -> int:
        """The bytes in one element."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes that the elements take when stored densely."""
        return self.size * self.dtype.itemsize

    @property
    def strides(self) -> tuple[int, ...]:
        """The steps in bytes that NumPy's array would have. A pending array has no memory yet."""
        return tuple(stride * self.itemsize for stride in _layout.strides_of(self))

    @property
    def flags(self) -> _layout.Flags:
        """c_contiguous, f_contiguous, writeable and owndata."""
        return _layout.Flags(self)

    @property
    def flat(self) -> FlatIterator:
        """The elements in row-major order, to iterate over, index and write through."""
        return FlatIterator(self)

    @flat.setter
    def flat(self, value: Any) -> None:
        FlatIterator(self)[:] = value

    @property
    def mT(self) -> Array:
        """The array with its last two axes exchanged."""
        return _manipulation.matrix_transpose(self)

    @property
    def real(self) -> Array:
        """The real part, as a view."""
        return _core.real(self)

    @real.setter
    def real(self, value: Any) -> None:
        _core.real(self)[...] = value

    @property
    def imag(self) -> Array:
        """The imaginary part, as a view. That of a real array is read-only zeros."""
        return _core.imag(self)

    @imag.setter
    def imag(self, value: Any) -> None:
        _core.imag(self)[...] = value

    argmax = _reductions.argmax
    argmin = _reductions.argmin
    argpartition = _sorting.argpartition
    argsort = _sorting.argsort
    clip = _arithmetic.clip_promoting
    copy = _conversion.copy_now
    cumprod = _scans.cumprod
    cumsum = _scans.cumsum
    diagonal = _matrices.diagonal
    dot = _products.dot
    max = _reductions.max
    mean = _reductions.mean
    min = _reductions.min
    nonzero = _indexing.nonzero
    prod = _reductions.prod
    put = _indexing.put
    ravel = _manipulation.ravel
    repeat = _manipulation.repeat
    searchsorted = _sorting.searchsorted
    sort = _sorting.sort_in_place
    squeeze = _manipulation.squeeze
    std = _reductions.std
    sum = _reductions.sum
    swapaxes = _manipulation.swapaxes
    take = _indexing.take
    tofile = _files.tofile
    tolist = _conversion.tolist
    trace = _matrices.trace
    var = _reductions.var

    def all(
        self, axis: Axes = None, *, out: Array | None = None, keepdims: bool = False, where: Any = True
    ) -> Array:
        """`tarry.all`."""
        return _reductions.all(self, axis, out, keepdims, where=where)

    def any(
        self, axis: Axes = None, *, out: Array | None = None, keepdims: bool = False, where: Any = True
    ) -> Array:
        """`tarry.any`."""
        return _reductions.any(self, axis, out, keepdims, where=where)

    def choose(self, choices: Any, *, out: Array | None = None, mode: _indexing.Mode = "raise") -> Array:
        """`tarry.choose`."""
        return _selection.choose(self, choices, out, mode)

    def reshape(self, *shape: Any, order: Order = "C", copy: bool | None = None) -> Array:
        """`tarry.reshape`, with the shape as a tuple or as separate arguments."""
        extents = shape[0] if len(shape) == 1 else shape
        if order == "C" and copy is None:
            return _core.reshape(self, extents)
        return _manipulation.reshape(self, extents, order, copy=copy)

    def transpose(self, *axes: Any) -> Array:
        """`tarry.transpose`, with the axes as a tuple or as separate arguments."""
        return _manipulation.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def view(self, dtype: DTypeLike = None) -> Array:
        """A view of the same bytes: by default in the array's own dtype.

        A dtype of another size changes the last extent. The array is then stored, and shares its memory with the
        result as with another library's array.
        """
        own = self.dtype if dtype is None else _dtypes.as_dtype(dtype)
        return _core.bitcast(self, own) if own.itemsize == self.itemsize else _exchange.reinterpret(self, own)

    def flatten(self, order: Order = "C") -> Array:
        """A copy of the elements in `order`, along one axis. It is queued at once."""
        return self.ravel(order).copy()

    def compress(self, condition: Any, axis: int | None = None, out: Array | None = None) -> Array:
        """`tarry.compress`."""
        return _selection.compress(condition, self, axis, out)

    def partition(self, kth: Integers, axis: int = -1, kind: str = "introselect") -> None:
        """Partition the array's own elements along an axis."""
        self[...] = _sorting.partition(self, kth, operator.index(axis), kind)

    def fill(self, value: Any, /) -> None:
        """Set every element to one value."""
        element = _conversion.as_element(value, self)
        if element.ndim:
            raise ValueError(f"fill: expected one value, not shape {element.shape}")
        self[...] = element

    def conj(self) -> Array:
        """The complex conjugate."""
        return _core.conj(self) if self.dtype.kind == "c" else self

    conjugate = conj

    def round(self, decimals: int = 0, out: Array | None = None) -> Array:
        """`tarry.round`."""
        return _math.round(self, decimals, out)

    def tobytes(self, order: Order = "C") -> bytes:
        """The elements' bytes, in `order`."""
        return bytes(
            _conversion.to_bytes(self.T if _layout.is_column_order(order, self) else self, self.dtype)
        )

    def to_numpy(self) -> Any:
        """A writable copy on the host, as NumPy's array."""
        return self.__array__(copy=True)

    def to_device(self, device: DeviceLike, /, *, stream: Any = None) -> Array:
        """The array on a device; itself, if it is there already. The copy is queued on `stream`, if given."""
        if stream is None:
            return _conversion.asarray(self, device=Device(device))
        if not isinstance(stream, Stream):
            stream = Stream.wrap(stream, self.device if Device(device) == "cpu" else device)
        with stream:
            return self.to_device(device)

    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __reversed__(self) -> Iterator[Array]:
        return map(self.__getitem__, reversed(range(len(self))))

    def __round__(self, ndigits: SupportsIndex | None = None) -> Any:
        if self.ndim:
            raise TypeError(f"round: an array of shape {self.shape} is not one number; use tarry.round")
        return round(self.item(), ndigits)

    def __trunc__(self) -> int:
        return int(self)

    def is_integer(self) -> bool:
        """Whether one number is whole."""
        return float(self).is_integer()

    def __contains__(self, value: Any) -> bool:
        return bool(_reductions.any(self == value))

    def __divmod__(self, other: Any) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self, other: Any) -> tuple[Array, Array]:
        return other // self, other % self

    def __bytes__(self) -> bytes:
        # To `bytes`, an integer is a length.
        return bytes(int(self)) if self.ndim == 0 and self.dtype.kind in "iu" else self.tobytes()

    def __str__(self) -> str:
        return _printing.as_str(self)

    def __repr__(self) -> str:
        return _printing.as_repr(self)

    def __format__(self, specification: str) -> str:
        if specification and self.ndim == 0:
            return format(self.item(), specification)
        return super().__format__(specification)

    def __sizeof__(self) -> int:
        """Counts the elements, since Dask places and spills chunks by this size."""
        return super().__sizeof__() + self.nbytes

    def __copy__(self) -> Array:
        return self.copy()

    def __deepcopy__(self, memo: Any) -> Array:
        return self.copy()

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        if self._is_scalar:
            return operator.getitem, (_core.as_new(self), ())
        data: Any = _conversion.to_bytes(self, self.dtype)
        if int(protocol) >= 5:
            import pickle

            data = pickle.PickleBuffer(data)
        return _conversion.unpickle, (data, self.shape, self.dtype.name, self._device_name)

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(
                f"{api_version!r} is not a revision of the Array API standard that tarry follows"
            )
        return sys.modules["tarry"]

    __dlpack__ = _exchange.export_dlpack

    def __dlpack_device__(self, /) -> tuple[int, int]:
        return _core.device_to_dlpack(self._device_name)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return _exchange.export_cuda_array(self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return _protocols().to_numpy(self, dtype, copy)

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **keywords: Any) -> Any:
        return _protocols().apply_ufunc(self, ufunc, method, inputs, keywords)

    def __array_function__(
        self, function: Any, types: Collection[type], arguments: tuple[Any, ...], keywords: dict[str, Any]
    ) -> Any:
        return _protocols().apply_function(self, function, types, arguments, keywords)


def asnumpy(a: Any) -> Any:
    """A writable copy on the host, as CuPy's function of this name gives."""
    return _conversion.as_array(a).to_numpy()


_dtypes.DType._convert = _conversion.asarray
_core.connect(
    Array,
    tuple(_dtypes.BY_NAME.values()),
    _dtypes.as_dtype,
    _conversion.operand,
    _conversion.astype,
    _dtypes.SCALAR_DTYPES,
    _indexing.get_item,
    _indexing.set_item,
    _containers.try_ufunc,
    _function.release_objects,
)
