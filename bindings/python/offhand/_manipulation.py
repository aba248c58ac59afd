"""Views, and new arrays from the elements of others."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from . import _core
from ._base import Array, ArrayLike, Axes, Shape, as_axes, as_axis, as_diagonal, as_integers
from ._dtypes import result_type
from ._errors import ShapeError
from ._making import as_number, as_operand, as_operands, asarray

_PAD_MODES = ("constant", "edge", "reflect", "wrap")


def reshape(x: ArrayLike, /, shape: Shape, *, copy: bool | None = None) -> Array:
    """The same elements under another shape, where one extent may be -1.

    If strides cannot express it, the result is a copy that refuses writes; `copy=True` gives one that takes
    them.
    """
    source = asarray(x, copy=True) if copy else as_operand(x)
    result = _core.reshape(source, as_integers(shape))
    if copy is False and _core.geometry(result)[0] != _core.geometry(source)[0]:
        raise ShapeError(
            f"reshape: copy=False, but strides {source.strides} cannot give shape {result.shape}"
        )
    return result


def ravel(x: ArrayLike, /) -> Array:
    """`reshape(x, -1)`."""
    return _core.reshape(as_operand(x), -1)


def permute_dims(x: ArrayLike, /, axes: Axes = None) -> Array:
    """A view whose axis `k` is axis `axes[k]`. By default the axes are reversed."""
    source = as_operand(x)
    return _core.permute_dims(source, as_axes(axes, source.ndim, "permute_dims"))


def matrix_transpose(x: ArrayLike, /) -> Array:
    """A view with the last two axes swapped."""
    return swapaxes(x, -1, -2)


def swapaxes(x: ArrayLike, axis1: int, axis2: int, /) -> Array:
    """A view with two axes swapped."""
    source = as_operand(x)
    first, second = (as_axis(axis, source.ndim, "swapaxes") for axis in (axis1, axis2))
    order = list(range(source.ndim))
    order[first], order[second] = second, first
    return _core.permute_dims(source, order)


def moveaxis(x: ArrayLike, source: Shape, destination: Shape, /) -> Array:
    """A view with some axes in new places, and the others in their order."""
    given = as_operand(x)
    return _core.moveaxis(given, *(as_axes(axes, given.ndim, "moveaxis") for axes in (source, destination)))


def squeeze(x: ArrayLike, /, axis: Axes = None) -> Array:
    """A view without these axes of extent 1; by default, without any."""
    source = as_operand(x)
    return _core.squeeze(source, as_axes(axis, source.ndim, "squeeze"))


def expand_dims(x: ArrayLike, /, axis: Shape = 0) -> Array:
    """A view with new axes of extent 1, at these places of the result."""
    source, places = as_operand(x), as_integers(axis)
    return _core.expand_dims(source, as_axes(places, source.ndim + len(places), "expand_dims"))


def flip(x: ArrayLike, /, axis: Axes = None) -> Array:
    """A view that runs backwards along these axes; by default, along all."""
    source = as_operand(x)
    return _core.flip(source, as_axes(axis, source.ndim, "flip"))


def broadcast_to(x: ArrayLike, /, shape: Shape) -> Array:
    """A read-only view that repeats the elements."""
    return _core.broadcast_to(as_operand(x), as_integers(shape))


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


def broadcast_arrays(*arrays: ArrayLike) -> tuple[Array, ...]:
    """Read-only views of one shape."""
    sources = as_operands(*arrays)
    shape = broadcast_shapes(*(x.shape for x in sources))
    return tuple(_core.broadcast_to(x, shape) for x in sources)


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    """A view for each position along the axis."""
    source = as_operand(x)
    return tuple(_core.unstack(source, as_axis(axis, source.ndim, "unstack")))


def _parts(arrays: Iterable[ArrayLike], operation: str) -> list[Array]:
    if parts := as_operands(*arrays):
        return parts
    raise ShapeError(f"{operation}: needs at least one array")


def concat(arrays: Iterable[ArrayLike], /, axis: int | None = 0) -> Array:
    """The arrays joined along an axis that they have; with None, flattened first."""
    parts = _parts(arrays, "concat")
    along = None if axis is None else as_axis(axis, parts[0].ndim, "concat")
    return _core.concat(parts, along, result_type(*parts))


def stack(arrays: Iterable[ArrayLike], /, axis: int = 0) -> Array:
    """Arrays of one shape, joined along a new axis."""
    parts = _parts(arrays, "stack")
    return _core.stack(parts, as_axis(axis, parts[0].ndim + 1, "stack"), result_type(*parts))


def pad(x: ArrayLike, /, pad_width: Any, mode: str = "constant", *, constant_values: ArrayLike = 0) -> Array:
    """`x` with a border. The width is one number, `(before, after)`, or such a pair for each axis.

    The modes are "constant", "edge", "reflect" and "wrap".
    """
    import numpy as np

    source = as_operand(x)
    if mode not in _PAD_MODES:
        raise ValueError(f"pad: the modes are {', '.join(_PAD_MODES)}, but got {mode!r}")
    before, after = map(as_integers, np.broadcast_to(pad_width, (source.ndim, 2)).T)
    value = as_number(constant_values, "pad")
    _core.full((), value, source.dtype, source.device)  # raises if the type cannot hold it
    return _core.pad(source, before, after, _PAD_MODES.index(mode), value)


def roll(x: ArrayLike, /, shift: Shape, axis: Axes = None) -> Array:
    """The elements moved towards the end, and round to the start; with no axis, in row-major order."""
    source = as_operand(x)
    shifts, axes = as_integers(shift), as_axes(axis, source.ndim, "roll")
    if axes is None or len(axes) == 1:  # NumPy broadcasts the axis, so the shifts add up.
        extent = source.size if axes is None else source.shape[axes[0]]
        shifts = (sum(shifts) % max(extent, 1),)
    return _core.roll(source, shifts, axes)


def tile(x: ArrayLike, repetitions: Shape, /) -> Array:
    """Copies of the whole array, side by side."""
    return _core.tile(as_operand(x), as_integers(repetitions))


def repeat(x: ArrayLike, repeats: ArrayLike, /, axis: int | None = None) -> Array:
    """Each element so many times. With an array of counts, it waits for their total."""
    source = as_operand(x)
    counts = repeats if type(repeats) is int else as_operand(repeats, source)
    return _core.repeat(source, counts, None if axis is None else as_axis(axis, source.ndim, "repeat"))


def tril(x: ArrayLike, /, k: int = 0) -> Array:
    """`x` with zeros above diagonal `k` of the last two axes."""
    return _core.triangle(as_operand(x), False, as_diagonal(k))


def triu(x: ArrayLike, /, k: int = 0) -> Array:
    """`x` with zeros below diagonal `k` of the last two axes."""
    return _core.triangle(as_operand(x), True, as_diagonal(k))


def diff(
    x: ArrayLike, /, n: int = 1, axis: int = -1, prepend: ArrayLike = None, append: ArrayLike = None
) -> Array:
    """Each element less the one before it, `n` times over."""
    source = as_operand(x)
    along = as_axis(axis, source.ndim, "diff")
    if n != 0 and (prepend is not None or append is not None):
        one_layer = (*source.shape[:along], 1, *source.shape[along + 1 :])
        parts = as_operands(*(part for part in (prepend, source, append) if part is not None))
        source = concat([part if part.ndim else broadcast_to(part, one_layer) for part in parts], along)
    return _core.diff(source, along, n)
