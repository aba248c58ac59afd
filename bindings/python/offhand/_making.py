"""New arrays, and conversions of what a caller passes."""

from __future__ import annotations

import operator
import sys
from collections.abc import Sequence
from numbers import Number as AnyNumber
from typing import Any

from . import _core, _dtypes, _operations, _sharing
from ._base import (
    NUMBERS,
    Array,
    ArrayLike,
    DeviceLike,
    DTypeLike,
    MemoryLike,
    Number,
    Shape,
    Small,
    Value,
    as_device,
    as_integers,
    as_placement,
)
from ._core import Device
from ._dtypes import DType, as_dtype, float64, int64, warn_of_complex
from ._small.array import as_small, filled

_RELATIONS = ("lt", "le", "eq", "ne", "gt", "ge")  # in the order of Python's C API


def _is_from_numpy(x: object) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(x, (numpy.ndarray, numpy.generic))


def coerce(x: Any, near: Array | None) -> Any:
    """What the operators make of an operand that is not an Array, a Value or a Python number."""
    if _is_from_numpy(x):
        if x.ndim == 0:
            return (x.item(), as_dtype(x.dtype)) if x.dtype.kind not in "OSU" else NotImplemented
    elif isinstance(x, NUMBERS):
        return as_number(x, "operand")
    elif not isinstance(x, (list, tuple, range)):
        return NotImplemented
    if _core.is_tracing():
        return NotImplemented  # It may become a small array.
    return asarray(x, device=None if near is None else near.device)


def compare_with_other(x: Any, other: Any, relation: int) -> Any:
    """For what is no operand. Left to itself, Python would answer `==` by identity."""
    if isinstance(other, Small) or (isinstance(x, Value) and _is_from_numpy(other)):
        return NotImplemented
    name = _RELATIONS[relation]
    is_array = hasattr(other, "__array__") or hasattr(other, "__dlpack__") or isinstance(other, Sequence)
    has_own_dispatch = hasattr(other, "__array_ufunc__") and not hasattr(other, "__pandas_priority__")
    if isinstance(x, Array) and is_array and not (has_own_dispatch or isinstance(other, (str, bytes))):
        return getattr(operator, name)(x, as_operand(other, x))
    if name not in ("eq", "ne"):
        return NotImplemented
    if isinstance(other, AnyNumber) or not isinstance(x, Array):
        raise TypeError(f"cannot compare with a {type(other).__name__}; convert it to a float or an Array")
    answer = getattr(type(other), f"__{name}__")(other, x)
    if answer is not NotImplemented:
        return answer
    return _core.as_scalar(full(x.shape, name == "ne", device=x.device))


def as_operand(x: ArrayLike, near: Array | None = None) -> Array:
    """An array as it is. Anything else is copied, to the device of `near` if it is host data."""
    if isinstance(x, Array):
        return x
    is_host_data = _is_from_numpy(x) or not hasattr(x, "__dlpack__")
    return asarray(x, device=near.device if near is not None and is_host_data else None)


def as_operands(*given: ArrayLike) -> list[Array]:
    near = next((x for x in given if isinstance(x, Array)), None)
    return [as_operand(x, near) for x in given]


def as_number(x: Any, operation: str) -> Number:
    """A Python number, from one, a NumPy scalar or a 0-d array."""
    number = x.item() if getattr(x, "ndim", None) == 0 else x
    for kind in NUMBERS:
        if isinstance(number, kind):
            return kind(number)  # type: ignore[arg-type]
    raise TypeError(f"{operation}: needs a number, but got {type(x).__name__}")


def _holds_arrays(x: Any) -> bool:
    while isinstance(x, (list, tuple)) and x:
        if any(isinstance(end, Array) for end in (x[0], x[-1])):
            return True
        x = x[0]
    return False


def _shared_with(obj: Any, device: Device | None, copy: bool | None) -> Array | None:
    """Another library's array, where it lies."""
    if _is_from_numpy(obj) or isinstance(obj, (list, tuple, *NUMBERS)):
        return None
    if hasattr(obj, "__dlpack__"):
        return _sharing.borrow_dlpack(obj, device, False if copy is False else None)
    return _sharing.borrow_cuda_interface(obj) if hasattr(obj, "__cuda_array_interface__") else None


def _converted(
    x: Array, dtype: DType | None, device: Device | None, copy: bool | None, memory: MemoryLike = None
) -> Array:
    retyped = dtype is not None and dtype is not x.dtype
    moved = device is not None and device != x.device
    if retyped:
        warn_of_complex(x.dtype, dtype or x.dtype)
    if memory is not None and (moved or retyped or copy or memory != x.memory):
        placement = as_placement(device, memory)
        if copy is False:
            raise ValueError(f"asarray: copy=False, but putting it in {memory} memory makes a copy")
        return _operations.to(_core.cast(x, dtype or x.dtype) if retyped else x, placement)
    if copy is False and (retyped or moved):
        raise ValueError(
            f"asarray: copy=False, but {x.dtype} on {x.device} cannot be seen as {dtype or x.dtype} on "
            f"{device or x.device}"
        )
    if moved:
        x = _operations.to(x, device or x.device)
    return _core.cast(x, dtype or x.dtype) if retyped or (copy and not moved) else x


def asarray(
    obj: ArrayLike,
    /,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
    memory: MemoryLike = None,
    copy: bool | None = None,
) -> Array:
    """An Array as it is, and a copy of anything else, unless `copy=False` asks to share its memory.

    A copy of host data goes to the default device, and one of another library's GPU array stays there.
    """
    wanted = None if dtype is None else as_dtype(dtype)
    target = as_device(device)
    if isinstance(obj, Array) and not (_core.is_tracing() and (copy or wanted not in (None, obj.dtype))):
        return _converted(obj[...] if _core.is_scalar(obj) else obj, wanted, target, copy, memory)
    if _core.is_tracing():
        return as_small(obj, wanted, bool(copy))  # type: ignore[no-any-return]
    if isinstance(obj, (Value, Small)):
        raise TypeError("asarray: a Value or a small array lives inside a user function; return it from map")
    if (shared := _shared_with(obj, target, copy)) is not None:
        if copy is not False and target is None and shared.device == "cpu":
            target = _core.default_device()
        return _converted(shared, wanted, target, copy is not False, memory)
    if copy is not False and _holds_arrays(obj):
        return _converted(_operations.stack(*obj), wanted, target, None, memory)
    from . import _host

    if copy is False:
        return _converted(_host.borrow(obj), wanted, target, copy, memory)
    return _host.upload(obj, wanted, as_placement(target, memory))


def array(
    obj: ArrayLike,
    /,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
    memory: MemoryLike = None,
    copy: bool | None = True,
) -> Array:
    """As `asarray`, but it copies an Array too."""
    return asarray(obj, dtype, device=device, memory=memory, copy=copy)


def copy(x: ArrayLike, /) -> Array:
    """A distinct row-major array with the same elements."""
    return asarray(x, copy=True)


def astype(x: ArrayLike, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike = None) -> Array:
    """The elements, converted. Float to integer saturates, and NaN gives 0."""
    if isinstance(x, (Value, Small)):
        return cast(x, dtype)  # type: ignore[no-any-return]
    source = as_operand(x)
    result = _converted(source, as_dtype(dtype), as_device(device), copy or None)
    return _core.as_scalar(result) if _core.is_scalar(source) else result


def cast(x: Any, dtype: DTypeLike, /) -> Any:
    """An Array, a Value or a number, converted."""
    wanted = as_dtype(dtype)
    result = as_small(x, wanted, True) if isinstance(x, Small) else _core.cast(x, wanted)
    warn_of_complex(_dtypes.result_type(x) if hasattr(x, "dtype") or type(x) in NUMBERS else wanted, wanted)
    return result


def empty(
    shape: Shape, dtype: DTypeLike = None, *, device: DeviceLike = None, memory: MemoryLike = None
) -> Array:
    """An array whose elements are not set."""
    if _core.is_tracing():
        return zeros(shape, dtype)
    return _operations.empty(as_dtype(dtype, float64), shape, as_placement(device, memory))


def full(
    shape: Shape,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
    memory: MemoryLike = None,
) -> Array:
    """An array of one value, which takes no memory until it is written or evaluated."""
    if _core.is_tracing():
        return filled(as_integers(shape), fill_value, dtype)  # type: ignore[no-any-return]
    if type(fill_value) not in NUMBERS:
        return array(
            _operations.broadcast_to(asarray(fill_value, dtype, device=device), shape), memory=memory
        )
    wanted = type(fill_value) if dtype is None else dtype
    return _operations.full(wanted, shape, fill_value, as_placement(device, memory))


def zeros(
    shape: Shape, dtype: DTypeLike = None, *, device: DeviceLike = None, memory: MemoryLike = None
) -> Array:
    """An array of zeros."""
    return full(shape, 0.0, dtype, device=device, memory=memory)


def ones(
    shape: Shape, dtype: DTypeLike = None, *, device: DeviceLike = None, memory: MemoryLike = None
) -> Array:
    """An array of ones."""
    return full(shape, 1.0, dtype, device=device, memory=memory)


def _device_of(like: Any) -> Device | None:
    return like.device if isinstance(like, Array) else None


def empty_like(
    x: ArrayLike, /, dtype: DTypeLike = None, *, device: DeviceLike = None, memory: MemoryLike = None
) -> Array:
    """`empty`, with the shape of `x` and by default its type and device."""
    like = as_operand(x)
    return empty(like.shape, as_dtype(dtype, like.dtype), device=device or _device_of(like), memory=memory)


def full_like(
    x: ArrayLike,
    /,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
    memory: MemoryLike = None,
) -> Array:
    """`full`, with the shape of `x` and by default its type and device."""
    like = as_operand(x)
    return full(
        getattr(like, "shape", ()),
        fill_value,
        as_dtype(dtype, like.dtype),
        device=device or _device_of(like),
        memory=memory,
    )


def zeros_like(
    x: ArrayLike, /, dtype: DTypeLike = None, *, device: DeviceLike = None, memory: MemoryLike = None
) -> Array:
    """`zeros`, with the shape of `x` and by default its type and device."""
    return full_like(x, 0, dtype, device=device, memory=memory)


def ones_like(
    x: ArrayLike, /, dtype: DTypeLike = None, *, device: DeviceLike = None, memory: MemoryLike = None
) -> Array:
    """`ones`, with the shape of `x` and by default its type and device."""
    return full_like(x, 1, dtype, device=device, memory=memory)


def index(
    shape: Shape, dtype: DTypeLike = None, *, device: DeviceLike = None, memory: MemoryLike = None
) -> Array:
    """0, 1, 2... in row-major order, never stored. With no device, it joins that of what it meets."""
    return _operations.index(as_dtype(dtype, int64), shape, as_placement(device, memory))


def arange(
    start: ArrayLike,
    /,
    stop: ArrayLike = None,
    step: ArrayLike = 1,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
    memory: MemoryLike = None,
) -> Array:
    """From `start` by `step` to just before `stop`. With no `stop`, from 0 to just before `start`."""
    numbers = [as_number(x, "arange") for x in ((0, start, step) if stop is None else (start, stop, step))]
    if any(isinstance(x, complex) for x in numbers):
        raise TypeError(f"arange: needs real numbers, but got {numbers}")
    wanted = as_dtype(dtype, _dtypes.result_type(0, *numbers))
    first, last, stride = (x if -(2**63) <= x.real < 2**64 else float(x.real) for x in numbers)
    return _operations.arange(wanted, first, last, stride, as_placement(device, memory))


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    /,
    num: int = 50,
    endpoint: bool = True,
    *,
    dtype: DTypeLike = None,
    device: DeviceLike = None,
    memory: MemoryLike = None,
) -> Array:
    """`num` evenly spaced numbers from `start` to `stop`, which is the last if `endpoint`."""
    first, last = as_number(start, "linspace"), as_number(stop, "linspace")
    is_complex = isinstance(first, complex) or isinstance(last, complex)
    wanted = as_dtype(dtype, _dtypes.complex128 if is_complex else float64)

    def spaced(begin: float, end: float) -> Array:
        return _operations.linspace(float64, begin, end, num, as_device(device), endpoint=endpoint)

    points = spaced(first.real, last.real)
    if is_complex:
        points = _operations.make_complex(points, spaced(first.imag, last.imag))
    elif wanted.kind in "iu":
        points = points // 1
    return asarray(points, wanted, memory=memory)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    k: int = 0,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
    memory: MemoryLike = None,
) -> Array:
    """Ones on diagonal `k`, and zeros elsewhere."""
    columns = n_rows if n_cols is None else n_cols
    if _core.is_tracing():
        rows = [[column == row + k for column in range(columns)] for row in range(n_rows)]
        return as_small(rows, as_dtype(dtype, float64))  # type: ignore[no-any-return]
    return _operations.eye(as_dtype(dtype, float64), n_rows, columns, k, as_placement(device, memory))
