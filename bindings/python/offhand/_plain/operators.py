"""The operators that rewritten code calls: `+=` and its kin, `in`, comparisons of tuples, and subscripts."""

from __future__ import annotations

import enum
import operator
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from types import FunctionType
from typing import Any

from .. import _core, _dtypes, _temporaries
from .._base import NUMBERS, Array, Small, Value, user_line, user_position
from .._errors import CodeError, NotOnHostError
from .._functions import updates
from .._functions.bytecode import Use, bytecode_of
from .._functions.changes import Unset, changing, resizing
from .._functions.counted import Counted, holds_values, is_traced, python_int
from .._functions.integers import Wide
from .._functions.records import paired
from .._functions.user_function import Unrolls, current, thread
from .._functions.values import Local
from .._small.array import MOST_ELEMENTS, Frozen, SmallArray, as_small
from .._small.elements import ArrayOf
from .._small.tables import Row
from .branches import negated, select, truth

_NAMES_OF_NODES = {"Mult": "mul", "Div": "truediv", "MatMult": "matmul"}
_ON_DEVICE = (Array, Small, Value, Local, ArrayOf)


def counted(x: Any) -> Any:
    """Python adds comparisons as 0 and 1, where NumPy takes `+` for `or`."""
    if isinstance(x, Value):
        return python_int(x) if x.dtype is _dtypes.bool else x
    return int(x) if type(x) is bool else x


def summed(operate: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    is_flag = type(right) is bool or (isinstance(right, Value) and right.dtype is _dtypes.bool)
    return operate(counted(left) if is_flag else left, right)


def power(base: Any, exponent: int) -> Any:
    """By repeated squaring, for a small exponent that the source gives."""
    if not (isinstance(base, Value) and base.dtype.kind == "f" and base.dtype.itemsize >= 4):
        return base**exponent if exponent > 0 else inverse_power(base, exponent)
    result = base
    for bit in f"{abs(exponent):b}"[1:]:
        result = result * result * base if bit == "1" else result * result
    return +result if exponent > 0 else 1 / result


def inverse_power(base: Any, exponent: Any) -> Any:
    """`base ** -n`, which Python makes a float for integers."""
    kinds = [_dtypes.result_type(x).kind for x in (base, exponent) if isinstance(x, Value) or type(x) is int]
    is_whole = len(kinds) == 2 and set(kinds) <= set("iu") and (is_traced(base) or is_traced(exponent))
    return (base * 1.0 if is_whole else base) ** exponent


def unless_cut_short(x: Any) -> Any:
    """For `:=` in the argument of `any` or `all`."""
    if thread.traced is not None and thread.traced.blocks[-1].edges:
        raise CodeError(
            f"{user_line()}: only the device knows whether this `:=` runs; write a `for` with a `break`"
        )
    return x


class Update:
    """An augmented assignment."""

    def __init__(self, node: str, target: str, line: int) -> None:
        name = _NAMES_OF_NODES.get(node, node.removeprefix("Bit").lower())
        self.operate, self.in_place = getattr(operator, f"__{name}__"), getattr(operator, f"__i{name}__")
        self.method, self.code = f"__i{name}__", _core.op_code(updates.OPERATIONS.get(name, "add"))
        self.target, self.line = target, line
        self.is_item = target.endswith("]")
        self.store: Use | None = None
        self.is_private = False  # whether only its target can be meant, which is known after its first run

    def apply(self, old: Any, other: Any) -> Any:
        if self.is_private and (new := _core.update_number(self.code, old, other)) is not NotImplemented:
            return new
        if isinstance(old, Value) and self.method != "__imatmul__":
            frame = sys._getframe(1)
            self.store = self.store or bytecode_of(frame.f_code).update_of(self.target, self.line)
            self.is_private = updates.is_private(self.store, frame)
            return updates.update_in_place(old, self.operate, other, frame, True, self.store)
        if type(old) in NUMBERS:
            is_wide = type(old) is int and isinstance(other, Value)
            return self.operate(Wide(old) if is_wide else old, other)
        if isinstance(old, Row) and self.is_item and sys.getrefcount(old) <= _temporaries.IN_PARAMETER:
            return self.operate(old, other)  # The store follows.
        if thread.traced is None or isinstance(old, Small):
            return self.in_place(old, other)
        if is_traced(old) and _core.is_scalar(old) and self.target in sys._getframe(1).f_code.co_varnames:
            return self.operate(old, other)
        if isinstance(old, list):
            resizing(old, f"`{self.target}`'s update")
        elif (method := getattr(type(old), self.method, None)) and not isinstance(old, Array):
            result = current().callee(method)(changing(old, self.target), other)
            return self.operate(old, other) if result is NotImplemented else result
        return self.in_place(old, other)


def _ordered(relation: Callable[[Any, Any], Any], pairs: Sequence[tuple[Any, Any]], if_equal: bool) -> Any:
    result: Any = if_equal
    for left, right in reversed(pairs):
        is_equal = related(operator.eq, left, right)
        differing = (
            relation is operator.ne
            if relation in (operator.eq, operator.ne)
            else related(relation, left, right)
        )
        result = select(is_equal, result, differing)
    return result


def related(relation: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    """Tuples, lists and dataclasses compare item by item, until one differs."""
    if isinstance(left, (tuple, list)):
        is_alike = isinstance(right, tuple if isinstance(left, tuple) else list)
        if is_alike and holds_values([left, right]):
            return _ordered(relation, list(zip(left, right, strict=False)), relation(len(left), len(right)))
    elif type(left) is type(right) and hasattr(type(left), "__dataclass_fields__"):
        method = getattr(type(left), "__eq__" if relation is operator.ne else f"__{relation.__name__}__")
        is_generated = getattr(getattr(method, "__code__", None), "co_filename", "") == "<string>"
        fields, pairs = left.__dataclass_fields__, paired(left, right) or {}
        compared = [pairs[name] for name, field in fields.items() if field.compare and name in pairs]
        if is_generated and holds_values(compared):
            return _ordered(relation, compared, relation(0, 0))
    if relation is operator.ne and not any("__ne__" in vars(base) for base in type(left).__mro__[:-1]):
        return negated(left == right)
    return relation(left, right)


def is_same(left: Any, right: Any) -> Any:
    """`is`, where a Value may stand for True, False or a member of an IntEnum."""
    for value, other in ((left, right), (right, left)):
        if type(value) is Unset:
            value.refuse()
        if isinstance(value, Value) and isinstance(other, (bool, enum.IntEnum, enum.IntFlag)):
            return (value.dtype is _dtypes.bool) == isinstance(other, bool) and value == other
    return left is right


def is_in(x: Any, container: Any) -> Any:
    if type(contains := getattr(type(container), "__contains__", None)) is FunctionType:
        return truth(contains(container, x))
    if isinstance(container, (range, Counted)) and (is_traced(x) or isinstance(container, Counted)):
        offset, step = x - container.start, container.step
        is_within = select(
            step > 0, (offset >= 0) & (x < container.stop), (offset <= 0) & (x > container.stop)
        )
        return is_within & (offset % step == 0)
    is_listed = isinstance(container, (tuple, list, set, frozenset, dict, SmallArray, Local))
    if not (is_listed and (holds_values([x, container]) or isinstance(container, _ON_DEVICE))):
        return x in container
    return reduce(operator.or_, (related(operator.eq, x, each) for each in container), False)


def _unroll_for(*keys: Any) -> None:
    """Where an unrolled loop would know a key, the host looks it up."""
    if any(_core.host_range(key) is not None for key in keys):
        raise Unrolls


def _looked_up(key: Value, items: Iterable[tuple[Any, Any]], default: Any) -> Any:
    return reduce(lambda chosen, item: select(key == item[0], item[1], chosen), items, default)


def _position_in(container: Any, key: Value) -> Value:
    _unroll_for(key)
    if not 0 < len(container) <= MOST_ELEMENTS:
        raise NotOnHostError(
            f"{user_line()}: a Value can index a {type(container).__name__} of 1 to {MOST_ELEMENTS} items, "
            f"but this one has {len(container)}; convert it with oh.asarray before the call"
        )
    return _core.checked_position(key, len(container))


def computed_item(container: Any, key: Any) -> Any:
    """`container[key]`, where the key is a Value or a tuple. What the host holds is chosen from by
    selections."""
    if hasattr(type(container), "flat") and holds_values(key):
        _unroll_for(*(key if isinstance(key, tuple) else (key,)))
        if container.size > MOST_ELEMENTS:
            return container[key]
        if (traced := current()).made_numpy_array and not traced.has_small_numpy:
            raise NotOnHostError("the trace starts again, with a small array in its place")
        return Frozen(as_small(container).items, container.shape)[key]
    if isinstance(container, dict) and isinstance(key, Value) and container:
        _unroll_for(key)
        _core.check(is_in(key, container), "KeyError", user_position())
        options = list(container.items())
    elif isinstance(container, (tuple, list)) and isinstance(key, Value):
        key, options = _position_in(container, key), list(enumerate(container))
    else:
        return container[key]
    return _looked_up(key, options[1:], options[0][1])


def get(table: dict[Any, Any], key: Any, default: Any = None, /) -> Any:
    if not isinstance(key, Value):
        return table.get(key, default)
    _unroll_for(key)
    return _looked_up(key, table.items(), default)


class _Items:
    """A list, or an object of the user's, as the target of a store."""

    def __init__(self, owner: Any) -> None:
        self.owner = owner

    def __getitem__(self, key: Any) -> Any:
        return _core.item_of(self.owner, key)

    def __setitem__(self, key: Any, x: Any) -> None:
        if not isinstance(self.owner, list):
            current().callee(self.owner.__setitem__)(key, x)
        elif isinstance(key, Value):
            position = _position_in(self.owner, key)
            self.owner[:] = [select(position == at, x, old) for at, old in enumerate(self.owner)]
        else:
            self.owner[key] = x

    def __delitem__(self, key: Any) -> None:
        resizing(self.owner, "`del`")
        del self.owner[key]


def storing(owner: Any, name: str, is_reset: bool) -> Any:
    if isinstance(owner, _ON_DEVICE) or thread.traced is None or not hasattr(type(owner), "__setitem__"):
        return owner
    changing(owner, name, is_reset)
    return owner if isinstance(owner, dict) or hasattr(type(owner), "flat") else _Items(owner)
