"""Between the arrays of a `map` or `for_each`, and the numbers, small arrays and records of its function."""

from __future__ import annotations

import math
from collections.abc import Iterator
from types import NoneType
from typing import Any

from .. import _core, _dtypes
from .._base import Array, Small, Value, is_number
from .._making import as_operands
from .._small.array import SmallArray, as_small, expect_small, is_scalar
from .._small.elements import ArrayOf
from .changes import Unset, fresh
from .records import fields_of, rebuilt
from .values import Local


def is_record(x: Any) -> bool:
    """A named tuple, a dataclass or a dict that holds arrays."""
    if not (hasattr(kind := type(x), "_fields") or hasattr(kind, "__dataclass_fields__") or kind is dict):
        return False
    return any(
        isinstance(each, (Array, ArrayOf)) or is_record(each) for each in (fields_of(x) or {}).values()
    )


class Parameters:
    def __init__(self, arguments: tuple[Any, ...]) -> None:
        self.arguments = arguments
        self.temporaries: set[int] = set()
        self._records: list[tuple[Any, Any, Value]] = []
        self.is_flat = all(isinstance(x, Array) for x in arguments)
        self.arrays = (
            list(arguments)
            if self.is_flat
            else as_operands(*(part for x in arguments for part in self._parts(x)))
        )

    def _parts(self, x: Any) -> Iterator[Any]:
        if isinstance(x, ArrayOf):
            expect_small(x.element_shape)
            views = _core.split_components(x.array, x.element_shape)
            self.temporaries.update(map(id, views if x.is_temporary else ()))
            yield from views
        elif is_record(x):
            for each in (fields_of(x) or {}).values():
                if isinstance(each, (Array, ArrayOf)) or is_record(each):
                    yield from self._parts(each)
        elif not is_number(x):
            yield x

    def described(self) -> list[Any]:
        """All that a trace can see of the arguments."""
        described: list[Any] = [x.dtype for x in self.arrays]
        if not self.is_flat:
            for x in self.arguments:
                described.append(x if is_number(x) or is_record(x) else getattr(x, "element_shape", None))
        return described

    def bound(self, values: list[Value], writes: bool) -> list[Any]:
        """The arguments, with Values in place of arrays. Numbers stay as they are."""
        if self.is_flat and not writes:
            return values
        remaining = iter(values)
        self._records.clear()
        return [x if is_number(x) else self._bound(x, remaining, writes, writes) for x in self.arguments]

    def _bound(self, x: Any, values: Iterator[Value], writes: bool, has_home: bool) -> Any:
        if isinstance(x, ArrayOf):
            homes = tuple(next(values) for _ in range(math.prod(x.element_shape)))
            small = SmallArray(tuple(_core.new_variable(each, each.dtype) for each in homes), x.element_shape)
            small._homes = homes if writes else ()
            return small
        if is_record(x):
            given = fields_of(x) or {}
            keys = [
                key for key, each in given.items() if isinstance(each, (Array, ArrayOf)) or is_record(each)
            ]
            fields = {
                key: self._bound(given[key], values, writes, writes and isinstance(x, tuple)) for key in keys
            }
            record = fresh(rebuilt(x, given | fields))
            self._records += [(record, *item) for item in fields.items()]
            return record
        home = next(values)
        if not has_home:
            return home
        parameter = _core.new_variable(home, home.dtype)
        parameter._home = home
        return parameter

    def write_records(self) -> None:
        """A field that the function has set is written to its array."""
        for record, key, first in self._records:
            if (last := (fields_of(record) or {})[key]) is not first:
                first.assign(last)


class Results:
    layout: Any
    is_plain = True  # whether it holds no object of which the function may never have named an attribute

    def flattened(self, result: Any) -> list[Value]:
        if result is None:
            raise TypeError("map: the function must return a Value, a number or a tuple; or use for_each")
        self.values: list[Value] = []
        self.layout = self._flattened(tuple(result) if type(result) is list else result)
        return self.values

    def _flattened(self, x: Any) -> Any:
        """Its layout: `...` for a number, an empty small array, or a record with the layout of each field."""
        if is_scalar(x):
            self.values.append(
                _core.new_variable(x, x.dtype if isinstance(x, Value) else _dtypes.result_type(x))
            )
            return ...
        if isinstance(x, Unset):
            x.refuse()
        if isinstance(x, (Small, Array, Local)) or hasattr(x, "flat"):
            small = as_small(x, copy=True)
            self.values += small.items
            return SmallArray((), small.shape)
        if (fields := fields_of(x)) is None:
            raise TypeError(
                f"map: the function must return numbers, small arrays or records of them, but gives {x!r}"
            )
        self.is_plain &= isinstance(x, (tuple, list, dict)) or hasattr(x, "__dataclass_fields__")
        has_labels = not isinstance(x, tuple)
        return x, {
            key: each if has_labels and isinstance(each, (str, NoneType)) else self._flattened(each)
            for key, each in fields.items()
        }

    def rebuilt(self, arrays: list[Array]) -> Any:
        return arrays[0] if self.layout is ... else self._rebuilt(self.layout, iter(arrays))

    def _rebuilt(self, layout: Any, arrays: Iterator[Array]) -> Any:
        if layout is ...:
            return next(arrays)
        if isinstance(layout, SmallArray):
            return _core.join_components([next(arrays) for _ in range(layout.size)], layout.shape)
        if not isinstance(layout, tuple):
            return layout
        model, fields = layout
        return rebuilt(model, {key: self._rebuilt(each, arrays) for key, each in fields.items()})
