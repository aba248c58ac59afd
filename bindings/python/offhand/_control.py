"""Devices, files, and what shows how work is done."""

from __future__ import annotations

import os
import sys
from typing import Any, NamedTuple

from . import _core, _dtypes
from ._base import Array, ArrayLike, DeviceLike, MemoryLike, as_device, as_placement
from ._core import Device
from ._dtypes import DType
from ._errors import Error
from ._making import as_operand


class Stats(NamedTuple):
    """Totals for the process, over all devices."""

    kernels_launched: int
    kernels_compiled: int
    bytes_to_device: int
    bytes_to_host: int
    bytes_in_use: int
    peak_bytes: int


def stats() -> Stats:
    """Totals for the process, over all devices."""
    return Stats(*_core.stats())


def plan(*arrays: Array) -> str:
    """The kernels that `eval` would launch, as text."""
    for x in arrays:
        if not isinstance(x, Array):
            raise TypeError(f"plan: takes arrays, but got {type(x).__name__}")
    return _core.plan(arrays)


def set_default_device(device: Device | str, /) -> None:
    """Chooses where new arrays go, for every thread."""
    if (chosen := as_device(device)) is None:
        raise TypeError("set_default_device: needs a device, but got None")
    _core.set_default_device(chosen)


def load(
    path: str | bytes | os.PathLike[Any], /, *, device: DeviceLike = None, memory: MemoryLike = None
) -> Array:
    """The array in a .npy file."""
    with open(os.fspath(path), "rb"):  # for the usual OSError
        try:
            return _core.load(os.fsencode(path), as_placement(device, memory))
        except Error as error:
            if type(error) is not Error:
                raise
            raise ValueError(*error.args) from None


def save(path: str | bytes | os.PathLike[Any], x: ArrayLike, /) -> None:
    """Writes a .npy file to exactly `path`. If it fails, a file that was there is unchanged."""
    source = as_operand(x)
    if source.dtype is _dtypes.bfloat16:
        raise TypeError("save: .npy has no bfloat16; convert with astype('float32')")
    os.stat(os.path.dirname(os.path.abspath(path)))
    if b"\0" in os.fsencode(path):
        raise ValueError("save: a path cannot hold a null byte")
    _core.download(source[None][:0], 0)  # raises its faults, so that what fails below is the file
    if sys.stdout is not None and not getattr(sys.stdout, "closed", False):
        sys.stdout.flush()  # It may be the file.
    try:
        _core.save(os.fsencode(path), source)
    except Error as error:
        if type(error) is not Error:
            raise
        raise OSError(*error.args) from None


def cmake_dir() -> str:
    """The folder of the CMake package that builds an extension module against this copy of Offhand."""
    return os.path.join(os.path.dirname(__file__), "lib", "cmake", "offhand")


class Info:
    """The standard's inspection interface."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> Device:
        return _core.default_device()

    def devices(self) -> tuple[Device, ...]:
        return tuple(_core.devices())

    def default_dtypes(self, *, device: DeviceLike = None) -> dict[str, DType]:
        as_device(device)
        return {
            "real floating": _dtypes.float64,
            "complex floating": _dtypes.complex128,
            "integral": _dtypes.int64,
            "indexing": _dtypes.int64,
        }

    def dtypes(self, *, device: DeviceLike = None, kind: Any = None) -> dict[str, DType]:
        """Those that the standard names, which leaves out the 16-bit floats."""
        as_device(device)
        standard = (dtype for dtype in _dtypes.ALL if dtype not in (_dtypes.float16, _dtypes.bfloat16))
        return {dtype.name: dtype for dtype in standard if kind is None or _dtypes.isdtype(dtype, kind)}


def __array_namespace_info__() -> Info:
    """What the standard lets a program ask about devices, dtypes and capabilities."""
    return Info()
