"""The rewritten code of each function, which is made once."""

from __future__ import annotations

import ast
from collections.abc import Callable
from types import CodeType
from typing import Any

from .._base import user_line
from .._functions.bytecode import ORIGINALS, nested_code
from .expressions import Expressions, Unit
from .names import NO_NAMES
from .source import compile_alone, find_definition
from .statements import Body
from .syntax import Constants, assign, load, loads, located, map_children


class _CallersLine:
    """For this package's own functions that are rewritten."""

    def __str__(self) -> str:
        return user_line()


def _matches(subject: ast.expr, pattern: ast.pattern) -> ast.expr | None:
    if isinstance(pattern, ast.MatchValue):
        return ast.Compare(subject, [ast.Eq()], [pattern.value])
    if isinstance(pattern, ast.MatchSingleton):
        return ast.Compare(subject, [ast.Is()], [ast.Constant(pattern.value)])
    if isinstance(pattern, ast.MatchAs) and not pattern.pattern:
        if pattern.name is None:
            return ast.Constant(True)
        return ast.Compare(
            ast.NamedExpr(ast.Name(pattern.name, ast.Store()), subject), [ast.IsNot()], [ast.Constant(...)]
        )
    parts = getattr(pattern, "patterns", [])
    if isinstance(pattern, ast.MatchOr):
        tests = [_matches(subject, each) for each in parts]
    elif isinstance(pattern, ast.MatchSequence) and len(parts) == len(getattr(subject, "elts", ())) > 1:
        tests = list(map(_matches, subject.elts, parts))  # type: ignore[attr-defined]
    else:
        return None
    known = [test for test in tests if test is not None]
    joining = ast.Or() if isinstance(pattern, ast.MatchOr) else ast.And()
    return ast.BoolOp(joining, known) if len(known) == len(tests) else None


def _without_matches(node: Any) -> Any:
    """A `match` on values is a chain of `if`."""
    node = map_children(node, _without_matches)
    if not isinstance(node, ast.Match):
        return node
    is_tuple = isinstance(node.subject, ast.Tuple) and not any(
        isinstance(each, ast.Starred) for each in node.subject.elts
    )
    parts = node.subject.elts if is_tuple else [node.subject]  # type: ignore[attr-defined]
    names, chain = [f"@match{node.lineno}.{at}" for at in range(len(parts))], list[ast.stmt]()
    subject = ast.Tuple(loads(names), ast.Load()) if is_tuple else load(names[0])
    for case in reversed(node.cases):
        if (test := _matches(subject, case.pattern)) is None:
            return node
        test = ast.BoolOp(ast.And(), [test, case.guard]) if case.guard else test
        chain = [located(ast.If(test, case.body, chain), case.pattern)]
    return ast.fix_missing_locations(
        located(ast.If(ast.Constant(True), [*map(assign, names, parts), *chain], []), node)
    )


def rewrite(code: CodeType, scope: dict[str, Any], callee: Callable[[Any], Any]) -> CodeType | None:
    """None where there is no source. Each function that the result calls goes through `callee`."""
    found = find_definition(code, scope)
    if found is None or isinstance(found.node, ast.AsyncFunctionDef):
        return None
    is_own = scope.get("__name__", "").startswith("offhand.")

    def line_of(node: Any) -> Any:
        return _CallersLine() if is_own else f"{code.co_filename}:{node.lineno}"

    unit, node = Unit(Constants(), line_of, callee), found.node
    if any(isinstance(each, ast.Match) for each in ast.walk(node)):
        node = _without_matches(node)
    if isinstance(node, ast.Lambda):
        tree = Expressions(unit, NO_NAMES).value(node)
    else:
        tree = Body(unit, node, NO_NAMES).rewritten()
    try:
        result = unit.constants.linked(compile_alone(tree, found.class_name, code))
    except SyntaxError:  # Python nests at most 20 blocks, and a rewritten loop takes two.
        return None
    if hasattr(code, "co_qualname"):
        result = result.replace(co_qualname=code.co_qualname)
    plain = {(each.co_name, each.co_firstlineno): each for each in nested_code(compile_alone(*found, code))}
    for each in nested_code(result):
        is_method = each.co_name not in ("<lambda>", "<genexpr>") and "@live" not in each.co_varnames
        if not is_method:  # A lambda assigns nothing, so a copy of its code serves as well.
            original = (
                None if each.co_name.startswith("<") else plain.get((each.co_name, each.co_firstlineno))
            )
            ORIGINALS.put(each, original or each.replace())
    return result
