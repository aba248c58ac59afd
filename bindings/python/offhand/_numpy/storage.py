"""How an array lies in memory: its flags, its bytes as another type, and whether two arrays overlap."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

from .. import _core, _operations, _rows
from .._base import Array, ArrayLike, DTypeLike
from .._dtypes import DType, as_dtype, real_dtype, uint8
from .._errors import ShapeError
from .._making import arange, asarray
from .._rows import has_gaps
from .._sharing import is_row_major
from .arguments import checked

__all__ = [
    "asanyarray", "asarray_chkfinite", "ascontiguousarray", "asfortranarray", "isfortran", "may_share_memory",
    "require", "shares_memory",
]  # fmt: skip

_FLAG_LETTERS = {"C": "c_contiguous", "F": "f_contiguous", "W": "writeable", "O": "owndata", "A": "aligned"}


class Flags:
    """NumPy's `flags`, as attributes or by their names in capitals."""

    aligned = True

    def __init__(self, x: Array) -> None:
        self._array = x

    @property
    def c_contiguous(self) -> bool:
        return self._array.size == 0 or (is_row_major(self._array) and not has_gaps(self._array))

    contiguous = c_contiguous

    @property
    def f_contiguous(self) -> bool:
        return Flags(self._array.T).c_contiguous

    fortran = f_contiguous

    @property
    def forc(self) -> bool:
        return self.c_contiguous or self.f_contiguous

    @property
    def fnc(self) -> bool:
        return self.f_contiguous and not self.c_contiguous

    @property
    def owndata(self) -> bool:
        """Whether no other array sees its memory."""
        return _core.is_only_handle(self._array) and not hasattr(self._array, "_row_of")

    @property
    def writeable(self) -> bool:
        if source := getattr(self._array, "_row_of", None):
            return source.write is not None and Flags(source.array).writeable
        return not _core.geometry(self._array)[2]

    @writeable.setter
    def writeable(self, wanted: bool) -> None:
        x = self._array
        if bool(wanted) == self.writeable:
            return
        if hasattr(x, "_row_of") or (wanted and not hasattr(x, "_writable")):
            raise ValueError("flags: whether this view takes writes cannot be changed; take a copy() of it")
        if wanted:
            _core.rebind(x, x._writable.reshape(x.shape))
        else:
            x._writable = x[...]
            _core.rebind(x, _core.read_only(x))

    def __getitem__(self, name: str) -> bool:
        try:
            return bool(getattr(self, _FLAG_LETTERS.get(name, name.lower())))
        except AttributeError:
            raise KeyError(name) from None

    def __setitem__(self, name: str, wanted: bool) -> None:
        if name not in ("W", "WRITEABLE"):
            raise KeyError(name)
        self.writeable = wanted

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Flags) and all(self[letter] == other[letter] for letter in "CFW")

    def __repr__(self) -> str:
        return "".join(f"  {name.upper()} : {self[name]}\n" for name in _FLAG_LETTERS.values())


def _unsigned(size: int) -> DType:
    return as_dtype(f"uint{8 * size}")


def _regrouped(words: Array, wanted: DType) -> Array:
    """Splits or joins unsigned integers along the last axis, with the lowest bits first."""
    narrow, wide = sorted((words.dtype, wanted), key=lambda dtype: dtype.itemsize)
    count = wide.itemsize // narrow.itemsize
    *leading, length = words.shape
    shifts = arange(0, 8 * wide.itemsize, 8 * narrow.itemsize, wide, device=words.device)
    if wanted is narrow:
        return (words[..., None] >> shifts).astype(narrow).reshape(*leading, length * count)
    return (words.reshape(*leading, length // count, count).astype(wide) << shifts).sum(-1, wide)


def reinterpreted(x: Array, dtype: DType) -> Array:
    """A copy of the bytes, as elements of another type."""
    if x.ndim == 0:
        return reinterpreted(x[None], dtype)[0, ...]
    if x.dtype.kind == "c":
        x = _operations.stack(_operations.real(x), _operations.imag(x), axis=-1).reshape(
            *x.shape[:-1], 2 * x.shape[-1]
        )
    x = x.astype(uint8) if x.dtype.kind == "b" else x
    part = uint8 if dtype.kind == "b" else real_dtype(dtype)
    if part.itemsize != x.itemsize:
        x = _regrouped(_operations.bit_cast(x, _unsigned(x.itemsize)), _unsigned(part.itemsize))
    parts: Array = _operations.bit_cast(x, part)
    if dtype.kind == "c":
        parts = _operations.make_complex(parts[..., ::2], parts[..., 1::2])
    return parts != 0 if dtype.kind == "b" else parts


def view_as(x: Array, wanted: DTypeLike) -> Array:
    if not (dtype := DType(wanted)).isnative:
        raise TypeError(f"view: a device has one byte order, but got {wanted!r}; write view(...).byteswap()")
    if dtype is x.dtype:
        return x[...]
    if dtype.itemsize != x.itemsize and (x.ndim == 0 or x.shape[-1] * x.itemsize % dtype.itemsize):
        raise ShapeError(
            f"view: the last axis of {x.dtype} with shape {x.shape} holds no whole number of {dtype}"
        )
    if _core.is_scalar(x):
        return _core.as_scalar(reinterpreted(x, dtype))

    def write(source: Array, changed: Array) -> None:
        source[...] = reinterpreted(changed, source.dtype)

    # A bool keeps only one bit of a byte, so writing it back would change the rest.
    source = _rows.Source(x, lambda now: reinterpreted(now, dtype), None if dtype.kind == "b" else write)
    return _rows.adopt(reinterpreted(x, dtype), source)


def byteswapped(x: Array) -> Array:
    if x.dtype.kind == "c":
        return _operations.make_complex(byteswapped(_operations.real(x)), byteswapped(_operations.imag(x)))
    return reinterpreted(reinterpreted(x[..., None], uint8)[..., ::-1], x.dtype)[..., 0]


def _overlap(name: str, a: ArrayLike, b: ArrayLike, max_work: int) -> bool:
    """NumPy solves for a common element, given layouts at a made-up address that is never read."""
    import numpy as np

    def layout(x: Array) -> Any:
        address = (1 << 32) + _core.offset_of(x)
        interface = {"version": 3, "typestr": "|u1", "data": (address, True), "shape": x.shape}
        return np.asarray(SimpleNamespace(__array_interface__=interface | {"strides": _core.geometry(x)[1]}))

    while hasattr(a, "_row_of"):
        a = a._row_of.array
    while hasattr(b, "_row_of"):
        b = b._row_of.array
    if not (isinstance(a, Array) and isinstance(b, Array)) or _core.geometry(a)[0] != _core.geometry(b)[0]:
        return False
    return bool(getattr(np, name)(layout(a), layout(b), max_work))


def shares_memory(a: ArrayLike, b: ArrayLike, /, max_work: int = -1) -> bool:
    """Whether they are views of one Array, with an element in common."""
    return _overlap("shares_memory", a, b, max_work)


def may_share_memory(a: ArrayLike, b: ArrayLike, /, max_work: int = 0) -> bool:
    """Whether they are views of one Array, whose bounds overlap."""
    return _overlap("may_share_memory", a, b, max_work)


def isfortran(a: Array) -> bool:
    """Whether it is column-major and not also row-major."""
    return Flags(a).fnc


asanyarray = asarray


def ascontiguousarray(a: ArrayLike, dtype: DTypeLike = None, *, like: Any = None) -> Array:
    """A row-major array with at least one axis, which is `a` if that is one."""
    x = asarray(a, dtype, "C", like=like)
    return x if getattr(x, "ndim", 1) else x[None]


def asfortranarray(a: ArrayLike, dtype: DTypeLike = None, *, like: Any = None) -> Array:
    """A column-major array with at least one axis, which is `a` if that is one."""
    x = asarray(a, dtype, "F", like=like)
    return x if getattr(x, "ndim", 1) else x[None]


def asarray_chkfinite(a: ArrayLike, dtype: DTypeLike = None, order: str | None = None) -> Array:
    """`asarray`, which waits to see that no element is infinite or NaN."""
    x = asarray(a, dtype, order)
    return checked(
        x, _operations.isfinite(x), "asarray_chkfinite: the array has infinities or NaN", ValueError
    )


def require(a: ArrayLike, dtype: DTypeLike = None, requirements: Any = None, *, like: Any = None) -> Array:
    """`a`, or a copy that has the flags that `requirements` names."""
    letters = {name[0].upper() for name in requirements or ()}
    if not letters <= {*_FLAG_LETTERS, "E"} or {"C", "F"} <= letters:
        raise ValueError(f"require: takes A, E, O, W and one of C and F, but got {requirements!r}")
    order = "F" if "F" in letters else "C" if "C" in letters else None
    x = asarray(a, dtype, order, like=like)
    return x if all(Flags(x)[letter] for letter in letters - {"E"}) else asarray(x, None, order, copy=True)
