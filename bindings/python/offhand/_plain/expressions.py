"""Rewrites the expressions that Python would not let a Value take part in."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from .. import _core
from .._functions import integers
from .._functions.changes import fresh
from . import branches, operators, texts
from .branches import Choice
from .generated import Generated
from .joins import Need
from .names import Names, assigned_in
from .syntax import Constants, call, function_of, load, located, map_children, method, with_fields

_RELATIONS = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_FOLDS = frozenset({"all", "any", "fsum", "max", "min", "prod", "sum"})
_DISPLAYS = (ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp, ast.GeneratorExp)
_CHEAP = (ast.Name, ast.Constant, ast.BinOp, ast.UnaryOp, ast.Compare, ast.BoolOp, ast.Tuple)
_MOST_CHEAP_NODES = 24
_HIGHEST_MULTIPLIED_POWER = 16


class Unit(NamedTuple):
    """What the functions of one rewrite share."""

    constants: Constants
    line_of: Callable[[ast.AST], Any]
    callee: Callable[[Any], Any]


def is_comparison(node: ast.AST | None) -> bool:
    if isinstance(node, ast.BoolOp):
        return all(map(is_comparison, node.values))
    return isinstance(node, ast.Compare) or (isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not))


class Expressions:
    def __init__(self, unit: Unit, checked: Names) -> None:
        self.unit = unit
        self.checked = checked  # the variables that may have no value
        self.flags: Names = frozenset()  # those that hold a comparison
        self.kept: set[str] = set()  # those that are passed on while they may have none
        self._choices: list[Choice] = []  # that decide whether the present expression is evaluated
        self._in_message = self._may_be_cut_short = False

    def helper(self, function: Callable[..., Any], *arguments: ast.expr) -> ast.expr:
        return call(self.unit.constants.refer(function), *arguments)

    def value(self, node: Any, need: Need = Need.LIVE, is_test: bool = False) -> Any:
        if isinstance(node, ast.BoolOp):
            result = self._short_circuit(node, node.values, need, is_test)
        elif isinstance(node, ast.IfExp):
            result = self._conditional(node, need, is_test)
        else:
            rewrite = getattr(self, f"_on_{type(node).__name__.lower()}", None)
            result = rewrite(node) if rewrite else map_children(node, self.value)
        if is_test and isinstance(node, (ast.Name, ast.Attribute, ast.Subscript, ast.Call)):
            result = self.helper(branches.tested, located(result, node))
        is_list = isinstance(node, ast.BinOp) and ast.List in (type(node.left), type(node.right))
        if is_list or (isinstance(node, _DISPLAYS) and not isinstance(getattr(node, "ctx", None), ast.Store)):
            result = self.helper(fresh, result)
        return located(result, node) if isinstance(node, ast.expr) else result

    def test(self, node: ast.expr) -> Any:
        return self.value(node, is_test=True)

    def message(self, node: ast.expr) -> Any:
        """Its f-strings may show Values."""
        outer, self._in_message = self._in_message, True
        result = self.value(node)
        self._in_message = outer
        return result

    def accumulated(self, node: ast.expr, name: str) -> Any:
        """For `name = node`. In `count = count + x`, a Python int is as wide as in `count += x`."""

        def terms(part: ast.expr) -> Iterator[ast.expr]:
            yield from (*terms(part.left), *terms(part.right)) if isinstance(part, ast.BinOp) else (part,)

        def widened(part: ast.expr) -> ast.expr:
            if isinstance(part, ast.BinOp):
                return with_fields(part, left=widened(part.left), right=widened(part.right))
            return with_fields(part, is_wide=True) if getattr(part, "id", None) == name else part

        if isinstance(node, ast.BinOp) and any(getattr(part, "id", None) == name for part in terms(node)):
            return self.helper(integers.settled, self.value(widened(node)))
        return self.value(node)

    def _on_name(self, node: ast.Name) -> ast.expr:
        is_checked = node.id in self.checked and isinstance(node.ctx, ast.Load)
        result = self.helper(branches.bound, node) if is_checked else node
        return self.helper(integers.widened, result) if hasattr(node, "is_wide") else result

    def _on_lambda(self, node: ast.Lambda) -> ast.expr:
        # Its caller may not want the result.
        body = Expressions(self.unit, self.checked).value(node.body, Need.CAPTURED)
        return with_fields(node, args=self.value(node.args), body=body)

    def _on_unaryop(self, node: ast.UnaryOp) -> ast.expr:
        if isinstance(node.op, ast.Not):
            return self.helper(branches.negated, self.test(node.operand))
        operand = self.value(node.operand)
        is_counted = isinstance(node.op, ast.USub) and self._is_flag(node.operand)
        return with_fields(node, operand=self.helper(operators.counted, operand) if is_counted else operand)

    def _is_flag(self, node: ast.expr) -> bool:
        return is_comparison(node) or getattr(node, "id", None) in self.flags

    def _on_binop(self, node: ast.BinOp) -> ast.expr:
        left, right = self.value(node.left), self.value(node.right)
        if isinstance(node.op, (ast.Add, ast.Sub)) and any(map(self._is_flag, (node.left, node.right))):
            operate = operator.add if isinstance(node.op, ast.Add) else operator.sub
            return self.helper(operators.summed, self.unit.constants.refer(operate), left, right)
        is_negative = isinstance(node.right, ast.UnaryOp) and isinstance(node.right.op, ast.USub)
        exponent = getattr(node.right.operand if is_negative else node.right, "value", None)  # type: ignore[attr-defined]
        if (
            isinstance(node.op, ast.Pow)
            and type(exponent) is int
            and 1 <= exponent <= _HIGHEST_MULTIPLIED_POWER
        ):
            return self.helper(operators.power, left, right)
        if isinstance(node.op, ast.Pow) and is_negative:
            return self.helper(operators.inverse_power, left, right)
        return with_fields(node, left=left, right=right)

    def key(self, node: ast.expr) -> Any:
        result = self.value(node)
        last = getattr(node.elts[-1], "value", None) if isinstance(node, ast.Tuple) and node.elts else None
        if type(last) is int and last < 1 << 16:
            result.elts[-1] = self.unit.constants.refer(integers.Literal(last))
        return result

    def _on_subscript(self, node: ast.Subscript) -> ast.expr:
        if isinstance(node.slice, (ast.Constant, ast.Slice)) or not isinstance(node.ctx, ast.Load):
            return map_children(node, self.value)
        return self.helper(_core.item_of, self.value(node.value), self.key(node.slice))

    def _on_joinedstr(self, node: ast.JoinedStr) -> ast.expr:
        if not self._in_message:
            return map_children(node, self.value)

        def piece(part: ast.expr) -> ast.expr:
            if not isinstance(part, ast.FormattedValue):
                return part
            specification = self.value(part.format_spec) if part.format_spec else ast.Constant("")
            source = ast.Constant(ast.unparse(part.value))
            return self.helper(
                texts.Field, self.value(part.value), ast.Constant(part.conversion), specification, source
            )

        return self.helper(texts.joined, *map(piece, node.values))

    def _on_call(self, node: ast.Call) -> ast.expr:
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", None)
        function, given = self.value(node.func), node.args
        keywords = list(map(self.value, node.keywords))
        if name in _FOLDS and given and (generated := self._generated(given[0])):
            is_list = ast.Constant(isinstance(given[0], ast.ListComp))
            fold = method(generated, "passed_to", self.helper(self.unit.callee, function), is_list)
            return ast.Call(fold, list(map(self.value, given[1:])), keywords)
        outer, self._may_be_cut_short = (
            self._may_be_cut_short,
            name in ("any", "all") and bool(given) and isinstance(given[0], ast.GeneratorExp),
        )
        arguments = list(map(self.message if name == "print" else self.value, given))
        self._may_be_cut_short = outer
        return ast.Call(located(self.helper(self.unit.callee, function), node.func), arguments, keywords)

    def _generated(self, node: ast.expr) -> ast.expr | None:
        """A comprehension as functions of its target, so that its loops and filters can be the kernel's."""
        if not isinstance(node, (ast.GeneratorExp, ast.ListComp)) or assigned_in([node]):
            return None

        def of_target(target: ast.expr, body: ast.expr) -> ast.expr:
            if isinstance(target, ast.Name):
                return function_of([target.id], body)
            unpacking = ast.comprehension(target, ast.Tuple([load("@item")], ast.Load()), [], 0)
            return function_of(
                ["@item"], ast.Subscript(ast.ListComp(body, [unpacking]), ast.Constant(0), ast.Load())
            )

        result = self.value(node.elt)
        for depth, each in enumerate(reversed(node.generators)):
            keeps = self.test(located(ast.BoolOp(ast.And(), each.ifs), node)) if each.ifs else None
            parts = (
                of_target(each.target, result),
                of_target(each.target, keeps) if keeps else ast.Constant(None),
            )
            result = self.helper(Generated, self.value(each.iter), *parts, ast.Constant(depth > 0))
        return result  # type: ignore[no-any-return]

    def _relation(
        self, left: ast.expr, relation: ast.cmpop, right: ast.expr, may_be_tuples: bool
    ) -> ast.expr:
        if isinstance(relation, (ast.In, ast.NotIn)):
            found = self.helper(operators.is_in, left, right)
            return found if isinstance(relation, ast.In) else self.helper(branches.negated, found)
        if isinstance(relation, (ast.Is, ast.IsNot)):
            found = self.helper(operators.is_same, left, right)
            return found if isinstance(relation, ast.Is) else self.helper(branches.negated, found)
        if (may_be_tuples or isinstance(relation, ast.NotEq)) and type(relation) in _RELATIONS:
            return self.helper(
                operators.related, self.unit.constants.refer(_RELATIONS[type(relation)]), left, right
            )
        return ast.Compare(left, [relation], [right])

    def _on_compare(self, node: ast.Compare) -> ast.expr:
        operands = [node.left, *node.comparators]
        may_be_tuples = not any(isinstance(each, (ast.Constant, ast.BinOp, ast.UnaryOp)) for each in operands)

        def chain(left: ast.expr, at: int) -> ast.expr:
            right = self.value(operands[at + 1])
            if at + 1 == len(node.ops):
                return self._relation(left, node.ops[at], right, may_be_tuples)
            first = self._relation(left, node.ops[at], self.helper(branches.compared, right), may_be_tuples)
            with self._choice(node, operands[at + 2 :], Need.LIVE, False) as site:
                rest = chain(method(site, "middle"), at + 1)
            return method(site, "conjoined", ast.BoolOp(ast.And(), [method(site, "guard", first), rest]))

        return chain(self.value(node.left), 0)

    def _is_cheap(self, operands: Sequence[ast.expr]) -> bool:
        parts = [part for each in operands for part in ast.walk(each) if isinstance(part, ast.expr)]
        return len(parts) <= _MOST_CHEAP_NODES and all(
            isinstance(part, _CHEAP) and getattr(part, "id", None) not in self.checked for part in parts
        )

    @contextmanager
    def _choice(
        self, node: ast.expr, later: Sequence[ast.expr], need: Need, is_test: bool
    ) -> Iterator[ast.expr]:
        choice = Choice(
            self.unit.line_of(node), ("this expression",), (need,), self._is_cheap(later), is_test
        )
        self._choices.append(choice)
        yield self.unit.constants.refer(choice)
        self._choices.pop()

    def _short_circuit(self, node: ast.BoolOp, operands: list[ast.expr], need: Need, is_test: bool) -> Any:
        first = self.value(operands[0], need if len(operands) == 1 else Need.LIVE, is_test)
        if len(operands) == 1:
            return first
        with self._choice(node, operands[1:], need, is_test) as site:
            rest = self._short_circuit(node, operands[1:], need, is_test)
        begin, end = ("guard", "conjoined") if isinstance(node.op, ast.And) else ("unless", "disjoined")
        return method(site, end, ast.BoolOp(node.op, [method(site, begin, first), rest]))

    def _conditional(self, node: ast.IfExp, need: Need, is_test: bool) -> ast.expr:
        condition = self.test(node.test)
        with self._choice(node, [node.body, node.orelse], need, is_test) as site:
            first, second = (self.value(each, need, is_test) for each in (node.body, node.orelse))
        taken = ast.BoolOp(ast.And(), [method(site, "guard", condition), method(site, "first", first)])
        return method(site, "chosen", ast.BoolOp(ast.Or(), [taken, method(site, "second", second)]))

    def _on_namedexpr(self, node: ast.NamedExpr) -> ast.expr:
        value = self.value(node.value)
        if self._may_be_cut_short:
            value = self.helper(operators.unless_cut_short, value)
        elif self._choices:
            self.kept.add(node.target.id)
            value = method(
                self.unit.constants.refer(self._choices[0]), "assigned", value, load(node.target.id)
            )
        return with_fields(node, value=value)
