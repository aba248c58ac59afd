"""An array's elements one by one: `for x in a`, and `a.flat`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from .. import _core, _operations, _rows, _temporaries
from .._base import Array, ArrayLike, Flat
from .._errors import ShapeError
from .._items import Block
from .._making import as_operand, index

_FIRST_BLOCK = 1 << 10
_LONGEST_BLOCK = 1 << 16


def _element(block: Block, at: int) -> Array:
    element = _core.as_element(block.elements[at, ...])
    if element.dtype.name != "bfloat16":
        element._item_of = block, at
    return element


class Lines:
    """The blocks of a matrix whose rows are iterated over in turn, so that short rows share one."""

    def __init__(self, matrix: Array) -> None:
        self.matrix = matrix[...]  # Its own shape may be assigned to.
        self.rows, self.writes = range(0), -1
        self.block: Block

    def find(self, row: int) -> tuple[Block, int]:
        """Where a row starts. As for a vector, blocks grow only while nothing is written."""
        writes, width = _rows.count_writes(self.matrix), self.matrix.shape[1]
        if writes != self.writes or row not in self.rows:
            goes_on = writes == self.writes and row >= self.rows.stop
            count = min(4 * len(self.rows), _LONGEST_BLOCK // width) if goes_on else 1
            self.rows, self.writes = range(row, row + count), writes
            self.block = Block(self.matrix[row : row + count].flatten())
        return self.block, (row - self.rows.start) * width


def each_element(x: Array) -> Iterator[Array]:
    """Of a vector. A write to it ends the block, and the blocks then grow again from one element."""
    position, length, end = 0, _FIRST_BLOCK, len(x)
    # A shared block would outlive a step, or a custom rule's forward half, where no derivative saw it made.
    is_shared = hasattr(x, "_line_of") and not (_core.is_recording_step() or _core.is_differentiating())
    line = x._line_of if is_shared else None
    while position < end:
        writes = _rows.count_writes(x)
        if line is not None and position == 0:
            block, start = line[0].find(line[1])
        else:
            block, start = Block(x[position : position + length].copy()), 0
        for at in range(start, start + min(length, end - position)):
            yield _element(block, at)
            position += 1
            if _rows.count_writes(x) != writes:
                length = 1
                break
        else:
            length = min(2 * length, _LONGEST_BLOCK)


def _each_line(x: Array) -> Iterator[Array]:
    lines = Lines(x)
    for position in range(len(x)):
        row = lines.matrix[position]
        row._line_of = lines, position
        yield row


def each_item(x: Array) -> Iterator[Array]:
    if x.ndim == 1 and not _core.is_tracing():
        return each_element(x)
    if x.ndim == 2 and x.shape[1] <= _FIRST_BLOCK and not _core.is_tracing():
        return _each_line(x)
    return (_temporaries.as_item(x[position]) for position in range(len(x)))


def _flattened(x: Array) -> Array | None:
    """A view with one axis, if strides allow one."""
    if x.ndim == 1:
        return x
    line = _operations.reshape(x, -1)
    is_view = hasattr(x, "_row_of") or _core.geometry(line)[0] == _core.geometry(x)[0]
    return line if is_view else None


def unravelled(positions: Array, shape: tuple[int, ...]) -> tuple[Array, ...]:
    """A position outside the array leaves the first axis."""
    coordinates = []
    for extent in shape[:0:-1]:
        coordinates.append(positions % max(extent, 1))
        positions = positions // max(extent, 1)
    return (positions, *reversed(coordinates))


def cycled(values: ArrayLike, count: int, like: Array) -> Array:
    """The flattened values, repeated or cut to a length, and of the type of `like`."""
    line = _operations.reshape(as_operand(values, like), -1).astype(like.dtype, copy=False)
    if line.size == 0 and count:
        raise ShapeError("there are no values to repeat")
    return line[:count] if line.size >= count else _operations.tile(line, -(-count // line.size))[:count]


def _flat_key(key: Any) -> Any:
    """An array would take these as a new axis, and so pick every element."""
    if key is None or isinstance(key, bool):
        raise IndexError(f"flat: an index is an integer, a slice, ... or an array, but got {key}")
    return key


class flatiter(Flat):
    """An array's elements in row-major order, to iterate over, to index and to assign to."""

    __hash__ = None  # type: ignore[assignment]

    def __init__(self, base: Array) -> None:
        self.base = base
        self.index = 0
        self._rest: Iterator[Array] | None = None

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> flatiter:
        return self

    def __next__(self) -> Array:
        if self._rest is None:
            self._rest = self._walk()
        element = next(self._rest)
        self.index += 1
        return element

    def _walk(self) -> Iterator[Array]:
        if (line := _flattened(self.base)) is not None:
            yield from each_element(line)
        else:
            source = _rows.Source(self.base, lambda x: x.ravel(), None)
            yield from each_element(_rows.adopt(self.base.ravel(), source))

    @property
    def coords(self) -> tuple[int, ...]:
        """Where the next element is."""
        return unravelled(self.index, self.base.shape) if self.base.ndim else ()  # type: ignore[arg-type, return-value]

    def __getitem__(self, key: Any) -> Array:
        picked = self.base.ravel()[_flat_key(key)]
        return picked.copy() if isinstance(key, slice) or key is ... else picked

    def __setitem__(self, key: Any, values: ArrayLike) -> None:
        line, key = _flattened(self.base), _flat_key(key)
        if type(values) not in (bool, int, float, complex) and getattr(values, "ndim", None) != 0:
            shape = index(len(self))[key].shape
            if as_operand(values, self.base).size == 0:
                return
            values = cycled(values, math.prod(shape), self.base).reshape(shape)
        if line is not None:
            line[key] = values
        else:
            self.base[unravelled(index(len(self), device=self.base.device)[key], self.base.shape)] = values

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return self.base.ravel().__array__(dtype, copy)

    def __eq__(self, other: object) -> Any:
        return self.base.ravel() == other

    def __ne__(self, other: object) -> Any:
        return ~(self == other)
