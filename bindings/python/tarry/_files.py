"""NumPy's files: .npy, .npz, and through NumPy itself, text.

The library reads and writes a .npy file that has a path. One that is a file object is handled here.
"""

from __future__ import annotations

import contextlib
import math
import os
import sys
from collections.abc import Iterator, Mapping
from typing import IO, TYPE_CHECKING, Any, Self, TypeAlias

from tarry import _core, _dtypes
from tarry._conversion import as_array, asarray, to_bytes
from tarry._devices import Device, current_device, on
from tarry._typing import DeviceLike

if TYPE_CHECKING:
    from tarry._array import Array

__all__ = ["fromfile", "genfromtxt", "load", "loadtxt", "save", "savetxt", "savez", "savez_compressed"]

File: TypeAlias = str | bytes | os.PathLike[str] | IO[bytes]

_MAGIC = b"\x93NUMPY"
_OWN_ORDER = "<" if sys.byteorder == "little" else ">"
# NumPy's limit too: a longer header is unsafe to parse.
_LONGEST_HEADER = 10_000
# A header's shape is only a claim, so memory is taken as the data arrives.
_BYTES_PER_READ = 1 << 24


def _read_exactly(file: IO[bytes], count: int) -> bytearray:
    data = bytearray()
    while len(data) < count:
        if not (part := file.read(min(count - len(data), _BYTES_PER_READ))):
            raise ValueError(f"load: the file is truncated: it has {len(data)} of the next {count} bytes")
        data += part
    return data


def _read_header(file: IO[bytes]) -> tuple[str, bool, tuple[int, ...]]:
    """What follows the magic bytes: the description of the dtype, whether the order is Fortran's, and the shape."""
    import ast

    version, _ = _read_exactly(file, 2)
    length = int.from_bytes(_read_exactly(file, 2 if version == 1 else 4), "little")
    if version not in (1, 2, 3) or length > _LONGEST_HEADER:
        raise ValueError(f"load: a header of format {version} and {length} bytes is not supported")
    text = _read_exactly(file, length).decode("latin-1")
    try:
        header = ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError, MemoryError, RecursionError):
        header = None
    match header:
        case {"descr": str(descr), "fortran_order": bool(is_fortran), "shape": tuple(shape)}:
            if all(type(extent) is int and 0 <= extent < 1 << 63 for extent in shape):
                return descr, is_fortran, shape
    raise ValueError(f"load: the header does not describe an array of numbers: {text.strip()[:200]!r}")


def _read_array(file: IO[bytes], magic: bytearray) -> Array:
    if magic != _MAGIC:
        raise ValueError("load: this is neither a .npy file nor a .npz file")
    descr, is_fortran, shape = _read_header(file)
    dtype = next(
        (own for (kind, size), own in _dtypes.BY_KIND_AND_SIZE.items() if descr[1:] == f"{kind}{size}"), None
    )
    if dtype is None or descr[0] not in "<>|=":
        raise ValueError(f"load: {descr!r} is not one of tarry's dtypes")
    data = _read_exactly(file, math.prod(shape) * dtype.itemsize)
    if descr[0] in "<>" and descr[0] != _OWN_ORDER:
        size, given = dtype.itemsize // (2 if dtype.kind == "c" else 1), bytes(data)
        for byte in range(size):
            data[byte::size] = given[size - 1 - byte :: size]
    # Any byte but 0 is true.
    x = _core.from_bytes(
        data, shape[::-1] if is_fortran else shape, "uint8" if dtype.kind == "b" else dtype, dtype
    )
    return x.T if is_fortran else x


def _check_storable(x: Array) -> Array:
    if x.dtype in _dtypes.NOT_IN_NUMPY:
        raise TypeError(f"save: the .npy format has no {x.dtype}")
    return x


def _write_array(file: IO[bytes], x: Array) -> None:
    descr = f"{'|' if x.itemsize == 1 else _OWN_ORDER}{x.dtype.kind}{x.itemsize}"
    header = repr({"descr": descr, "fortran_order": False, "shape": x.shape})
    # The elements start at a multiple of 64 bytes.
    header += " " * (-(len(header) + len(_MAGIC) + 5) % 64) + "\n"
    for part in _MAGIC + b"\1\0" + len(header).to_bytes(2, "little") + header.encode(), to_bytes(x, x.dtype):
        rest = memoryview(part)
        while rest:
            # A file with no buffer may take only some, and not every file object says how much it took.
            written = file.write(rest)
            rest = rest[len(rest) if written is None else written :]


class NpzFile(Mapping[str, "Array"]):
    """The arrays of a .npz file by name. Each is read when it is asked for. Close it, or use `with`."""

    def __init__(self, file: Any, device: Device) -> None:
        import zipfile

        with self._reporting_damage():
            self._archive = zipfile.ZipFile(file)
        self._device = device
        self._members = {name.removesuffix(".npy"): name for name in self._archive.namelist()}
        self.files = list(self._members)

    @staticmethod
    @contextlib.contextmanager
    def _reporting_damage() -> Iterator[None]:
        import zipfile
        import zlib

        try:
            yield
        except (zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise ValueError(f"load: the .npz file is damaged: {error}") from None

    def __getitem__(self, name: str) -> Array:
        with self._reporting_damage(), self._archive.open(self._members[name]) as member, self._device:
            return _read_array(member, _read_exactly(member, len(_MAGIC)))

    def __contains__(self, name: object) -> bool:
        return name in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def close(self) -> None:
        self._archive.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


@contextlib.contextmanager
def _naming(path: Any) -> Iterator[bytes]:
    """Give the path as bytes, and make it the `filename` of an OSError."""
    try:
        yield os.fsencode(path)
    except OSError as error:
        error.filename = os.fspath(path)
        raise


def _is_archive(path: bytes) -> bool:
    if not os.path.isfile(path):
        return False
    with open(path, "rb") as file:
        return file.read(2) == b"PK"


def load(
    file: File, mmap_mode: str | None = None, allow_pickle: bool = False, *, device: DeviceLike | None = None
) -> Any:
    """The array in a .npy file, in either axis order and byte order; or from a .npz file, a mapping of arrays.

    `file` is a path or a binary file object. Nothing is ever unpickled, whatever `allow_pickle` allows.
    """
    if mmap_mode is not None:
        raise ValueError(
            f"load: mmap_mode={mmap_mode!r} is not supported; map the file with numpy.load, and give asarray a part"
        )
    with on(device):
        if hasattr(file, "read"):
            magic = _read_exactly(file, len(_MAGIC))  # type: ignore[arg-type]
            return NpzFile(file, current_device()) if magic[:2] == b"PK" else _read_array(file, magic)  # type: ignore[arg-type]
        with _naming(file) as name:
            return NpzFile(os.fsdecode(name), current_device()) if _is_archive(name) else _core.load(name)


def save(file: File, arr: Array, allow_pickle: bool = True) -> None:
    """Write a .npy file to a binary file object, or at exactly that path. The format has no bfloat16 or float8."""
    if hasattr(file, "write"):
        _write_array(file, _check_storable(as_array(arr)))  # type: ignore[arg-type]
        return
    with _naming(file) as name:
        _core.save(as_array(arr), name)


def _as_entry(name: str, x: Any) -> Array:
    try:
        return _check_storable(as_array(x))
    except TypeError as error:
        raise TypeError(f"savez: cannot store {name!r}: {error}") from None


def _save_archive(file: Any, unnamed: tuple[Any, ...], named: dict[str, Any], compresses: bool) -> None:
    import zipfile

    numbered = {f"arr_{number}": x for number, x in enumerate(unnamed)}
    if twice := numbered.keys() & named.keys():
        raise ValueError(f"savez: {min(twice)} is also the name of an array that was given none")
    # A mistake must show before an old file is overwritten.
    arrays = {name: _as_entry(name, x) for name, x in (named | numbered).items()}
    _core.eval(*arrays.values())
    if not hasattr(file, "write"):
        file = os.fsdecode(file).removesuffix(".npz") + ".npz"
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED if compresses else zipfile.ZIP_STORED) as archive:
        for name, x in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                _write_array(member, x)


def savez(file: File, *args: Any, allow_pickle: bool = True, **kwds: Any) -> None:
    """Write a .npz file of arrays, named by their keywords or else arr_0, arr_1 and so on. A path gains ".npz"."""
    _save_archive(file, args, kwds, False)


def savez_compressed(file: File, *args: Any, allow_pickle: bool = True, **kwds: Any) -> None:
    """`savez`, compressed."""
    _save_archive(file, args, kwds, True)


def loadtxt(fname: Any, *arguments: Any, **options: Any) -> Array:
    """The array that numpy.loadtxt reads. It needs NumPy."""
    import numpy

    return asarray(numpy.loadtxt(fname, *arguments, **options))


def genfromtxt(fname: Any, *arguments: Any, **options: Any) -> Array:
    """The array that numpy.genfromtxt reads. It needs NumPy."""
    import numpy

    return asarray(numpy.genfromtxt(fname, *arguments, **options))


def fromfile(file: Any, *arguments: Any, **options: Any) -> Array:
    """The array that numpy.fromfile reads. It needs NumPy."""
    import numpy

    return asarray(numpy.fromfile(file, *arguments, **options))


def tofile(x: Array, /, file: Any, sep: str = "", format: str = "%s") -> None:
    """Write the elements alone, as NumPy's method does. It needs NumPy."""
    x.__array__().tofile(file, sep, format)


def savetxt(fname: Any, X: Array, *arguments: Any, **options: Any) -> None:
    """Write an array as numpy.savetxt does. It needs NumPy."""
    import numpy

    numpy.savetxt(fname, numpy.asarray(as_array(X)), *arguments, **options)
