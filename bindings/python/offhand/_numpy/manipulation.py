"""Views, and new arrays from the elements of others."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .. import _core, _operations
from .._base import Array, ArrayLike, Axes, Shape, as_axes, as_axis, as_integers
from .._errors import ShapeError
from .._making import as_operand, as_operands, asarray
from .._operations import broadcast_to


def reshape(x: ArrayLike, /, shape: Shape, *, copy: bool | None = None) -> Array:
    """The same elements under another shape, where one extent may be -1.

    If strides cannot express it, the result is a copy that refuses writes; `copy=True` gives one that takes
    them.
    """
    source = asarray(x, copy=True) if copy else as_operand(x)
    result = _operations.reshape(source, shape)
    if copy is False and _core.geometry(result)[0] != _core.geometry(source)[0]:
        raise ShapeError(
            f"reshape: copy=False, but strides {source.strides} cannot give shape {result.shape}"
        )
    return result


def ravel(x: ArrayLike, /) -> Array:
    """`reshape(x, -1)`."""
    return _operations.reshape(x, -1)


def permute_dims(x: ArrayLike, /, axes: Axes = None) -> Array:
    """A view whose axis `k` is axis `axes[k]`. By default the axes are reversed."""
    return _operations.permute_dims(x, axes)


def expand_dims(x: ArrayLike, /, axis: Shape = 0) -> Array:
    """A view with new axes of extent 1, at these places of the result."""
    return _operations.expand_dims(x, as_integers(axis))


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
    return tuple(broadcast_to(x, shape) for x in sources)


def concat(arrays: Iterable[ArrayLike], /, axis: int | None = 0) -> Array:
    """The arrays joined along an axis that they have; with None, flattened first."""
    return _operations.concat(*arrays, axis=axis)


def stack(arrays: Iterable[ArrayLike], /, axis: int = 0) -> Array:
    """Arrays of one shape, joined along a new axis."""
    return _operations.stack(*arrays, axis=axis)


def pad(x: ArrayLike, /, pad_width: Any, mode: str = "constant", *, constant_values: ArrayLike = 0) -> Array:
    """`x` with a border. The width is one number, `(before, after)`, or such a pair for each axis.

    The modes are "constant", "edge", "reflect" and "wrap".
    """
    import numpy as np

    source = as_operand(x)
    before, after = np.broadcast_to(pad_width, (source.ndim, 2)).T
    return _operations.pad(source, before, after, mode, constant_values)


def roll(x: ArrayLike, /, shift: Shape, axis: Axes = None) -> Array:
    """The elements moved towards the end, and round to the start; with no axis, in row-major order."""
    source = as_operand(x)
    shifts, axes = as_integers(shift), as_axes(axis, source.ndim, "roll")
    if axes is None or len(axes) == 1:  # NumPy broadcasts the axis, so the shifts add up.
        extent = source.size if axes is None else source.shape[axes[0]]
        shifts = (sum(shifts) % max(extent, 1),)
    return _operations.roll(source, shifts, axes)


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
    return _operations.diff(source, along, n)
