"""Sharing memory with other libraries, through DLPack and __cuda_array_interface__."""

from __future__ import annotations

import contextlib
import sys
from typing import TYPE_CHECKING, Any

from tarry import _core, _dtypes
from tarry._devices import Device, Stream, current_stream, stream_kept_by

if TYPE_CHECKING:
    from tarry._array import Array

_DLPACK_VERSION = (1, 1)
_DLPACK_HOST = (1, 0)
_LEGACY_DEFAULT_STREAM = 1
_UNORDERED = -1
_DLPACK_READ_ONLY, _DLPACK_IS_COPIED = 1, 2
# These take a tensor that is flagged read-only, and write to it.
_IGNORING_READ_ONLY = ("torch", "cupy")
_OWN_BYTE_ORDER = "<" if sys.byteorder == "little" else ">"


def _is_cuda(device: Device) -> bool:
    return str(device).startswith("cuda")


def _stream_number(stream: Stream) -> int:
    """For CUDA, both protocols forbid 0 as ambiguous. For ROCm it is the default stream's only number."""
    return stream.native or (_LEGACY_DEFAULT_STREAM if _is_cuda(stream.device) else 0)


def _dlpack_device(pair: tuple[int, int]) -> Device:
    try:
        return Device(_core.device_from_dlpack(*pair))
    except (ValueError, RuntimeError) as error:
        raise BufferError(str(error)) from None


def _is_readable(pair: tuple[int, int]) -> bool:
    try:
        _dlpack_device(pair)
    except BufferError:
        return False
    return True


def _consume(producer: Any, device: Device, **requests: Any) -> Array:
    stream = current_stream(device)
    capsule = producer.__dlpack__(stream=None if device == "cpu" else _stream_number(stream), **requests)
    try:
        return _core.from_dlpack(capsule, stream._capsule)
    except (ValueError, TypeError) as error:
        raise BufferError(str(error)) from None


def _consume_copy(producer: Any, device: Device, **requests: Any) -> tuple[Array, bool]:
    """A copy is nobody else's, so it becomes an ordinary array. One that is read-only may be the original."""
    x = _consume(producer, device, copy=True, **requests)
    if x._read_only:
        return x, False
    _core.assume_constant(x, True)
    return _core.as_new(x), True


def import_dlpack(producer: Any, device: Device | None, copy: bool | None) -> tuple[Array, bool]:
    """An array over memory that the producer gives, and whether that is a copy made for the caller to write.

    The producer is asked for `copy` on the host, and to bring its data there if `device` calls for that, which
    is the one move that all must offer. What it declines, or is too old to understand, is left to the caller.
    """
    pair = tuple(producer.__dlpack_device__())
    requests: dict[str, Any] = {"max_version": _DLPACK_VERSION}
    if device is not None and pair != _DLPACK_HOST and (device == "cpu" or not _is_readable(pair)):
        with contextlib.suppress(TypeError, BufferError):
            if copy:
                return _consume_copy(producer, Device("cpu"), dl_device=_DLPACK_HOST, **requests)
            return _consume(producer, Device("cpu"), dl_device=_DLPACK_HOST, copy=copy, **requests), False
    source = _dlpack_device(pair)
    # PyTorch orders a consumer's stream before it queues its copy, so on a GPU that copy is a last resort.
    if copy and source == "cpu" and device in (None, source):
        with contextlib.suppress(TypeError, BufferError):
            return _consume_copy(producer, source, **requests)
    if copy is False:
        requests["copy"] = False
    try:
        return _consume(producer, source, **requests), False
    except TypeError:
        return _consume(producer, source), False
    except BufferError:
        if not copy:
            raise
        return _consume(producer, source, copy=True, **requests), False


def _export_device(pair: tuple[int, int]) -> Device:
    """Tarry reads pinned and managed memory, but does not export it."""
    device = _dlpack_device(pair)
    if _core.device_to_dlpack(device.name) != tuple(pair):
        raise BufferError(f"__dlpack__: tarry cannot export to DLPack's device {tuple(pair)}")
    return device


def _consumer_stream(stream: Any, device: Device) -> Stream:
    if isinstance(stream, int) and stream < _UNORDERED:
        raise ValueError(f"__dlpack__: {stream} is not a stream")
    if stream == _UNORDERED or (device == "cpu" and stream is None):
        return current_stream(device)
    if device == "cpu":
        raise ValueError(f"__dlpack__: an export to the CPU takes no stream, but was given {stream}")
    return Stream.wrap(_LEGACY_DEFAULT_STREAM if stream is None else stream, device)


def _export_own_memory(x: Array, order: object, versioned: bool) -> Any:
    """Fails with ValueError if DLPack cannot describe that memory."""
    if x._read_only and not versioned:
        raise ValueError("__dlpack__: before version 1, DLPack cannot say that memory is read-only")
    alias = _core.share(x, False)
    # DLPack allows negative strides, but PyTorch 2.12 aborts the process on them.
    if alias._read_only and alias.size:
        _, strides = _core.address_of(alias)
        if any(extent > 1 and step <= 0 for extent, step in zip(alias.shape, strides, strict=True)):
            raise ValueError("__dlpack__: an export has no negative or broadcast strides")
    return _core.to_dlpack(alias, order, versioned, 0)


def _could_lose_writes(x: Array, versioned: bool) -> bool:
    """Whether a consumer might write to a read-only copy of x, meaning to change x. None gives its name."""
    return not x._read_only and (not versioned or any(name in sys.modules for name in _IGNORING_READ_ONLY))


def export_dlpack(
    x: Array,
    /,
    *,
    stream: Any = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """Evaluate the array and export it, ready in the order of `stream`. A view shares its base's memory."""
    device = x.device if dl_device is None else _export_device(dl_device)
    order = _consumer_stream(stream, device)._capsule
    versioned = max_version is not None and max_version[0] >= _DLPACK_VERSION[0]
    flags = _DLPACK_IS_COPIED
    if device == x.device and not copy:
        try:
            return _export_own_memory(x, order, versioned)
        except ValueError as error:
            if copy is False or _could_lose_writes(x, versioned):
                raise BufferError(f"{error}; export a copy") from None
        # The consumer may take this copy for x itself, and a write would be lost.
        flags |= _DLPACK_READ_ONLY
    elif copy is False:
        raise BufferError(f"__dlpack__: an array on {x.device} cannot reach {device} with no copy")
    return _core.to_dlpack(_core.copy(_core.to_device(x, device.name)), order, versioned, flags)


def import_cuda_array(producer: Any) -> Array:
    """An array over the memory that the producer's __cuda_array_interface__ describes."""
    interface = producer.__cuda_array_interface__
    typestr, (address, read_only) = interface["typestr"], interface["data"]
    dtype = _dtypes.BY_KIND_AND_SIZE.get((typestr[1], int(typestr[2:])))
    if dtype is None or typestr[0] not in ("|", "=", _OWN_BYTE_ORDER):
        raise TypeError(f"asarray: {typestr!r} is not one of tarry's dtypes")
    if interface.get("mask") is not None:
        raise TypeError("asarray: the array has a mask")
    strides = interface.get("strides")
    if strides is not None:
        if any(stride % dtype.itemsize for stride in strides):
            raise ValueError(f"asarray: strides {strides} are not whole elements of {dtype}")
        strides = [stride // dtype.itemsize for stride in strides]
    device = _core.pointer_device(address) if address else _core.current_device()
    if interface.get("stream") is not None and address:
        # Pinned memory is the CPU's, but the stream that fills it is a GPU's.
        producing = Stream.wrap(interface["stream"], "cuda" if device == "cpu" else device)
        current_stream(device).wait(producing)
    return _core.wrap_address(producer, address, device, dtype, interface["shape"], strides, read_only)


def array_interface(alias: Array) -> dict[str, Any]:
    """What NumPy's array interface and CUDA's both say of an alias from `_core.share`."""
    dtype = alias.dtype
    address, strides = _core.address_of(alias)
    dense, row_major = 1, True
    for extent, stride in zip(reversed(alias.shape), reversed(strides), strict=True):
        row_major &= extent == 1 or stride == dense
        dense *= extent
    return {
        "version": 3,
        "shape": alias.shape,
        "typestr": f"{'|' if dtype.itemsize == 1 else _OWN_BYTE_ORDER}{dtype.kind}{dtype.itemsize}",
        "data": (address, alias._read_only),
        "strides": None if row_major or not dense else tuple(stride * dtype.itemsize for stride in strides),
    }


def reinterpret(x: Array, dtype: _dtypes.DType) -> Array:
    """An array over x's memory whose elements have another size, which no chain of views can describe."""
    if not x.ndim or x.shape[-1] * x.itemsize % dtype.itemsize:
        raise ValueError(f"view: {x.dtype} of shape {x.shape} has no rows that are whole elements of {dtype}")
    shape = (*x.shape[:-1], x.shape[-1] * x.itemsize // dtype.itemsize)
    if not x.size:
        return _core.reshape(_core.full_like(x, False, dtype), shape)
    alias = _core.share(x, False)
    address, strides = _core.address_of(alias)
    *steps, last = (
        x.itemsize * stride if extent > 1 else 0 for stride, extent in zip(strides, x.shape, strict=True)
    )
    if last != x.itemsize and x.shape[-1] > 1 or any(step % dtype.itemsize for step in steps):
        raise ValueError(f"view: as {dtype}, rows must be contiguous and whole elements apart; view a copy")
    steps = [step // dtype.itemsize for step in steps]
    return _core.wrap_address(alias, address, x._device_name, dtype, shape, (*steps, 1), alias._read_only)


def export_cuda_array(x: Array) -> dict[str, Any]:
    """Evaluate the array and describe its memory, which it shares from now on."""
    if not _is_cuda(x.device) or x.dtype in _dtypes.NOT_IN_NUMPY:
        raise AttributeError(f"an array of {x.dtype} on {x.device} has no __cuda_array_interface__")
    interface, stream = array_interface(_core.share(x, True)), stream_kept_by(x, x.device)
    # JAX waits for any stream that is named but the default ones, 1 and 2.
    if _stream_number(stream) <= 2:
        stream.synchronize()
    return interface | {"stream": _stream_number(stream)}


def detach(x: Array, /) -> None:
    """Make all that was recorded independent of x's memory, before a write that `assume_constant` ruled out."""
    _core.detach(x)
