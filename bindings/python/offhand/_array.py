"""The array. Its operators, simple subscripts and basic attributes are in the compiled base."""

from __future__ import annotations

import operator
import struct
import sys
from collections.abc import Iterator
from types import ModuleType
from typing import TYPE_CHECKING, Any

from . import _core, _indexing, _making, _operations, _rows, _searching, _sharing, _temporaries
from ._base import (
    PICKLE_VERSION,
    ArrayLike,
    DeviceLike,
    DTypeLike,
    Memory,
    MemoryLike,
    Value,
    as_placement,
    namespace,
)
from ._errors import Error, ShapeError
from ._numpy import dispatch, elementwise, manipulation, products, reductions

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


def _one_or_all(arguments: tuple[Any, ...]) -> Any:
    """NumPy's methods take `(2, 3)` or `2, 3`."""
    return arguments[0] if len(arguments) == 1 else arguments


class Array(_core.ArrayBase):
    """An array on a device. Make one with `asarray`, `zeros` and the like.

    New values are computed when they are needed, and the result is always what running each line in turn
    would give.
    """

    __slots__ = ("__weakref__", "_loan", "_row_of")
    _row_of: _rows.Source
    _loan: _sharing.Loan

    _get = _indexing.get_item
    _set = _indexing.set_item

    all = _operations.all
    any = _operations.any
    argmax = _operations.argmax
    argmin = _operations.argmin
    argsort = _searching.argsort
    astype = _making.astype
    clip = elementwise.clip
    cumprod = reductions.cumprod
    cumsum = reductions.cumsum
    dot = products.dot
    max = _operations.max
    mean = _operations.mean
    min = _operations.min
    nonzero = _operations.nonzero
    prod = _operations.prod
    ravel = manipulation.ravel
    repeat = _operations.repeat
    round = elementwise.round
    searchsorted = _searching.searchsorted
    squeeze = _operations.squeeze
    std = reductions.std
    sum = _operations.sum
    swapaxes = _operations.swapaxes
    take = _indexing.take
    var = reductions.var

    @property
    def T(self) -> Array:
        """A view with the axes reversed."""
        return _operations.transpose(self)

    @property
    def mT(self) -> Array:
        """A view with the last two axes swapped."""
        return _operations.matrix_transpose(self)

    @property
    def real(self) -> Array:
        """The real parts. For a complex array they are a read-only copy."""
        return self._read_only(_operations.real(self)) if self.dtype.kind == "c" else self[...]

    @property
    def imag(self) -> Array:
        """The imaginary parts, as a read-only copy."""
        return self._read_only(_operations.imag(self))

    @staticmethod
    def _read_only(x: Array) -> Array:
        return _operations.broadcast_to(x, x.shape)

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

    def reshape(self, *shape: Any, copy: bool | None = None) -> Array:
        """See `offhand.reshape`."""
        return manipulation.reshape(self, _one_or_all(shape), copy=copy)

    def transpose(self, *axes: Any) -> Array:
        """See `offhand.permute_dims`."""
        return manipulation.permute_dims(self, _one_or_all(axes) if axes else None)

    def flatten(self) -> Array:
        """A copy with one axis."""
        return self.copy().ravel()

    def conj(self) -> Array:
        """The complex conjugates."""
        return _operations.conj(self)

    conjugate = conj

    def copy(self) -> Array:
        """A distinct row-major array with the same elements."""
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

    def sort(self, axis: int = -1, kind: str | None = None, *, stable: bool = True) -> None:
        """Sorts in place."""
        if sys.getrefcount(self) <= _temporaries.IN_PARAMETER:
            _temporaries.refuse_write(self)
        self[...] = _searching.sort(self, axis)

    def at(self, *indices: Value | int) -> Value:
        """Inside a user function: an element, as a place that `assign` stores to."""
        return _core.load_at(self, indices)._as_place(self)

    def item(self, *position: Any) -> Any:
        """Waits for the only element, or the one at a position, and gives it as a Python number."""
        if position:
            where = _one_or_all(position)
            return (self[where] if isinstance(where, tuple) else self.ravel()[where]).item()
        bits = _core.item_bytes(self)
        if self.dtype.name == "bfloat16":
            return struct.unpack("<f", b"\0\0" + bits)[0]
        parts = struct.unpack(_STRUCT_FORMATS[self.dtype.name], bits)
        return complex(*parts) if len(parts) == 2 else parts[0]

    def tolist(self) -> Any:
        """Waits for the elements, and gives them as nested lists."""
        from . import _host

        return _host.download_widened(self).tolist()

    def tobytes(self) -> bytes:
        """Waits for the elements, and gives their bytes in row-major order."""
        from . import _host

        return _host.pack(self).tobytes()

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
        return bool(self.item())

    def __int__(self) -> int:
        return int(self._number())

    def __float__(self) -> float:
        return float(self._number())

    def __complex__(self) -> complex:
        return complex(self._number())

    def __index__(self) -> int:
        if self.dtype.kind not in "iu":
            raise TypeError(f"only an integer array is an index, but this one is {self.dtype}")
        return operator.index(self._number())

    def __round__(self, digits: int | None = None) -> Any:
        return round(self._number(), digits)

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("a 0-d array has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return (_temporaries.as_item(self[position]) for position in range(len(self)))

    def __reversed__(self) -> Iterator[Array]:
        return iter(self[::-1])

    def __contains__(self, x: ArrayLike) -> bool:
        return bool((self == x).any())

    def __matmul__(self, other: ArrayLike, /) -> Array:
        return _operations.matmul(self, other)

    def __rmatmul__(self, other: ArrayLike, /) -> Array:
        return _operations.matmul(other, self)

    def __imatmul__(self, other: ArrayLike, /) -> Array:
        product = _operations.matmul(self, other)
        if product.shape != self.shape:
            raise ShapeError(f"matmul: a product of shape {product.shape} cannot replace shape {self.shape}")
        dispatch.store(self, product)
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
        from . import _dask_hooks, _host

        try:
            packed = _host.pack(self)
        except Error as fault:
            if not _dask_hooks.is_worker():
                raise
            # Dask would ask for ever for a chunk that cannot be sent, so the failure is sent in its place.
            return _dask_hooks.failed_chunk, (self.shape, self.dtype, fault)
        # Processes that work together have different default devices, and some have no GPU.
        device = None if self.device == _core.default_device() else self.device
        return _host.unpack, (PICKLE_VERSION, packed, self.dtype, device)

    def __str__(self) -> str:
        from . import _host

        return _host.format_elements(self) if self.ndim else str(_host.download_widened(self))

    def __repr__(self) -> str:
        from . import _host

        details = f"dtype={self.dtype}, device='{self.device}')"
        if _core.is_tracing():
            return f"Array(shape={self.shape}, {details}"
        # A pool's worker prints an array that it cannot send. If that raised too, the pool would hang.
        is_reporting = isinstance(sys.exc_info()[1], Error)
        try:
            elements = _host.format_elements(self, ", ", "Array(")
        except Error as error:
            if not is_reporting:
                raise
            return f"Array(<{error}>, shape={self.shape}, {details}"
        shows_shape = "..." in elements or (self.size == 0 and self.ndim > 1)
        return f"Array({elements}, {f'shape={self.shape}, ' if shows_shape else ''}{details}"

    def __format__(self, specification: str) -> str:
        return format(self._number(), specification) if specification else str(self)

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> NDArray[Any]:
        """A copy on the host."""
        from . import _host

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
