"""Builds syntax trees that refer to Python objects. Rewritten code keeps its own globals and closure, so what
it calls of this package is among its constants."""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable, Iterable
from types import CodeType
from typing import Any, TypeVar

Node = TypeVar("Node", bound=ast.AST)


class Constants:
    """A string stands for each object until the code is compiled."""

    def __init__(self) -> None:
        self._objects: dict[str, Any] = {}

    def refer(self, x: Any) -> ast.expr:
        placeholder = f"\0offhand {id(x)}"
        self._objects[placeholder] = x
        return ast.Constant(placeholder)

    def linked(self, code: CodeType) -> CodeType:
        def resolved(x: Any) -> Any:
            if isinstance(x, CodeType):
                return self.linked(x)
            if isinstance(x, tuple):  # The compiler folds a tuple of constants.
                return tuple(map(resolved, x))
            return self._objects.get(x, x) if isinstance(x, str) else x

        return code.replace(co_consts=tuple(map(resolved, code.co_consts)))


def load(name: str) -> ast.expr:
    return ast.Name(name, ast.Load())


def loads(names: Iterable[str]) -> list[ast.expr]:
    return list(map(load, names))


def stores(names: Iterable[str]) -> ast.expr:
    return ast.Tuple([ast.Name(name, ast.Store()) for name in names], ast.Store())


def call(function: ast.expr, *arguments: ast.expr) -> ast.expr:
    return ast.Call(function, list(arguments), [])


def method(owner: ast.expr, name: str, *arguments: ast.expr) -> ast.expr:
    return call(ast.Attribute(owner, name, ast.Load()), *arguments)


def assign(target: str | ast.expr, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(target, ast.Store()) if isinstance(target, str) else target], value)


def only_if(test: ast.expr, body: list[ast.stmt]) -> list[ast.stmt]:
    return [ast.If(test, body, [])] if body else []


def function_of(parameters: Iterable[str], body: ast.expr) -> ast.expr:
    return ast.Lambda(ast.arguments([], [ast.arg(name) for name in parameters], None, [], [], None, []), body)


def located(node: Node, model: ast.AST) -> Node:
    """Where it has no position yet. What lies below it inherits that."""
    return node if hasattr(node, "lineno") else ast.copy_location(node, model)


def with_fields(node: Node, **fields: Any) -> Node:
    result = copy.copy(node)
    vars(result).update(fields)
    return result


def map_children(node: Node, convert: Callable[[Any], Any]) -> Node:
    """The trees of a file are shared, so none is changed in place."""

    def converted(x: Any) -> Any:
        if isinstance(x, list):
            return list(map(converted, x))
        return convert(x) if isinstance(x, ast.AST) else x

    return with_fields(node, **{name: converted(x) for name, x in ast.iter_fields(node)})
