"""Rewrites the statements of a function into calls.

`return`, `break` and `continue` do not jump, since the code after them must be traced for the elements that
go on. They clear the variable `@live`, on which the rest of their block depends. A construct is given the
variables that it assigns, and gives them back merged."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from typing import Any

from .._functions import changes
from . import exceptions, operators
from .branches import Call, If
from .expressions import Expressions, Unit, is_comparison
from .joins import UNSET, Need, Site
from .loops import LoopSite
from .names import FUNCTIONS, Liveness, Names, assigned_in, declared_in, free_in, own_nodes, parameters_of
from .syntax import (
    assign,
    call,
    function_of,
    load,
    loads,
    located,
    map_children,
    method,
    only_if,
    stores,
    with_fields,
)

Statements = list[ast.stmt]

LIVE = "@live"
_LOOPS = (ast.For, ast.While)


def _own_jumps(body: Sequence[ast.AST]) -> set[type]:
    """`Break` and `Continue`, if they are in the body of a loop and belong to it."""
    found: set[type] = set()
    pending = list(body)
    while pending:
        node = pending.pop()
        found.add(type(node))
        if not isinstance(node, (ast.expr, ast.ClassDef, *FUNCTIONS)):
            pending += node.orelse if isinstance(node, _LOOPS) else ast.iter_child_nodes(node)
    return found & {ast.Break, ast.Continue}


def _holds_comparison(node: ast.expr) -> bool:
    return any(map(is_comparison, node.elts if isinstance(node, ast.Tuple) else [node]))


def _always_fails(node: ast.AST) -> bool:
    return isinstance(node, ast.Assert) and isinstance(node.test, ast.Constant) and not node.test.value


class Body(Expressions):
    def __init__(self, unit: Unit, node: ast.FunctionDef, outer_checked: Names) -> None:
        self.node, body = node, node.body
        own = list(own_nodes(body))
        nested = [each for each in own if isinstance(each, FUNCTIONS)]
        self.globals, nonlocals = declared_in(body, ast.Global), declared_in(body, ast.Nonlocal)
        self.locals = (assigned_in(body) | parameters_of(node)) - self.globals - nonlocals
        inner = (
            each for part in own if isinstance(part, (*FUNCTIONS, ast.ClassDef)) for each in ast.walk(part)
        )
        self.shared = self.locals & {
            name for each in inner if isinstance(each, ast.Nonlocal) for name in each.names
        }
        self.cells = self.shared | nonlocals  # These are merged as objects are.
        self.captured = frozenset().union(*map(free_in, nested))
        self.liveness = Liveness(body)
        # A generator's rounds run between its caller's statements, so its control flow stays Python's.
        self.has_flow = not any(isinstance(each, (ast.Yield, ast.YieldFrom)) for each in own)
        deleted = {each.id for each in own if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Del)}
        unsure = (self.liveness.at_start - parameters_of(node) | self.captured | deleted) & self.locals
        super().__init__(unit, outer_checked - self.locals | unsure | self.cells)
        self.flags = assigned_in(
            each for each in own if isinstance(each, ast.Assign) and _holds_comparison(each.value)
        )
        self.loops: list[tuple[str, Sequence[str]]] = []
        self.temporaries = self.exits = 0
        self.has_call = self.has_flow and any(
            isinstance(each, ast.Raise)
            or _always_fails(each)
            or (isinstance(each, ast.Return) and each is not body[-1])
            for each in own
        )

    def rewritten(self) -> ast.FunctionDef:
        node, last = self.node, self.node.body[-1]
        if not self.has_call:
            body = self.block(node.body)
        else:
            site = self.unit.constants.refer(Site(self.unit.line_of(node), ("the result",)))
            handler = ast.ExceptHandler(
                None, None, [ast.Expr(method(load("@call"), "abandon")), ast.Raise(None, None)]
            )
            finish = ast.Return(method(load("@call"), "finish", site, load(LIVE), load("@result")))
            body = [
                assign("@call", self.helper(Call)),
                assign("@result", ast.Constant(None)),
                ast.Try(self.block(node.body), [handler], [], []),
                located(finish, last) if isinstance(last, ast.Return) else finish,
            ]
        start = [each for each in own_nodes(node.body) if isinstance(each, (ast.Global, ast.Nonlocal))]
        opening: Statements = [*start, assign(LIVE, ast.Constant(True))]
        unset = sorted(self.kept & self.locals - parameters_of(node))
        opening += [assign(name, self.unit.constants.refer(UNSET)) for name in unset]
        if self.shared:
            opening.append(ast.Expr(self.helper(changes.fresh_cells, self._closure(sorted(self.shared)))))
        return with_fields(node, body=opening + body)

    def block(self, body: Sequence[ast.stmt]) -> Statements:
        """Flat, however many statements may leave it."""
        result: Statements = []
        stretch = result
        for node in body:
            exits = self.exits
            stretch += [located(each, node) for each in self._statement(node)]
            if self.exits > exits and node is not body[-1]:
                result.append(located(ast.If(load(LIVE), stretch := [], []), node))
        return result

    def _statement(self, node: ast.stmt) -> Statements:
        kind = type(node).__name__.lower()
        rewrite = getattr(self, f"_do_{kind}", None) or (
            self.has_flow and getattr(self, f"_flow_{kind}", None)
        )
        is_simple = not hasattr(node, "body") and not isinstance(node, ast.Match)
        notices = self._notices(node) if is_simple else []
        return notices + (rewrite(node) if rewrite else [self._plain(node)])

    def _plain(self, node: Any) -> Any:
        """With its expressions and its blocks rewritten."""
        blocks = {
            name: x for name, x in ast.iter_fields(node) if x and name in ("body", "orelse", "finalbody")
        }
        bare = with_fields(node, **{name: [] for name in blocks})
        result = map_children(bare, self._part)
        return with_fields(result, **{name: self.block(x) for name, x in blocks.items()})

    def _part(self, node: ast.AST) -> Any:
        if isinstance(node, (ast.ExceptHandler, ast.match_case)):
            return self._plain(node)
        return node if isinstance(node, ast.pattern) else self.value(node)

    def _temporary(self) -> str:
        self.temporaries += 1
        return f"@{self.temporaries}"

    def _closure(self, names: Sequence[str]) -> ast.expr:
        return function_of([], ast.Tuple(loads(names), ast.Load()))

    # Assignments.

    def _notices(self, node: ast.AST) -> Statements:
        """Before it assigns a variable that other functions share."""
        names, is_reset = assigned_in([node]), ast.Constant(not isinstance(node, ast.AugAssign))
        notices = [
            self.helper(changes.changing_global, ast.Constant(name)) for name in sorted(names & self.globals)
        ]
        for name in sorted(names & self.cells):
            notices.append(
                self.helper(changes.changing_cell, self._closure([name]), ast.Constant(name), is_reset)
            )
        return list(map(ast.Expr, notices))

    def _owner(self, target: ast.Attribute | ast.Subscript, is_reset: bool) -> ast.expr:
        given = self.value(target.value), ast.Constant(ast.unparse(target.value)), ast.Constant(is_reset)
        if isinstance(target, ast.Attribute):
            return self.helper(changes.changing, *given, ast.Constant(target.attr))
        return self.helper(operators.storing, *given)

    def _on_attribute(self, node: ast.Attribute) -> ast.expr:
        is_load = isinstance(node.ctx, ast.Load)
        return with_fields(node, value=self.value(node.value) if is_load else self._owner(node, True))

    def _on_subscript(self, node: ast.Subscript) -> ast.expr:
        if isinstance(node.ctx, ast.Load):
            return super()._on_subscript(node)
        return with_fields(node, value=self._owner(node, True), slice=self.key(node.slice))

    def _do_assign(self, node: ast.Assign) -> Statements:
        value = self.accumulated(node.value, getattr(node.targets[0], "id", ""))
        return [with_fields(node, targets=list(map(self.value, node.targets)), value=value)]

    def _do_annassign(self, node: ast.AnnAssign) -> Statements:
        return [
            with_fields(node, target=self.value(node.target), value=node.value and self.value(node.value))
        ]

    def _do_augassign(self, node: ast.AugAssign) -> Statements:
        target, before = node.target, []
        if isinstance(target, ast.Name):
            old = self.value(with_fields(target, ctx=ast.Load()))
        else:
            before.append(assign(owner := self._temporary(), self._owner(target, False)))
            target = with_fields(target, value=load(owner))
            if isinstance(target, ast.Subscript):
                before.append(assign(key := self._temporary(), self.key(target.slice)))
                target.slice = load(key)
            old = with_fields(target, ctx=ast.Load())
        site = operators.Update(type(node.op).__name__, ast.unparse(node.target), node.lineno)
        return [
            *before,
            assign(target, method(self.unit.constants.refer(site), "apply", old, self.value(node.value))),
        ]

    def _do_delete(self, node: ast.Delete) -> Statements:
        return [self._plain(node), *self._forget(assigned_in([node]))]

    def _forget(self, names: Names) -> Statements:
        return [
            assign(name, self.unit.constants.refer(UNSET))
            for name in sorted(names & self.locals - self.cells)
        ]

    def _do_expr(self, node: ast.Expr) -> Statements:
        return [with_fields(node, value=self.value(node.value, Need.DEAD))]

    def _do_global(self, _: ast.stmt) -> Statements:
        return [ast.Pass()]  # It has moved to the top.

    _do_nonlocal = _do_global

    def _do_functiondef(self, node: ast.FunctionDef) -> Statements:
        return [Body(self.unit, node, self.checked).rewritten()]

    def _do_classdef(self, node: ast.stmt) -> Statements:
        return [node]  # Its methods are rewritten when they are called.

    _do_asyncfunctiondef = _do_classdef

    # Branches and loops.

    def _needs(self, names: Sequence[str], live: Names) -> list[Need]:
        return [Need.LIVE if name in live else Need(name in self.captured) for name in names]

    def _variables(self, assigned: Names, *live: Names) -> list[str]:
        names = sorted((assigned & self.locals - self.cells) & self.captured.union(*live))
        self.kept.update(names)
        return names

    def _flow_if(self, node: ast.If) -> Statements:
        chain = [node]
        while len(chain[-1].orelse) == 1 and isinstance(chain[-1].orelse[0], ast.If):
            chain.append(chain[-1].orelse[0])
        after, assigned = self.liveness.after[node], assigned_in(chain[-1].orelse)
        variables = []
        for each in reversed(chain):
            assigned |= assigned_in(each.body)
            variables.append(self._variables(assigned, after, self.liveness.in_else[each]))
            assigned |= assigned_in([each.test])

        def resumed(branch: str, step: str, names: list[str]) -> Statements:
            state = [LIVE, *names]
            return only_if(load(branch), [assign(stores(state), method(load(branch), step, *loads(state)))])

        def unless_taken(branch: str, body: Statements) -> ast.stmt:
            return ast.If(ast.Compare(load(branch), [ast.IsNot()], [ast.Constant(True)]), body, [])

        # Each branch is True or False if the host decides it, and else a Branch.
        result: Statements = []
        merges: Statements = []
        previous: tuple[str, Statements] | None = None
        for each, names in zip(chain, reversed(variables), strict=True):
            site = self.unit.constants.refer(If(self.unit.line_of(each), names, self._needs(names, after)))
            opening = assign(
                branch := self._temporary(), method(site, "branch", self.test(each.test), *loads(names))
            )
            part = [located(opening, each.test), *only_if(load(branch), self.block(each.body))]
            if previous:
                part = [assign(branch, ast.Constant(True)), unless_taken(previous[0], previous[1] + part)]
            result += [located(statement, each.test) for statement in part]
            previous = branch, resumed(branch, "otherwise", names)
            merges.append(located(unless_taken(branch, resumed(branch, "merge", names)), each.test))
        assert previous is not None
        result.append(
            located(unless_taken(previous[0], previous[1] + self.block(chain[-1].orelse)), chain[-1].test)
        )
        return result + merges[::-1]

    def _flow_for(self, node: ast.For | ast.While) -> Statements:
        liveness, head = self.liveness, node.iter if isinstance(node, ast.For) else node.test
        lives = liveness.after[node], liveness.in_round[node], liveness.in_else[node]
        names, jumps = self._variables(assigned_in([node]), *lives), _own_jumps(node.body)
        own = list(own_nodes([node]))
        updated = {id(each.target) for each in own if isinstance(each, ast.AugAssign)}
        rebound = assigned_in(each for each in own if isinstance(each, ast.Name) and id(each) not in updated)
        site = LoopSite(
            self.unit.line_of(node),
            names,
            self._needs(names, lives[0]),
            in_round=self._needs(names, lives[1]),
            in_else=self._needs(names, lives[2]),
            is_rebound=[name in rebound for name in names],
            breaks=ast.Break in jumps,
            continues=ast.Continue in jumps,
            holds_loop=any(isinstance(each, _LOOPS) for each in own[1:]),
            is_endless=isinstance(head, ast.Constant),
            is_iterable_reused=getattr(head, "id", None) in lives[0],
            test_assigns=bool(assigned_in([head])),
        )
        loop, state, exits = self._temporary(), [LIVE, *names], self.exits
        self.loops.append((loop, names))
        if isinstance(node, ast.For):
            start = method(self.unit.constants.refer(site), "over", self.value(head), *loads(names))
            body = [
                *self._notices(node.target),
                assign(self.value(node.target), load("@item")),
                *self.block(node.body),
            ]
        else:
            start = method(self.unit.constants.refer(site), "repeat", *loads(names))
            test = assign(LIVE, method(load(loop), "test", self.test(head), *loads(names)))
            body = [test, *only_if(load(LIVE), self.block(node.body))]
        self.loops.pop()
        body.append(ast.Expr(method(load(loop), "end_round", *loads(state))))
        is_fatal = ast.UnaryOp(ast.Not(), method(load(loop), "falls_back", load("@error")))
        handler = ast.ExceptHandler(
            self.unit.constants.refer(Exception), "@error", only_if(is_fatal, [ast.Raise(None, None)])
        )
        result = [
            assign(loop, start),
            ast.For(stores(["@item", *state]), load(loop), [ast.Try(body, [handler], [], [])], []),
            assign(stores(state), method(load(loop), "ended")),
            *only_if(load(LIVE), self.block(node.orelse)),
        ]
        if site.breaks:
            result.append(assign(stores(state), method(load(loop), "finish", *loads(state))))
        self.exits = max(self.exits, exits + site.is_endless)
        return [located(each, head) for each in result]

    _flow_while = _flow_for

    def _leaving(self, how: ast.expr) -> Statements:
        self.exits += 1
        return [assign(LIVE, how)]

    def _flow_break(self, node: ast.Break | ast.Continue) -> Statements:
        loop, names = self.loops[-1]
        return self._leaving(
            method(load(loop), "broken" if isinstance(node, ast.Break) else "continued", *loads(names))
        )

    _flow_continue = _flow_break

    def _flow_return(self, node: ast.Return) -> Statements:
        result = self.value(node.value) if node.value else ast.Constant(None)
        if node is not self.node.body[-1]:
            return self._leaving(method(load("@call"), "leave", result))
        return [assign("@result", result) if self.has_call else ast.Return(result)]

    # Exceptions.

    def _flow_raise(self, node: ast.Raise) -> Statements:
        if node.exc is None:
            return [node]
        again = with_fields(node, exc=load("@raised"), cause=node.cause and self.value(node.cause))
        is_host = ast.UnaryOp(ast.Not(), self.helper(exceptions.becomes_fault, load("@raised")))
        return [
            assign("@raised", self.message(node.exc)),
            *only_if(is_host, [again]),
            *self._leaving(ast.Constant(False)),
        ]

    def _do_assert(self, node: ast.Assert) -> Statements:
        given = [
            load("@holds"),
            ast.Constant(ast.unparse(node.test)),
            *([self.message(node.msg)] if node.msg else []),
        ]
        body: Statements = [ast.Expr(self.helper(exceptions.asserted, *given))]
        if self.has_flow and _always_fails(node):
            body += self._leaving(ast.Constant(False))
        may_fail = self.helper(exceptions.may_fail, load("@holds"))
        return only_if(load("__debug__"), [assign("@holds", self.test(node.test)), *only_if(may_fail, body)])

    def _attempted(self, attempt: str, body: Sequence[ast.stmt]) -> Statements:
        return [ast.Try(self.block(body), [], [], [ast.Expr(method(load(attempt), "end"))])]

    def _flow_with(self, node: ast.With) -> Statements:
        start = assign(attempt := self._temporary(), self.helper(exceptions.Attempt, ast.Constant(False)))
        items = list(map(self.value, node.items))
        return [start, with_fields(node, items=items, body=self._attempted(attempt, node.body))]

    def _flow_try(self, node: ast.Try) -> Statements:
        attempt, was_live = self._temporary(), self._temporary()
        body, handlers = self._attempted(attempt, node.body), list(map(self._plain, node.handlers))
        orelse, final = only_if(load(LIVE), self.block(node.orelse)), self.block(node.finalbody)
        if final:
            still = ast.BoolOp(ast.And(), loads([LIVE, was_live]))
            final = [
                assign(was_live, load(LIVE)),
                assign(LIVE, ast.Constant(True)),
                *final,
                assign(LIVE, still),
            ]
        caught = [
            each.type or self.unit.constants.refer(Exception)
            for each in node.handlers
            if not isinstance(each.body[-1], ast.Raise)
        ]
        refusal = method(load(attempt), "refuse", ast.Constant(bool(final)), *caught)
        return [
            assign(
                attempt, call(self.unit.constants.refer(exceptions.Attempt), ast.Constant(bool(handlers)))
            ),
            with_fields(node, body=body, handlers=handlers, orelse=orelse, finalbody=final),
            *only_if(ast.Attribute(load(attempt), "has_traced", ast.Load()), [ast.Expr(refusal)]),
            *self._forget(frozenset(each.name for each in node.handlers if each.name)),
        ]
