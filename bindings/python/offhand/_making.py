"""New arrays, and conversions of what a caller passes."""

from __future__ import annotations

import math
import operator
import sys
from collections.abc import Sequence
from numbers import Number as AnyNumber
from typing import Any

from . import _core, _dtypes, _items, _operations, _sharing
from ._base import (
    NUMBERS,
    RELATIONS,
    Array,
    ArrayLike,
    DeviceLike,
    DTypeLike,
    Flat,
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


def is_from_numpy(x: object) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(x, (numpy.ndarray, numpy.generic))


def coerce(x: Any, near: Array | None) -> Any:
    """What the operators make of an operand that is not an Array, a Value or a Python number."""
    if is_from_numpy(x):
        if x.ndim == 0:
            return (x.item(), as_dtype(x.dtype)) if x.dtype.kind not in "OSU" else NotImplemented
    elif isinstance(x, NUMBERS):
        return as_number(x, "operand")
    elif not isinstance(x, (list, tuple, range, Flat)):
        return NotImplemented
    if _core.is_tracing():
        return NotImplemented  # It may become a small array.
    return asarray(x, device=None if near is None else near.device)


def compare_with_other(x: Any, other: Any, relation: int) -> Any:
    """For what is no operand. Left to itself, Python would answer `==` by identity."""
    if isinstance(other, Small) or (isinstance(x, Value) and is_from_numpy(other)):
        return NotImplemented
    name = RELATIONS[relation]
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
    is_host_data = is_from_numpy(x) or not hasattr(x, "__dlpack__")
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


def holds_arrays(x: Any) -> bool:
    """It looks only at the ends, as NumPy can read the others; but that would lose a derivative."""
    if isinstance(x, (list, tuple)) and _core.is_differentiating():
        return any(isinstance(each, Array) or holds_arrays(each) for each in x)
    while isinstance(x, (list, tuple)) and x:
        if any(isinstance(end, Array) for end in (x[0], x[-1])):
            return True
        x = x[0]
    return False


def _unwrapped(x: Any) -> Any:
    """The `__array__` of a ported class gives an Array, which NumPy refuses."""
    if isinstance(x, (list, tuple)):
        return [_unwrapped(each) for each in x]
    return x.__array__() if hasattr(x, "__array__") else x


def _stacked(items: Sequence[Any], wanted: DType | None) -> Array:
    if (whole := _items.gathered(items)) is not None:
        return whole
    if wanted is None or wanted.kind not in "iu":
        return _operations.stack(*items)
    # The items' common type may be float64, which would round 64-bit integers.
    device = next((x.device for x in items if isinstance(x, Array)), None)
    return _operations.stack(
        *(
            asarray(x, wanted, device=None if isinstance(x, Array) or holds_arrays(x) else device)
            for x in items
        )
    )


def _shared_with(obj: Any, device: Device | None, copy: bool | None) -> Array | None:
    """Another library's array, where it lies."""
    if is_from_numpy(obj) or isinstance(obj, (list, tuple, *NUMBERS)):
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


def is_by_columns(order: str | None, like: Any = None) -> bool:
    """Whether NumPy's `order` means column-major. "A" does if `like` is so."""
    if order not in (None, "C", "F", "A", "K", "c", "f", "a", "k"):
        raise ValueError(f"order is 'C', 'F', 'A' or 'K', but got {order!r}")
    return order in ("F", "f") or (order in ("A", "a") and isinstance(like, Array) and like.flags.fnc)


def _in_order(x: Any, order: str | None, copy: bool | None, memory: MemoryLike) -> Any:
    by_columns = is_by_columns(order)
    if not isinstance(x, Array) or _core.is_tracing() or not (by_columns or order in ("C", "c")):
        return x
    if x.flags.f_contiguous if by_columns else x.flags.c_contiguous:
        return x
    if copy is False:
        raise ValueError(f"asarray: copy=False, but strides {x.strides} are not in order {order!r}")
    return (
        _converted(x.T, None, None, True, memory).T if by_columns else _converted(x, None, None, True, memory)
    )


def _device_of(like: Any) -> Device | None:
    return like.device if isinstance(like, Array) else None


def asarray(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: str | None = None,
    *,
    device: DeviceLike = None,
    memory: MemoryLike = None,
    copy: bool | None = None,
    like: Any = None,
) -> Array:
    """An Array as it is, and a copy of anything else, unless `copy=False` asks to share its memory.

    A copy of host data goes to the default device, and one of another library's GPU array stays there.
    """
    x = _as_array(
        a, None if dtype is None else as_dtype(dtype), as_device(device or _device_of(like)), memory, copy
    )
    return x if order is None else _in_order(x, "F" if is_by_columns(order, a) else order, copy, memory)


def _as_array(
    obj: Any, wanted: DType | None, target: Device | None, memory: MemoryLike, copy: bool | None
) -> Array:
    if isinstance(obj, Flat):
        obj = obj.copy()
    if isinstance(obj, Array) and not (_core.is_tracing() and (copy or wanted not in (None, obj.dtype))):
        if _core.is_scalar(obj):  # An element that iteration gave is read-only.
            obj = (
                _core.cast(obj, obj.dtype)
                if hasattr(obj, "_item_of") and not _core.is_tracing()
                else obj[...]
            )
        return _converted(obj, wanted, target, copy, memory)
    if _core.is_tracing():
        return as_small(obj, wanted, bool(copy))  # type: ignore[no-any-return]
    if isinstance(obj, (Value, Small)):
        raise TypeError("asarray: a Value or a small array lives inside a user function; return it from map")
    if (shared := _shared_with(obj, target, copy)) is not None:
        if copy is not False and target is None and shared.device == "cpu":
            target = _core.default_device()
        return _converted(shared, wanted, target, copy is not False, memory)
    if copy is not False and holds_arrays(obj):
        return _converted(_stacked(obj, wanted), wanted, target, None, memory)
    from . import _host

    if copy is False:
        return _converted(_host.borrow(obj), wanted, target, copy, memory)
    try:
        return _host.upload(obj, wanted, as_placement(target, memory))
    except ValueError:
        if not holds_arrays([held := _unwrapped(obj)]):
            raise
    return _as_array(held, wanted, target, memory, True)


def array(
    object: ArrayLike,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
    memory: MemoryLike = None,
    copy: bool | None = True,
    order: str | None = None,
    subok: bool = False,
    ndmin: int = 0,
    like: Any = None,
) -> Array:
    """As `asarray`, but it copies an Array too. New axes go first, until there are `ndmin`."""
    x = asarray(object, dtype, order, device=device, memory=memory, copy=copy, like=like)
    return x[(*[None] * (ndmin - x.ndim), ...)] if ndmin and ndmin > x.ndim else x


def copy(a: ArrayLike, order: str | None = None, subok: bool = False) -> Array:
    """A distinct array with the same elements, which is row-major unless `order` says otherwise."""
    return asarray(a, None, order, copy=True)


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
    shape: Shape,
    dtype: DTypeLike = None,
    order: str | None = None,
    *,
    device: DeviceLike = None,
    memory: MemoryLike = None,
    like: Any = None,
) -> Array:
    """An array whose elements are not set."""
    if _core.is_tracing():
        return zeros(shape, dtype)
    if order is not None and is_by_columns(order):
        return empty(as_integers(shape)[::-1], dtype, device=device, memory=memory, like=like).T
    return _operations.empty(
        as_dtype(dtype, float64), shape, as_placement(device or _device_of(like), memory)
    )


def full(
    shape: Shape,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    order: str | None = None,
    *,
    device: DeviceLike = None,
    memory: MemoryLike = None,
    like: Any = None,
) -> Array:
    """An array of one value, which takes no memory until it is written or evaluated."""
    if _core.is_tracing():
        return filled(as_integers(shape), fill_value, dtype)  # type: ignore[no-any-return]
    if like is not None:
        device = device or _device_of(like)
    if type(fill_value) not in NUMBERS:
        spread = _operations.broadcast_to(asarray(fill_value, dtype, device=device), shape)
        return array(spread, order=order, memory=memory)
    if order is not None and is_by_columns(order):
        return full(as_integers(shape)[::-1], fill_value, dtype, device=device, memory=memory).T
    wanted = type(fill_value) if dtype is None else dtype
    return _operations.full(wanted, shape, fill_value, as_placement(device, memory))


def zeros(
    shape: Shape,
    dtype: DTypeLike = None,
    order: str | None = None,
    *,
    device: DeviceLike = None,
    memory: MemoryLike = None,
    like: Any = None,
) -> Array:
    """An array of zeros."""
    return full(shape, 0.0, dtype, order, device=device, memory=memory, like=like)


def ones(
    shape: Shape,
    dtype: DTypeLike = None,
    order: str | None = None,
    *,
    device: DeviceLike = None,
    memory: MemoryLike = None,
    like: Any = None,
) -> Array:
    """An array of ones."""
    return full(shape, 1.0, dtype, order, device=device, memory=memory, like=like)


def _form_of(
    x: ArrayLike, shape: Shape | None, dtype: DTypeLike, order: str | None
) -> tuple[Shape, DType, str | None]:
    own = getattr(x, "shape", ()) if shape is None else shape
    return own, as_dtype(dtype, x.dtype), "F" if order is not None and is_by_columns(order, x) else None


def empty_like(
    prototype: ArrayLike,
    /,
    dtype: DTypeLike = None,
    order: str | None = None,
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: DeviceLike = None,
    memory: MemoryLike = None,
) -> Array:
    """`empty`, by default with the shape, the type and the device of the prototype."""
    like = as_operand(prototype)
    return empty(*_form_of(like, shape, dtype, order), device=device, memory=memory, like=like)


def full_like(
    a: ArrayLike,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    order: str | None = None,
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: DeviceLike = None,
    memory: MemoryLike = None,
) -> Array:
    """`full`, by default with the shape, the type and the device of `a`."""
    like = as_operand(a)
    shape, dtype, order = _form_of(like, shape, dtype, order)
    return full(shape, fill_value, dtype, order, device=device, memory=memory, like=like)


def zeros_like(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: str | None = None,
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: DeviceLike = None,
    memory: MemoryLike = None,
) -> Array:
    """`zeros`, by default with the shape, the type and the device of `a`."""
    return full_like(a, 0, dtype, order, subok, shape, device=device, memory=memory)


def ones_like(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: str | None = None,
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: DeviceLike = None,
    memory: MemoryLike = None,
) -> Array:
    """`ones`, by default with the shape, the type and the device of `a`."""
    return full_like(a, 1, dtype, order, subok, shape, device=device, memory=memory)


def index(
    shape: Shape, dtype: DTypeLike = None, *, device: DeviceLike = None, memory: MemoryLike = None
) -> Array:
    """0, 1, 2... in row-major order, never stored. With no device, it joins that of what it meets."""
    return _operations.index(as_dtype(dtype, int64), shape, as_placement(device, memory))


def _wraps_round(start: Any, stop: Any, step: Any, dtype: DType) -> bool:
    """NumPy asks only that the first two numbers fit the type."""
    if not (type(start) is type(stop) is type(step) is int and step):
        return False
    limits, run = _dtypes.iinfo(dtype), range(start, stop, step)
    fits = [limits.min <= x <= limits.max for x in (*run[:2], *run[-1:])]
    return fits == [True, True, False]


def arange(
    start: ArrayLike = None,
    stop: ArrayLike = None,
    step: ArrayLike = 1,
    dtype: DTypeLike = None,
    *,
    device: DeviceLike = None,
    memory: MemoryLike = None,
    like: Any = None,
) -> Array:
    """From `start` by `step` to just before `stop`. With no `stop`, from 0 to just before `start`."""
    ends = (0, start) if stop is None else (0 if start is None else start, stop)
    numbers = [as_number(x, "arange") for x in (*ends, 1 if step is None else step)]
    if any(isinstance(x, complex) for x in numbers):
        raise TypeError(f"arange: needs real numbers, but got {numbers}")
    wanted = as_dtype(dtype, _dtypes.result_type(0, *numbers))
    first, last, stride = (x if -(2**63) <= x.real < 2**64 else float(x.real) for x in numbers)
    placement = as_placement(device or _device_of(like), memory)
    if wanted.kind in "iu" and wanted.itemsize < 8 and _wraps_round(first, last, stride, wanted):
        wrapped = _operations.arange(int64, first, last, stride, as_device(device or _device_of(like)))
        return asarray(wrapped, wanted, memory=memory)
    return _operations.arange(wanted, first, last, stride, placement)


def _spaced_numbers(start: Number, stop: Number, num: int, endpoint: bool, device: Device | None) -> Array:
    def spaced(begin: float, end: float) -> Array:
        if 0 < abs(end - begin) < sys.float_info.min:  # The step would underflow.
            return spaced(0, 1) * (end - begin) + begin
        return _operations.linspace(float64, begin, end, num, device, endpoint=endpoint)

    points = spaced(start.real, stop.real)
    if isinstance(start, complex) or isinstance(stop, complex):
        points = _operations.make_complex(points, spaced(start.imag, stop.imag))
    return points


def _spaced_arrays(start: Array, stop: Array, num: int, endpoint: bool) -> Array:
    """Along a new first axis."""
    span, steps = stop - start, num - bool(endpoint)
    positions = index((num, *[1] * span.ndim), "int32" if num < 2**31 else int64)
    counted = positions.astype(_dtypes.real_dtype(span.dtype))
    step = span / max(steps, 1)
    # A step that underflows is made after the multiplication.
    points: Array = _operations.where(step == 0, counted * (1 / max(steps, 1)) * span, counted * step) + start
    return _operations.where(positions == steps, stop, points) if endpoint and steps > 0 else points


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike = None,
    axis: int = 0,
    *,
    device: DeviceLike = None,
    memory: MemoryLike = None,
) -> Any:
    """`num` evenly spaced numbers from `start` to `stop`, which is the last if `endpoint`.

    The ends may be arrays, and the numbers then run along a new `axis`. `retstep` also gives the step.
    """
    count = operator.index(num)
    if _core.is_tracing():
        start, stop = as_number(start, "linspace"), as_number(stop, "linspace")
    if type(start) in NUMBERS and type(stop) in NUMBERS:
        points = _spaced_numbers(start, stop, count, endpoint, as_device(device))
    else:
        near = next((x for x in (start, stop) if isinstance(x, Array)), None)
        ends = [x if type(x) in NUMBERS else as_operand(x, near) for x in (start, stop)]
        working = _dtypes.result_type(*ends, 0.0)
        start, stop = (_core.cast(x, working) for x in ends)
        points = _spaced_arrays(start, stop, count, endpoint)
    if dtype is not None and as_dtype(dtype).kind in "iu":
        points = points // 1
    result = asarray(
        _operations.moveaxis(points, 0, axis) if axis else points, dtype, device=device, memory=memory
    )
    if not retstep:
        return result
    steps = count - bool(endpoint)
    return result, (stop - start) / steps if steps > 0 else math.nan


def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike = None,
    order: str | None = None,
    *,
    device: DeviceLike = None,
    memory: MemoryLike = None,
    like: Any = None,
) -> Array:
    """`N` rows and `M` columns, with ones on diagonal `k` and zeros elsewhere."""
    columns = N if M is None else M
    if _core.is_tracing():
        rows = [[column == row + k for column in range(columns)] for row in range(N)]
        return as_small(rows, as_dtype(dtype, float64))  # type: ignore[no-any-return]
    if is_by_columns(order):
        return eye(columns, N, -k, dtype, device=device, memory=memory, like=like).T
    placement = as_placement(device or _device_of(like), memory)
    return _operations.eye(as_dtype(dtype, float64), N, columns, k, placement)
