"""Views, and new arrays from the elements of others."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .. import _core, _operations
from .._base import Array, ArrayLike, Axes, DTypeLike, Shape, as_axes, as_axis, as_integers
from .._core import operations as _bound
from .._errors import ShapeError
from .._making import as_operand, as_operands, asarray, is_by_columns
from .._rows import has_gaps
from .arguments import all_as, into, on_axis

__all__ = [
    "broadcast_arrays", "broadcast_shapes", "broadcast_to", "concat", "concatenate", "diff", "expand_dims",
    "flip", "meshgrid", "moveaxis", "nonzero", "permute_dims", "ravel", "repeat", "reshape", "roll",
    "squeeze", "stack", "swapaxes", "tile", "transpose", "tril", "triu",
]  # fmt: skip


def reshape(a: ArrayLike, /, shape: Shape, order: str | None = "C", *, copy: bool | None = None) -> Array:
    """The same elements under another shape, where one extent may be -1.

    If strides cannot express it, the result is a copy that refuses writes; `copy=True` gives one that takes
    them.
    """
    source = as_operand(a)
    if order != "C":
        if order in ("K", "k"):
            raise ValueError("reshape: order is 'C', 'F' or 'A', but got 'K'")
        if is_by_columns(order, source):
            return reshape(source.T, as_integers(shape)[::-1], copy=copy).T
    if copy or (isinstance(source, Array) and source.ndim == 0 and _core.is_scalar(source)):
        source = asarray(source, copy=copy or None)
    result: Array = _bound.reshape(source, shape)
    if copy is False and _core.geometry(result)[0] != _core.geometry(source)[0]:
        raise ShapeError(
            f"reshape: copy=False, but strides {source.strides} cannot give shape {result.shape}"
        )
    return result


def ravel(a: ArrayLike, order: str | None = "C") -> Array:
    """`reshape(a, -1)`, or a copy if that has gaps. The order "K" is that of the strides."""
    if order == "C":
        flat = _operations.reshape(a, -1)
        if _core.is_tracing() or flat.size <= 1:
            return flat
        return flat.copy() if flat.strides != (flat.itemsize,) or has_gaps(flat) else flat
    source = as_operand(a)
    if order not in ("K", "k"):
        return ravel(reshape(source, -1, order))
    steps = source.strides
    return ravel(
        source
        if 0 in steps
        else permute_dims(source, sorted(range(source.ndim), key=lambda axis: -abs(steps[axis])))
    )


def permute_dims(a: ArrayLike, axes: Axes = None) -> Array:
    """A view whose axis `k` is axis `axes[k]`. By default the axes are reversed."""
    return _operations.permute_dims(a, axes)


transpose = permute_dims


def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> Array:
    """A view with two axes swapped."""
    return _operations.swapaxes(a, axis1, axis2)


def moveaxis(
    a: ArrayLike, source: Any = None, destination: Any = None, *, from_: Any = None, to: Any = None
) -> Array:
    """A view with some axes in new places, and the others in their order. The places have two names each."""
    return _operations.moveaxis(
        a, from_ if source is None else source, to if destination is None else destination
    )


def squeeze(a: ArrayLike, axis: Axes = None) -> Array:
    """A view without these axes of extent 1; by default, without any."""
    return _operations.squeeze(a, axis)


def expand_dims(a: ArrayLike, axis: Shape = 0) -> Array:
    """A view with new axes of extent 1, at these places of the result."""
    return _operations.expand_dims(a, as_integers(axis))


def flip(m: ArrayLike, axis: Axes = None) -> Array:
    """A view that runs backwards along these axes; by default, along all."""
    return _operations.flip(m, axis)


def broadcast_to(array: ArrayLike, shape: Shape, subok: bool = False) -> Array:
    """A read-only view that repeats the elements."""
    return _operations.broadcast_to(array, shape)


def broadcast_shapes(*shapes: Shape) -> tuple[int, ...]:
    """The shape that all of these broadcast to."""
    given = [as_integers(shape) for shape in shapes]
    result = []
    for back in range(max(map(len, given), default=0), 0, -1):
        extents = {shape[-back] for shape in given if len(shape) >= back} - {1}
        if len(extents) > 1 or min(extents, default=0) < 0:
            raise ShapeError(f"broadcast_shapes: extents must be equal or 1, but the shapes are {given}")
        result.append(extents.pop() if extents else 1)
    return tuple(result)


def broadcast_arrays(*arrays: ArrayLike, subok: bool = False) -> tuple[Array, ...]:
    """Read-only views of one shape. An array that has it already is given as it is."""
    sources = as_operands(*arrays)
    shape = broadcast_shapes(*(x.shape for x in sources))
    return tuple(x if x.shape == shape else broadcast_to(x, shape) for x in sources)


def _parts(
    arrays: Iterable[ArrayLike], out: Any, dtype: DTypeLike, casting: str, operation: str
) -> Iterable[Any]:
    if out is None and dtype is None and casting == "same_kind":
        return arrays
    if out is not None and dtype is not None:
        raise TypeError(f"{operation}: takes `out` or `dtype`, but got both")
    return all_as(as_operands(*arrays), getattr(out, "dtype", dtype), casting, operation)


def concat(
    arrays: Iterable[ArrayLike],
    /,
    axis: int | None = 0,
    out: Any = None,
    *,
    dtype: DTypeLike = None,
    casting: str = "same_kind",
) -> Array:
    """The arrays joined along an axis that they have; with None, flattened first."""
    return into(out, _bound.concat(tuple(_parts(arrays, out, dtype, casting, "concat")), axis))


concatenate = concat


def stack(
    arrays: Iterable[ArrayLike],
    axis: int = 0,
    out: Any = None,
    *,
    dtype: DTypeLike = None,
    casting: str = "same_kind",
) -> Array:
    """Arrays of one shape, joined along a new axis."""
    return into(out, _bound.stack(tuple(_parts(arrays, out, dtype, casting, "stack")), axis))


def roll(a: ArrayLike, shift: Shape, axis: Axes = None) -> Array:
    """The elements moved towards the end, and round to the start; with no axis, in row-major order."""
    source = as_operand(a)
    shifts = (shift,) if type(shift) is int else as_integers(shift)
    axes = as_axes(axis, source.ndim, "roll")
    if axes is None or len(axes) == 1:  # NumPy broadcasts the axis, so the shifts add up.
        extent = source.size if axes is None else source.shape[axes[0]]
        shifts = (sum(shifts) % max(extent, 1),)
    return _operations.roll(source, shifts, axes)


def tile(A: ArrayLike, reps: Any = None, *, repetitions: Any = None) -> Array:
    """Copies of the whole array, side by side. `repetitions` is another name for `reps`."""
    return _operations.tile(A, repetitions if reps is None else reps)


def repeat(a: ArrayLike, repeats: ArrayLike, axis: int | None = None) -> Array:
    """Each element so many times. With an array of counts, it waits for their total."""
    source = as_operand(a)
    counts = repeats if type(repeats) is int else as_operand(repeats, source)
    if isinstance(counts, Array) and (counts.dtype.kind == "b" or counts.size == 0):
        counts = counts.astype(int)
    return _operations.repeat(source[None] if source.ndim == 0 else source, counts, axis)


def _as_matrices(m: ArrayLike) -> Array:
    x = as_operand(m)
    return broadcast_to(x, x.shape * 2) if x.ndim == 1 else x


def tril(m: ArrayLike, k: int = 0) -> Array:
    """`m` with zeros above diagonal `k` of the last two axes."""
    return _operations.tril(_as_matrices(m), k)


def triu(m: ArrayLike, k: int = 0) -> Array:
    """`m` with zeros below diagonal `k` of the last two axes."""
    return _operations.triu(_as_matrices(m), k)


def nonzero(a: ArrayLike) -> tuple[Array, ...]:
    """For each axis, the positions of the elements that are not zero."""
    return _operations.nonzero(a)


def meshgrid(
    *xi: ArrayLike, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> tuple[Array, ...]:
    """Each vector, repeated along the axes of the others. With "xy" the first runs along axis 1."""
    vectors = [ravel(x) for x in as_operands(*xi)]
    if (copy and not sparse) or indexing not in ("xy", "ij"):
        return _operations.meshgrid(*vectors, indexing=indexing)
    swaps = indexing == "xy" and len(xi) > 1
    lines = [on_axis(x, 1 - at if swaps and at < 2 else at, len(xi)) for at, x in enumerate(vectors)]
    return tuple(x.copy() if copy else x for x in lines) if sparse else broadcast_arrays(*lines)


def diff(
    a: ArrayLike, n: int = 1, axis: int = -1, prepend: ArrayLike = None, append: ArrayLike = None
) -> Array:
    """Each element less the one before it, `n` times over."""
    source = as_operand(a)
    along = as_axis(axis, source.ndim, "diff")
    if n != 0 and (prepend is not None or append is not None):
        one_layer = (*source.shape[:along], 1, *source.shape[along + 1 :])
        parts = as_operands(*(part for part in (prepend, source, append) if part is not None))
        source = concat([part if part.ndim else broadcast_to(part, one_layer) for part in parts], along)
    return _operations.diff(source, along, n)
