"""Devices and streams. Each thread has a current device, and a current stream on every device."""

from __future__ import annotations

import contextlib
import functools
import threading
import weakref
from typing import Any, Self

from tarry import _core
from tarry._typing import DeviceLike

# The values of tarry_device_property.
_MEMORY_PROPERTIES = {
    "total_bytes": 6,
    "free_bytes": 7,
    "bytes_in_use": 8,
    "bytes_cached": 9,
    "peak_bytes": 10,
}


class _Choices(threading.local):
    """What this thread has chosen, and what its open `with` blocks will go back to."""

    def __init__(self) -> None:
        self.device: Device | None = None
        self.streams: dict[Device, Stream] = {}
        self.outer_devices: list[Device | None] = []
        self.outer_streams: list[Stream] = []


_choices = _Choices()


class Device:
    """The device called "cpu" or "cuda:N". Inside `with device:`, this thread makes new arrays on it."""

    __module__ = "tarry"
    __slots__ = ("name",)

    def __init__(self, name: DeviceLike, /) -> None:
        self.name: str = name.name if isinstance(name, Device) else _core.device_name(name)

    def __repr__(self) -> str:
        return f"tarry.Device({self.name!r})"

    def __str__(self) -> str:
        return self.name

    def __eq__(self, other: object) -> bool:
        return self.name == (other.name if isinstance(other, Device) else other)

    def __hash__(self) -> int:
        return hash(self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        return Device, (self.name,)

    def __enter__(self) -> Self:
        outer = _choices.device
        set_device(self)
        _choices.outer_devices.append(outer)
        return self

    def __exit__(self, *exception: object) -> None:
        set_device(_choices.outer_devices.pop())

    @property
    def model(self) -> str:
        """The maker's name for the device."""
        return _core.device_model(self.name)

    def memory(self) -> dict[str, int]:
        """total_bytes and free_bytes as the driver sees them; Tarry's bytes_in_use, bytes_cached, peak_bytes."""
        return {key: _core.device_query(self.name, which) for key, which in _MEMORY_PROPERTIES.items()}

    def set_memory_limit(self, nbytes: int | None, /) -> None:
        """Make an allocation fail if it would take the bytes in use above `nbytes`. None is no limit."""
        _core.set_memory_limit(self.name, (1 << 63) - 1 if nbytes is None else nbytes)

    def trim(self) -> None:
        """Wait for the device, and give the memory cached for reuse back to the driver."""
        _core.trim(self.name)


@functools.cache
def device_named(name: str) -> Device:
    """For a name that the core has given, which needs no second look."""
    return Device(name)


def current_device() -> Device:
    """The device on which this thread makes new arrays: at first TARRY_DEVICE, else a GPU, else the CPU."""
    return device_named(_core.current_device())


def set_device(device: DeviceLike | None, /) -> None:
    """Choose this thread's current device. None goes back to the one that it had at first."""
    if device is None:
        _core.reset_device()
        _choices.device = None
    else:
        chosen = Device(device)
        _core.set_device(chosen.name)
        _choices.device = chosen


def devices() -> tuple[Device, ...]:
    """The CPU, then each GPU."""
    return tuple(map(Device, ("cpu", *_core.gpu_names())))


def on(device: DeviceLike | None) -> contextlib.AbstractContextManager[object]:
    """The context in which to honour a `device` argument."""
    return contextlib.nullcontext() if device is None else Device(device)


def _or_current(device: DeviceLike | None) -> Device:
    return current_device() if device is None else Device(device)


class Stream:
    """A new queue of work on a device, by default the current one.

    Inside `with stream:`, it and its device are this thread's current ones. Work goes on the stream that is
    current when an array is evaluated, and Tarry orders an array's uses on different streams.
    """

    __module__ = "tarry"
    __slots__ = ("_capsule", "_owner", "device")

    def __init__(self, device: DeviceLike | None = None) -> None:
        self.device = _or_current(device)
        self._capsule = _core.stream_create(self.device.name)
        self._owner: object = None

    @classmethod
    def _holding(cls, capsule: object, device: Device, owner: object = None) -> Self:
        stream = cls.__new__(cls)
        stream.device, stream._capsule, stream._owner = device, capsule, owner
        return stream

    @classmethod
    def wrap(cls, stream: Any, /, device: DeviceLike | None = None) -> Self:
        """Another library's stream: an object with `__cuda_stream__`, or a cudaStream_t as an integer.

        An object is kept alive. A stream given as an integer must outlive the result.
        """
        device = _or_current(device)
        native = stream if isinstance(stream, int) else stream.__cuda_stream__()[1]
        return cls._holding(_core.stream_wrap(device.name, native), device, stream)

    def __del__(self) -> None:
        # The handle goes before the stream that it wraps.
        self._capsule = None

    @property
    def native(self) -> int:
        """The cudaStream_t as an integer; 0 for the default stream."""
        return _core.stream_native(self._capsule)

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.native

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and (self.device, self.native) == (other.device, other.native)

    def __hash__(self) -> int:
        return hash((self.device, self.native))

    def __repr__(self) -> str:
        return f"<tarry.Stream {self.native:#x} on {self.device}>"

    def __enter__(self) -> Self:
        outer = current_stream(self.device)
        self._make_current()
        _choices.outer_streams.append(outer)
        self.device.__enter__()
        return self

    def __exit__(self, *exception: object) -> None:
        self.device.__exit__()
        _choices.outer_streams.pop()._make_current()

    def _make_current(self) -> None:
        _core.set_stream(self._capsule)
        _choices.streams[self.device] = self

    def synchronize(self) -> None:
        """Wait for the work queued on this stream."""
        _core.stream_synchronize(self._capsule)

    def wait(self, other: Stream, /) -> None:
        """Make later work on this stream wait for all that is now queued on `other`."""
        _core.stream_wait(self._capsule, other._capsule)


def current_stream(device: DeviceLike | None = None) -> Stream:
    """This thread's current stream on a device: at first the legacy default stream."""
    device = _or_current(device)
    # The object that was entered is the one that keeps another library's stream alive.
    return _choices.streams.get(device) or Stream._holding(_core.current_stream(device.name), device)


_kept_streams: dict[int, set[Stream]] = {}  # by the id of what keeps them


def stream_kept_by(keeper: object, device: Device) -> Stream:
    """A stream that follows the work on the current one, and lives at least as long as `keeper`."""
    stream = current_stream(device)
    if isinstance(stream._owner, int):
        # Nothing here can keep that one alive, but the default stream never dies.
        default = Stream.wrap(0, device)
        default.wait(stream)
        return default
    if stream.native:
        if id(keeper) not in _kept_streams:
            weakref.finalize(keeper, _kept_streams.pop, id(keeper), None)
        _kept_streams.setdefault(id(keeper), set()).add(stream)
    return stream


def synchronize() -> None:
    """Wait for the work queued on every device and stream. It evaluates nothing."""
    _core.synchronize()
