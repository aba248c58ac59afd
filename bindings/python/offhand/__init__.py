"""Arrays that stay on the GPU, with NumPy's interface, and your own functions run over them as kernels.

>>> import offhand as oh
>>> a = oh.arange(4.0)
>>> oh.map(lambda x: x * x + 1, a).tolist()
[1.0, 2.0, 5.0, 10.0]
"""

# ruff: noqa: I001, RUF022
from importlib import import_module as _import_module
from math import e, inf, nan, pi
from typing import TYPE_CHECKING as _TYPE_CHECKING

# fmt: off
from . import _core, _errors, _operations, _start
from ._array import Array
from ._control import (
    Profile, Stats, __array_namespace_info__, cmake_dir, eval, plan, profile, set_default_device, stats,
)
from ._core import Device, default_device, devices, sync
from ._dtypes import (
    DType, bfloat16, bool, can_cast, complex128, complex64, finfo, float16, float32, float64, iinfo, int16,
    int32, int64, int8, isdtype, result_type, uint16, uint32, uint64, uint8,
)
from ._errors import DeviceError, Error, IndexError, OutOfMemory, ShapeError
from ._functions.atomics import atomic_add, atomic_compare_exchange, atomic_exchange, atomic_max, atomic_min
from ._functions.control_flow import break_if, continue_if, dispatch, loop, loop_while, return_if, when
from ._functions.iteration import iterate, iterate_while
from ._functions.tracing import check, for_each, map, print, reduce, scan
from ._functions.values import Local, Value
from ._indexing import bincount, scatter, scatter_add, scatter_max, scatter_min, take, take_along_axis
from ._making import (
    arange, array, asarray, astype, cast, copy, empty, empty_like, eye, full, full_like, index, linspace,
    ones, ones_like, zeros, zeros_like,
)
from ._memory import Residency, Stream, advise, prefetch, residency
from ._numpy import elementwise as _elementwise, manipulation as _manipulation, reductions as _reductions
from ._numpy import ufuncs as _ufuncs
from ._numpy.elementwise import *  # noqa: F403
from ._numpy.manipulation import *  # noqa: F403
from ._numpy.reductions import *  # noqa: F403
from ._numpy.ufuncs import *  # noqa: F403
from ._operations import *  # noqa: F403
from ._gradients import stop_gradient
from ._searching import argsort, searchsorted, sort, unique_all, unique_counts, unique_inverse
from ._sharing import from_dlpack
from ._small.elements import matrices, vectors

if _TYPE_CHECKING:
    from . import exceptions as exceptions, lib as lib, testing as testing, typing as typing
    from . import fft, linalg, random
    from ._numpy.on_demand import *  # noqa: F403

__all__ = [
    "Array", "DType", "Device", "DeviceError", "Error", "IndexError", "Local", "OutOfMemory", "Profile",
    "Residency", "ShapeError", "Stats", "Stream", "Value", "__array_namespace_info__", "advise", "arange",
    "argsort", "array", "asarray", "astype", "atomic_add", "atomic_compare_exchange", "atomic_exchange",
    "atomic_max", "atomic_min", "bfloat16", "bincount", "bool", "break_if", "can_cast", "cast", "check",
    "cmake_dir", "complex128", "complex64", "continue_if", "copy", "default_device", "devices", "dispatch",
    "e", "empty", "empty_like", "eval", "eye", "fft", "finfo", "float16", "float32", "float64", "for_each",
    "from_dlpack", "full", "full_like", "iinfo", "index", "inf", "int16", "int32", "int64", "int8", "isdtype",
    "iterate", "iterate_while", "linalg", "linspace", "loop", "loop_while", "map", "matrices", "nan",
    "ndarray", "newaxis", "ones", "ones_like", "pi", "plan", "prefetch", "print", "profile", "random",
    "reduce", "residency", "result_type", "return_if", "scan", "scatter", "scatter_add", "scatter_max",
    "scatter_min", "searchsorted", "set_default_device", "sort", "stats", "stop_gradient", "sync", "take",
    "take_along_axis", "uint16", "uint32", "uint64", "uint8", "unique_all", "unique_counts", "unique_inverse",
    "vectors", "when", "zeros", "zeros_like",
]
__all__ += _elementwise.__all__
__all__ += _manipulation.__all__
__all__ += _operations.__all__
__all__ += _reductions.__all__
__all__ += _ufuncs.__all__
# fmt: on

__version__ = _core.version
__array_api_version__ = "2025.12"

newaxis = None
ndarray = Array

_SUBMODULES = ("exceptions", "fft", "lib", "linalg", "random", "testing", "typing")
_AT_START = globals().pop("__all__")  # The whole list needs the names that are imported on demand.


def _publish(names: dict[str, object]) -> None:
    globals().update(names)
    for public in names.values():
        # Tracebacks and help show the name that a program would write.
        if isinstance(public, type) and public.__module__.startswith("offhand._"):
            public.__module__ = __name__


def _import_the_rest() -> None:
    if "__all__" not in globals():
        rest = vars(_import_module("._numpy.on_demand", __name__))
        names = {name: x for name, x in rest.items() if not name.startswith("_")}
        _publish(names)
        globals()["__all__"] = sorted({*_AT_START, *names})


def _find(name: str) -> object:
    if name in _SUBMODULES:
        return _import_module(f".{name}", __name__)
    if name == "LinAlgError":
        return _errors.LinAlgError
    if name == "__all__" or not name.startswith("_"):
        _import_the_rest()
        if name in globals():
            return globals()[name]
        raise _import_module("._numpy.absent", __name__).error_for(name)
    raise AttributeError(f"module 'offhand' has no attribute {name!r}")


def __dir__() -> list[str]:
    _import_the_rest()
    return sorted({*globals(), *_SUBMODULES})


if _TYPE_CHECKING:
    LinAlgError: type[Error]
else:
    __getattr__ = _find

_publish({name: globals()[name] for name in _AT_START if name not in _SUBMODULES})
_start.start()
