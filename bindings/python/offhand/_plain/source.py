"""Finds the syntax tree of a function. Source counts only if it compiles to the function's own code, since a
file can be edited after it was imported."""

from __future__ import annotations
import __future__

import ast
import bisect
import copy
import dis
import linecache
import sys
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

from .._functions.bytecode import nested_code

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

# These differ with what surrounds a function, such as whether a name is an imported module.
_INCIDENTAL = frozenset({"CACHE", "EXTENDED_ARG", "NOP", "NOT_TAKEN", "PRECALL", "PUSH_NULL", "RESUME"})
_OPERATORS = ("BINARY", "COMPARE", "CONTAINS", "INPLACE", "IS_OP", "UNARY")


class Definition(NamedTuple):
    node: Function
    class_name: str | None  # which private names are mangled with


@lru_cache(maxsize=32)
def _definitions_in(text: str) -> dict[str, list[Definition]]:
    found: dict[str, list[Definition]] = {}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They were shown when it was imported.
            pending: list[tuple[ast.AST, str | None]] = [(ast.parse(text), None)]
    except (SyntaxError, ValueError):
        return found
    while pending:
        node, class_name = pending.pop()
        if isinstance(node, Function):
            found.setdefault(getattr(node, "name", "<lambda>"), []).append(Definition(node, class_name))
        inner = node.name if isinstance(node, ast.ClassDef) else class_name
        pending += [(child, inner) for child in ast.iter_child_nodes(node)]
    return found


def compile_alone(node: Function, class_name: str | None, like: CodeType) -> CodeType:
    """Inside stand-ins for the function and the class around it, which give it the free variables of
    `like`."""
    bare = copy.copy(node)
    bare.args = copy.copy(node.args)
    bare.args.defaults, bare.args.kw_defaults = [], [None] * len(node.args.kwonlyargs)
    free = [name for name in like.co_freevars if name != "__class__"]
    bound = {like.co_name, class_name or "_"} - {"<lambda>", *free}
    text = f"def outer({', '.join(free)}):\n global {', '.join(bound | {'_'})}\n"
    module = ast.parse(text + (f" class {class_name}: pass" if class_name else " pass"))
    outer: Any = module.body[0]
    holder = outer.body[-1] if class_name else outer
    if isinstance(bare, ast.Lambda):
        holder.body[-1] = ast.copy_location(ast.Assign([ast.Name("_", ast.Store())], bare), bare)
    else:
        bare.decorator_list, bare.returns = [], None
        holder.body[-1] = bare
    flags = like.co_flags & __future__.annotations.compiler_flag
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        code = compile(ast.fix_missing_locations(module), like.co_filename, "exec", flags, dont_inherit=True)
    return next(
        each for each in list(nested_code(code))[2 + bool(class_name) :] if each.co_name == like.co_name
    )


def _constant(x: Any) -> Any:
    if isinstance(x, CodeType):
        return _instructions(x)
    return (
        None
        if isinstance(x, str) and "<locals>" in x
        else repr(sorted(map(repr, x)) if isinstance(x, frozenset) else x)
    )


def _instructions(code: CodeType) -> list[Any]:
    kept = [each for each in dis.get_instructions(code) if each.opname not in _INCIDENTAL]
    offsets = [each.offset for each in kept]
    listed: list[Any] = [code.co_argcount, code.co_varnames]
    for each in kept:
        name = each.opname.replace("LOAD_METHOD", "LOAD_ATTR").replace("CALL_METHOD", "CALL_FUNCTION")
        is_jump = each.opcode in dis.hasjrel or each.opcode in dis.hasjabs
        listed.append((name, bisect.bisect_left(offsets, each.argval) if is_jump else _constant(each.argval)))
    return listed


def _words_outside(code: CodeType, skipped: set[int]) -> Iterator[tuple[int, str]]:
    for part in nested_code(code):
        lines = {at: line for start, end, line in part.co_lines() for at in range(start, end)}
        for each in dis.get_instructions(part):
            if (line := lines[each.offset]) is None or line in skipped or line <= part.co_firstlineno:
                continue
            if each.opname.startswith(_OPERATORS):
                yield line, each.opname + each.argrepr
            elif each.opname.startswith(("LOAD", "STORE", "RETURN")):
                words = each.argval if isinstance(each.argval, tuple) else (each.argval,)
                yield from (
                    (line, repr(x)) for x in words if isinstance(x, (str, int, float)) and _constant(x)
                )


def _compiles_to(definition: Definition, code: CodeType) -> bool:
    try:
        own = compile_alone(*definition, code)
    except SyntaxError:
        return False
    if own.co_freevars != code.co_freevars:
        return False
    if not any(
        name.startswith("@py") for part in nested_code(code) for name in part.co_names + part.co_varnames
    ):
        return _instructions(own) == _instructions(code)
    # pytest has rewritten the asserts, so each line of the rest must have the same names, numbers and
    # operators.
    asserts = (node for node in ast.walk(definition.node) if isinstance(node, ast.Assert))
    skipped = {line for node in asserts for line in range(node.lineno, (node.end_lineno or 0) + 1)}
    skipped.add(definition.node.lineno)
    return set(_words_outside(own, skipped)) == set(_words_outside(code, skipped))


def _texts_for(code: CodeType, scope: dict[str, Any]) -> Iterator[str]:
    yield "".join(linecache.getlines(code.co_filename, scope))
    linecache.checkcache(code.co_filename)  # The module may have been loaded again.
    yield "".join(linecache.getlines(code.co_filename, scope))
    if code.co_filename == "<string>":
        yield from sys.orig_argv  # python -c
    elif code.co_filename.startswith(("<timed", "<magic")):
        # IPython keeps a cell that starts with %%time only as the argument of a call, in its history.
        for cell in reversed(scope.get("_ih", ())):
            calls = ast.walk(ast.parse(cell)) if cell.startswith("get_ipython().run_") else ()
            yield from (str(each.value) for each in calls if isinstance(each, ast.Constant))


def find_definition(code: CodeType, scope: dict[str, Any]) -> Definition | None:
    for text in _texts_for(code, scope):
        named = _definitions_in(text).get(code.co_name, ())
        for definition in sorted(named, key=lambda each: abs(each.node.lineno - code.co_firstlineno)):
            if _compiles_to(definition, code):
                return definition
    return None
