"""Which names a statement assigns, and which of those are live: read again before they are next assigned."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

Names = frozenset[str]

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
SCOPES = (*FUNCTIONS, ast.ClassDef)
TRIES = (ast.Try, getattr(ast, "TryStar", ast.Try))
NO_NAMES: Names = frozenset()


def own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """All that belong to the scope itself."""
    pending = list(nodes)
    while pending:
        yield (node := pending.pop())
        if isinstance(node, ast.comprehension):
            pending += [node.iter, *node.ifs]
        elif not isinstance(node, SCOPES):
            pending += ast.iter_child_nodes(node)


def parameters_of(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Names:
    return frozenset(each.arg for each in ast.iter_child_nodes(node.args) if isinstance(each, ast.arg))


def _bound_by(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return None if isinstance(node.ctx, ast.Load) else node.id
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    return getattr(node, "name", None) or getattr(node, "rest", None)


def assigned_in(nodes: Iterable[ast.AST]) -> Names:
    return frozenset(filter(None, map(_bound_by, own_nodes(nodes))))


def declared_in(nodes: Iterable[ast.AST], kind: type[ast.Global | ast.Nonlocal]) -> Names:
    return frozenset(name for node in own_nodes(nodes) if isinstance(node, kind) for name in node.names)


def body_of(node: ast.AST) -> list[ast.AST]:
    body = node.body  # type: ignore[attr-defined]
    return body if isinstance(body, list) else [body]


def read_in(nodes: Iterable[ast.AST | None]) -> Names:
    """A nested function counts as reading its free variables where it is defined."""
    names: set[str] = set()
    pending = [node for node in nodes if node is not None]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            names.add(node.target.id)
        if isinstance(node, FUNCTIONS):
            names |= free_in(node)
            pending += [node.args, *getattr(node, "decorator_list", ())]
        elif hasattr(node, "generators"):
            targets = assigned_in(each.target for each in node.generators)
            names |= read_in(ast.iter_child_nodes(node)) - targets | read_in([node.generators[0].iter])
        else:
            pending += ast.iter_child_nodes(node)
    return frozenset(names)


def free_in(node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> Names:
    body = body_of(node)
    return read_in(body) - assigned_in(body) - parameters_of(node) | declared_in(body, ast.Nonlocal)


class _Exits(NamedTuple):
    """What is live after a `break`, after a `continue`, and wherever an exception may be caught."""

    broken: Names = NO_NAMES
    continued: Names = NO_NAMES
    caught: Names = NO_NAMES


class Liveness:
    """Backward data flow over the syntax tree."""

    def __init__(self, body: Sequence[ast.stmt]) -> None:
        self.after: dict[ast.AST, Names] = {}
        self.in_else: dict[ast.AST, Names] = {}  # at the start of the `else`, written or not
        self.in_round: dict[ast.AST, Names] = {}  # at the start of a loop's round
        self.at_start = self._block(body, NO_NAMES, _Exits())

    def _block(self, body: Sequence[ast.stmt], live: Names, exits: _Exits) -> Names:
        for statement in reversed(body):
            self.after[statement] = live
            live = self._statement(statement, live, exits) | exits.caught
        return live

    def _statement(self, node: ast.stmt, live: Names, exits: _Exits) -> Names:
        if isinstance(node, ast.If):
            self.in_else[node] = self._block(node.orelse, live, exits)
            return read_in([node.test]) | self._block(node.body, live, exits) | self.in_else[node]
        if isinstance(node, (ast.For, ast.While)):
            return self._loop(node, live, exits)
        if isinstance(node, (ast.Break, ast.Continue)):
            return exits.broken if isinstance(node, ast.Break) else exits.continued
        if isinstance(node, (ast.Return, ast.Raise)):
            return read_in([node])
        if isinstance(node, ast.With):
            return read_in(node.items) | self._block(node.body, live, exits) - assigned_in(node.items)
        if isinstance(node, ast.Match):
            cases = [self._block(case.body, live, exits) | read_in([case.guard]) for case in node.cases]
            return live.union(read_in([node.subject, *(case.pattern for case in node.cases)]), *cases)
        if isinstance(node, TRIES):
            exits = exits._replace(caught=exits.caught | read_in(node.finalbody))
            live = self._block(node.finalbody, live, exits)
            handlers = [self._block(each.body, live, exits) | read_in([each.type]) for each in node.handlers]
            live = self._block(node.orelse, live, exits)
            return self._block(node.body, live, exits._replace(caught=exits.caught.union(*handlers)))
        if isinstance(node, ast.AnnAssign) and node.value is None:
            return live
        surely = getattr(node, "targets", None) or [getattr(node, "target", node)]
        return read_in([node]) | (live if isinstance(node, ast.Expr) else live - assigned_in(surely))

    def _loop(self, node: ast.For | ast.While, live: Names, exits: _Exits) -> Names:
        is_endless = isinstance(node, ast.While) and isinstance(node.test, ast.Constant) and node.test.value
        ended = self._block(node.orelse, live, exits)
        head = self.in_else[node] = NO_NAMES if is_endless else ended
        for _ in range(2):  # The first pass finds all that a round reads before it assigns.
            within = self._block(node.body, head, _Exits(live, head, exits.caught))
            if isinstance(node, ast.For):
                self.in_round[node] = within - assigned_in([node.target]) | read_in([node.target])
            else:
                self.in_round[node] = within | read_in([node.test]) | self.in_else[node]
            head = self.in_round[node] | self.in_else[node]
        return head | read_in([getattr(node, "iter", None)])
