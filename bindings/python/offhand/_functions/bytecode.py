"""What a function's bytecode says about its names: where `+=` puts its result, and whether that is read."""

from __future__ import annotations

import bisect
import dis
import weakref
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType, FrameType
from typing import NamedTuple, TypeVar

T = TypeVar("T")

_LOADS = ("LOAD_FAST", "LOAD_DEREF", "LOAD_CLASSDEREF")
_STORES = ("STORE_FAST", "STORE_DEREF")


class ByCode(dict[int, T]):
    """By the id of a code object, for as long as that lives. Equal code may come from another file."""

    def put(self, code: CodeType, x: T) -> None:
        if id(code) not in self:
            weakref.finalize(code, self.pop, id(code), None).atexit = False
        self[id(code)] = x


# For each rewritten function, the code as the user wrote it.
ORIGINALS = ByCode[CodeType]()
# The other way. None where there is no source.
REWRITTEN = ByCode[CodeType | None]()


def original_of(code: CodeType) -> CodeType:
    return ORIGINALS.get(id(code), code)


class Use(NamedTuple):
    """A load or a store of a local or enclosed name."""

    offset: int
    name: str
    is_store: bool
    is_update: bool  # the store that ends `name += x`
    is_loop_target: bool


def _is_in_place(instruction: dis.Instruction) -> bool:
    name = instruction.opname
    return name.startswith("INPLACE_") or (name == "BINARY_OP" and instruction.argrepr.endswith("="))


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


class Bytecode:
    def __init__(self, code: CodeType) -> None:
        import inspect  # slow to import

        self.code = code
        starred = bool(code.co_flags & inspect.CO_VARARGS) + bool(code.co_flags & inspect.CO_VARKEYWORDS)
        self.parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + starred]
        self.uses: list[Use] = []
        self.loops: list[range] = []
        self.stored_globals: set[str] = set()
        self.returns_something = False
        # For each in-place operator, the name that takes its result, or None for an item or the like.
        self._updates: dict[int, Use | None] = {}
        instructions = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
        self._offsets = [each.offset for each in instructions]
        is_loop_target = False
        for before, each in zip([instructions[0], *instructions], instructions, strict=False):
            continues_target = is_loop_target and each.opname.startswith(("UNPACK", *_STORES))
            is_loop_target = before.opname == "FOR_ITER" or continues_target
            self._read(before, each, is_loop_target)

    def _read(self, before: dis.Instruction, each: dis.Instruction, is_loop_target: bool) -> None:
        if each.opname.startswith(_LOADS + _STORES):
            # From Python 3.13 on, one instruction may do two, as STORE_FAST_LOAD_FAST does.
            names = each.argval if isinstance(each.argval, tuple) else (each.argval,)
            actions = [word for word in each.opname.split("_") if word in ("LOAD", "STORE")]
            for place, (action, name) in enumerate(zip(actions, names, strict=True)):
                is_update = place == 0 and action == "STORE" and _is_in_place(before)
                self.uses.append(Use(each.offset + place, name, action == "STORE", is_update, is_loop_target))
                if is_update:
                    self._updates[before.offset] = self.uses[-1]
        elif _is_in_place(each):
            self._updates[each.offset] = None
        elif each.opname == "STORE_GLOBAL":
            self.stored_globals.add(each.argval)
        elif each.opcode in dis.hasjrel + dis.hasjabs and each.argval <= each.offset:
            self.loops.append(range(each.argval, each.offset))
        elif each.opname == "RETURN_CONST":
            self.returns_something |= each.argval is not None
        elif each.opname in ("RETURN_VALUE", "YIELD_VALUE"):
            gives_none = before.opname == "LOAD_CONST" and before.argval is None and not each.is_jump_target
            self.returns_something |= not gives_none

    def update_at(self, frame: FrameType) -> tuple[bool, Use | None]:
        offset = self._offsets[bisect.bisect_right(self._offsets, frame.f_lasti) - 1]
        return offset in self._updates, self._updates.get(offset)

    def update_of(self, name: str, line: int) -> Use | None:
        spans = [range(start, end) for start, end, each in self.code.co_lines() if each == line]
        updates = (use for use in self.uses if use.is_update and use.name == name)
        return next((use for use in updates if any(use.offset in span for span in spans)), None)

    def is_loop_target(self, name: str) -> bool:
        return any(use.is_store and use.is_loop_target and use.name == name for use in self.uses)

    def is_rebound(self, name: str) -> bool:
        return any(use.is_store and not use.is_update and use.name == name for use in self.uses)

    def _count_reads(self, name: str, start: int) -> int:
        """Each `name += x` loads it once, which is no use of it."""
        later = [use for use in self.uses if use.name == name and use.offset >= start]
        return sum(not use.is_store for use in later) - sum(use.is_update for use in later)

    def may_be_read(self, store: Use) -> bool:
        """Liveness, erring towards yes: any later load counts, and any in an enclosing loop or a closure."""
        if store.name in self.code.co_freevars:
            return True
        closures = [each for each in nested_code(self.code) if store.name in each.co_freevars]
        if any(bytecode_of(each)._count_reads(store.name, 0) for each in closures):
            return True
        loops = [loop for loop in self.loops if store.offset in loop]
        if self.is_loop_target(store.name):
            rebindings = [use.offset for use in self.uses if use.name == store.name and use.is_loop_target]
            loops = [loop for loop in loops if not any(offset in loop for offset in rebindings)]
        return self._count_reads(store.name, min([store.offset + 1, *(loop.start for loop in loops)])) > 0


_analysed = lru_cache(maxsize=1024)(Bytecode)


def bytecode_of(code: CodeType) -> Bytecode:
    return _analysed(original_of(code))


def update_at(frame: FrameType) -> tuple[bool, Use | None]:
    """Whether the frame is in an augmented assignment, and its store if that is to a name."""
    return _analysed(frame.f_code).update_at(frame)


@lru_cache(maxsize=1024)
def unread_rebindings(code: CodeType) -> tuple[str, ...]:
    """The parameters that `=` gives a value which nothing reads."""
    bytecode = bytecode_of(code)
    stores = (use for use in bytecode.uses if use.is_store and not use.is_update)
    return tuple(
        use.name for use in stores if use.name in bytecode.parameters and not bytecode.may_be_read(use)
    )


class Names(NamedTuple):
    globals: frozenset[str]  # and attributes, which the bytecode does not keep apart
    stored_globals: frozenset[str]
    stored_cells: frozenset[str]


@lru_cache(maxsize=1024)
def names_in(code: CodeType) -> Names:
    """Of the code and all that is nested in it."""
    parts = [bytecode_of(each) for each in nested_code(original_of(code))]
    return Names(
        frozenset(name for part in parts for name in part.code.co_names),
        frozenset(name for part in parts for name in part.stored_globals),
        frozenset(
            use.name
            for part in parts
            for use in part.uses
            if use.is_store and use.name in part.code.co_freevars
        ),
    )
