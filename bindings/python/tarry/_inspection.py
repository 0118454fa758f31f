"""Seeing what the engine does, and what the namespace offers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

from tarry import _core, _devices, _dtypes
from tarry._typing import DeviceLike

if TYPE_CHECKING:
    from tarry._array import Array

# In the order of tarry_stat and tarry_explanation.
_STATS = (
    "launches",
    "compiles",
    "cache_hits",
    "disk_cache_hits",
    "bytes_in_use",
    "peak_bytes",
    "interpreted",
    "failed_compiles",
)
_EXPLANATIONS = ("plan", "source", "graphviz")


def stats() -> dict[str, int]:
    """The process's counters.

    They are launches, compiles, cache_hits, disk_cache_hits, bytes_in_use, peak_bytes, interpreted and
    failed_compiles.
    """
    return {name: _core.stat(number) for number, name in enumerate(_STATS)}


def reset_peak() -> None:
    """Lower `peak_bytes` to the bytes now in use."""
    _core.reset_peak()


def explain(x: Array, /, what: Literal["plan", "source", "graphviz"] = "plan") -> str:
    """Describe x's graph and the kernels that would evaluate it, without running or compiling anything.

    "source" adds each kernel's code. "graphviz" gives the graph alone, in the DOT language.
    """
    if what not in _EXPLANATIONS:
        raise ValueError(f"explain: {what!r} is none of {', '.join(_EXPLANATIONS)}")
    return _core.explain(x, _EXPLANATIONS.index(what))


class _DeviceTuple(tuple[_devices.Device, ...]):
    """The standard's revisions before 2025.12 gave a list, and code written for those adds lists to it."""

    def __add__(self, other: Any) -> Any:
        return [*self, *other] if isinstance(other, list) else super().__add__(other)


class NamespaceInfo:
    """The Array API standard's inspection calls."""

    def capabilities(self) -> dict[str, Any]:
        """Which of the standard's optional features there are."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 32}

    def default_device(self) -> _devices.Device:
        """This thread's current device."""
        return _devices.current_device()

    def devices(self) -> tuple[_devices.Device, ...]:
        """The CPU, then each GPU."""
        return _DeviceTuple(_devices.devices())

    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, _dtypes.DType]:
        """The dtypes of Python's numbers, which are the same on every device."""
        return {
            "real floating": _dtypes.float64,
            "complex floating": _dtypes.complex128,
            "integral": _dtypes.int64,
            "indexing": _dtypes.int64,
        }

    def dtypes(
        self, *, device: DeviceLike | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, _dtypes.DType]:
        """The standard's dtypes of a kind, by name. It has no floats narrower than 32 bits."""
        standard = {name: d for name, d in _dtypes.BY_NAME.items() if d.kind != "f" or d.itemsize >= 4}
        return {name: d for name, d in standard.items() if kind is None or _dtypes.isdtype(d, kind)}


def __array_namespace_info__() -> NamespaceInfo:
    """The namespace's capabilities, devices and dtypes."""
    return NamespaceInfo()
