"""The array. Its operators, simple subscripts and basic attributes are in the compiled base."""

from __future__ import annotations

import math
import operator
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from types import ModuleType
from typing import TYPE_CHECKING, Any

from . import _core, _indexing, _items, _making, _operations, _rows, _searching, _sharing, _temporaries
from ._base import (
    PICKLE_VERSION,
    ArrayLike,
    DeviceLike,
    DTypeLike,
    Memory,
    MemoryLike,
    Shape,
    Value,
    as_integers,
    as_placement,
    namespace,
)
from ._core import operations as _bound
from ._dtypes import as_dtype
from ._ecosystem import aliasing
from ._errors import Error, ShapeError
from ._gradients.reads import detached
from ._numpy import arguments, dispatch, elements, elementwise, manipulation, products, reductions, storage

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from numpy.typing import NDArray

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")

_STRUCT_FORMATS = {
    "bool": "?",
    "int8": "b",
    "int16": "h",
    "int32": "i",
    "int64": "q",
    "uint8": "B",
    "uint16": "H",
    "uint32": "I",
    "uint64": "Q",
    "float16": "e",
    "float32": "f",
    "float64": "d",
    "complex64": "ff",
    "complex128": "dd",
}


def _one_or_all(given: tuple[Any, ...]) -> Any:
    """NumPy's methods take `(2, 3)` or `2, 3`."""
    return given[0] if len(given) == 1 else given


def _on_demand(name: str) -> Callable[..., Any]:
    """A method for one of the functions that are imported when they are first used."""

    def method(self: Array, /, *given: Any, **options: Any) -> Any:
        return getattr(namespace(), name)(self, *given, **options)

    method.__name__, method.__doc__ = name, f"See `offhand.{name}`."
    return method


def _absent(name: str, advice: str) -> property:
    def refuse(_: Array) -> None:
        raise AttributeError(f"an Offhand array has no {name!r}: {advice}")

    return property(refuse)


class Array(_core.ArrayBase):
    """An array on a device. Make one with `asarray`, `zeros` and the like.

    New values are computed when they are needed, and the result is always what running each line in turn
    would give.
    """

    __slots__ = ("__weakref__", "_answer", "_item_of", "_line_of", "_loan", "_row_of", "_writable")
    _item_of: tuple[_items.Block, int]  # of an element that iteration gave
    _answer: tuple[Callable[[], bool | None], int]  # of a comparison with such an element
    _line_of: tuple[elements.Lines, int]  # of a row that iteration gave
    _writable: Array  # what it was before `flags.writeable` was cleared
    _row_of: _rows.Source
    _loan: _sharing.Loan

    def __new__(cls, shape: Shape, dtype: DTypeLike = None, *, order: str | None = None) -> Array:
        return _making.empty(shape, dtype, order)

    def __class_getitem__(cls, _: Any) -> Any:
        return cls

    _follow = _rows.follow
    _of_elements = _items.note_comparison
    _get = _indexing.get_item
    _set = _indexing.set_item

    all = reductions.all
    any = reductions.any
    argmax = reductions.argmax
    argmin = reductions.argmin
    argpartition = _on_demand("argpartition")
    argsort = _searching.argsort
    clip = elementwise.clip
    cumprod = reductions.cumprod
    cumsum = reductions.cumsum
    diagonal = _on_demand("diagonal")
    dot = products.dot
    max = reductions.max
    mean = reductions.mean
    min = reductions.min
    nonzero = _operations.nonzero
    prod = reductions.prod
    ravel = manipulation.ravel
    repeat = manipulation.repeat
    round = elementwise.round
    searchsorted = _searching.searchsorted
    squeeze = _operations.squeeze
    std = reductions.std
    sum = reductions.sum
    swapaxes = manipulation.swapaxes
    take = _indexing.take
    trace = _on_demand("trace")
    var = reductions.var

    base = _absent("base", "a view does not keep its source; ask offhand.shares_memory")
    ctypes = _absent("ctypes", "its memory may move; lend it with DLPack, or write numpy.asarray(x)")
    data = _absent("data", "its memory may move; lend it with DLPack, or write numpy.asarray(x)")
    getfield = _absent("getfield", "a device holds no records; use view(dtype)")
    setfield = _absent("setfield", "a device holds no records; use view(dtype)")

    @property
    def T(self) -> Array:
        """A view with the axes reversed."""
        return _operations.transpose(self)

    @property
    def mT(self) -> Array:
        """A view with the last two axes swapped."""
        return _operations.matrix_transpose(self)

    def _set_real(self, x: ArrayLike) -> None:
        self[...] = _operations.make_complex(x, _operations.imag(self)) if self.dtype.kind == "c" else x

    def _set_imag(self, x: ArrayLike) -> None:
        if self.dtype.kind != "c":
            raise TypeError(f"an array of {self.dtype} has no imaginary part to set")
        self[...] = _operations.make_complex(_operations.real(self), x)

    real = _temporaries.Part(lambda x: _operations.real(x) if x.dtype.kind == "c" else x[...], _set_real)
    imag = _temporaries.Part(_operations.imag, _set_imag, is_always_copy=True)

    @property
    def flat(self) -> elements.flatiter:
        """The elements in row-major order, to iterate over, to index and to assign to."""
        return elements.flatiter(self)

    @flat.setter
    def flat(self, x: ArrayLike) -> None:
        self.flat[:] = x

    @property
    def flags(self) -> storage.Flags:
        """Whether it is `c_contiguous`, `f_contiguous` and `writeable`."""
        return storage.Flags(self)

    def setflags(self, write: bool | None = None) -> None:
        """Sets `flags.writeable`."""
        if write is not None:
            self.flags.writeable = write

    def view(self, dtype: DTypeLike = None, type: Any = None) -> Array:
        """A view of the same bytes, as elements of a type. If its size differs, so does the last axis."""
        return self[...] if dtype is None or dtype is Array else storage.view_as(self, dtype)

    def byteswap(self, inplace: bool = False) -> Array:
        """The elements with their bytes reversed."""
        return arguments.into(self if inplace else None, storage.byteswapped(self))

    def astype(
        self,
        dtype: DTypeLike,
        order: str | None = None,
        casting: str = "unsafe",
        subok: bool = True,
        copy: bool = True,
        *,
        device: DeviceLike = None,
    ) -> Array:
        """See `offhand.astype`."""
        if casting != "unsafe":
            arguments.expect_castable(self.dtype, as_dtype(dtype), casting, "astype")
        result = _making.astype(self, dtype, copy=copy, device=device)
        return result if order is None else _making.asarray(result, None, order)

    def choose(self, *choices: ArrayLike, out: Any = None, mode: str = "raise") -> Any:
        """See `offhand.choose`."""
        return namespace().choose(self, _one_or_all(choices), out, mode)

    def compress(self, condition: ArrayLike, axis: int | None = None, out: Any = None) -> Any:
        """See `offhand.compress`."""
        return namespace().compress(condition, self, axis, out)

    @property
    def itemsize(self) -> int:
        """The bytes of one element."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes of all elements."""
        return self.size * self.itemsize

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes between neighbours along each axis."""
        return tuple(stride * self.itemsize for stride in _core.geometry(self)[1])

    def reshape(self, *shape: Any, order: str | None = "C", copy: bool | None = None) -> Array:
        """See `offhand.reshape`."""
        return manipulation.reshape(self, _one_or_all(shape), order, copy=copy)

    def _set_shape(self, shape: Shape) -> None:
        view = self.reshape(shape)
        if hasattr(self, "_row_of") or _core.geometry(view)[0] != _core.geometry(self)[0]:
            raise AttributeError(f"this view cannot take shape {view.shape} in place; use reshape")
        _core.rebind(self, view)

    def resize(self, *new_shape: Any, refcheck: bool = True) -> None:
        """Gives it another shape in place. The elements are cut, or followed by zeros."""
        shape = as_integers(_one_or_all(new_shape)) if new_shape else self.shape
        if min(shape, default=0) < 0:
            raise ShapeError(f"resize: extents cannot be negative, but are {shape}")
        if (size := math.prod(shape)) == self.size:
            return self._set_shape(shape)
        if hasattr(self, "_row_of") or (refcheck and not _core.is_only_handle(self)):
            raise ValueError(
                "resize: another array sees these elements, and would not follow; use offhand.resize"
            )
        for stale in ("_answer", "_item_of", "_line_of"):
            if hasattr(self, stale):
                delattr(self, stale)
        _core.rebind(self, _operations.pad(self.ravel()[:size], 0, max(size - self.size, 0)).reshape(shape))

    def transpose(self, *axes: Any) -> Array:
        """See `offhand.permute_dims`."""
        return manipulation.permute_dims(self, _one_or_all(axes) if axes else None)

    def flatten(self, order: str | None = "C") -> Array:
        """A copy with one axis."""
        return self.copy().ravel() if order == "C" else self.ravel(order).copy()

    def conj(self, out: Any = None, /) -> Array:
        """The complex conjugates."""
        return arguments.into(out, _operations.conj(self))

    conjugate = conj

    def copy(self, order: str | None = "C") -> Array:
        """See `offhand.copy`."""
        if order != "C" and _making.is_by_columns(order, self):
            return self.T.copy().T
        result: Array = _core.cast(self, self.dtype)
        return _core.as_scalar(result) if _core.is_scalar(self) else result

    @property
    def memory(self) -> Memory:
        """The kind of memory that it is in."""
        return _core.memory_of(self)

    def to(self, device: DeviceLike = None, /, *, memory: MemoryLike = None) -> Array:
        """A copy on `device`, in a kind of memory. Given only a kind, it stays on its own device."""
        return _operations.to(self, as_placement(device, memory) or _core.default_device())

    def to_device(self, device: DeviceLike, /, *, stream: None = None) -> Array:
        """This array if it is on `device`, else a copy there."""
        if stream is not None:
            raise ValueError("to_device: Offhand orders its own work, and takes no stream")
        return _making.asarray(self, device=device)

    def assign(self, x: ArrayLike, /) -> None:
        """`self[...] = x`."""
        if sys.getrefcount(self) <= _temporaries.IN_PARAMETER:
            _temporaries.refuse_write(self)
        self[...] = x

    fill = assign

    def put(self, indices: ArrayLike, values: ArrayLike, mode: str = "raise") -> None:
        """See `offhand.put`."""
        if sys.getrefcount(self) <= _temporaries.IN_PARAMETER:
            _temporaries.refuse_write(self)
        namespace().put(self, indices, values, mode)

    def partition(self, kth: Any, axis: int = -1, kind: str = "introselect", order: None = None) -> None:
        """Partitions in place."""
        if sys.getrefcount(self) <= _temporaries.IN_PARAMETER:
            _temporaries.refuse_write(self)
        self[...] = namespace().partition(self, kth, operator.index(axis), kind, order)

    def sort(
        self, axis: int = -1, kind: str | None = None, order: None = None, *, stable: bool | None = True
    ) -> None:
        """Sorts in place."""
        if sys.getrefcount(self) <= _temporaries.IN_PARAMETER:
            _temporaries.refuse_write(self)
        self[...] = _searching.sort(self, operator.index(axis), kind, order)

    def at(self, *indices: Value | int) -> Value:
        """Inside a user function: an element, as a place that `assign` stores to."""
        return _core.load_at(self, indices)._as_place(self)

    def item(self, *position: Any) -> Any:
        """Waits for the only element, or the one at a position, and gives it as a Python number."""
        if position:
            where = _one_or_all(position)
            return (self[where] if isinstance(where, tuple) else self.ravel()[where]).item()
        if _core.may_be_known(self):  # Asking for an unset slot takes longer than the read.
            if (item := getattr(self, "_item_of", None)) is not None:
                return item[0].host.item(item[1])
            if (answer := _items.known_answer(self)) is not None:
                return answer
        bits = _core.item_bytes(self)
        if self.dtype.name == "bfloat16":
            return struct.unpack("<f", b"\0\0" + bits)[0]
        parts = struct.unpack(_STRUCT_FORMATS[self.dtype.name], bits)
        return complex(*parts) if len(parts) == 2 else parts[0]

    def tolist(self) -> Any:
        """Waits for the elements, and gives them as nested lists."""
        from . import _host

        return _host.download_widened(self).tolist()

    def to_numpy(self) -> NDArray[Any]:
        """Waits for the elements, and gives a NumPy copy. Matplotlib looks for this name."""
        return self.__array__()

    def tobytes(self, order: str | None = "C") -> bytes:
        """Waits for the elements, and gives their bytes, by default in row-major order."""
        from . import _host

        return _host.pack(self.T if _making.is_by_columns(order, self) else self).tobytes()

    def tofile(self, fid: Any, /, sep: str = "", format: str = "%s") -> None:
        """Waits for the elements, and writes their bytes to a file; or with a separator, their text."""
        from . import _host

        (_host.download_widened(self) if sep else _host.pack(self)).tofile(fid, sep, format)

    def dumps(self) -> bytes:
        """Its pickle."""
        import pickle

        return pickle.dumps(self)

    def dump(self, file: Any) -> None:
        """Writes its pickle to a path or an open file."""
        pickled = self.dumps()
        with nullcontext(file) if hasattr(file, "write") else open(file, "wb") as opened:
            opened.write(pickled)

    def to_vector(self) -> list[Any]:
        """The same as one list, in row-major order."""
        return list(self.ravel().tolist())

    def read(self) -> AbstractContextManager[NDArray[Any]]:
        """`with a.read() as host` gives the elements as a NumPy array. Meanwhile, writing `a` raises."""
        from . import _host

        return _host.opened(self, writes=False)

    def write(self) -> AbstractContextManager[NDArray[Any]]:
        """The same, but changes go back when the block ends. Meanwhile, any use of `a` raises."""
        from . import _host

        return _host.opened(self, writes=True)

    def _number(self) -> Any:
        if self.ndim > 0:
            raise TypeError(f"only a 0-d array is a number, but the shape is {self.shape}; use item()")
        return self.item()

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ShapeError(f"the truth of an array of shape {self.shape} is ambiguous; use any() or all()")
        return bool(detached(self).item())

    def __int__(self) -> int:
        return int(detached(self)._number())

    def __float__(self) -> float:
        return float(self._number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def __index__(self) -> int:
        if self.dtype.kind not in "iu":
            raise TypeError(f"only an integer array is an index, but this one is {self.dtype}")
        return operator.index(self._number())

    def __round__(self, digits: int | None = None) -> Any:
        return round(detached(self)._number(), digits)

    def __trunc__(self) -> int:
        return math.trunc(detached(self)._number())  # type: ignore[no-any-return]

    def __floor__(self) -> int:
        return math.floor(detached(self)._number())  # type: ignore[no-any-return]

    def __ceil__(self) -> int:
        return math.ceil(detached(self)._number())  # type: ignore[no-any-return]

    def __hash__(self) -> int:  # type: ignore[override]
        """What NumPy gives as a scalar can be a key, as its number is."""
        if not _core.is_scalar(self):
            raise TypeError("unhashable type: 'Array'")
        return hash(detached(self).item())

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("a 0-d array has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return elements.each_item(self)

    def __reversed__(self) -> Iterator[Array]:
        return iter(self[::-1])

    def __contains__(self, x: ArrayLike) -> bool:
        return bool((self == x).any())

    def __matmul__(self, other: ArrayLike, /) -> Array:
        return _bound.matmul(self, other)  # type: ignore[no-any-return]

    def __rmatmul__(self, other: ArrayLike, /) -> Array:
        return _operations.matmul(other, self)

    def __imatmul__(self, other: ArrayLike, /) -> Array:
        product = _operations.matmul(self, other)
        if product.shape != self.shape:
            raise ShapeError(f"matmul: a product of shape {product.shape} cannot replace shape {self.shape}")
        arguments.store(self, product)
        return self

    def __divmod__(self, other: ArrayLike, /) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self, other: ArrayLike, /) -> tuple[Array, Array]:
        return other // self, other % self

    def __copy__(self) -> Array:
        return self.copy()

    def __deepcopy__(self, memo: dict[int, Any]) -> Array:
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        from . import _host
        from ._ecosystem import dask_hooks

        try:
            packed = _host.pack(self)
        except Error as fault:
            if not dask_hooks.is_worker():
                raise
            # Dask would ask for ever for a chunk that cannot be sent, so the failure is sent in its place.
            return dask_hooks.failed_chunk, (self.shape, self.dtype, fault)
        # Processes that work together have different default devices, and some have no GPU.
        device = None if self.device == _core.default_device() else self.device
        return _host.unpack, (PICKLE_VERSION, packed, self.dtype, device)

    def __str__(self) -> str:
        from . import _host

        return _host.format_elements(self) if self.ndim else str(_host.download_widened(detached(self)))

    def __repr__(self) -> str:
        from . import _host

        details = f"dtype={self.dtype}, device='{self.device}')"
        if _core.is_tracing():
            return f"Array(shape={self.shape}, {details}"
        # A pool's worker prints an array that it cannot send. If that raised too, the pool would hang.
        is_reporting = isinstance(sys.exc_info()[1], Error)
        try:
            text = _host.format_elements(self, ", ", "Array(")
        except Error as error:
            if not is_reporting:
                raise
            return f"Array(<{error}>, shape={self.shape}, {details}"
        shows_shape = "..." in text or (self.size == 0 and self.ndim > 1)
        return f"Array({text}, {f'shape={self.shape}, ' if shows_shape else ''}{details}"

    def __format__(self, specification: str) -> str:
        return format(detached(self)._number(), specification) if specification else str(self)

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        """A copy on the host."""
        from . import _host

        if (special := aliasing.copy_for(self, sys._getframe().f_back)) is not None:
            return special
        if copy is False:
            raise ValueError(
                "numpy.asarray of an Offhand array copies; numpy.from_dlpack shares one on the CPU"
            )
        return (
            _host.download(self) if dtype is None else _host.download_widened(self).astype(dtype, copy=False)
        )

    __array_priority__ = 10.0  # above NumPy's arrays and below Dask's
    __array_ufunc__ = dispatch.array_ufunc
    __array_function__ = dispatch.array_function

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"the versions of the standard are {API_VERSIONS}, but got {api_version!r}")
        return namespace()

    def __dlpack__(
        self,
        /,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Lends the memory until the consumer lets go of it."""
        return _sharing.to_dlpack(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self, /) -> tuple[int, int]:
        return _sharing.dlpack_device(self)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """Lends the memory for as long as this object lives."""
        interface, self._loan = _sharing.cuda_interface(self, getattr(self, "_loan", None))
        return interface
