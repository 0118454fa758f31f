"""When a GPU's kernels are compiled, and when its interpreter runs in their place."""

from __future__ import annotations

from typing import Literal

from tarry import _core

Mode = Literal["auto", "compile", "interpret"]

# In the order of tarry_gpu_mode.
_MODES: tuple[Mode, ...] = ("auto", "compile", "interpret")


def gpu_mode() -> Mode:
    """The process's mode, which starts as the variable TARRY_GPU_MODE says."""
    return _MODES[_core.gpu_mode()]


def set_gpu_mode(mode: Mode, /) -> None:
    """Choose how all threads run programs on a GPU. The results are the same in every mode.

    "auto" interprets what is new, and compiles in the background what is large or comes again. "compile"
    waits for every kernel. "interpret" compiles only what cannot be interpreted.
    """
    if mode not in _MODES:
        raise ValueError(f"set_gpu_mode: {mode!r} is none of {', '.join(_MODES)}")
    _core.set_gpu_mode(_MODES.index(mode))


def prepare(architecture: str | None = None, /) -> None:
    """Build the GPU interpreter into the disk cache, unless it is there. That takes some seconds.

    An architecture such as "sm_90" needs no GPU. By default it is that of each of this machine's.
    """
    _core.prepare(architecture)


def await_compiles() -> None:
    """Wait until nothing is compiling in the background, and raise the first failure since the last call."""
    _core.await_compiles()
