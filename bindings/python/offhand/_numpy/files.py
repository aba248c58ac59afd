"""Arrays in files. NumPy and zipfile are imported only by what needs them."""

from __future__ import annotations

import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, TypeAlias

from .. import _core, _dtypes
from .._base import Array, ArrayLike, DeviceLike, MemoryLike, Placement, as_placement
from .._errors import Error
from .._making import as_operand, asarray

__all__ = [
    "frombuffer",
    "fromfile",
    "fromstring",
    "genfromtxt",
    "load",
    "loadtxt",
    "save",
    "savetxt",
    "savez",
    "savez_compressed",
]

File: TypeAlias = str | bytes | os.PathLike[Any] | IO[Any]

_ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06")


@contextmanager
def _raising(kind: type[Exception]) -> Iterator[None]:
    try:
        yield
    except Error as error:
        if type(error) is not Error:
            raise
        raise kind(*error.args) from None


def load(
    file: File,
    mmap_mode: str | None = None,
    allow_pickle: bool = False,
    fix_imports: bool = True,
    encoding: str = "ASCII",
    *,
    device: DeviceLike = None,
    memory: MemoryLike = None,
) -> Any:
    """The array in a .npy file, or a mapping of those in a .npz file. Pickled objects are never loaded."""
    if mmap_mode not in (None, "r", "c"):
        raise ValueError(f"load: the array is a copy, so mmap_mode={mmap_mode!r} would lose writes; use save")
    placement = as_placement(device, memory)
    if not isinstance(file, (str, bytes, os.PathLike)):
        return _load_open(file, placement)
    with open(file, "rb", buffering=0) as opened:  # for the usual OSError
        if stat.S_ISREG(os.fstat(opened.fileno()).st_mode) and opened.read(4) in _ZIP_STARTS:
            from .._files.archives import NpzFile

            return NpzFile(os.fsdecode(file), f'"{os.fsdecode(file)}"', placement)
        with _raising(ValueError):
            return _core.load(os.fsencode(file), placement)


def _expect_binary(file: object, method: str, operation: str) -> None:
    if not hasattr(file, method) or isinstance(file, io.TextIOBase):
        raise TypeError(f"{operation}: needs a path or a file in binary mode, but got {type(file).__name__}")


def _load_open(file: IO[bytes], placement: Placement) -> Any:
    from .._files.archives import NpzFile
    from .._files.streams import read_array, read_up_to

    _expect_binary(file, "read", "load")
    name = f'"{file.name}"' if getattr(file, "name", "") else "the file object"
    if not (start := read_up_to(file, 6)):
        raise EOFError(f"load: no data is left in {name}")
    can_seek = hasattr(file, "seekable") and file.seekable()
    if start.startswith(_ZIP_STARTS):
        return NpzFile(file if can_seek else io.BytesIO(start + file.read()), name, placement)
    size = None
    # Others, such as gzip's, would read all that they hold to find their end.
    if can_seek and isinstance(getattr(file, "raw", file), (io.BytesIO, io.FileIO)):
        here = file.tell()
        size = file.seek(0, os.SEEK_END) - file.seek(here) + len(start)
    try:
        return read_array(file, start, placement, size)
    except ValueError as error:
        raise ValueError(f"load: cannot read {name}: {error}") from None


def _savable(x: ArrayLike, operation: str) -> Array:
    try:
        source = as_operand(x)
    except TypeError as error:
        raise TypeError(f"{operation}: {error}") from None
    if source.dtype is _dtypes.bfloat16:
        raise TypeError(f"{operation}: .npy has no bfloat16; convert with astype('float32')")
    _core.download(source[None][:0], 0)  # raises its faults, so that what fails later is the file
    return source


def save(file: File, arr: ArrayLike, allow_pickle: bool = True) -> None:
    """Writes a .npy file to a file object, or to exactly this path. If that fails, a file that was there is
    unchanged."""
    source = _savable(arr, "save")
    if not isinstance(file, (str, bytes, os.PathLike)):
        from .._files.streams import write_array

        _expect_binary(file, "write", "save")
        return write_array(file, source)
    os.stat(os.path.dirname(os.path.abspath(file)))
    if b"\0" in os.fsencode(file):
        raise ValueError("save: a path cannot hold a null byte")
    if sys.stdout is not None and not getattr(sys.stdout, "closed", False):
        sys.stdout.flush()  # It may be the file.
    with _raising(OSError):
        _core.save(os.fsencode(file), source)


def _save_archive(
    operation: str, file: File, unnamed: tuple[ArrayLike, ...], named: dict[str, ArrayLike]
) -> None:
    from .._files.archives import write_archive
    from .._files.streams import replacing

    numbered = {f"arr_{place}": x for place, x in enumerate(unnamed)}
    if both := numbered.keys() & named:
        raise ValueError(f"{operation}: {min(both)} is also the name of an array that is given by position")
    arrays = {name: _savable(x, f"{operation}: {name}") for name, x in (named | numbered).items()}
    compresses = operation == "savez_compressed"
    if not isinstance(file, (str, bytes, os.PathLike)):
        _expect_binary(file, "write", operation)
        return write_archive(file, arrays, compresses)
    with replacing(os.fsdecode(file).removesuffix(".npz") + ".npz") as path:
        write_archive(path, arrays, compresses)


def savez(file: File, *args: ArrayLike, allow_pickle: bool = True, **kwds: ArrayLike) -> None:
    """Writes arrays to a .npz file, by name or as `arr_0`, `arr_1`... A path gains the suffix."""
    _save_archive("savez", file, args, kwds)


def savez_compressed(file: File, *args: ArrayLike, allow_pickle: bool = True, **kwds: ArrayLike) -> None:
    """The same as `savez`, compressed."""
    _save_archive("savez_compressed", file, args, kwds)


def savetxt(fname: File, X: ArrayLike, *args: Any, **options: Any) -> None:
    """NumPy's, which formats on the host. If it fails, a file that was there is unchanged."""
    import numpy as np

    from .._files.streams import replacing
    from .._host import download_widened

    host = download_widened(X) if isinstance(X, Array) else np.asarray(X)
    if not isinstance(fname, (str, bytes, os.PathLike)):
        return np.savetxt(fname, host, *args, **options)
    with replacing(os.fsdecode(fname)) as path:
        np.savetxt(path, host, *args, **options)


def _read_by_numpy(name: str, device: DeviceLike, *args: Any, **options: Any) -> Any:
    import numpy as np

    def uploaded(host: Any) -> Array:
        if host.dtype.kind not in "biufc":
            raise TypeError(
                f"{name}: an Array holds only numbers of one type, and not {host.dtype}; choose columns with "
                f"usecols, or use numpy.{name} and convert its fields with asarray"
            )
        return asarray(host, device=device)

    read = getattr(np, name)(*args, **options)
    return [uploaded(column) for column in read] if isinstance(read, list) else uploaded(read)


def loadtxt(fname: Any, *args: Any, device: DeviceLike = None, **options: Any) -> Any:
    """NumPy's, which parses on the host."""
    return _read_by_numpy("loadtxt", device, fname, *args, **options)


def genfromtxt(fname: Any, *args: Any, device: DeviceLike = None, **options: Any) -> Any:
    """NumPy's, which parses on the host and fills in what is missing."""
    return _read_by_numpy("genfromtxt", device, fname, *args, **options)


def fromstring(string: str | bytes, *args: Any, device: DeviceLike = None, **options: Any) -> Any:
    """NumPy's, which parses on the host."""
    return _read_by_numpy("fromstring", device, string, *args, **options)


def fromfile(file: File, *args: Any, device: DeviceLike = None, **options: Any) -> Any:
    """NumPy's, which reads raw elements or text on the host."""
    return _read_by_numpy("fromfile", device, file, *args, **options)


def frombuffer(buffer: Any, *args: Any, device: DeviceLike = None, **options: Any) -> Any:
    """A copy of the elements that NumPy's gives. It shares no memory with the buffer."""
    return _read_by_numpy("frombuffer", device, buffer, *args, **options)
